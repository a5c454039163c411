//! Cutting, joining and padding text. Lengths count bytes, as in Go.

use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::{Value, budget, literal};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("toString", 1, |a| ok(a.value(0).to_string())),
    Function::new("toStrings", 1, |a| Ok(Value::strings(texts(a.value(0))))),
    Function::new("trim", 1, |a| ok(a.text(0)?.trim())),
    Function::new("trimAll", 2, |a| {
        let unwanted = a.text(0)?;
        ok(a.text(1)?.trim_matches(|character| unwanted.contains(character)))
    })
    .alias(&["trimall"]),
    Function::new("trimPrefix", 2, |a| {
        ok(a.text(1)?.strip_prefix(a.text(0)?).unwrap_or(a.text(1)?))
    }),
    Function::new("trimSuffix", 2, |a| {
        ok(a.text(1)?.strip_suffix(a.text(0)?).unwrap_or(a.text(1)?))
    }),
    Function::new("nospace", 1, |a| ok(a.text(0)?.split_whitespace().collect::<String>())),
    Function::new("trunc", 2, |a| ok(truncate(a.int(0)?, a.text(1)?))),
    Function::new("substr", 3, |a| substring(a.int(0)?, a.int(1)?, a.text(2)?)),
    Function::new("abbrev", 2, |a| ok(abbreviate(0, a.int(0)?, a.text(1)?))),
    Function::new("abbrevboth", 3, |a| ok(abbreviate(a.int(0)?, a.int(1)?, a.text(2)?))),
    Function::new("initials", 1, |a| {
        ok(a.text(0)?.split_whitespace().filter_map(|word| word.chars().next()).collect::<String>())
    }),
    Function::new("repeat", 2, |a| {
        budget::check_size(a.count(0)?.saturating_mul(a.text(1)?.len()))?;
        ok(a.text(1)?.repeat(a.count(0)?))
    }),
    Function::new("contains", 2, |a| ok(a.text(1)?.contains(a.text(0)?))),
    Function::new("hasPrefix", 2, |a| ok(a.text(1)?.starts_with(a.text(0)?))),
    Function::new("hasSuffix", 2, |a| ok(a.text(1)?.ends_with(a.text(0)?))),
    Function::new("replace", 3, |a| ok(replace(a.text(2)?, a.text(0)?, a.text(1)?)?)),
    Function::new("quote", 0, |a| ok(spaced(a, literal::quote))).or_more(),
    Function::new("squote", 0, |a| ok(spaced(a, |text| format!("'{text}'")))).or_more(),
    Function::new("cat", 0, |a| ok(spaced(a, str::to_owned))).or_more(),
    Function::new("indent", 2, |a| ok(indent(a.count(0)?, a.text(1)?)?)),
    Function::new("nindent", 2, |a| ok(format!("\n{}", indent(a.count(0)?, a.text(1)?)?))),
    Function::new("plural", 3, |a| ok([a.text(0)?, a.text(1)?][usize::from(a.int(2)? != 1)])),
    Function::new("wrap", 2, |a| join(&wrap(a.text(1)?, a.int(0)?, false), "\n")),
    Function::new("wrapWith", 3, |a| {
        let separator = Some(a.text(1)?).filter(|separator| !separator.is_empty());
        join(&wrap(a.text(2)?, a.int(0)?, true), separator.unwrap_or("\n"))
    }),
    Function::new("splitList", 2, |a| Ok(Value::strings(split(a.text(1)?, a.text(0)?, -1)))),
    Function::new("split", 2, |a| Ok(numbered(split(a.text(1)?, a.text(0)?, -1)))),
    Function::new("splitn", 3, |a| Ok(numbered(split(a.text(2)?, a.text(0)?, a.int(1)?)))),
    Function::new("join", 2, |a| join(&texts(a.value(1)), a.text(0)?)),
    Function::new("sortAlpha", 1, |a| {
        let mut texts =
            if a.value(0).is_nil() { vec![a.value(0).to_string()] } else { texts(a.value(0)) };
        texts.sort();
        Ok(Value::strings(texts))
    }),
];

