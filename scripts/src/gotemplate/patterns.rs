//! Go's regular expressions on the `regex` crate.

use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex::{Regex, RegexBuilder};

use super::budget;

const CACHED: usize = 64;
const COMPILED_BYTES: usize = 1 << 20;

pub(crate) fn compile(pattern: &str) -> Result<Regex, String> {
    static CACHE: LazyLock<Mutex<HashMap<String, Regex>>> = LazyLock::new(Mutex::default);
    if let Some(regex) = CACHE.lock().get(pattern) {
        return Ok(regex.clone());
    }

    let regex =
        RegexBuilder::new(&translate(pattern)).size_limit(COMPILED_BYTES).octal(true).build();
    let regex = regex.map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("bad regular expression {pattern:?}: {cause}")
    })?;

    let mut cache = CACHE.lock();
    if cache.len() >= CACHED {
        cache.clear();
    }

    cache.insert(pattern.to_owned(), regex.clone());
    Ok(regex)
}

/// `$1` and `${name}` in `replacement` stand for groups.
pub(crate) fn replace_all(regex: &Regex, text: &str, replacement: &str) -> Result<String, String> {
    let references = replacement.matches('$').count();
    let mut replaced = String::new();
    let mut done = 0;
    for captures in regex.captures_iter(text) {
        let found = captures.get_match();
        budget::check_size(replaced.len() + found.len().saturating_mul(references))?;
        replaced.push_str(&text[done..found.start()]);
        captures.expand(replacement, &mut replaced);
        done = found.end();
    }

    Ok(replaced + &text[done..])
}

/// In Go, `\d`, `\s`, `\w` and `\b` are ASCII, classes do not nest, and a stray `{` is a literal.
fn translate(pattern: &str) -> String {
    let mut out = String::with_capacity(pattern.len());
    let mut in_class = false;
    let mut rest = pattern;
    while let Some(next) = rest.chars().next() {
        let length = match next {
            '\\' => escape(rest, &mut out),
            '[' if in_class && rest.starts_with("[:") && rest.contains(":]") => {
                copy(rest, rest.find(":]").unwrap_or_default() + 2, &mut out)
            }
            '[' if !in_class => {
                in_class = true;
                let opening = ["[^]", "[]", "["].into_iter().find(|start| rest.starts_with(start));
                copy(rest, opening.map_or(1, str::len), &mut out)
            }
            '[' | '&' | '~' if in_class => escaped_copy(rest, &mut out),
            '-' if in_class && (rest.starts_with("--") || out.ends_with(']')) => {
                escaped_copy(rest, &mut out)
            }
            '{' if !in_class && !is_repetition(rest) => escaped_copy(rest, &mut out),
            _ => {
                in_class &= next != ']';
                copy(rest, next.len_utf8(), &mut out)
            }
        };
        rest = &rest[length..];
    }

    out
}

/// Translates the escape at the start of `text`, and returns its length.
fn escape(text: &str, out: &mut String) -> usize {
    let Some(letter) = text[1..].chars().next() else { return copy(text, 1, out) };
    let meaning = match letter {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        '<' => "<",
        '>' => ">",
        '1'..='9' if !text[2..].starts_with(|digit: char| digit.is_digit(8)) => r"\8",
        'Q' => {
            let quoted = text[2..].split(r"\E").next().unwrap_or_default();
            out.push_str(&regex::escape(quoted));
            return text.len().min(quoted.len() + 4);
        }
        'p' | 'P' | 'x' if text[2..].starts_with('{') => {
            return copy(text, text.find('}').map_or(text.len(), |end| end + 1), out);
        }
        _ => return copy(text, 1 + letter.len_utf8(), out),
    };

    out.push_str(meaning);
    2
}

fn is_repetition(text: &str) -> bool {
    let bounds = text[1..].split_once('}').map_or("", |(bounds, _)| bounds);
    let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
    !least.is_empty() && least.bytes().chain(most.bytes()).all(|byte| byte.is_ascii_digit())
}

fn copy(text: &str, length: usize, out: &mut String) -> usize {
    out.push_str(&text[..length]);
    length
}

fn escaped_copy(text: &str, out: &mut String) -> usize {
    out.push('\\');
    copy(text, 1, out)
}
