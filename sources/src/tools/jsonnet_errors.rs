//! Words and places for the Jsonnet evaluator's errors, which come with neither.

use std::fmt::Debug;

use rsjsonnet_lang::lexer::LexError as Lex;
use rsjsonnet_lang::parser::ParseError;
use rsjsonnet_lang::program::{
    AnalyzeError as Analyze, EvalError, EvalErrorKind as Eval, EvalStackTraceItem as Frame,
    LoadError,
};
use rsjsonnet_lang::span::SpanId;

/// `UnknownVariable { span: .., name: "x" }` becomes `unknown variable (name: "x")`.
pub(super) fn describe(error: &dyn Debug) -> String {
    let tree = format!("{error:#?}");
    let mut lines = tree.lines();
    let mut words = String::new();
    for letter in lines.next().unwrap_or_default().chars().filter(char::is_ascii_alphabetic) {
        words.extend(letter.is_uppercase().then_some(' ').into_iter().chain(letter.to_lowercase()));
    }

    let mut in_span = false;
    let details = lines.filter(|line| {
        if line.get(4..).is_some_and(|field| field.starts_with(char::is_alphabetic)) {
            in_span = line.split(':').next().is_some_and(|name| name.ends_with("span"));
        }
        !in_span && *line != "}"
    });

    let details = details.map(str::trim).collect::<Vec<_>>().join(" ");
    match details.trim_end_matches(',').replace("( ", "(").replace(", )", ")") {
        details if details.is_empty() => words.trim().into(),
        details => format!("{} ({details})", words.trim()),
    }
}

pub(super) fn load_span(error: &LoadError) -> Option<SpanId> {
    match error {
        LoadError::Parse(ParseError::Expected { span, .. })
        | LoadError::Lex(
            Lex::InvalidChar { span, .. }
            | Lex::UnfinishedString { span }
            | Lex::UnfinishedMultilineComment { span }
            | Lex::LeadingZeroInNumber { span }
            | Lex::InvalidEscapeInString { span, .. }
            | Lex::MissingLineBreakAfterTextBlockStart { span }
            | Lex::MissingWhitespaceTextBlockStart { span }
            | Lex::InvalidTextBlockTermination { span },
        )
        | LoadError::Analyze(
            Analyze::UnknownVariable { span, .. }
            | Analyze::ComputedImportPath { span }
            | Analyze::SelfOutsideObject { self_span: span }
            | Analyze::RepeatedLocalName { repeated_span: span, .. }
            | Analyze::RepeatedFieldName { repeated_span: span, .. },
        ) => Some(*span),
        _ => None,
    }
}

/// The places that an error passed through, innermost first.
pub(super) fn eval_span(error: &EvalError) -> impl Iterator<Item = SpanId> {
    let own = match error.kind {
        Eval::ExplicitError { span, .. }
        | Eval::AssertFailed { span, .. }
        | Eval::ImportFailed { span, .. }
        | Eval::UnknownObjectField { span, .. }
        | Eval::FieldOfNonObject { span }
        | Eval::InvalidIndexedType { span, .. }
        | Eval::NumericIndexOutOfRange { span, .. }
        | Eval::CondIsNotBool { span, .. }
        | Eval::ForSpecValueIsNotArray { span, .. } => Some(span),
        Eval::InvalidBinaryOpTypes { span, .. }
        | Eval::CalleeIsNotFunction { span, .. }
        | Eval::CallParamNotBound { span, .. }
        | Eval::UnknownCallParam { span, .. }
        | Eval::DivByZero { span }
        | Eval::Other { span, .. } => span,
        _ => None,
    };

    let frames = error.stack_trace.iter().rev().filter_map(|frame| match *frame {
        Frame::Expr { span } | Frame::Variable { span, .. } | Frame::Import { span } => Some(span),
        Frame::Call { span, .. }
        | Frame::ObjectField { span, .. }
        | Frame::ArrayItem { span, .. } => span,
        _ => None,
    });
    own.into_iter().chain(frames)
}
