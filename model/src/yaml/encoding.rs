//! From bytes to text.

use std::borrow::Cow;

use super::YamlError;

/// A byte order mark tells the encoding, and without one the zeros around a first ASCII character.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, YamlError> {
    let (name, text) = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [_, 0, 0, 0, ..] => ("UTF-32", utf32(bytes, u32::from_le_bytes)),
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, _, ..] => ("UTF-32", utf32(bytes, u32::from_be_bytes)),
        [0xFF, 0xFE, ..] | [_, 0, ..] => ("UTF-16", utf16(bytes, u16::from_le_bytes)),
        [0xFE, 0xFF, ..] | [0, _, ..] => ("UTF-16", utf16(bytes, u16::from_be_bytes)),
        _ => return utf8(bytes).map(Cow::Borrowed),
    };
    text.map(Cow::Owned).ok_or_else(|| YamlError::new(format!("the input is not valid {name}")))
}

fn utf8(bytes: &[u8]) -> Result<&str, YamlError> {
    str::from_utf8(bytes).map_err(|error| {
        let before = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        YamlError::new("the input is not valid UTF-8").at(before.split('\n').count(), column)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok).collect()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().copied().map(unit).map(char::from_u32).collect()
}
