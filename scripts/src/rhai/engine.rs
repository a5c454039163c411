//! Builds the Rhai engine, and runs a script in it.

use std::any::TypeId;
use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use rhai::packages::{Package, StandardPackage};
use rhai::{Dynamic, Engine, EvalContext, Module, Token};

use super::{helpers, limits};

/// Words that Rhai reserves and also uses. It reserves many more, `sync` and `default` among them.
const MEANINGFUL: [&str; 11] = [
    "Fn",
    "call",
    "curry",
    "debug",
    "eval",
    "is_def_fn",
    "is_def_var",
    "is_shared",
    "print",
    "this",
    "type_of",
];
const INPUT_TAG: i32 = 1;

pub(super) fn sandboxed() -> Engine {
    static STANDARD: LazyLock<Arc<Module>> =
        LazyLock::new(|| StandardPackage::new().as_shared_module());

    // A raw engine has no module resolver, so `import` reaches no file, and it prints nowhere.
    let mut engine = Engine::new_raw();
    engine.register_global_module(Arc::clone(&STANDARD));
    engine.register_global_module(missing_lists_are_empty());
    engine.disable_symbol("eval");
    limits::impose(&mut engine);
    helpers::register(&mut engine);
    #[expect(deprecated, reason = "Rhai marks its volatile hooks this way")]
    engine
        .on_parse_token(|token, _, _| free_reserved_word(token))
        .on_var(|name, _, context| Ok(copy_of_captured_input(name, &context)));
    engine
}

/// Kubernetes leaves empty lists out, so a loop over a missing one runs no times.
fn missing_lists_are_empty() -> Arc<Module> {
    let mut module = Module::new();
    module.set_iter(TypeId::of::<()>(), |_| Box::new(std::iter::empty()));
    Arc::new(module)
}

/// Lets `app.status.sync` and `rule.for` parse.
fn free_reserved_word(token: Token) -> Token {
    thread_local! {
        static AFTER_DOT: Cell<bool> = const { Cell::new(false) };
    }

    let is_field = AFTER_DOT.replace(matches!(token, Token::Period | Token::Elvis));
    match token {
        Token::Reserved(word) if is_word(&word) && !MEANINGFUL.contains(&word.as_str()) => {
            Token::Identifier(word)
        }
        keyword if is_field && keyword.is_standard_keyword() => {
            Token::Identifier(Box::new(keyword.literal_syntax().into()))
        }
        other => other,
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
}

pub(super) fn as_input(mut value: Dynamic) -> Dynamic {
    value.set_tag(INPUT_TAG);
    value
}

/// Rhai locks a captured variable while one of its methods runs, so that
/// `app.status.resources.some(|r| r.namespace == app.spec.destination.namespace)` would fail as a
/// data race. Each use of a captured input therefore gets a copy with a lock of its own.
fn copy_of_captured_input(name: &str, context: &EvalContext) -> Option<Dynamic> {
    let captured = context.scope().get(name).filter(|value| value.is_shared())?;
    let input = captured.read_lock::<Dynamic>().filter(|value| value.tag() == INPUT_TAG)?;
    let mut copy = input.clone();
    copy.set_tag(0);
    Some(copy.into_shared())
}
