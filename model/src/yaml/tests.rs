use base64::{Engine, prelude::BASE64_STANDARD};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::arbitrary;

/// Model-written files, with what Argo CD 3.4.3 made of each.
const RECORDED: &str = include_str!("../../testdata/yaml.jsonl");

#[test]
fn files_read_as_they_do_in_argo_cd() {
    let cases = read_documents(RECORDED.as_bytes()).unwrap();
    assert!(cases.len() > 30);
    for case in cases {
        let bytes = match case["text"].as_str() {
            Some(text) => text.into(),
            None => BASE64_STANDARD.decode(case["base64"].as_str().unwrap()).unwrap(),
        };
        let found = read_documents(&bytes);
        assert_eq!(
            found.clone().ok().as_ref(),
            case["expected"].as_array(),
            "{}: {found:?}",
            case["name"]
        );
    }
}

#[test]
fn what_libyaml_tolerates_is_read() {
    for (text, expected) in [
        ("a: [\n1,\n2\n]\n", json!({"a": [1, 2]})),
        ("a:\n  b: {\n  c: 1\n  }\n", json!({"a": {"b": {"c": 1}}})),
        ("a:\n  b: \"one\n  two\"\n", json!({"a": {"b": "one two"}})),
        ("a:\n  b: 'one\ntwo'\n", json!({"a": {"b": "one two"}})),
        ("a: \"x\"# note\n", json!({"a": "x"})),
        ("a: [x]# note\n", json!({"a": ["x"]})),
        ("a: |\n  \tx\n", json!({"a": "\tx\n"})),
        ("a: |\nb: 1\n", json!({"a": "", "b": 1})),
        ("a: [b:c, http://x]\n", json!({"a": ["b:c", "http://x"]})),
        ("é: [sh, -]\r\nb: [-, -]", json!({"é": ["sh", "-"], "b": ["-", "-"]})),
        ("a: \"\\/\"\n", json!({"a": "/"})),
        ("%YAML 1.1\n---\na: 1\n...\n", json!({"a": 1})),
        ("---\n\u{feff}a: 1\n", json!({"a": 1})),
    ] {
        assert_eq!(read_value(text), Ok(expected), "{text}");
    }
}

#[test]
fn an_error_has_its_place_and_none_of_the_input() {
    let error = read_value("kind: Secret\ndata:\n  key: hunter2: x\n").unwrap_err();
    assert_eq!(error.position.unwrap().0, 3);
    assert!(!error.to_string().contains("hunter2"));
    assert_eq!(read_documents(b"a: 1\nb: \xff\n").unwrap_err().position, Some((2, 4)));
}

#[test]
fn a_zero_byte_does_not_end_the_input() {
    assert!(read_documents(b"a: 1\n\0\n---\nb: 2\n").is_err());
}

#[test]
fn wide_encodings_are_read_with_or_without_a_mark() {
    for text in ["a: é\n", "\u{feff}a: é\n"] {
        let encodings: [Vec<u8>; 4] = [
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        ];

        for bytes in encodings {
            assert_eq!(read_documents(&bytes).unwrap(), [json!({"a": "é"})]);
            assert!(read_documents(&bytes[..bytes.len() - 1]).is_err());
        }
    }
}

#[test]
fn there_is_no_limit_on_the_number_of_documents() {
    assert_eq!(read_documents("a: 1\n---\n".repeat(3000).as_bytes()).unwrap().len(), 3000);
}

#[test]
fn aliases_cannot_multiply_without_bound() {
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9));
    let text = "l0: &l0 x\n".to_owned() + &(1..12).map(level).collect::<String>();
    assert!(read_value(&text).unwrap_err().message.contains("aliases expand"));
    assert!(read_value("a: &a [*a]").is_err());
}

#[test]
fn nesting_is_limited_in_yaml_in_json_and_through_aliases() {
    let nested = |depth, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(read_value(&nested(MAX_DEPTH, "1")).is_ok());
    for text in [
        nested(MAX_DEPTH + 1, "1"),
        "- ".repeat(MAX_DEPTH + 1),
        format!("a: &a {}\nb: {}", nested(60, "1"), nested(60, "*a")),
    ] {
        assert!(read_value(&text).unwrap_err().message.contains("nest"), "{text}");
    }

    assert!(read_value(&nested(100_000, "1")).is_err());
}

#[test]
fn an_oversized_input_is_refused() {
    assert!(read_documents(&vec![b' '; MAX_BYTES + 1]).unwrap_err().message.contains("larger"));
}

#[test]
fn typed_reading_takes_nothing_for_empty_and_names_a_wrong_field() {
    assert_eq!(read::<Vec<String>>("# nothing\n"), Ok(Vec::new()));
    let error = read::<Vec<crate::Info>>("- name: [a]").unwrap_err();
    assert!(error.message.starts_with("[0].name"), "{error}");
}

#[test]
fn values_are_written_as_kubernetes_prints_them() {
    let value = json!({
        "list": [{"b": 1, "a": [[], {}]}, ["x"], null],
        "n10": 1.5e-7, "n9": 2.0, "_first": 1_234_567.5,
        "quoted": ["on", "0644", "", "1:30", "2024-01-02", "a: b", "*", "tab\t"],
        "script": "one\n\ntwo\n", "stripped": "one\ntwo",
        "words": "word ".repeat(18) + "end",
    });
    let expected = r#"_first: 1.2345675e+06
list:
- a:
  - []
  - {}
  b: 1
- - x
- null
n9: 2
n10: 1.5e-07
quoted:
- "on"
- "0644"
- ""
- "1:30"
- "2024-01-02"
- 'a: b'
- '*'
- "tab\t"
script: |
  one

  two
stripped: |-
  one
  two
words: word word word word word word word word word word word word word word word
  word word word end
"#;
    assert_eq!(write(&value), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..arbitrary::seeded() })]

    #[test]
    fn what_is_written_reads_back(value in arbitrary::json(arbitrary::awkward_text())) {
        let document = json!({"root": value});
        let text = write(&document);
        prop_assert_eq!(read_value(&text), Ok(document), "{}", text);
    }

    #[test]
    fn whatever_is_read_can_be_stored_as_json(text in arbitrary::awkward_text()) {
        for document in read_documents(text.as_bytes()).unwrap_or_default() {
            prop_assert_eq!(serde_json::from_str::<Value>(&document.to_string()).unwrap(), document);
        }
    }
}

#[test]
fn a_no_break_space_beside_a_syntax_error_is_named() {
    let error = super::read_value("kind:\u{a0}Pod\nspec: {}\n").unwrap_err().to_string();
    assert!(error.contains("line 1 has a no-break space"), "{error}");
}

#[test]
fn files_that_are_read_together_share_one_budget_for_aliases() {
    let file = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), ["*a"; 20].join(", "));
    let mut budget = super::AliasBudget::default();

    let accepted = (0..5).take_while(|_| budget.read_documents(file.as_bytes()).is_ok()).count();

    assert_eq!(accepted, 3);
    assert!(super::read_documents(file.as_bytes()).is_ok());
}
