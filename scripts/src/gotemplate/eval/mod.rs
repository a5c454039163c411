//! Runs a template's control structures.

mod pipeline;

use std::fmt::Write;

use super::budget::{self, Budget};
use super::syntax::{Branch, Node, Pipeline, Tree};
use super::{Fault, MissingKey, Value};

pub(super) fn render(
    tree: &Tree,
    data: &Value,
    missing_key: MissingKey,
    is_json: bool,
) -> Result<String, Fault> {
    let mut run = Run {
        tree,
        missing_key,
        variables: vec![("$", data.clone())],
        budget: Budget::default(),
        invocations: 0,
        depth: 0,
        output: String::new(),
        json: is_json.then(JsonPlace::default),
    };

    run.nodes(&tree.body, data)?;
    Ok(run.output)
}

/// Of blocks inside blocks, through every template that is being invoked.
const BLOCK_DEPTH: usize = 1000;

struct Run<'t> {
    tree: &'t Tree,
    missing_key: MissingKey,
    variables: Vec<(&'t str, Value)>,
    budget: Budget,
    invocations: usize,
    depth: usize,
    output: String,
    json: Option<JsonPlace>,
}

/// Where a JSON document stands after its first `read` bytes.
#[derive(Default)]
struct JsonPlace {
    read: usize,
    in_string: bool,
    after_backslash: bool,
}

impl JsonPlace {
    fn ends_in_string(&mut self, document: &str) -> bool {
        for byte in document[self.read..].bytes() {
            self.in_string ^= byte == b'"' && !self.after_backslash;
            self.after_backslash = byte == b'\\' && !self.after_backslash;
        }

        self.read = document.len();
        self.in_string
    }
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl<'t> Run<'t> {
    fn nodes(&mut self, nodes: &'t [Node], dot: &Value) -> Result<Flow, Fault> {
        for node in nodes {
            let flow = budget::with_stack(|| self.node(node, dot))?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn node(&mut self, node: &'t Node, dot: &Value) -> Result<Flow, Fault> {
        match node {
            Node::Text { offset, text } => self.write(*offset, text)?,
            Node::Action(pipeline) => self.action(pipeline, dot)?,
            Node::If(branch) => return self.scoped(|run| run.choose(branch, dot, false)),
            Node::With(branch) => return self.scoped(|run| run.choose(branch, dot, true)),
            Node::Range(branch) => return self.scoped(|run| run.range(branch, dot)),
            Node::Template { offset, name, argument } => {
                let argument = argument.as_ref().map(|argument| self.pipeline(argument, dot));
                self.invoke(*offset, name, &argument.transpose()?.unwrap_or_default())?;
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }

        Ok(Flow::Next)
    }

    fn write(&mut self, offset: usize, text: impl std::fmt::Display) -> Result<(), Fault> {
        let _ = write!(self.output, "{text}");
        budget::check_size(self.output.len()).map_err(|message| Fault::at(offset, message))
    }

    fn action(&mut self, pipeline: &'t Pipeline, dot: &Value) -> Result<(), Fault> {
        match self.pipeline(pipeline, dot)? {
            _ if !pipeline.variables.is_empty() => Ok(()),
            Value::Missing => self.write(pipeline.offset, "<no value>"),
            Value::Function(_) => Err(Fault::at(pipeline.offset, "a function needs `call`")),
            value => {
                self.budget.weigh(&value).map_err(|message| Fault::at(pipeline.offset, message))?;
                if !self.json.as_mut().is_some_and(|place| place.ends_in_string(&self.output)) {
                    return self.write(pipeline.offset, value);
                }

                let quoted = serde_json::Value::from(value.to_string()).to_string();
                self.write(pipeline.offset, &quoted[1..quoted.len() - 1])
            }
        }
    }

    /// Runs `body`, and then forgets the variables that it declared.
    fn scoped(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<Flow, Fault>,
    ) -> Result<Flow, Fault> {
        let declared = self.variables.len();
        self.depth += 1;
        let flow = body(self);
        self.depth -= 1;
        self.variables.truncate(declared);
        flow
    }

    fn choose(&mut self, branch: &'t Branch, dot: &Value, rebinds: bool) -> Result<Flow, Fault> {
        match self.pipeline(&branch.pipeline, dot)? {
            value if value.is_true() => {
                self.nodes(&branch.body, if rebinds { &value } else { dot })
            }
            _ => self.nodes(&branch.otherwise, dot),
        }
    }

    fn range(&mut self, branch: &'t Branch, dot: &Value) -> Result<Flow, Fault> {
        let pipeline = &branch.pipeline;
        let fault = |message| Fault::at(pipeline.offset, message);
        let subject = self.pipeline(pipeline, dot)?;
        let mut rounds = rounds(&subject, pipeline.variables.len()).map_err(fault)?.peekable();
        if rounds.peek().is_none() {
            return self.nodes(&branch.otherwise, dot);
        }

        for (key, item) in rounds {
            self.budget.spend(1).map_err(fault)?;
            for (name, value) in pipeline.variables.iter().rev().zip([&item, &key]) {
                *self.variable(name).map_err(fault)? = value.clone();
            }
            if self.scoped(|run| run.nodes(&branch.body, &item))? == Flow::Break {
                break;
            }
        }

        Ok(Flow::Next)
    }

    fn invoke(&mut self, offset: usize, name: &str, dot: &Value) -> Result<(), Fault> {
        let fault = |message| Fault::at(offset, message);
        let body = self.tree.defined.get(name);
        let body = body.ok_or_else(|| fault(format!("template {name:?} not defined")))?;
        if self.invocations >= budget::DEPTH || self.depth > BLOCK_DEPTH {
            return Err(fault(format!("template {name:?} is invoked too deep within others")));
        }

        self.budget.spend(1).map_err(fault)?;
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.invocations += 1;
        self.nodes(body, dot)?;
        self.invocations -= 1;
        self.variables = outer;
        Ok(())
    }

    fn variable(&mut self, name: &str) -> Result<&mut Value, String> {
        let found = self.variables.iter_mut().rev().find(|(known, _)| *known == name);
        found.map(|(_, value)| value).ok_or_else(|| format!("undefined variable {name}"))
    }
}

type Rounds<'v> = Box<dyn Iterator<Item = (Value, Value)> + 'v>;

/// The key and the item of each round of a `range`.
fn rounds(subject: &Value, variables: usize) -> Result<Rounds<'_>, String> {
    Ok(match subject {
        Value::Missing | Value::Nil => Box::new(std::iter::empty()),
        Value::List(list) => Box::new((0..).map(Value::Int).zip(list.items().iter().cloned())),
        Value::Map(map) => {
            Box::new(map.entries().into_iter().map(|(key, item)| (Value::Text(key), item)))
        }
        Value::Int(count) if variables < 2 => {
            Box::new((0..*count).map(|round| (Value::Nil, Value::Int(round))))
        }
        Value::Int64(count) if variables < 2 => {
            Box::new((0..*count).map(|round| (Value::Nil, Value::Int64(round))))
        }
        other => return Err(format!("range cannot iterate over a {}", other.type_name())),
    })
}
