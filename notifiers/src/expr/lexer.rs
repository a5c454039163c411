//! Splits an `expr` condition into tokens.

use super::ExprError;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    /// A name or a word operator. `#` and `#index` are names too.
    Word(String),
    Integer(i64),
    Float(f64),
    Text(String),
    Symbol(&'static str),
    End,
}

/// Longest first.
const SYMBOLS: [&str; 31] = [
    "?.", "??", "..", "**", "==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "+", "-", "*", "/",
    "%", "^", "?", ":", ".", ",", ";", "|", "=", "(", ")", "[", "]", "{",
];

/// Each token with its offset in bytes; the last one is `End`.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, usize)>, ExprError> {
    let mut tokens = Vec::new();
    let mut rest = skip_blanks(text);
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        let (token, length) = token(rest).map_err(|message| ExprError { message, offset })?;
        tokens.push((token, offset));
        rest = skip_blanks(&rest[length..]);
    }

    tokens.push((Token::End, text.trim_end().len()));
    Ok(tokens)
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.get(..2) {
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => return text,
        };
        text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

fn token(text: &str) -> Result<(Token, usize), String> {
    let mut chars = text.chars();
    let (first, second) = (chars.next().unwrap_or_default(), chars.next().unwrap_or_default());
    match first {
        '\'' | '"' | '`' => quoted(text, first),
        '0'..='9' => number(text),
        '.' if second.is_ascii_digit() => number(text),
        '}' => Ok((Token::Symbol("}"), 1)),
        _ if first.is_alphabetic() || matches!(first, '_' | '$' | '#') => {
            let length = first.len_utf8()
                + run(&text[first.len_utf8()..], |c| c.is_alphanumeric() || c == '_');
            Ok((Token::Word(text[..length].to_owned()), length))
        }
        _ => match SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
            Some(symbol) => Ok((Token::Symbol(symbol), symbol.len())),
            None => Err(format!("unexpected {first:?}")),
        },
    }
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn number(text: &str) -> Result<(Token, usize), String> {
    let word = |from: usize| from + run(&text[from..], |c| c.is_ascii_alphanumeric() || c == '_');
    let mut length = word(0);
    if text[length..].starts_with('.') && !text[length..].starts_with("..") {
        length = word(length + 1);
    }

    let has_exponent = text[..length].ends_with(['e', 'E']) && !text.starts_with("0x");
    if has_exponent && text[length..].starts_with(['+', '-']) {
        length = word(length + 1);
    }

    let digits = text[..length].replace('_', "");
    let integer = match digits.get(..2) {
        Some("0x") => i64::from_str_radix(&digits[2..], 16),
        Some("0o") => i64::from_str_radix(&digits[2..], 8),
        Some("0b") => i64::from_str_radix(&digits[2..], 2),
        _ => digits.parse(),
    };

    let float = || digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Token::Float);
    let token = integer.ok().map(Token::Integer).or_else(float);
    Ok((token.ok_or_else(|| format!("{digits} is not a number"))?, length))
}

fn quoted(text: &str, quote: char) -> Result<(Token, usize), String> {
    let mut value = String::new();
    let mut chars = text[1..].chars();
    while let Some(c) = chars.next() {
        match c {
            _ if c == quote => return Ok((Token::Text(value), text.len() - chars.as_str().len())),
            '\\' if quote != '`' => {
                value.push(escaped(&mut chars).ok_or("invalid escape in a string")?);
            }
            _ => value.push(c),
        }
    }

    Err("the string does not end".to_owned())
}

fn escaped(chars: &mut std::str::Chars) -> Option<char> {
    let digits = match chars.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        same @ ('\\' | '\'' | '"' | '`' | '?') => return Some(same),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}
