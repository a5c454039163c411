//! Evaluates pipelines: fields, methods and function calls.

use super::Run;
use crate::gotemplate::functions::{Argument, Arguments, Body, Function};
use crate::gotemplate::syntax::{Operand, Pipeline, Term};
use crate::gotemplate::{Fault, MissingKey, Value, budget, time};

/// What a command passes to its head: the operands written after it, then the piped value.
#[derive(Default)]
struct Inputs<'t> {
    written: &'t [Operand],
    piped: Option<Value>,
}

impl Inputs<'_> {
    fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

impl<'t> Run<'t> {
    pub(super) fn pipeline(&mut self, pipeline: &'t Pipeline, dot: &Value) -> Result<Value, Fault> {
        let mut piped = None;
        for command in &pipeline.commands {
            if matches!(command.head.term, Term::Literal(Value::Missing)) {
                return Err(Fault::at(command.head.offset, "nil is not a command"));
            }
            let inputs = Inputs { written: &command.arguments, piped };
            let value = self.operand(&command.head, inputs, dot)?;
            piped = Some(if value.is_nil() { Value::Missing } else { value });
        }

        let value = piped.unwrap_or_default();
        for name in &pipeline.variables {
            if pipeline.assigns {
                let fault = |message| Fault::at(pipeline.offset, message);
                *self.variable(name).map_err(fault)? = value.clone();
            } else {
                self.variables.push((name, value.clone()));
            }
        }

        Ok(value)
    }

    fn operand(
        &mut self,
        operand: &'t Operand,
        inputs: Inputs<'t>,
        dot: &Value,
    ) -> Result<Value, Fault> {
        let fault = |message| Fault::at(operand.offset, message);
        self.budget.spend(1).map_err(fault)?;
        let Some((last, leading)) = operand.fields.split_last() else {
            return self.term(operand, inputs, dot);
        };

        let mut receiver = self.term(operand, Inputs::default(), dot)?;
        for field in leading {
            receiver = self.field(&receiver, field, &Arguments::default()).map_err(fault)?;
        }

        let arguments = self.arguments(inputs, dot)?;
        self.field(&receiver, last, &arguments).map_err(fault)
    }

    fn term(
        &mut self,
        operand: &'t Operand,
        inputs: Inputs<'t>,
        dot: &Value,
    ) -> Result<Value, Fault> {
        let fault = |message| Fault::at(operand.offset, message);
        match &operand.term {
            Term::Function(function) => self.call(function, operand.offset, inputs, dot),
            _ if inputs.len() > 0 => Err(fault("only a function takes arguments".into())),
            Term::Dot => Ok(dot.clone()),
            Term::Literal(value) => Ok(value.clone()),
            Term::Variable(name) => self.variable(name).cloned().map_err(fault),
            Term::Group(pipeline) => budget::with_stack(|| self.pipeline(pipeline, dot)),
        }
    }

    fn field(&self, receiver: &Value, name: &str, arguments: &Arguments) -> Result<Value, String> {
        match receiver {
            Value::Missing if self.missing_key != MissingKey::Error => Ok(Value::Missing),
            Value::Missing | Value::Nil => Err(format!("cannot read .{name} of nil")),
            Value::Map(_) if arguments.len() > 0 => Err(format!(".{name} takes no arguments")),
            Value::Map(map) => match (map.get(name), self.missing_key) {
                (Some(value), _) => Ok(value),
                (None, MissingKey::Invalid) => Ok(Value::Missing),
                (None, MissingKey::Zero) => Ok(map.zero_element()),
                (None, MissingKey::Error) => Err(format!("map has no entry for key {name:?}")),
            },
            Value::Time(time) => time.method(name, arguments),
            Value::Duration(nanoseconds) => time::duration_method(*nanoseconds, name, arguments),
            Value::Version(version) => version.method(name, arguments),
            other => Err(format!("cannot read .{name} of a {}", other.type_name())),
        }
    }

    fn call(
        &mut self,
        function: &Function,
        offset: usize,
        inputs: Inputs<'t>,
        dot: &Value,
    ) -> Result<Value, Fault> {
        let fault = |message| Fault::at(offset, format!("{}: {message}", function.name));
        function.check_arity(inputs.len()).map_err(fault)?;
        self.budget.spend(function.steps).map_err(fault)?;
        match function.body {
            Body::FirstThatIs(truth) => self.first_that_is(truth, inputs, dot),
            Body::Lookup(run) => run(&self.arguments(inputs, dot)?).map_err(fault),
            Body::Walk(run) => {
                let arguments = self.arguments(inputs, dot)?;
                arguments.weigh(&mut self.budget).map_err(fault)?;
                let result = run(&arguments).map_err(fault)?;
                self.budget.weigh(&result).map_err(fault)?;
                Ok(result)
            }
        }
    }

    /// `and` and `or`, which evaluate no further than they must.
    fn first_that_is(
        &mut self,
        truth: bool,
        inputs: Inputs<'t>,
        dot: &Value,
    ) -> Result<Value, Fault> {
        let mut last = Value::Missing;
        for operand in inputs.written {
            last = self.operand(operand, Inputs::default(), dot)?;
            if last.is_true() == truth {
                return Ok(last);
            }
        }

        Ok(inputs.piped.unwrap_or(last))
    }

    fn arguments(&mut self, inputs: Inputs<'t>, dot: &Value) -> Result<Arguments, Fault> {
        let mut arguments = Vec::with_capacity(inputs.len());
        for operand in inputs.written {
            let value = self.operand(operand, Inputs::default(), dot)?;
            arguments
                .push(Argument { value, is_literal: matches!(operand.term, Term::Literal(_)) });
        }

        arguments.extend(inputs.piped.map(|value| Argument { value, is_literal: false }));
        Ok(Arguments(arguments))
    }
}
