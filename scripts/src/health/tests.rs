use argosy_model::yaml;
use serde_json::{Map, Value, json};

use super::{BUILT_IN, FILES, SANDBOX, assess_built_in};
use crate::kinds::kind_of;

/// Each `x.rhai` has its cases in `cases/x.yaml`: a kind, then rows of a status and an object.
fn cases(rule: &str) -> Vec<(String, Value)> {
    let path = format!("{}/src/health/cases/{rule}.yaml", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let kinds: Map<String, Value> = yaml::read(&String::from_utf8(text).unwrap()).unwrap();
    let mut cases = Vec::new();
    for (name, rows) in kinds {
        let (group, kind) = name.split_once('/').unwrap();
        for (expected, fields) in
            rows.as_array().unwrap().iter().flat_map(|row| row.as_object().unwrap())
        {
            let mut object = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": {}, "spec": {}});
            object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            cases.push((expected.clone(), with_conditions_spelt_out(object)));
        }
    }

    cases
}

/// `Ready=False/Reason` in a list stands for that condition.
fn with_conditions_spelt_out(value: Value) -> Value {
    let item = |item: Value| match item.as_str().and_then(|text| text.split_once('=')) {
        Some((kind, rest)) => {
            let (status, reason) = rest.split_once('/').unwrap_or((rest, ""));
            json!({"type": kind, "status": status, "reason": reason})
        }
        None => with_conditions_spelt_out(item),
    };

    match value {
        Value::Array(items) => items.into_iter().map(item).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(name, field)| (name, with_conditions_spelt_out(field)))
            .collect(),
        other => other,
    }
}

fn rules() -> impl Iterator<Item = &'static str> {
    FILES.files().map(|file| file.path().file_stem().unwrap().to_str().unwrap())
}

#[test]
fn every_built_in_rule_meets_its_cases() {
    let mut wrong = Vec::new();
    for (expected, object) in rules().flat_map(cases) {
        let entry =
            BUILT_IN.get(&kind_of(&object)).unwrap_or_else(|| panic!("no rule for {object}"));
        entry.script(&SANDBOX).unwrap();
        let health = assess_built_in(&object).unwrap().health;
        let got = health.as_ref().map_or("None", |health| health.status.as_str());
        if got != expected
            || health.as_ref().is_some_and(|health| health.message.contains("check failed"))
        {
            wrong.push(format!("{object}: want {expected}, got {health:?}"));
        }
    }

    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_built_in_rule_fails_on_an_object_that_was_just_created() {
    for (_, mut object) in rules().flat_map(cases) {
        for status in [Value::Null, json!({})] {
            object["status"] = status;
            let health = assess_built_in(&object).unwrap().health.unwrap_or_default();
            assert!(!health.message.contains("check failed"), "{object}: {}", health.message);
        }
    }
}

#[test]
fn a_condition_lends_its_message() {
    let ready = json!({"type": "Ready", "status": "False", "message": "no such issuer"});
    let object = json!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "status": {"conditions": [ready]}});
    assert_eq!(assess_built_in(&object).unwrap().health.unwrap().message, "no such issuer");
}
