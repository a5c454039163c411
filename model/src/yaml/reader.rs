//! Builds JSON values from the parser's events, without recursion.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{
    self, ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Tag,
};

use super::{AliasBudget, MAX_ALIAS_BYTES, MAX_DEPTH, YamlError, scalar};

type Failure = Cow<'static, str>;

/// How much text may be parsed again for the sake of [`repair`].
const MAX_REPARSED_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RepeatedKeys {
    LastWins,
    Refused,
}

pub(super) fn read(
    text: &str,
    budget: &mut AliasBudget,
    repeats: RepeatedKeys,
) -> Result<Vec<Value>, YamlError> {
    reject_control_characters(text)?;
    let (mut text, mut reparsed_bytes) = (Cow::Borrowed(text), 0);
    loop {
        let error = match build(&text, budget, repeats) {
            Ok(outcome) => return outcome,
            Err(error) => error,
        };
        reparsed_bytes += text.len();
        match repair(&text, &error).filter(|_| reparsed_bytes <= MAX_REPARSED_BYTES) {
            Some(respelled) => text = respelled.into(),
            None => return Err(located(explain(&text, &error), error.marker())),
        }
    }
}

/// A no-break space comes with text copied from a web page, and cannot be seen in an editor.
fn explain(text: &str, error: &ScanError) -> String {
    let line = error.marker().line();
    let mut nearby = (1..=line).zip(text.lines()).skip(line.saturating_sub(2));
    match nearby.find(|(_, text)| text.contains('\u{a0}')) {
        Some((number, _)) => format!("{}; line {number} has a no-break space", error.info()),
        None => error.info().clone(),
    }
}

/// The outer error is one of syntax, the inner one of meaning.
fn build(
    text: &str,
    budget: &mut AliasBudget,
    repeats: RepeatedKeys,
) -> Result<Result<Vec<Value>, YamlError>, ScanError> {
    let options = granit_parser::options! { emit_comments: false };
    let mut builder = Builder {
        documents: Vec::new(),
        open: Vec::new(),
        anchors: HashMap::new(),
        budget,
        repeats,
    };
    for step in Parser::new_from_str_with_options(text, options) {
        let (event, span) = step?;
        if let Err(message) = builder.take(event) {
            return Ok(Err(located(message, &span.start)));
        }
    }

    Ok(Ok(builder.documents))
}

/// Mends what the YAML specification forbids but Kubernetes reads, and so real files contain:
/// `"a"# note`, `[python, -]`, and a byte order mark where two files were joined.
fn repair(text: &str, error: &ScanError) -> Option<String> {
    let (found, mended) = match error.kind() {
        ErrorKind::CommentNotSeparated => ('#', " #"),
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => ('-', "'-'"),
        ErrorKind::BomInsideDocument => ('\u{feff}', ""),
        _ => return None,
    };

    let (before, rest) = text.split_at(text.char_indices().nth(error.marker().index())?.0);
    Some([before, mended, rest.strip_prefix(found)?].concat())
}

fn located(message: impl Into<String>, marker: &Marker) -> YamlError {
    YamlError::new(message).at(marker.line(), marker.col() + 1)
}

/// A zero byte would otherwise pass for the end of the input, and what follows would be pruned.
fn reject_control_characters(text: &str) -> Result<(), YamlError> {
    let is_control = |byte: u8| byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r');
    let Some(at) = text.bytes().position(is_control) else { return Ok(()) };
    let column = text[..at].chars().rev().take_while(|c| *c != '\n').count() + 1;
    Err(YamlError::new("control characters are not allowed")
        .at(text[..at].split('\n').count(), column))
}

/// A finished value, with what it would cost to copy.
#[derive(Clone)]
struct Node {
    value: Value,
    bytes: usize,
    depth: usize,
    /// A bare `<<`, which as a key merges other maps into its own.
    is_merge_key: bool,
}

/// A collection whose end has not come yet.
struct Open {
    node: Node,
    anchor: usize,
    key: Option<Key>,
    /// The keys so far, without merged ones, if repeats are refused.
    written: BTreeSet<String>,
}

enum Key {
    Named(String),
    Merge,
}

struct Builder<'a> {
    documents: Vec<Value>,
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    budget: &'a mut AliasBudget,
    repeats: RepeatedKeys,
}

