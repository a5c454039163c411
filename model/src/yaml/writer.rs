//! Writes a value as `kubectl get -o yaml` and Helm's `toYaml` do.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::{
    scalar,
    style::{Style, is_printable, key_order},
};

/// A long scalar continues on the next line at the first space past this column.
const FOLD_COLUMN: usize = 80;
/// A longer key is written after a `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

/// One document, ending in a line break.
pub fn write(value: &Value) -> String {
    let mut writer = Writer::default();
    writer.node(value, 0);
    writer.start_line(0);
    writer.text
}

#[derive(Default)]
struct Writer {
    text: String,
    column: usize,
}

impl Writer {
    /// Writes from the current place, and any further lines at `indent`.
    fn node(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Object(map) if !map.is_empty() => self.mapping(map, indent),
            Value::Array(items) if !items.is_empty() => self.sequence(items, indent),
            Value::String(text) => self.string(text, indent.max(2), true),
            _ => {
                let settled = scalar::settle(value.clone());
                match settled.as_f64().filter(|_| settled.is_f64() && value.is_f64()) {
                    Some(float) => self.push(&scalar::go_float(float)),
                    None if value.is_u64() => self.push(&value.to_string()),
                    None => self.push(&settled.to_string()),
                }
            }
        }
    }

    fn sequence(&mut self, items: &[Value], indent: usize) {
        for (place, item) in items.iter().enumerate() {
            if place > 0 {
                self.start_line(indent);
            }
            self.push("- ");
            self.node(item, indent + 2);
        }
    }

    fn mapping(&mut self, map: &Map<String, Value>, indent: usize) {
        let mut entries: Vec<_> = map.iter().collect();
        entries.sort_by(|left, right| key_order(left.0, right.0));
        for (place, (key, value)) in entries.into_iter().enumerate() {
            if place > 0 {
                self.start_line(indent);
            }
            if key.len() > LONGEST_SIMPLE_KEY || key.contains('\n') {
                self.explicit_entry(key, value, indent);
            } else {
                self.entry(key, value, indent);
            }
        }
    }

    fn entry(&mut self, key: &str, value: &Value, indent: usize) {
        self.string(key, indent, false);
        self.push(":");
        let inner = if value.as_array().is_some() { indent } else { indent + 2 };
        match value {
            Value::Object(map) if !map.is_empty() => self.start_line(inner),
            Value::Array(items) if !items.is_empty() => self.start_line(inner),
            _ => self.push(" "),
        }

        self.node(value, inner);
    }

    fn explicit_entry(&mut self, key: &str, value: &Value, indent: usize) {
        self.push("? ");
        self.string(key, indent + 2, true);
        self.start_line(indent);
        self.push(": ");
        self.node(value, indent + 2);
    }

    fn string(&mut self, text: &str, indent: usize, may_fold: bool) {
        let (quote, body) = match Style::of(text) {
            Style::Literal => return self.literal(text, indent),
            Style::Plain => ("", text.to_owned()),
            Style::SingleQuoted => ("'", text.replace('\'', "''")),
            Style::DoubleQuoted => ("\"", escape(text)),
        };

        self.push(quote);
        if may_fold {
            self.folded(&body, indent);
        } else {
            self.push(&body);
        }

        self.push(quote);
    }

    /// Only a single space between two words can become a line break.
    fn folded(&mut self, text: &str, indent: usize) {
        let mut previous = None::<&str>;
        for word in text.split(' ') {
            match previous.replace(word) {
                None => {}
                Some(before)
                    if self.column > FOLD_COLUMN && !before.is_empty() && !word.is_empty() =>
                {
                    self.start_line(indent);
                }
                Some(_) => self.push(" "),
            }
            self.push(word);
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.push(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        match text.strip_suffix('\n') {
            None => self.push("-"),
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => self.push("+"),
            Some(_) => {}
        }

        self.text.push('\n');
        for line in text.lines() {
            let margin = if line.is_empty() { 0 } else { indent };
            self.text.extend([&" ".repeat(margin), line, "\n"]);
        }
        self.column = 0;
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.text.push('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }
}

fn escape(text: &str) -> String {
    const SHORT_FORMS: [(char, char); 14] = [
        ('"', '"'),
        ('\\', '\\'),
        ('\0', '0'),
        ('\x07', 'a'),
        ('\x08', 'b'),
        ('\t', 't'),
        ('\n', 'n'),
        ('\x0b', 'v'),
        ('\x0c', 'f'),
        ('\r', 'r'),
        ('\x1b', 'e'),
        ('\u{85}', 'N'),
        ('\u{2028}', 'L'),
        ('\u{2029}', 'P'),
    ];

    text.chars().fold(String::new(), |mut escaped, c| {
        let short_form = SHORT_FORMS.iter().find(|(special, _)| *special == c);
        let _infallible = match (short_form, u32::from(c)) {
            (Some((_, letter)), _) => write!(escaped, "\\{letter}"),
            _ if is_printable(c) => escaped.write_char(c),
            (_, code @ ..=0xFF) => write!(escaped, "\\x{code:02X}"),
            (_, code @ ..=0xFFFF) => write!(escaped, "\\u{code:04X}"),
            (_, code) => write!(escaped, "\\U{code:08X}"),
        };
        escaped
    })
}
