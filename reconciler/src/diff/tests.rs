use argosy_model::names::annotation::LAST_APPLIED;
use argosy_model::{ObjectKey, ResourceIgnoreDifferences};
use serde_json::json;

use super::*;
use crate::settings::Settings;

/// An object with this spec, whose managers own these parts of it.
fn live(spec: &Value, managers: &[(&str, &str, Value)]) -> Value {
    let entry = |(manager, operation, fields): &(&str, &str, Value)| {
        json!({"manager": manager, "operation": operation, "apiVersion": "v1",
            "fieldsV1": {"f:spec": fields}})
    };
    let entries: Vec<Value> = managers.iter().map(entry).collect();
    json!({"metadata": {"name": "web", "managedFields": entries}, "spec": spec})
}

fn ours(fields: Value) -> (&'static str, &'static str, Value) {
    ("argocd-controller", "Apply", fields)
}

fn merged(spec: &Value, live: &Value) -> Value {
    let desired = json!({"metadata": {"name": "web"}, "spec": spec});
    merge(&desired, live, &Ownership::of(live, Predecessors::default()))["spec"].take()
}

#[test]
fn defaults_and_others_fields_stay_and_what_git_dropped_goes() {
    let live = live(
        &json!({"kept": 1, "dropped": 1, "default": 1, "theirs": 1}),
        &[ours(json!({"f:kept": {}, "f:dropped": {}})), ("hpa", "Update", json!({"f:theirs": {}}))],
    );
    assert_eq!(merged(&json!({"kept": 1}), &live), json!({"kept": 1, "default": 1, "theirs": 1}));
}

#[test]
fn an_atomic_value_must_match_whole() {
    let spec = json!({"selector": {"app": "web", "extra": "1"}});
    let live = live(&spec, &[("someone", "Update", json!({"f:selector": {}}))]);
    let desired = json!({"selector": {"app": "web"}});
    assert_eq!(merged(&desired, &live), desired);
}

#[test]
fn a_zero_value_may_be_absent_only_while_it_is_owned() {
    let desired = json!({"a": 1, "privileged": false});
    let owned = live(&json!({"a": 1}), &[ours(json!({"f:a": {}, "f:privileged": {}}))]);
    let removed = live(&json!({"a": 1}), &[ours(json!({"f:a": {}}))]);
    assert_eq!(merged(&desired, &owned), json!({"a": 1}));
    assert_eq!(merged(&desired, &removed), desired);
}

#[test]
fn keyed_lists_follow_gits_order_around_injected_items() {
    let item = |name: &str| (format!("k:{{\"name\":\"{name}\"}}"), json!({".": {}, "f:name": {}}));
    let set =
        |names: &[&str]| json!({"f:c": names.iter().map(|name| item(name)).collect::<Value>()});
    let list = |names: &[&str]| json!({"c": names.iter().map(|name| json!({"name": name})).collect::<Value>()});
    let live = live(
        &list(&["a", "proxy", "b"]),
        &[ours(set(&["a", "b"])), ("mesh", "Update", set(&["proxy"]))],
    );
    for (git, expected) in [
        (&["a", "b"][..], &["a", "proxy", "b"][..]),
        (&["b", "a"], &["b", "proxy", "a"]),
        (&["b"], &["b", "proxy"]),
        (&["a", "b", "a"], &["a", "proxy", "b", "a"]),
    ] {
        assert_eq!(merged(&list(git), &live), list(expected));
    }
}

#[test]
fn a_port_without_a_protocol_is_the_tcp_one() {
    let spec = json!({"ports": [{"port": 53, "protocol": "TCP"}]});
    let owned = json!({"f:ports": {r#"k:{"port":53,"protocol":"TCP"}"#: {".": {}, "f:port": {}}}});
    let live = live(&spec, &[ours(owned)]);
    let udp = json!({"port": 53, "protocol": "UDP"});
    assert_eq!(merged(&json!({"ports": [{"port": 53}]}), &live)["ports"][0]["port"], 53);
    assert_eq!(merged(&json!({"ports": [{"port": 53}, udp]}), &live)["ports"][1], udp);
    assert_eq!(merged(&json!({"ports": [{"port": 53}]}), &live), spec);
}

#[test]
fn a_new_type_drops_the_defaults_of_the_old() {
    let spec = json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}});
    let desired = json!({"strategy": {"type": "Recreate"}});
    assert_eq!(merged(&desired, &live(&spec, &[ours(json!({"f:replicas": {}}))])), desired);
}

