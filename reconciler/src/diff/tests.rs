use argosy_model::names::annotation::LAST_APPLIED;
use argosy_model::{ObjectKey, ResourceIgnoreDifferences, yaml};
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

fn object(kind: &str, fields: &str) -> Value {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    let mut object = yaml::read_value(fields).unwrap();
    object.set("apiVersion", api_version);
    object.set("kind", kind);
    object.child("metadata");
    object
}

fn merged(manifest: Value, live: &Value) -> Value {
    content(merge(&Manifest::new(manifest), &Ignored::default(), live, Method::Client), false)
}

/// Each case is what Git said last, what it says now, the live object and the result.
#[track_caller]
fn assert_merges(kind: &str, within: &str, cases: &[[&str; 4]]) {
    for case in cases {
        let [previous, desired, mut live, expected] =
            case.map(|fields| object(kind, &within.replace('_', fields)));
        live.annotate(LAST_APPLIED, &previous.to_string());
        assert_eq!(merged(desired, &live), expected, "{case:?}");
    }
}

#[test]
fn what_git_dropped_goes_and_what_it_never_named_stays_with_its_map() {
    assert_merges(
        "v1 Service",
        "spec: {selector: _}",
        &[
            ["{a: x, b: x}", "{a: z}", "{a: x, b: x, hash: h}", "{a: z, hash: h}"],
            ["{a: x}", "{}", "{a: x}", "{}"],
        ],
    );

    assert_merges(
        "v1 Service",
        "metadata: _",
        &[
            ["{labels: {a: x}}", "{}", "{labels: {a: x, b: x}}", "{}"],
            ["{labels: {a: x}}", "{labels: {}}", "{labels: {a: x, b: x}}", "{labels: {b: x}}"],
            ["{annotations: {a: x}}", "{}", "{annotations: {a: x, b: x}}", "{annotations: {b: x}}"],
        ],
    );
}

#[test]
fn keyed_lists_follow_gits_order_around_the_items_of_others() {
    let [a, b, other] = ["{name: a}", "{name: b}", "{name: proxy}"];
    let list = |items: &[&str]| format!("[{}]", items.join(", "));
    for (git, expected) in [
        (&[a, b][..], &[a, other, b][..]),
        (&[b, a], &[other, b, a]),
        (&[a], &[a, other]),
        (&[a, b, a], &[a, other, b, a]),
    ] {
        let case = [&[a, b], git, &[a, other, b], expected].map(list);
        assert_merges("v1 Pod", "spec: {containers: _}", &[case.each_ref().map(String::as_str)]);
    }
}

#[test]
fn a_custom_resource_has_its_lists_replaced_but_for_its_finalizers() {
    let kind = "example.com/v1 Route";
    assert_merges(
        kind,
        "spec: {containers: _}",
        &[["[]", "[{name: a}]", "[{name: b}]", "[{name: a}]"]],
    );
    assert_merges(kind, "metadata: {finalizers: _}", &[["[a]", "[c]", "[a, b]", "[c, b]"]]);
}

#[test]
fn ports_are_told_apart_by_protocol_and_known_by_name() {
    assert_merges(
        "v1 Service",
        "spec: {ports: [_]}",
        &[
            ["{port: 53}", "{port: 53}", "{port: 53, protocol: TCP}", "{port: 53, protocol: TCP}"],
            [
                "",
                "{port: 53, protocol: UDP}",
                "{port: 53, protocol: TCP}",
                "{port: 53, protocol: UDP}, {port: 53, protocol: TCP}",
            ],
            [
                "{name: a, port: 80}",
                "{name: a, port: 80}",
                "{name: a, port: 83}",
                "{name: a, port: 80}",
            ],
        ],
    );
}

#[test]
fn one_choice_takes_the_place_of_another_whoever_made_that() {
    assert_merges(
        "apps/v1 Deployment",
        "spec: _",
        &[
            [
                "{}",
                "{strategy: {type: Recreate}}",
                "{strategy: {rollingUpdate: {}}}",
                "{strategy: {type: Recreate}}",
            ],
            [
                "{}",
                "{volumes: [{name: a, secret: {}}]}",
                "{volumes: [{name: a, emptyDir: {}}]}",
                "{volumes: [{name: a, secret: {}}]}",
            ],
            [
                "{}",
                "{livenessProbe: {exec: {}}}",
                "{livenessProbe: {grpc: {}, periodSeconds: 9}}",
                "{livenessProbe: {exec: {}, periodSeconds: 9}}",
            ],
            ["{serviceAccountName: a}", "{}", "{serviceAccountName: a, serviceAccount: a}", "{}"],
        ],
    );

    assert_merges(
        "apps/v1 StatefulSet",
        "spec: {updateStrategy: _}",
        &[["{}", "{type: OnDelete}", "{rollingUpdate: {}}", "{type: OnDelete}"]],
    );
}

#[test]
fn what_the_cluster_has_taken_over_stays() {
    assert_merges(
        "v1 PersistentVolumeClaim",
        "spec: _",
        &[["{volumeName: a}", "{}", "{volumeName: a}", "{volumeName: a}"]],
    );
    assert_merges(
        "rbac.authorization.k8s.io/v1 ClusterRole",
        "{aggregationRule: {}, rules: _}",
        &[["[]", "[]", "[a]", "[a]"]],
    );

    let (scaled, git) = (json!({"replicas": 3}), json!({"spec": {}}));
    let owned = || json!({"f:replicas": {}});
    assert_eq!(merged(git.clone(), &live(&scaled, &[ours(owned())]))["spec"], json!({}));
    assert_eq!(
        merged(git, &live(&scaled, &[ours(owned()), ("hpa", "Update", owned())]))["spec"],
        scaled
    );
}

#[test]
fn without_the_annotation_git_said_what_we_own() {
    let live = live(
        &json!({"kept": 1, "dropped": 1, "default": 1, "map": {"ours": 1, "theirs": 1}, "filled": {"a": 1}}),
        &[
            ours(json!({"f:kept": {}, "f:dropped": {}, "f:map": {"f:ours": {}}, "f:filled": {}})),
            (
                "helm",
                "Update",
                json!({"f:dropped": {}, "f:map": {"f:theirs": {}}, "f:filled": {"f:a": {}}}),
            ),
        ],
    );

    let expected = json!({"kept": 1, "default": 1, "map": {"theirs": 1}, "filled": {"a": 1}});
    assert_eq!(merged(json!({"spec": {"kept": 1}}), &live)["spec"], expected);
}

#[test]
fn only_an_apply_on_the_server_migrates_kubectls_fields() {
    let owned = json!({"f:kept": {}, "f:dropped": {}});
    let mut live = live(&json!({}), &[("kubectl-client-side-apply", "Update", owned.clone())]);
    live.annotate(LAST_APPLIED, "{}");

    let folded = Ownership::of(&live, Method::Server(Migration::On(None))).folded();
    assert_eq!(folded.as_array().unwrap().len(), 1);
    assert_eq!(
        (&folded[0]["operation"], &folded[0]["fieldsV1"]["f:spec"]),
        (&json!("Apply"), &owned)
    );
    assert!(!Ownership::of(&live, Method::Server(Migration::Off)).has_inheritance());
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
    Ok(ignored.align(&desired, live)["spec"].clone())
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
        (json!({"jqPathExpressions": [item]}), "env", env(&[("BUILD", "2"), ("MODE", "fast")])),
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
        assert_eq!(*ignored.align(&git, &live), *expected);
    }
}
