//! Inputs for the property tests.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::Value;

/// The same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Text that is rich in what YAML treats specially.
pub fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        " ",
        "  ",
        "\n",
        "\t",
        "\r",
        ":",
        "#",
        "-",
        "---",
        "?",
        "'",
        "\"",
        "\\",
        "0",
        "1e3",
        "0x",
        ".",
        "_",
        "on",
        "null",
        "<<",
        "[",
        "}",
        "&",
        "*",
        "!",
        "|",
        "%",
        "é",
        "😀",
        "\u{85}",
        "\u{feff}",
        "\0",
        "word",
        "a sentence that is long enough to be folded when it is written twice",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..6).prop_map(|all| all.concat())
}

pub fn json(text: impl Strategy<Value = String> + 'static) -> impl Strategy<Value = Value> {
    let text = text.boxed();
    let scalar = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<i32>().prop_map(|whole| Value::from(f64::from(whole) + 0.25)),
        text.clone().prop_map(Value::from),
        text.clone().prop_map(Value::from),
    ];

    scalar.prop_recursive(4, 32, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(text.clone(), inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}
