//! A call's arguments, under Go's rules for passing them to typed parameters.

use crate::gotemplate::budget::{self, Budget};
use crate::gotemplate::{Map, Time, Value, float};

pub(in crate::gotemplate) struct Argument {
    pub value: Value,
    /// A number written in the template takes the type that the function wants.
    pub is_literal: bool,
}

#[derive(Default)]
pub(in crate::gotemplate) struct Arguments(pub Vec<Argument>);

impl Arguments {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn weigh(&self, budget: &mut Budget) -> Result<(), String> {
        self.from(0).try_for_each(|value| budget.weigh(value))
    }

    pub fn value(&self, index: usize) -> &Value {
        self.0.get(index).map_or(&Value::Missing, |argument| &argument.value)
    }

    pub fn from(&self, first: usize) -> impl Iterator<Item = &Value> {
        self.0.iter().skip(first).map(|argument| &argument.value)
    }

    pub fn text(&self, index: usize) -> Result<&str, String> {
        self.value(index).as_str().ok_or_else(|| self.mismatch(index, "string"))
    }

    pub fn flag(&self, index: usize) -> Result<bool, String> {
        match self.value(index) {
            Value::Bool(flag) => Ok(*flag),
            _ => Err(self.mismatch(index, "bool")),
        }
    }

    pub fn int(&self, index: usize) -> Result<i64, String> {
        match self.value(index) {
            Value::Int(number) => Ok(*number),
            _ => self.literal_integer(index).ok_or_else(|| self.mismatch(index, "int")),
        }
    }

    /// An `int` that says how much to build.
    pub fn count(&self, index: usize) -> Result<usize, String> {
        let count = usize::try_from(self.int(index)?).map_err(|_| "the count is negative")?;
        budget::check_size(count).map(|()| count)
    }

    pub fn duration(&self, index: usize) -> Result<i64, String> {
        match self.value(index) {
            Value::Duration(nanoseconds) => Ok(*nanoseconds),
            _ => self.literal_integer(index).ok_or_else(|| self.mismatch(index, "time.Duration")),
        }
    }

    pub fn time(&self, index: usize) -> Result<&Time, String> {
        match self.value(index) {
            Value::Time(time) => Ok(time),
            _ => Err(self.mismatch(index, "time.Time")),
        }
    }

    pub fn list(&self, index: usize) -> Result<&[Value], String> {
        match self.value(index) {
            Value::List(list) => Ok(list.items()),
            _ => Err(self.mismatch(index, "list")),
        }
    }

    /// A missing value passes for an empty map.
    pub fn map(&self, index: usize) -> Result<Map, String> {
        match self.value(index) {
            Value::Map(map) => Ok(map.clone()),
            Value::Missing => Ok(Map::default()),
            _ => Err(self.mismatch(index, "map")),
        }
    }

    /// Every argument from `first` on, read by one of the methods above.
    pub fn each<'a, T>(
        &'a self,
        first: usize,
        read: impl Fn(&'a Self, usize) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        (first..self.len()).map(|index| read(self, index)).collect()
    }

    fn literal_integer(&self, index: usize) -> Option<i64> {
        match self.0.get(index).filter(|argument| argument.is_literal)?.value {
            Value::Int(number) => Some(number),
            Value::Float(number) => float::exact_integer(number),
            _ => None,
        }
    }

    fn mismatch(&self, index: usize, wanted: &str) -> String {
        let given = match self.value(index) {
            Value::Missing => "missing",
            Value::Nil => "nil",
            other => other.type_name(),
        };
        format!("argument {} must be {wanted}, but is {given}", index + 1)
    }
}
