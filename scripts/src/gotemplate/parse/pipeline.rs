//! Parses the inside of one action.

use std::collections::VecDeque;

use crate::gotemplate::lex::{Kind, Token};
use crate::gotemplate::syntax::{Command, Operand, Pipeline, Term};
use crate::gotemplate::{Dialect, Fault, Value, budget, functions};

const KEYWORDS: [&str; 8] =
    ["block", "break", "continue", "define", "if", "range", "template", "with"];

/// The names that an action may use.
pub(super) struct Scope {
    pub dialect: Dialect,
    pub variables: Vec<String>,
}

impl Scope {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, variables: vec!["$".into()] }
    }
}

pub(super) struct Tokens<'a> {
    pub offset: usize,
    rest: VecDeque<Token<'a>>,
    parentheses: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(offset: usize, tokens: Vec<Token<'a>>) -> Self {
        Self { offset, rest: tokens.into(), parentheses: 0 }
    }

    pub fn peek(&self) -> Option<&Kind<'a>> {
        self.rest.front().map(|token| &token.kind)
    }

    pub fn eat(&mut self, kind: &Kind<'a>) -> bool {
        self.rest.pop_front_if(|token| token.kind == *kind).is_some()
    }

    pub fn keyword(&mut self) -> Option<&'static str> {
        KEYWORDS.into_iter().find(|keyword| self.eat(&Kind::Word(keyword)))
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.rest.front().map_or(self.offset, |token| token.offset), message)
    }

    pub fn finish(&self) -> Result<(), Fault> {
        self.peek().map_or(Ok(()), |_| Err(self.fault("expected }}")))
    }

    pub fn template_name(&mut self) -> Result<String, Fault> {
        match self.rest.pop_front().map(|token| token.kind) {
            Some(Kind::Literal(Value::Text(name))) => Ok(name.to_string()),
            _ => Err(self.fault("expected the name of a template, in quotes")),
        }
    }

    pub fn whole_pipeline(
        &mut self,
        scope: &mut Scope,
        max_variables: usize,
    ) -> Result<Pipeline, Fault> {
        let pipeline = self.pipeline(scope, max_variables)?;
        self.finish().map(|()| pipeline)
    }

    fn pipeline(&mut self, scope: &mut Scope, max_variables: usize) -> Result<Pipeline, Fault> {
        let (variables, assigns) = self.declaration();
        if variables.len() > max_variables {
            return Err(self.fault("too many variables are declared"));
        }

        scope.variables.extend(variables.iter().cloned());
        let mut commands = vec![self.command(scope)?];
        while self.eat(&Kind::Symbol("|")) && !self.at_end_of_command() {
            let command = self.command(scope)?;
            let Operand { term, fields, offset } = &command.head;
            if matches!(term, Term::Literal(_) | Term::Dot) && fields.is_empty() {
                return Err(Fault::at(*offset, "a value cannot be piped into another value"));
            }
            commands.push(command);
        }

        Ok(Pipeline { offset: self.offset, variables, assigns, commands })
    }

    /// `$a :=`, `$a =` or `$a, $b :=`, and whether it assigns.
    fn declaration(&mut self) -> (Vec<String>, bool) {
        let kind = |index: usize| self.rest.get(index).map(|token| &token.kind);
        let mut variables = Vec::new();
        while let Some(Kind::Variable(name)) = kind(variables.len() * 2) {
            variables.push((*name).to_owned());
            match kind(variables.len() * 2 - 1) {
                Some(Kind::Symbol(",")) => {}
                Some(&Kind::Symbol(operator @ (":=" | "="))) => {
                    self.rest.drain(..variables.len() * 2);
                    return (variables, operator == "=");
                }
                _ => break,
            }
        }

        (Vec::new(), false)
    }

    fn at_end_of_command(&self) -> bool {
        matches!(self.peek(), None | Some(Kind::Symbol("|" | ")")))
    }

    fn command(&mut self, scope: &mut Scope) -> Result<Command, Fault> {
        let head = self.operand(scope)?;
        let mut arguments = Vec::new();
        while !self.at_end_of_command() {
            if self.rest.front().is_some_and(|token| !token.after_space) {
                return Err(self.fault("expected a space between operands"));
            }
            arguments.push(self.operand(scope)?);
        }

        Ok(Command { head, arguments })
    }

    fn operand(&mut self, scope: &mut Scope) -> Result<Operand, Fault> {
        let Token { offset, kind, .. } =
            self.rest.pop_front().ok_or_else(|| self.fault("a value is missing"))?;
        let mut fields = Vec::new();
        if let Kind::Field(first) = kind {
            fields.push(first.to_owned());
        }

        let takes_fields = !matches!(kind, Kind::Literal(_) | Kind::Symbol("."));
        let term = self.term(kind, offset, scope)?;
        while takes_fields
            && let Some(Token { kind: Kind::Field(field), after_space: false, .. }) =
                self.rest.front()
        {
            fields.push((*field).to_owned());
            self.rest.pop_front();
        }

        Ok(Operand { offset, term, fields })
    }

    fn term(&mut self, kind: Kind, offset: usize, scope: &mut Scope) -> Result<Term, Fault> {
        let fault = |message| Fault::at(offset, message);
        match kind {
            Kind::Field(_) | Kind::Symbol(".") => Ok(Term::Dot),
            Kind::Literal(value) => Ok(Term::Literal(value)),
            Kind::Variable(name) if scope.variables.iter().any(|known| known == name) => {
                Ok(Term::Variable(name.into()))
            }
            Kind::Variable(name) => Err(fault(format!("undefined variable {name}"))),
            Kind::Word(name) => functions::find(name, scope.dialect)
                .map(Term::Function)
                .ok_or_else(|| fault(format!("function {name:?} not defined"))),
            Kind::Symbol("(") => self.group(offset, scope).map(Term::Group),
            Kind::Symbol(symbol) => Err(fault(format!("unexpected {symbol:?}"))),
        }
    }

    fn group(&mut self, offset: usize, scope: &mut Scope) -> Result<Pipeline, Fault> {
        if self.parentheses > budget::DEPTH {
            return Err(Fault::at(offset, "parentheses are nested too deep"));
        }

        self.parentheses += 1;
        let pipeline = budget::with_stack(|| self.pipeline(scope, 1))?;
        self.parentheses -= 1;

        let closed = self.eat(&Kind::Symbol(")"));
        closed.then_some(pipeline).ok_or_else(|| Fault::at(offset, "unclosed parenthesis"))
    }
}
