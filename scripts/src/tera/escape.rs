//! Keeps printed data from being read as markup.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
/// Breaks up a mention without showing.
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// The language that the receiver reads a field in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Markup {
    Plain,
    Html,
    Slack,
    /// Telegram's Markdown, which refuses a message with an unpaired `_` or `*`.
    Telegram,
    /// Chat text that has no escape for `@channel`, `<users/all>` or `<at>`.
    Chat,
    /// One segment or parameter of a URL.
    Url,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Escape {
    pub markup: Markup,
    /// The field is a JSON document, so data is printed as the inside of a JSON string.
    pub in_json: bool,
}

impl Escape {
    pub const NONE: Self = Self::text(Markup::Plain);

    pub const fn text(markup: Markup) -> Self {
        Self { markup, in_json: false }
    }

    pub const fn json(markup: Markup) -> Self {
        Self { markup, in_json: true }
    }

    pub fn apply(self, text: &str) -> Cow<'_, str> {
        let text = self.markup.apply(text);
        if !self.in_json {
            return text;
        }
        let quoted = serde_json::Value::from(text).to_string();
        Cow::Owned(quoted[1..quoted.len() - 1].to_owned())
    }
}

impl Markup {
    pub(super) fn apply(self, text: &str) -> Cow<'_, str> {
        let entities = || text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        match self {
            Self::Plain => Cow::Borrowed(text),
            Self::Slack => entities().into(),
            Self::Html => entities().replace('"', "&quot;").replace('\'', "&#39;").into(),
            Self::Telegram => backslash_markdown(text).into(),
            Self::Url => utf8_percent_encode(text, URL_RESERVED).into(),
            Self::Chat => break_mentions(text).into(),
        }
    }
}

fn backslash_markdown(text: &str) -> String {
    let escaped = |c| matches!(c, '_' | '*' | '`' | '[').then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}

fn break_mentions(text: &str) -> String {
    let mut broken = String::with_capacity(text.len());
    for c in text.chars() {
        let starts_word = !broken.ends_with(char::is_alphanumeric);
        broken.push(c);
        if c == '<' || (c == '@' && starts_word) {
            broken.push(ZERO_WIDTH_SPACE);
        }
    }

    broken
}
