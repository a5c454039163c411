//! Go's spelling of numbers and strings, read and written.

use std::fmt::Write;

use super::Value;

const ESCAPES: [(char, char); 8] = [
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
    ('v', '\x0b'),
    ('\\', '\\'),
];

pub(super) fn number(text: &str) -> Result<Value, String> {
    let float = || text.replace('_', "").parse().ok().filter(|float: &f64| float.is_finite());
    integer(text)
        .map(Value::Int)
        .or_else(|| text.contains(['.', 'e', 'E']).then(float).flatten().map(Value::Float))
        .ok_or_else(|| format!("bad number {text:?}"))
}

/// An integer in the base that its prefix names: `0x1f`, `0o17`, `017`, `0b1`, `1_000`.
pub(super) fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        [b'1'..=b'9', ..] => (10, unsigned),
        _ => return None,
    };

    if digits.ends_with('_') || digits.contains("__") || digits.contains(['+', '-']) {
        return None;
    }

    let magnitude = i128::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    if text.starts_with('-') { -magnitude } else { magnitude }.try_into().ok()
}

pub(super) fn character(body: &str) -> Result<Value, String> {
    let text = unescape(body)?;
    let mut characters = text.chars();
    match (characters.next(), characters.next()) {
        (Some(only), None) => Ok(Value::Int(u32::from(only).into())),
        _ => Err(format!("'{body}' is not one character: strings take double quotes")),
    }
}

/// The text between the quotes of a string.
pub(super) fn unescape(body: &str) -> Result<String, String> {
    if body.contains('\n') {
        return Err("unterminated quoted string".into());
    }

    let mut bytes = Vec::with_capacity(body.len());
    let mut rest = body;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        rest =
            push_escape(escape, &mut bytes).ok_or_else(|| format!("bad escape in \"{body}\""))?;
    }

    bytes.extend(rest.as_bytes());
    Ok(lossy(&bytes))
}

/// Reads one escape, after its backslash, and returns what follows it.
fn push_escape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let letter = text.chars().next()?;
    let (digits, radix) = match letter {
        'x' => (1..3, 16),
        'u' => (1..5, 16),
        'U' => (1..9, 16),
        '0'..='7' => (0..3, 8),
        _ => {
            let mut escapes = ESCAPES.into_iter().chain([('"', '"'), ('\'', '\'')]);
            bytes.push(escapes.find(|(name, _)| *name == letter)?.1.try_into().ok()?);
            return text.get(1..);
        }
    };

    let code = u32::from_str_radix(text.get(digits.clone())?, radix).ok()?;
    match letter {
        'u' | 'U' => bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes()),
        _ => bytes.push(code.try_into().ok()?),
    }
    text.get(digits.end..)
}

/// Go's strings are bytes. Each one that is not UTF-8 ends up as U+FFFD in a resource.
pub(super) fn lossy(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

pub(super) fn quote(text: &str) -> String {
    quote_with(text, '"', false)
}

pub(super) fn quote_with(text: &str, quote: char, ascii_only: bool) -> String {
    let mut quoted = String::from(quote);
    for character in text.chars() {
        let escape = ESCAPES.into_iter().chain([(quote, quote)]).find(|pair| pair.1 == character);
        let code = u32::from(character);
        let _ = match escape {
            Some((letter, _)) => write!(quoted, "\\{letter}"),
            None if is_printable(character) && (character.is_ascii() || !ascii_only) => {
                write!(quoted, "{character}")
            }
            None if character.is_ascii() => write!(quoted, "\\x{code:02x}"),
            None if code <= 0xffff => write!(quoted, "\\u{code:04x}"),
            None => write!(quoted, "\\U{code:08x}"),
        };
    }

    quoted.push(quote);
    quoted
}

pub(super) fn is_printable(character: char) -> bool {
    let is_format = matches!(
        character,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{e000}'..='\u{f8ff}' | '\u{feff}'
    );
    character == ' ' || !(character.is_control() || character.is_whitespace() || is_format)
}