/// A list's items, or the one value, as text and without nils.
fn texts(value: &Value) -> Vec<String> {
    let items =
        if let Value::List(list) = value { list.items() } else { std::slice::from_ref(value) };
    items.iter().filter(|item| !item.is_nil()).map(Value::to_string).collect()
}

fn spaced(arguments: &Arguments, dress: impl Fn(&str) -> String) -> String {
    let present = arguments.from(0).filter(|value| !value.is_nil());
    present.map(|value| dress(&value.to_string())).collect::<Vec<_>>().join(" ")
}

fn join(parts: &[String], separator: &str) -> Outcome {
    budget::check_size(parts.len().saturating_mul(separator.len()))?;
    ok(parts.join(separator))
}

fn replace(text: &str, old: &str, new: &str) -> Result<String, String> {
    budget::check_size(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new))
}

fn indent(width: usize, text: &str) -> Result<String, String> {
    let margin = " ".repeat(width);
    Ok(format!("{margin}{}", replace(text, "\n", &format!("\n{margin}"))?))
}

fn truncate(count: i64, text: &str) -> String {
    let kept = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX).min(text.len());
    let bytes = text.as_bytes();
    literal::lossy(if count < 0 { &bytes[bytes.len() - kept..] } else { &bytes[..kept] })
}

fn substring(start: i64, end: i64, text: &str) -> Outcome {
    let range = match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), end) => Some(start..end.unwrap_or(usize::MAX).min(text.len())),
        (Err(_), end) => end.ok().map(|end| 0..end),
    };
    let bytes = range.and_then(|range| text.as_bytes().get(range));
    ok(literal::lossy(bytes.ok_or_else(|| format!("[{start}:{end}] is out of range"))?))
}

/// At most `width` bytes from about `offset` on, with `...` for what is left out.
fn abbreviate(offset: i64, width: i64, text: &str) -> String {
    let (offset, width) =
        (usize::try_from(offset).unwrap_or(0), usize::try_from(width).unwrap_or(0));
    if width < 4 || (offset > 0 && width < 7) || text.len() <= width {
        return text.to_owned();
    }

    let (bytes, room) = (text.as_bytes(), width - 3);
    let start = offset.min(bytes.len() - room);
    if start <= 4 {
        format!("{}...", literal::lossy(&bytes[..room]))
    } else if start + room < bytes.len() {
        format!("...{}...", literal::lossy(&bytes[start..start + room - 3]))
    } else {
        format!("...{}", literal::lossy(&bytes[start..]))
    }
}

fn wrap(text: &str, width: i64, break_words: bool) -> Vec<String> {
    let width = usize::try_from(width).unwrap_or(0).max(1);
    let is_space = |byte: &u8| *byte == b' ';
    let mut lines = Vec::new();
    let mut rest = text.as_bytes();
    while rest.len() > width {
        let (end, next) = match rest[..=width].iter().rposition(is_space) {
            _ if rest[0] == b' ' => (0, 1),
            Some(space) => (space, space + 1),
            None if break_words => (width, width),
            None => match rest.iter().position(is_space) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        lines.extend((end > 0).then(|| literal::lossy(&rest[..end])));
        rest = &rest[next..];
    }

    lines.push(literal::lossy(rest));
    lines
}

/// Into at most `limit` parts, unless that is negative. An empty separator splits characters.
fn split<'a>(text: &'a str, separator: &str, limit: i64) -> Vec<&'a str> {
    let limit = usize::try_from(limit).unwrap_or(usize::MAX);
    if !separator.is_empty() {
        return text.splitn(limit, separator).collect();
    }
    let starts: Vec<_> = text.char_indices().map(|(start, _)| start).take(limit).collect();
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    starts.iter().zip(ends).map(|(start, end)| &text[*start..end]).collect()
}

fn numbered(parts: Vec<&str>) -> Value {
    let entries =
        parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part.into()));
    Value::map(entries).with_string_map_at(&[])
}
