//! Upper case, lower case, and the styles of identifiers.

use super::{Function, ok};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("upper", 1, |a| ok(a.text(0)?.chars().map(upper).collect::<String>())),
    Function::new("lower", 1, |a| ok(a.text(0)?.chars().map(lower).collect::<String>())),
    Function::new("title", 1, |a| ok(map_initials(a.text(0)?, ends_word, upper))),
    Function::new("untitle", 1, |a| ok(map_initials(a.text(0)?, char::is_whitespace, lower))),
    Function::new("swapcase", 1, |a| {
        let swap = |letter: char| if letter.is_uppercase() { lower(letter) } else { upper(letter) };
        ok(a.text(0)?.chars().map(swap).collect::<String>())
    }),
    Function::new("snakecase", 1, |a| ok(delimited(a.text(0)?, '_'))),
    Function::new("kebabcase", 1, |a| ok(delimited(a.text(0)?, '-'))),
    Function::new("camelcase", 1, |a| ok(pascal(a.text(0)?))),
];

/// Go maps one character to one, so `ß` stays as it is.
fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(character) } else { character }
}

pub(super) fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn ends_word(character: char) -> bool {
    let joins = character.is_ascii_alphanumeric() || character == '_';
    if character.is_ascii() { !joins } else { character.is_whitespace() }
}

fn map_initials(text: &str, is_gap: fn(char) -> bool, map: fn(char) -> char) -> String {
    let previous = [' '].into_iter().chain(text.chars());
    text.chars()
        .zip(previous)
        .map(|(own, before)| if is_gap(before) { map(own) } else { own })
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Lower,
    Digit,
    Other,
}

fn class(character: char) -> Class {
    match character {
        '-' | '_' => Class::Connector,
        _ if character.is_whitespace() => Class::Connector,
        _ if character.is_ascii_punctuation() && !"$+<=>^`|~".contains(character) => {
            Class::Punctuation
        }
        _ if character.is_uppercase() => Class::Upper,
        _ if character.is_lowercase() => Class::Lower,
        _ if character.is_numeric() => Class::Digit,
        _ => Class::Other,
    }
}

/// `HTTPServer` is `http_server`. Digits end a word (`bld4_floor`), unless lower case follows
/// them, which makes them the start of one (`http_2xx`).
fn delimited(text: &str, delimiter: char) -> String {
    use Class::{Connector, Digit, Lower, Punctuation, Upper};
    let classes: Vec<_> = text.chars().map(class).collect();
    let mut out = String::new();
    let mut word_began_with_digit = false;
    for (index, character) in text.chars().enumerate() {
        let before = index.checked_sub(1).map_or(Connector, |before| classes[before]);
        let own = classes[index];
        let starts_word = match (before, own) {
            (Connector | Punctuation, _)
            | (_, Connector | Punctuation)
            | (Upper | Digit, Lower)
            | (Digit, Digit) => false,
            (Upper, Upper) => classes.get(index + 1) == Some(&Lower),
            (_, Digit) => {
                !word_began_with_digit
                    && classes[index..].iter().find(|next| **next != Digit) == Some(&Lower)
            }
            _ => before != own,
        };
        if starts_word || matches!(before, Connector | Punctuation) {
            word_began_with_digit = own == Digit;
        }
        out.extend(starts_word.then_some(delimiter));
        out.push(if own == Connector { delimiter } else { lower(character) });
    }

    out
}

/// Drops the connector between two words, and capitalises each: `GO_path` is `GoPath`.
fn pascal(text: &str) -> String {
    let is_connector = |character| class(character) == Class::Connector;
    let words = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - words.len()].to_owned();
    let mut before = None;
    let mut shouting = false;
    for character in words.chars() {
        if before.is_none_or(is_connector) && !is_connector(character) {
            if before.is_some() {
                out.pop();
            }
            shouting = character.is_uppercase();
            out.push(upper(character));
        } else {
            shouting &= character.is_uppercase();
            out.push(if shouting { lower(character) } else { character });
        }
        before = Some(character);
    }

    out
}
