//! The globs of project rules and settings: `*`, `**`, `?`, `[a-z]`, `[!a-z]`, `{a,b}` and `\`.
//!
//! Rules are matched for every object of every sync, so a pattern must be cheap to compile, which
//! one that is turned into a regular expression is not. Matching never backtracks.

use std::{iter::Peekable, ops::RangeInclusive, str::Chars};

const MAX_NESTING: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pattern:?} is not a valid glob: {reason}")]
pub struct GlobError {
    pattern: String,
    reason: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Glob {
    tokens: Vec<Token>,
    separator: Option<char>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Token {
    Literal(char),
    AnyChar,
    Class { negated: bool, ranges: Vec<RangeInclusive<char>> },
    Star,
    DoubleStar,
    OneOf(Vec<Vec<Token>>),
}

/// Whether the whole text matches. `*` crosses everything; an invalid pattern matches nothing.
pub fn matches(pattern: &str, text: &str) -> bool {
    if !pattern.contains(['*', '?', '[', '{', '\\']) {
        return pattern == text;
    }
    pattern == "*" || Glob::new(pattern).is_ok_and(|glob| glob.matches(text))
}

/// As [`matches`], but a pattern between slashes is a regular expression, as in namespace lists.
pub fn matches_glob_or_regex(pattern: &str, text: &str) -> bool {
    match pattern.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(expression) => regex::Regex::new(expression).is_ok_and(|regex| regex.is_match(text)),
        None => matches(pattern, text),
    }
}

/// A pattern that matches only this text.
pub fn escape(text: &str) -> String {
    let escaped = |c| "*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, GlobError> {
        let tokens = sequence(&mut pattern.chars().peekable(), 0)
            .map_err(|reason| GlobError { pattern: pattern.to_owned(), reason })?;
        Ok(Self { tokens, separator: None })
    }

    /// Makes `*` and `?` stop at the separator, which then only `**` crosses.
    pub fn with_separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    pub fn matches(&self, text: &str) -> bool {
        let text: Vec<char> = text.chars().collect();
        let mut reached = vec![false; text.len() + 1];
        reached[0] = true;
        self.advance(&self.tokens, &text, &mut reached);
        reached[text.len()]
    }

    /// Moves the set of positions in the text at which the pattern so far can end.
    fn advance(&self, tokens: &[Token], text: &[char], reached: &mut [bool]) {
        for token in tokens {
            match token {
                Token::OneOf(choices) => self.advance_by_any(choices, text, reached),
                Token::Star | Token::DoubleStar => {
                    for (at, c) in text.iter().enumerate() {
                        reached[at + 1] |= reached[at] && self.accepts(token, *c);
                    }
                }
                _ => {
                    for (at, c) in text.iter().enumerate().rev() {
                        reached[at + 1] = reached[at] && self.accepts(token, *c);
                    }
                    reached[0] = false;
                }
            }
        }
    }

    fn advance_by_any(&self, choices: &[Vec<Token>], text: &[char], reached: &mut [bool]) {
        let starts = reached.to_vec();
        reached.fill(false);
        for choice in choices {
            let mut ends = starts.clone();
            self.advance(choice, text, &mut ends);
            reached.iter_mut().zip(ends).for_each(|(any, this)| *any |= this);
        }
    }

    fn accepts(&self, token: &Token, c: char) -> bool {
        match token {
            Token::Literal(literal) => *literal == c,
            Token::AnyChar | Token::Star => self.separator != Some(c),
            Token::Class { negated, ranges } => ranges.iter().any(|r| r.contains(&c)) != *negated,
            Token::DoubleStar | Token::OneOf(_) => true,
        }
    }
}

type Input<'a> = Peekable<Chars<'a>>;

fn sequence(input: &mut Input<'_>, depth: usize) -> Result<Vec<Token>, &'static str> {
    let mut tokens = Vec::new();
    while let Some(c) = input.next_if(|c| depth == 0 || !matches!(c, ',' | '}')) {
        tokens.push(match c {
            '*' if input.next_if_eq(&'*').is_some() => Token::DoubleStar,
            '*' => Token::Star,
            '?' => Token::AnyChar,
            '[' => class(input)?,
            '{' => alternatives(input, depth + 1)?,
            '\\' => Token::Literal(input.next().ok_or("it ends in a backslash")?),
            _ => Token::Literal(c),
        });
    }

    Ok(tokens)
}

fn alternatives(input: &mut Input<'_>, depth: usize) -> Result<Token, &'static str> {
    if depth > MAX_NESTING {
        return Err("its braces nest too deeply");
    }

    let mut choices = Vec::new();
    loop {
        choices.push(sequence(input, depth)?);
        if input.next().ok_or("a { is not closed")? == '}' {
            return Ok(Token::OneOf(choices));
        }
    }
}

fn class(input: &mut Input<'_>) -> Result<Token, &'static str> {
    const UNCLOSED: &str = "a [ is not closed";
    let negated = input.next_if(|c| matches!(c, '!' | '^')).is_some();
    let mut ranges = Vec::new();
    loop {
        let first = match input.next().ok_or(UNCLOSED)? {
            ']' => return Ok(Token::Class { negated, ranges }),
            '\\' => input.next().ok_or(UNCLOSED)?,
            c => c,
        };
        let is_range = input.peek() == Some(&'-') && input.clone().nth(1) != Some(']');
        ranges.push(first..=if is_range { input.nth(1).ok_or(UNCLOSED)? } else { first });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_kind_of_token_matches() {
        for (pattern, matching, other) in [
            ("", "", "a"),
            ("a*", "a/b", "ba"),
            ("*a*b", "xaxab", "xaxba"),
            ("a?c", "aéc", "ac"),
            ("[a-c-]x", "-x", "dx"),
            ("[!a-c]", "d", "b"),
            ("{a,b{c,d*}}e", "bdxe", "be"),
            (r"\*,}", "*,}", "a,}"),
        ] {
            assert!(matches(pattern, matching) && !matches(pattern, other), "{pattern}");
        }
    }

    #[test]
    fn only_a_double_star_crosses_the_separator() {
        let crosses = |pattern| Glob::new(pattern).unwrap().with_separator('/').matches("a/b/c");
        assert_eq!(["a/*", "a/b?c", "a/*/*", "a/**"].map(crosses), [false, false, true, true]);
    }

    #[test]
    fn an_invalid_pattern_is_an_error_and_matches_nothing() {
        for pattern in ["[a", "{a,b", "a\\", &"{".repeat(100_000)] {
            assert!(Glob::new(pattern).is_err() && !matches(pattern, pattern));
        }
    }

    proptest! {
        #![proptest_config(crate::arbitrary::seeded())]

        #[test]
        fn it_agrees_with_a_regular_expression(pattern in "[ab*?]{0,6}", text in "[ab]{0,6}") {
            let expression = format!("^{}$", pattern.replace('?', ".").replace('*', ".*"));
            prop_assert_eq!(matches(&pattern, &text), regex::Regex::new(&expression).unwrap().is_match(&text));
        }

        #[test]
        fn escaped_text_matches_itself(text in r"[a*?\[\]{},\\]{0,6}") {
            prop_assert!(matches(&escape(&text), &text));
        }
    }
}
