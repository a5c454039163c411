//! Random text and numbers. They differ at each render, so an ApplicationSet should avoid them.

use base64::Engine;
use rand::seq::{IndexedRandom, SliceRandom};

use super::encoding::BASE64;
use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("randAlphaNum", 1, |a| text(a, char::is_ascii_alphanumeric)),
    Function::new("randAlpha", 1, |a| text(a, char::is_ascii_alphabetic)),
    Function::new("randNumeric", 1, |a| text(a, char::is_ascii_digit)),
    Function::new("randAscii", 1, |a| text(a, |_| true)),
    Function::new("randBytes", 1, |a| {
        let mut bytes = vec![0_u8; a.count(0)?];
        rand::fill(&mut bytes[..]);
        ok(BASE64.encode(bytes))
    }),
    Function::new("randInt", 2, |a| match a.int(0)?..a.int(1)? {
        range if range.is_empty() => Err("the range is empty".into()),
        range => Ok(Value::Int(rand::random_range(range))),
    }),
    Function::new("shuffle", 1, |a| {
        let mut characters: Vec<_> = a.text(0)?.chars().collect();
        characters.shuffle(&mut rand::rng());
        ok(String::from_iter(characters))
    }),
    Function::new("uuidv4", 0, |_| ok(uuid())),
];

fn text(arguments: &Arguments, allowed: fn(&char) -> bool) -> Outcome {
    let alphabet: Vec<_> = (' '..='~').filter(allowed).collect();
    let length = if arguments.int(0)? < 0 { 0 } else { arguments.count(0)? };
    ok((0..length).filter_map(|_| alphabet.choose(&mut rand::rng())).collect::<String>())
}

fn uuid() -> String {
    let mut bytes: [u8; 16] = rand::random();
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-")
}
