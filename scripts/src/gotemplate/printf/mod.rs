//! Go's `fmt.Sprintf`: reads the format, and hands each value to its verb.

mod verb;

use std::fmt::Write;

use verb::Verb;

use super::{Value, budget};

/// Rust's own formatting takes no more.
const MAX_WIDTH: usize = 65_000;

pub(super) fn printf(format: &str, values: &[Value]) -> Result<String, String> {
    let mut printer =
        Printer { rest: format, values, next: 0, reordered: false, out: String::new() };
    while let Some((plain, directive)) = printer.rest.split_once('%') {
        printer.out.push_str(plain);
        printer.rest = directive;
        printer.directive()?;
        budget::check_size(printer.out.len())?;
    }

    Ok(printer.finish())
}

struct Printer<'a> {
    rest: &'a str,
    values: &'a [Value],
    next: usize,
    reordered: bool,
    out: String,
}

impl<'a> Printer<'a> {
    fn directive(&mut self) -> Result<(), String> {
        let mut verb = Verb::new(self.take_while(|flag| "+-# 0".contains(flag)));
        let mut indexes_are_good = self.index();
        if let Some(width) = self.amount("%!(BADWIDTH)")? {
            verb.set_width(width);
        }
        if self.eat('.') {
            indexes_are_good &= self.index();
            verb.precision = self.amount("%!(BADPREC)")?.unwrap_or(0).try_into().ok();
        }
        indexes_are_good &= self.index();

        let Some(letter) = self.rest.chars().next() else {
            self.out.push_str("%!(NOVERB)");
            return Ok(());
        };
        self.eat(letter);
        let text = match self.values.get(self.next) {
            _ if letter == '%' => "%".to_owned(),
            _ if !indexes_are_good => format!("%!{letter}(BADINDEX)"),
            None => format!("%!{letter}(MISSING)"),
            Some(value) => {
                self.next += 1;
                verb.apply(letter, value)?
            }
        };
        self.out.push_str(&text);
        Ok(())
    }

    /// Follows a `[n]`, if there is one, and says whether it was usable.
    fn index(&mut self) -> bool {
        let bracketed = self.rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let Some((digits, rest)) = bracketed else { return true };
        (self.rest, self.reordered) = (rest, true);
        let position = digits.parse().ok().filter(|n| (1..=self.values.len()).contains(n));
        position.map(|position: usize| self.next = position - 1).is_some()
    }

    /// A width or precision: digits, or `*` for the next value.
    fn amount(&mut self, complaint: &str) -> Result<Option<isize>, String> {
        let amount: Option<i64> = if self.eat('*') {
            let amount = self.values.get(self.next).and_then(Value::as_integer);
            self.next += 1;
            self.out.extend(amount.is_none().then_some(complaint));
            amount
        } else {
            self.take_while(|digit| digit.is_ascii_digit()).parse().ok()
        };

        let bounded = |amount: i64| {
            let amount = isize::try_from(amount).ok().filter(|n| n.unsigned_abs() <= MAX_WIDTH);
            amount.ok_or_else(|| format!("a width or precision is over {MAX_WIDTH}"))
        };
        amount.map(bounded).transpose()
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.len() - self.rest.trim_start_matches(accept).len();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn finish(mut self) -> String {
        self.out.push_str(self.rest);
        let unused = self.values.get(self.next..).unwrap_or_default();
        if !self.reordered && !unused.is_empty() {
            let unused: Vec<_> = unused.iter().map(verb::with_type).collect();
            let _ = write!(self.out, "%!(EXTRA {})", unused.join(", "));
        }
        self.out
    }
}
