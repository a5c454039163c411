//! Conversions and arithmetic. What is not a number counts as 0, and integers wrap.

use super::decimal::{self, Operation};
use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::value::Element;
use crate::gotemplate::{List, Value, budget, float, literal};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("int", 1, |a| Ok(Value::Int(to_integer(a.value(0))))),
    Function::new("int64", 1, |a| Ok(Value::Int64(to_integer(a.value(0))))),
    Function::new("float64", 1, |a| ok(to_float(a.value(0)))),
    Function::new("atoi", 1, |a| Ok(Value::Int(a.text(0)?.parse().unwrap_or(0)))),
    Function::new("toDecimal", 1, |a| {
        Ok(Value::Int64(i64::from_str_radix(&a.value(0).to_string(), 8).unwrap_or(0)))
    }),
    Function::new("add", 0, |a| integers(a, i64::wrapping_add)).or_more(),
    Function::new("add1", 1, |a| Ok(Value::Int64(to_integer(a.value(0)).wrapping_add(1)))),
    Function::new("sub", 2, |a| integers(a, i64::wrapping_sub)),
    Function::new("mul", 1, |a| integers(a, i64::wrapping_mul)).or_more(),
    Function::new("div", 2, |a| divide(a, i64::wrapping_div)),
    Function::new("mod", 2, |a| divide(a, i64::wrapping_rem)),
    Function::new("max", 1, |a| integers(a, i64::max)).or_more().alias(&["biggest"]),
    Function::new("min", 1, |a| integers(a, i64::min)).or_more(),
    Function::new("addf", 0, |a| decimals(a, Operation::Add)).or_more(),
    Function::new("add1f", 1, |a| {
        ok(decimal::apply(Operation::Add, to_float(a.value(0)), &[1.0])?)
    }),
    Function::new("subf", 1, |a| decimals(a, Operation::Subtract)).or_more(),
    Function::new("mulf", 1, |a| decimals(a, Operation::Multiply)).or_more(),
    Function::new("divf", 1, |a| decimals(a, Operation::Divide)).or_more(),
    Function::new("maxf", 1, |a| ok(a.from(0).map(to_float).fold(f64::NEG_INFINITY, f64::max)))
        .or_more(),
    Function::new("minf", 1, |a| ok(a.from(0).map(to_float).fold(f64::INFINITY, f64::min)))
        .or_more(),
    Function::new("floor", 1, |a| ok(to_float(a.value(0)).floor())),
    Function::new("ceil", 1, |a| ok(to_float(a.value(0)).ceil())),
    Function::new("round", 2, round).or_more(),
    Function::new("until", 1, |a| int_list(steps(0, a.int(0)?, a.int(0)?.signum())?)),
    Function::new("untilStep", 3, |a| int_list(steps(a.int(0)?, a.int(1)?, a.int(2)?)?)),
    Function::new("seq", 0, sequence).or_more(),
];

pub(super) fn to_integer(value: &Value) -> i64 {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Float(number) => float::truncate(*number),
        Value::Text(text) => {
            let whole = text.split_once('.').filter(|(_, zeros)| zeros.parse::<u64>() == Ok(0));
            literal::integer(whole.map_or(text, |(whole, _)| whole)).unwrap_or(0)
        }
        other => other.as_integer().unwrap_or(0),
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Text(text) => text.parse().unwrap_or(0.0),
        other => float::from_integer(to_integer(other)),
    }
}

fn integers(arguments: &Arguments, combine: fn(i64, i64) -> i64) -> Outcome {
    ok(Value::Int64(arguments.from(0).map(to_integer).reduce(combine).unwrap_or(0)))
}

fn divide(arguments: &Arguments, combine: fn(i64, i64) -> i64) -> Outcome {
    match to_integer(arguments.value(1)) {
        0 => Err("division by zero".into()),
        _ => integers(arguments, combine),
    }
}

fn decimals(arguments: &Arguments, operation: Operation) -> Outcome {
    let operands: Vec<_> = arguments.from(1).map(to_float).collect();
    ok(decimal::apply(operation, to_float(arguments.value(0)), &operands)?)
}

/// The number, the decimal places, and optionally the fraction from which it rounds up.
fn round(arguments: &Arguments) -> Outcome {
    let threshold = arguments.from(2).next().map_or(0.5, to_float);
    let scale = 10_f64.powf(float::from_integer(arguments.int(1)?));
    let scaled = to_float(arguments.value(0)) * scale;
    ok(if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() } / scale)
}

/// From `start` up to but without `end`. A step that leads away gives nothing.
fn steps(start: i64, end: i64, step: i64) -> Result<Vec<i64>, String> {
    let distance = i128::from(end) - i128::from(start);
    if step == 0 || distance.signum() != step.signum().into() {
        return Ok(Vec::new());
    }

    let count = distance.unsigned_abs().div_ceil(step.unsigned_abs().into());
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    budget::check_items(count)?;
    Ok(std::iter::successors(Some(start), |number| number.checked_add(step)).take(count).collect())
}

fn int_list(numbers: Vec<i64>) -> Outcome {
    ok(Value::List(List::of(Element::Int, numbers.into_iter().map(Value::Int))))
}

/// As the `seq` program: `end`, `start end` or `start step end`.
fn sequence(arguments: &Arguments) -> Outcome {
    let (start, step, end) = match arguments.each(0, Arguments::int)?[..] {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return ok(""),
    };

    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(start, end.saturating_add(direction), step.unwrap_or(direction))?;
    ok(numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(" "))
}
