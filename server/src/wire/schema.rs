//! Reads the description, on the first call that needs it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::messages;

const FILES: [&str; 4] = [
    include_str!("schema/application.wire"),
    include_str!("schema/application_set.wire"),
    include_str!("schema/kubernetes.wire"),
    include_str!("schema/project.wire"),
];

static MESSAGES: LazyLock<BTreeMap<&str, Message>> = LazyLock::new(|| {
    let all = FILES.into_iter().flat_map(messages_in).chain(messages::described());
    all.map(|message| (message.name, message)).collect()
});

static UNKNOWN: Message = Message { name: "", fields: Vec::new() };

#[derive(Debug)]
pub struct Message {
    pub name: &'static str,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub number: u32,
    pub name: &'static str,
    pub shape: Shape,
    pub kind: Kind,
    pub keeps_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    One,
    List,
    Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Int,
    Bool,
    Bytes,
    Time,
    Json,
    IntOrText,
    Message(&'static str),
}

impl Message {
    /// Names come only from this crate, whose tests check that each has a message.
    pub fn named(name: &str) -> &'static Self {
        MESSAGES.get(name).unwrap_or(&UNKNOWN)
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        MESSAGES.values()
    }

    pub(crate) fn list(name: &'static str) -> Self {
        let kind = Kind::Message(name.trim_end_matches("List"));
        let items = Field { number: 2, name: "items", shape: Shape::List, kind, keeps_zero: false };
        Self { name, fields: vec![Field::parse("1=metadata:ListMeta"), items] }
    }

    /// The fields of the JSON form, which has those of inline messages too.
    pub fn json_fields(&self) -> Vec<&Field> {
        let flattened = self.fields.iter().flat_map(|field| match field.kind {
            Kind::Message(inner) if field.is_inline() => Self::named(inner).json_fields(),
            _ => vec![field],
        });
        flattened.collect()
    }

    /// Ignores case, as Go's JSON reader does.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.json_fields().into_iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }
}

impl Field {
    pub fn is_inline(&self) -> bool {
        self.name == ".."
    }

    fn parse(word: &'static str) -> Self {
        let (number, rest) = word.split_once('=').unwrap_or_default();
        let (name, kind) = rest.split_once(':').unwrap_or((rest, "text"));
        let shape = match kind.chars().next() {
            Some('[') => Shape::List,
            Some('{') => Shape::Map,
            _ => Shape::One,
        };

        Self {
            number: number.parse().unwrap_or_default(),
            name: name.trim_end_matches('?'),
            shape,
            kind: Kind::parse(kind.trim_matches(['[', ']', '{', '}'])),
            keeps_zero: name.ends_with('?'),
        }
    }
}

impl Kind {
    fn parse(word: &'static str) -> Self {
        match word {
            "text" => Self::Text,
            "int" => Self::Int,
            "bool" => Self::Bool,
            "bytes" => Self::Bytes,
            "time" => Self::Time,
            "json" => Self::Json,
            "int-or-text" => Self::IntOrText,
            name => Self::Message(name),
        }
    }
}

fn messages_in(file: &'static str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match messages.last_mut() {
            Some(message) if line.starts_with(' ') => {
                message.fields.extend(line.split_whitespace().map(Field::parse));
            }
            _ => messages.push(Message { name: line, fields: Vec::new() }),
        }
    }

    messages
}
