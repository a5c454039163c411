//! Rhai's errors, as their innermost cause and its position.

use rhai::{EvalAltResult, ParseError, Position};

use super::limits;
use crate::error::{Kind, ScriptError};

impl From<ParseError> for ScriptError {
    fn from(error: ParseError) -> Self {
        Self { position: line_and_column(error.1), ..Self::new(error.0.to_string()) }
    }
}

impl From<Box<EvalAltResult>> for ScriptError {
    fn from(mut error: Box<EvalAltResult>) -> Self {
        if let EvalAltResult::ErrorInFunctionCall(_, _, cause, call) = *error {
            let cause = Self::from(cause);
            return Self { position: cause.position.or(line_and_column(call)), ..cause };
        }

        let position = line_and_column(error.take_position());
        let kind = match *error {
            EvalAltResult::ErrorTooManyOperations(_) | EvalAltResult::ErrorTerminated(..) => {
                Kind::Limit
            }
            _ if is_about_nothing(&error) => Kind::MissingField,
            _ => Kind::Other,
        };
        Self { message: describe(&error), position, kind }
    }
}

fn line_and_column(position: Position) -> Option<(usize, usize)> {
    Some((position.line()?, position.position().unwrap_or(1)))
}

fn describe(error: &EvalAltResult) -> String {
    match error {
        EvalAltResult::ErrorTooManyOperations(_) => {
            format!("the script was stopped after {} operations", limits::OPERATIONS)
        }
        EvalAltResult::ErrorTerminated(reason, _) | EvalAltResult::ErrorRuntime(reason, _)
            if reason.is_string() =>
        {
            reason.to_string()
        }
        EvalAltResult::ErrorDotExpr(detail, _) if is_about_nothing(error) => {
            let field = detail.split('\'').nth(1).unwrap_or_default();
            format!("cannot reach `{field}`: the field before it is missing")
        }
        other => other.to_string(),
    }
}

/// A missing field reads as `()`, and Rhai names that type in the error that follows.
fn is_about_nothing(error: &EvalAltResult) -> bool {
    match error {
        EvalAltResult::ErrorDotExpr(detail, _) => detail.ends_with("'()'"),
        EvalAltResult::ErrorIndexingType(types, _) => types.starts_with("()"),
        EvalAltResult::ErrorMismatchDataType(_, actual, _) => actual == "()",
        EvalAltResult::ErrorFunctionNotFound(signature, _) => {
            signature.contains("(()") || signature.contains(", ()")
        }
        _ => false,
    }
}
