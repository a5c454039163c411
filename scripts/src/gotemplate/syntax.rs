//! A parsed template.

use std::collections::HashMap;

use super::Value;
use super::functions::Function;

#[derive(Debug)]
pub struct Tree {
    pub body: Vec<Node>,
    pub defined: HashMap<String, Vec<Node>>,
}

#[derive(Debug)]
pub enum Node {
    Text { offset: usize, text: String },
    Action(Pipeline),
    If(Branch),
    With(Branch),
    Range(Branch),
    Template { offset: usize, name: String, argument: Option<Pipeline> },
    Break,
    Continue,
}

#[derive(Debug)]
pub struct Branch {
    pub pipeline: Pipeline,
    pub body: Vec<Node>,
    pub otherwise: Vec<Node>,
}

#[derive(Debug)]
pub struct Pipeline {
    pub offset: usize,
    pub variables: Vec<String>,
    /// `=` rather than `:=`.
    pub assigns: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
}

/// A term and the fields after it, as in `$app.spec.project`.
#[derive(Debug)]
pub struct Operand {
    pub offset: usize,
    pub term: Term,
    pub fields: Vec<String>,
}

#[derive(Debug)]
pub enum Term {
    Dot,
    Literal(Value),
    Variable(String),
    Function(&'static Function),
    Group(Pipeline),
}
