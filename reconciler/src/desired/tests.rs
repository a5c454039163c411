use serde_json::json;

use super::*;
use crate::fixtures::{annotated, config_map, desired, desired_under};

fn only(desired: &Desired) -> &Manifest {
    let mut manifests = desired.manifests();
    let first = manifests.next().unwrap();
    assert_eq!(manifests.next(), None);
    first
}

#[test]
fn a_namespace_is_given_or_taken_by_the_scope_of_the_kind() {
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "zones.example.com"},
        "spec": {"group": "example.com", "scope": "Cluster", "names": {"kind": "Zone"}}});
    let zone = json!({"apiVersion": "example.com/v1", "kind": "Zone",
        "metadata": {"name": "eu", "namespace": "stray"}});
    let desired = desired(vec![config_map("a"), crd, zone]);
    let places: Vec<_> = desired.resources.keys().map(|k| (&*k.kind, &*k.namespace)).collect();
    assert_eq!(places, [("ConfigMap", "shop"), ("CustomResourceDefinition", ""), ("Zone", "")]);
}

#[test]
fn an_unquoted_name_is_refused_unless_it_spells_the_destination() {
    for (metadata, namespace, refused) in [
        ("{name: no}", "shop", Some("metadata.name must be a string, not false")),
        ("{generateName: 7}", "shop", Some("metadata.generateName must be a string, not 7")),
        ("{name: 2024}", "2024", Some("metadata.name must be a string, not 2024")),
        ("{name: a, namespace: 2024}", "shop", Some("metadata.namespace must be a string")),
        ("{name: a, namespace: 2024}", "", Some("metadata.namespace must be a string")),
        ("{name: a, namespace: 2024}", "2024", None),
        ("{name: a, namespace: no}", "no", None),
        ("{name: a, namespace: }", "shop", None),
    ] {
        let text = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}}}");
        let (settings, scope) = (&Settings::of(&[]), &|_: &str, _: &str| Some(true));
        let placement = Placement { instance: "cart", namespace, server: "", settings, scope };
        let desired = Desired::new(vec![yaml::read_value(&text).unwrap()], &placement);

        let Manifest { key, defect, .. } = only(&desired);
        assert_eq!(key.namespace, namespace, "what is live there must not look dropped");
        assert_eq!(defect.is_some(), refused.is_some(), "{metadata}");
        assert!(defect.iter().zip(refused).all(|(it, cause)| it.contains(cause)), "{defect:?}");
    }
}

#[test]
fn the_last_of_a_repeated_resource_wins_with_a_warning() {
    let mut last = config_map("a");
    last["data"] = json!({"from": "last"});
    let desired = desired(vec![config_map("a"), config_map("a"), last]);
    assert_eq!(only(&desired).body["data"]["from"], "last");
    assert_eq!(desired.warnings[0].kind, "RepeatedResourceWarning");
    assert!(desired.warnings[0].message.contains("3 times"));
}

#[test]
fn an_excluded_kind_is_left_out_with_a_warning() {
    let settings = Settings::of(&[("resource.exclusions", "- kinds: [ConfigMap]")]);
    let desired = desired_under(&settings, vec![config_map("a")]);
    assert!(desired.resources.is_empty());
    assert_eq!(desired.warnings[0].kind, "ExcludedResourceWarning");
}

#[test]
fn hook_annotations_decide_the_role() {
    use Phase::{PostDelete, PostSync, PreSync};
    let (argo, helm) = ("argocd.argoproj.io/hook", "helm.sh/hook");
    for (annotations, role) in [
        (vec![], Role::Resource),
        (vec![(argo, "PostSync, PreSync")], Role::Hook(vec![PreSync, PostSync])),
        (vec![(argo, "Skip")], Role::Skipped),
        (vec![(helm, "pre-install,pre-upgrade")], Role::Hook(vec![PreSync])),
        (vec![(helm, "post-delete")], Role::Hook(vec![PostDelete])),
        (vec![(helm, "test")], Role::Skipped),
        (vec![(helm, "crd-install")], Role::Resource),
        (vec![(helm, "pre-install"), (argo, "PostSync")], Role::Hook(vec![PostSync])),
    ] {
        assert_eq!(Role::of(&annotated(config_map("a"), &annotations)), role, "{annotations:?}");
    }
}

#[test]
fn a_hook_without_a_delete_policy_is_replaced_by_the_next() {
    let with = |policy| annotated(config_map("a"), &[("helm.sh/hook-delete-policy", policy)]);
    assert!(DeletePolicy::BeforeCreation.applies_to(&config_map("a")));
    assert!(!DeletePolicy::BeforeCreation.applies_to(&with("hook-succeeded")));
    assert!(DeletePolicy::Failed.applies_to(&with("hook-succeeded, hook-failed")));
}

#[test]
fn an_objects_options_override_the_applications() {
    let defaults = ["Prune=false".to_owned(), "Replace=true".to_owned(), "Replase=true".to_owned()];
    let object = annotated(
        config_map("a"),
        &[(argosy_model::names::annotation::SYNC_OPTIONS, "Prune=confirm")],
    );
    let options = Options::new(&defaults);
    assert_eq!(options.pruning(), Consent::Refused);
    assert_eq!(options.on(&object).pruning(), Consent::OnConfirmation);
    assert!(options.on(&object).enabled("Replace"));
    assert_eq!(options.unknown().collect::<Vec<_>>(), ["Replase=true"]);
}

#[test]
fn string_data_becomes_data_and_a_bad_value_is_named_by_its_key_alone() {
    let secret = |plain| {
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"},
            "data": {"kept": "eA==", "user": "b2xk"}, "stringData": plain})
    };
    let good = desired(vec![secret(json!({"user": "ann"}))]);
    assert_eq!(only(&good).body["data"], json!({"kept": "eA==", "user": "YW5u"}));
    assert!(only(&good).body.get("stringData").is_none());

    let bad = desired(vec![secret(json!({"pin": 864_213}))]);
    let defect = only(&bad).defect.as_deref().unwrap();
    assert!(defect.contains("stringData.pin") && !defect.contains("864"));
}

#[test]
fn nulls_go_except_from_helm_values() {
    let mut app = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": "a", "creationTimestamp": null, "labels": {}}, "status": {"a": 1},
        "spec": {"info": null, "helm": {"valuesObject": {"probe": null}}}});
    normalize(&mut app).unwrap();
    assert_eq!(app["spec"], json!({"helm": {"valuesObject": {"probe": null}}}));
    assert_eq!(app["metadata"], json!({"name": "a", "labels": {}}));
    assert!(app.get("status").is_none());
}