#[test]
fn client_side_apply_is_read_from_its_annotation_and_folded_into_our_entry() {
    let owned = json!({"f:kept": {}, "f:dropped": {}, "f:default": {}});
    let mut live = live(
        &json!({"kept": 1, "dropped": 1, "default": 1}),
        &[("kubectl-client-side-apply", "Update", owned.clone())],
    );
    live.annotate(LAST_APPLIED, r#"{"spec": {"kept": 1, "dropped": 1}}"#);
    assert_eq!(merged(&json!({"kept": 1}), &live), json!({"kept": 1, "default": 1}));

    let folded = Ownership::of(&live, Predecessors::default()).folded();
    assert_eq!(folded.as_array().unwrap().len(), 1);
    assert_eq!(
        (&folded[0]["manager"], &folded[0]["operation"]),
        (&json!("argocd-controller"), &json!("Apply"))
    );
    assert_eq!(folded[0]["fieldsV1"]["f:spec"], owned);
    let unmigrated = Predecessors { none: true, ..Predecessors::default() };
    assert!(!Ownership::of(&live, unmigrated).has_inheritance());
}

fn aligned(
    rule: Value,
    desired: &Value,
    live: &Value,
) -> Result<Value, argosy_scripts::jq::JqError> {
    let rule =
        ResourceIgnoreDifferences { kind: "*".into(), ..serde_json::from_value(rule).unwrap() };
    let (rules, settings) = ([rule], Settings::of(&[]));
    let desired = json!({"spec": desired});
    let ignored =
        Ignored::in_object(&ObjectKey::new("", "Pod", "shop", "web"), &desired, &rules, &settings)?;
    Ok(ignored.align(&desired, live)["spec"].take())
}

#[test]
fn ignored_places_take_their_live_values() {
    let env = |pairs: &[(&str, &str)]| -> Value {
        pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
    };
    let git = json!({"replicas": 1, "a/b": 1, "env": env(&[("BUILD", "1"), ("MODE", "fast")])});
    let live = live(
        &json!({"replicas": 3, "tuned": 1, "env": env(&[("MODE", "slow"), ("BUILD", "2")])}),
        &[("hpa", "Update", json!({"f:replicas": {}, "f:tuned": {}}))],
    );
    let value = r#".spec.env[] | select(.name == "BUILD") | .value"#;
    let item = r#".spec.env[] | select(.name == "BUILD")"#;
    for (rule, field, expected) in [
        (json!({"jsonPointers": ["/spec/replicas"]}), "replicas", json!(3)),
        (json!({"jsonPointers": ["/spec/replicas"], "name": "other"}), "replicas", json!(1)),
        (json!({"jsonPointers": ["/spec/a~1b"]}), "a/b", Value::Null),
        (json!({"managedFieldsManagers": ["hpa"]}), "replicas", json!(3)),
        (json!({"managedFieldsManagers": ["hpa"]}), "tuned", Value::Null),
        (json!({"jqPathExpressions": [value]}), "env", env(&[("BUILD", "2"), ("MODE", "fast")])),
        (json!({"jqPathExpressions": [item]}), "env", env(&[("MODE", "fast"), ("BUILD", "2")])),
        (json!({"jqPathExpressions": [".spec.absent[].x"]}), "replicas", json!(1)),
    ] {
        assert_eq!(aligned(rule.clone(), &git, &live).unwrap()[field], expected, "{rule}");
    }
}

#[test]
fn jq_that_is_invalid_or_could_run_for_ever_is_refused() {
    for (expression, problem) in [
        (".a[", "not valid"),
        (".a | nosuch", "does not exist"),
        ("def f: f; f", "`def`"),
        ("repeat(.)", "`repeat`"),
        (".a[range(1e12)]", "`range`"),
        ("select(env.HOME)", "`env`"),
    ] {
        let error = aligned(json!({"jqPathExpressions": [expression]}), &json!({}), &json!({}))
            .unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
    let harmless = r#".spec.env[]?.range | select(. == "def * #")"#;
    assert!(aligned(json!({"jqPathExpressions": [harmless]}), &json!({}), &json!({})).is_ok());
}

#[test]
fn a_difference_names_its_field_and_the_last_writer() {
    let live = live(&json!({"replicas": 3}), &[("hpa", "Update", json!({"f:replicas": {}}))]);
    let after = json!({"spec": {"replicas": 1, "a.b": 1}});
    let found = differences(&json!({"spec": live["spec"]}), &after, &live);
    let found: Vec<String> = found.iter().map(ToString::to_string).collect();
    assert_eq!(found, [r#"spec["a.b"]"#, "spec.replicas (last written by hpa)"]);
}

#[test]
fn a_known_type_is_respelled_in_its_own_kind_alone() {
    let settings = Settings::of(&[(
        "resource.customizations.knownTypeFields.example.com_Disk",
        "- {field: spec.size, type: core/Quantity}",
    )]);
    let (git, live) = (json!({"spec": {"size": "1024Mi"}}), json!({"spec": {"size": "1Gi"}}));
    for (kind, expected) in [("Disk", &live), ("Tape", &git)] {
        let key = ObjectKey::new("example.com", kind, "shop", "web");
        let ignored = Ignored::in_object(&key, &git, &[], &settings).unwrap();
        assert_eq!(ignored.align(&git, &live), *expected);
    }
}
