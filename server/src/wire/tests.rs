use std::collections::BTreeSet;

use argosy_model::{AppProject, Application, ApplicationSet, Resource};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{Field, Kind, Message, Shape};

/// A value with every field of the message set.
fn filled(message: &Message) -> Value {
    message.json_fields().into_iter().map(|field| (field.name, filled_field(field))).collect()
}

fn filled_field(field: &Field) -> Value {
    let item = match field.kind {
        Kind::Text | Kind::IntOrText => json!(field.name),
        Kind::Int => json!(-7),
        Kind::Bool => json!(true),
        Kind::Bytes => json!("AAEC"),
        Kind::Time => json!("2026-01-02T03:04:05Z"),
        Kind::Json => json!({"generators": [{"list": {"elements": [{"any": [1, null]}]}}]}),
        Kind::Message(name) => filled(Message::named(name)),
    };

    match field.shape {
        Shape::One => item,
        Shape::List => json!([item]),
        Shape::Map => json!({"key": item}),
    }
}

/// The paths that `full` has and `kept` lacks.
fn lost(full: &Value, kept: &Value, path: &str) -> Vec<String> {
    match full {
        _ if kept.is_null() && !full.is_null() => vec![path.to_owned()],
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, value)| lost(value, &kept[name], &format!("{path}.{name}")))
            .collect(),
        Value::Array(items) => lost(&items[0], &kept[0], path),
        _ => Vec::new(),
    }
}

#[test]
fn the_description_is_complete_and_unambiguous() {
    for message in Message::all() {
        let numbers: BTreeSet<_> = message.fields.iter().map(|field| field.number).collect();
        assert!(numbers.len() == message.fields.len() && !numbers.contains(&0), "{message:?}");
        for field in &message.fields {
            if let Kind::Message(name) = field.kind {
                assert_eq!(Message::named(name).name, name, "{}.{}", message.name, field.name);
            }
        }
    }
}

#[test]
fn every_field_of_every_message_survives_protobuf_and_conforms() {
    for message in Message::all() {
        let value = filled(message);
        assert_eq!(message.decode(&message.encode(&value)).unwrap(), value, "{}", message.name);
        assert_eq!(message.conform(value.clone()).unwrap(), value, "{}", message.name);
    }
}

#[test]
fn the_model_keeps_every_field_of_a_spec_that_a_client_can_send() {
    fn check<T: Resource>() {
        let spec = filled(Message::named(T::KIND))["spec"].take();
        let parsed = T::from_value(json!({"metadata": {"name": "a"}, "spec": spec})).unwrap();
        assert_eq!(lost(&spec, &parsed.to_value()["spec"], T::KIND), [""; 0]);
    }
    check::<Application>();
    check::<ApplicationSet>();
    check::<AppProject>();
}

#[test]
fn zero_values_are_dropped_unless_they_mean_something() {
    let spec = Message::named("ApplicationSpec");
    let sent = json!({
        "project": "", "destination": {"name": ""}, "revisionHistoryLimit": 0,
        "syncPolicy": {"automated": {"prune": false}, "retry": {"limit": 0}},
        "source": {"path": "", "kustomize": {"replicas": [{"count": 0}]},
                   "plugin": {"parameters": [{"array": []}, {"map": {}}, {"string": ""}]}},
    });

    let expected = json!({
        "revisionHistoryLimit": 0, "syncPolicy": {"automated": {"prune": false}, "retry": {}},
        "source": {"kustomize": {"replicas": [{"count": 0}]},
                   "plugin": {"parameters": [{"array": []}, {"map": {}}, {"string": ""}]}},
    });
    assert_eq!(spec.decode(&spec.encode(&sent)).unwrap(), expected);
}

#[test]
fn packed_numbers_are_read_and_unknown_fields_skipped() {
    let bytes = [0x0a, 1, b'a', 0x2a, 2, 1, 2, 0x28, 3, 0x7d, 0, 0, 0, 0];
    let decoded = Message::named("ApplicationManifestQuery").decode(&bytes).unwrap();
    assert_eq!(decoded, json!({"name": "a", "sourcePositions": [1, 2, 3]}));
}

#[test]
fn a_mismatch_names_its_field() {
    let sync = Message::named("ApplicationSyncRequest");
    for (request, expected) in [
        (json!({"prune": "yes"}), "prune: expected true or false"),
        (json!({"resources": [{"kind": 1}]}), "resources.kind: expected text"),
        (json!({"resources": {}}), "resources: expected a list"),
        (json!({"retryStrategy": {"limit": 1.5}}), "retryStrategy.limit: expected a whole number"),
        (json!([]), "expected an object"),
    ] {
        assert_eq!(sync.conform(request).unwrap_err().to_string(), expected);
    }

    assert_eq!(sync.decode(&[0x0a, 9, b'a']).unwrap_err().to_string(), "the message is cut short");
    assert_eq!(
        sync.decode(&[0x0a, 1, 0xff]).unwrap_err().to_string(),
        "name: the text is not UTF-8"
    );
}

#[test]
fn json_is_read_as_leniently_as_go_reads_it() {
    let request = json!({"ID": "12", "dryrun": true, "prune": null, "colour": "red"});
    let conformed = Message::named("ApplicationRollbackRequest").conform(request).unwrap();
    assert_eq!(conformed, json!({"id": 12, "dryRun": true}));
}

#[test]
fn url_parameters_take_the_type_of_their_field() {
    let (logs, mut request) = (Message::named("ApplicationPodLogsQuery"), json!({}));
    for (path, text) in
        [("follow", "1"), ("tailLines", "5"), ("sinceTime.seconds", "60"), ("x", "")]
    {
        logs.set(&mut request, path, text).unwrap();
    }

    assert_eq!(
        request,
        json!({"follow": true, "tailLines": 5, "sinceTime": "1970-01-01T00:01:00Z"})
    );
    assert!(logs.set(&mut request, "follow", "maybe").is_err());
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_protobuf_is_refused_or_read_as_a_conforming_value(
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let message = Message::named("ApplicationSpec");
        let mut bytes = message.encode(&filled(message));
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }

        if let Ok(value) = message.decode(&bytes) {
            prop_assert!(message.conform(value).is_ok());
        }
    }
}