/// Estimates of the memory that a value takes apart from its text.
const VALUE_BYTES: usize = 64;
const MAP_BYTES: usize = 640;

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>) -> Result<(), Failure> {
        match event {
            Event::DocumentStart { .. } => {
                self.anchors.clear();
                Ok(())
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.finish(scalar_node(value, style, tag.as_deref())?, anchor_id)
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id),
            Event::SequenceStart { anchor_id, .. } => {
                self.begin(Value::Array(Vec::new()), anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => self.begin(Map::new().into(), anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match self.open.pop() {
                Some(ended) => self.finish(ended.node, ended.anchor),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn begin(&mut self, value: Value, anchor: usize) -> Result<(), Failure> {
        self.check_depth(1)?;
        let bytes = if value.is_object() { MAP_BYTES } else { VALUE_BYTES };
        let node = Node { value, bytes, depth: 1, is_merge_key: false };
        self.open.push(Open { node, anchor, key: None, written: BTreeSet::new() });
        Ok(())
    }

    fn alias(&mut self, anchor: usize) -> Result<(), Failure> {
        let node = self.anchors.get(&anchor).cloned();
        let node =
            node.ok_or("an alias must follow its anchor's whole value, in the same document")?;
        self.check_depth(node.depth)?;
        self.charge_for_copy(&node)?;
        self.finish(node, 0)
    }

    fn finish(&mut self, node: Node, anchor: usize) -> Result<(), Failure> {
        if anchor != 0 {
            self.charge_for_copy(&node)?;
            self.anchors.insert(anchor, node.clone());
        }

        if self.repeats == RepeatedKeys::Refused
            && let Some(Open { key: Some(Key::Named(key)), written, .. }) = self.open.last_mut()
            && !written.insert(key.clone())
        {
            return Err(format!("the key {key} is repeated").into());
        }

        match self.open.last_mut() {
            Some(parent) => parent.add(node)?,
            None => self.documents.push(scalar::settle(node.value)),
        }
        Ok(())
    }

    fn check_depth(&self, more: usize) -> Result<(), Failure> {
        if self.open.len() + more > MAX_DEPTH {
            return Err(format!("lists and maps nest more than {MAX_DEPTH} deep").into());
        }
        Ok(())
    }

    fn charge_for_copy(&mut self, node: &Node) -> Result<(), Failure> {
        self.budget.copied_bytes += node.bytes;
        if self.budget.copied_bytes > MAX_ALIAS_BYTES {
            return Err(format!("aliases expand to more than {} MiB", MAX_ALIAS_BYTES >> 20).into());
        }
        Ok(())
    }
}

impl Open {
    fn add(&mut self, child: Node) -> Result<(), &'static str> {
        self.node.bytes += child.bytes;
        self.node.depth = self.node.depth.max(child.depth + 1);
        match (&mut self.node.value, self.key.take()) {
            (Value::Array(items), _) => items.push(scalar::settle(child.value)),
            (Value::Object(map), Some(Key::Named(key))) => {
                map.insert(key, scalar::settle(child.value));
            }
            (Value::Object(map), Some(Key::Merge)) => merge(map, child.value)?,
            _ if child.is_merge_key => self.key = Some(Key::Merge),
            _ => self.key = Some(Key::Named(scalar::key(child.value)?)),
        }

        Ok(())
    }
}

/// Merged keys overwrite those before the `<<`. Within a list of maps, the first wins.
fn merge(map: &mut Map<String, Value>, merged: Value) -> Result<(), &'static str> {
    let sources = match merged {
        Value::Array(sources) => sources,
        source => vec![source],
    };

    for source in sources.into_iter().rev() {
        let Value::Object(source) = source else { return Err("<< takes a map or a list of maps") };
        map.extend(source);
    }
    Ok(())
}

fn scalar_node(text: Cow<'_, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Node, Failure> {
    let bytes = VALUE_BYTES + text.len();
    let is_bare = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
    let core_tag = tag.and_then(|tag| (tag.handle() == "tag:yaml.org,2002:").then(|| tag.suffix()));
    let is_merge_key = text == "<<" && (is_bare || core_tag == Some("merge"));
    let value = match tag {
        Some(_) => scalar::resolve_tagged(&text, core_tag)?,
        None if is_bare => scalar::resolve_plain(&text)?.unwrap_or_else(|| text.into()),
        None => text.into(),
    };
    Ok(Node { value, bytes, depth: 0, is_merge_key })
}
