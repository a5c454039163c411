//! The choices that make written YAML look as Kubernetes' tools print it.

use std::{cmp::Ordering, sync::LazyLock};

use regex::Regex;

use super::scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

/// Dates and base-60 numbers, which this reader keeps as strings but others do not.
static TYPED_ELSEWHERE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let date = r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}";
    let time = r"[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}(\.[0-9]+)?";
    let zone = r"(Z|[-+][0-9]{2}:[0-9]{2})";
    let base_60 = r"[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?";
    Regex::new(&format!("^({date}([Tt]{time}{zone}| {time})?|{base_60})$")).ok()
});

impl Style {
    /// The plainest style in which the text reads back unchanged.
    pub(super) fn of(text: &str) -> Self {
        if text.contains(|c| c != '\n' && !is_printable(c)) {
            Self::DoubleQuoted
        } else if text.contains('\n') {
            let loses_spaces = text.contains(" \n") || text.ends_with(' ');
            if loses_spaces { Self::DoubleQuoted } else { Self::Literal }
        } else if looks_typed(text) {
            Self::DoubleQuoted
        } else if looks_like_syntax(text) {
            Self::SingleQuoted
        } else {
            Self::Plain
        }
    }
}

pub(super) fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn looks_typed(text: &str) -> bool {
    let starts_like_a_number =
        text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-');
    text == "<<"
        || scalar::resolve_plain(text) != Ok(None)
        || (starts_like_a_number
            && TYPED_ELSEWHERE.as_ref().is_some_and(|form| form.is_match(text)))
}

fn looks_like_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

/// Orders keys with numbers by value (`a2` before `a10`), and letters after all else.
pub(super) fn key_order(left: &str, right: &str) -> Ordering {
    sort_pieces(left).cmp(sort_pieces(right))
}

fn sort_pieces(key: &str) -> impl Iterator<Item = (u8, usize, &str, usize)> {
    let mut rest = key;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let piece;
        (piece, rest) = rest.split_at(digits.max(first.len_utf8()));
        let number = piece.trim_start_matches('0');
        Some(match digits {
            0 => (if first.is_alphabetic() { 2 } else { 0 }, 0, piece, 0),
            _ => (1, number.len(), number, digits),
        })
    })
}
