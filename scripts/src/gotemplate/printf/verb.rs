//! One value under one verb and its flags.

use crate::gotemplate::value::Element;
use crate::gotemplate::{Value, budget, float, literal};

pub(super) struct Verb {
    flags: String,
    width: usize,
    pub precision: Option<usize>,
}

pub(super) fn with_type(value: &Value) -> String {
    if value.is_nil() { value.to_string() } else { format!("{}={value}", value.type_name()) }
}

impl Verb {
    pub fn new(flags: &str) -> Self {
        Self { flags: flags.to_owned(), width: 0, precision: None }
    }

    pub fn set_width(&mut self, width: isize) {
        self.flags.extend((width < 0).then_some('-'));
        self.width = width.unsigned_abs();
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    pub fn apply(&self, letter: char, value: &Value) -> Result<String, String> {
        let formatted = match value {
            _ if letter == 'T' => self.text('s', value.type_name()),
            Value::Missing | Value::Nil => (letter == 'v').then(|| self.pad("", "<nil>")),
            Value::Bool(flag) => {
                matches!(letter, 't' | 'v').then(|| self.pad("", &flag.to_string()))
            }
            Value::Int(number) | Value::Int64(number) => self.integer(letter, *number),
            Value::Duration(number) if letter == 'd' => self.integer(letter, *number),
            Value::Float(number) => self.float(letter, *number),
            Value::List(_) | Value::Map(_) => Some(self.collection(letter, value)?),
            other => self.text(letter, &other.to_string()),
        };

        match formatted {
            Some(text) => Ok(text),
            None if value.is_nil() => Ok(format!("%!{letter}(<nil>)")),
            None => Ok(format!("%!{letter}({}={})", value.type_name(), self.apply('v', value)?)),
        }
    }

    /// The verb applies to each key and item.
    fn collection(&self, letter: char, value: &Value) -> Result<String, String> {
        let as_source = letter == 'v' && self.has('#');
        let mut size = 0;
        let mut item = |item: &Value| {
            let text = match item {
                Value::Nil if as_source => "interface {}(nil)".to_owned(),
                Value::Nil => item.to_string(),
                _ => self.apply(letter, item)?,
            };
            size += text.len();
            budget::check_size(size).map(|()| text)
        };

        let (opening, items): (_, Result<Vec<_>, String>) = match value {
            Value::Map(map) => {
                let entry =
                    |(key, value)| Ok(format!("{}:{}", item(&Value::Text(key))?, item(&value)?));
                ("map[", map.entries().into_iter().map(entry).collect())
            }
            Value::List(list) if as_source && list.is_nil() && list.element != Element::Int => {
                return Ok(format!("{}(nil)", value.type_name()));
            }
            Value::List(list) => ("[", list.items().iter().map(item).collect()),
            _ => ("[", Ok(Vec::new())),
        };

        Ok(if as_source {
            format!("{}{{{}}}", value.type_name(), items?.join(", "))
        } else {
            format!("{opening}{}]", items?.join(" "))
        })
    }

    fn text(&self, letter: char, text: &str) -> Option<String> {
        let cut = self.precision.and_then(|count| text.char_indices().nth(count));
        let shown = cut.map_or(text, |(end, _)| &text[..end]);
        let formatted = match letter {
            'q' if self.has('#') && !shown.contains(['`', '\n']) => format!("`{shown}`"),
            'q' => literal::quote_with(shown, '"', self.has('+')),
            'v' if self.has('#') => literal::quote(shown),
            's' | 'v' => shown.to_owned(),
            'x' => self.hex(text),
            'X' => self.hex(text).to_uppercase(),
            _ => return None,
        };
        Some(self.pad("", &formatted))
    }

    fn hex(&self, text: &str) -> String {
        let prefix = if self.has('#') && !text.is_empty() { "0x" } else { "" };
        let separator = if self.has(' ') { format!(" {prefix}") } else { String::new() };
        let bytes = text.bytes().take(self.precision.unwrap_or(usize::MAX));
        let pairs: Vec<_> = bytes.map(|byte| format!("{byte:02x}")).collect();
        format!("{prefix}{}", pairs.join(&separator))
    }

    fn integer(&self, letter: char, number: i64) -> Option<String> {
        let character = u32::try_from(number).ok().and_then(char::from_u32);
        let character = character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let size = number.unsigned_abs();
        let (base, digits) = match letter {
            'd' | 'v' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0", format!("{size:o}")),
            'O' => ("0o", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            'c' => return Some(self.pad("", &character)),
            'q' => {
                return Some(self.pad("", &literal::quote_with(&character, '\'', self.has('+'))));
            }
            'U' => return Some(self.pad("", &format!("U+{size:04X}"))),
            _ => return None,
        };

        let sign = self.sign(letter, number < 0);
        let fills_width = self.has('0') && !self.has('-');
        let least = if fills_width { self.width.saturating_sub(sign.len()) } else { 0 };
        let least = self.precision.unwrap_or(least);
        let base = if self.has('#') || letter == 'O' { base } else { "" };
        Some(self.pad_with(' ', "", &format!("{sign}{base}{digits:0>least$}")))
    }

    fn float(&self, letter: char, number: f64) -> Option<String> {
        let (form, precision) = match letter {
            'v' | 'g' | 'G' => ('g', self.precision),
            'e' | 'E' => ('e', self.precision.or(Some(6))),
            'f' | 'F' => ('f', self.precision.or(Some(6))),
            _ => return None,
        };

        let digits = float::format(number, form, precision);
        let digits = if letter.is_uppercase() { digits.replace('e', "E") } else { digits };
        let sign = self.sign(letter, digits.starts_with('-'));
        Some(self.pad(sign, digits.trim_start_matches('-')))
    }

    fn sign(&self, letter: char, negative: bool) -> &'static str {
        match negative {
            true => "-",
            false if self.has('+') && letter != 'v' => "+",
            false if self.has(' ') => " ",
            false => "",
        }
    }

    fn pad(&self, sign: &str, text: &str) -> String {
        self.pad_with(if self.has('0') { '0' } else { ' ' }, sign, text)
    }

    fn pad_with(&self, filler: char, sign: &str, text: &str) -> String {
        let gap = self.width.saturating_sub(sign.len() + text.chars().count());
        match filler {
            _ if self.has('-') => format!("{sign}{text}{}", " ".repeat(gap)),
            '0' => format!("{sign}{}{text}", "0".repeat(gap)),
            _ => format!("{}{sign}{text}", " ".repeat(gap)),
        }
    }
}
