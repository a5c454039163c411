//! Escaping for HTML, JavaScript and URLs.

use super::{Arguments, Function, ok};
use crate::gotemplate::print::print;
use crate::gotemplate::{Value, literal};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("html", 0, |a| ok(joined(a).chars().map(html).collect::<String>())).or_more(),
    Function::new("js", 0, |a| ok(joined(a).chars().map(javascript).collect::<String>())).or_more(),
    Function::new("urlquery", 0, |a| ok(query_escape(&joined(a)))).or_more(),
];

fn joined(arguments: &Arguments) -> String {
    let nothing = Value::from("<no value>");
    print(arguments.from(0).map(|value| if value.is_nil() { &nothing } else { value }))
}

fn html(character: char) -> String {
    match character {
        '"' => "&#34;".into(),
        '\'' => "&#39;".into(),
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '\0' => char::REPLACEMENT_CHARACTER.into(),
        other => other.into(),
    }
}

fn javascript(character: char) -> String {
    match character {
        '\\' | '\'' | '"' => format!("\\{character}"),
        _ if "<>&=".contains(character) || !literal::is_printable(character) => {
            format!("\\u{:04X}", u32::from(character))
        }
        other => other.into(),
    }
}

pub(crate) fn query_escape(text: &str) -> String {
    percent_encode(text, " ").replace(' ', "+")
}

/// Escapes every byte but the unreserved ones and those in `keep`.
pub(super) fn percent_encode(text: &str, keep: &str) -> String {
    let encode = |byte: u8| {
        let kept = byte.is_ascii_alphanumeric()
            || b"-_.~".contains(&byte)
            || keep.as_bytes().contains(&byte);
        if kept { char::from(byte).to_string() } else { format!("%{byte:02X}") }
    };
    text.bytes().map(encode).collect()
}
