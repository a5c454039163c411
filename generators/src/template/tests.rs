use argosy_model::Resource;
use serde_json::{Value, json};

use crate::testing::{World, flat, set, showing};

/// The one Application of a set.
async fn generated(spec: &str) -> Value {
    let mut generated = World::new().generate(&set(spec)).await;
    assert_eq!(generated.failures, []);
    generated.applications.remove(0).to_value()
}

#[tokio::test]
async fn placeholders_are_replaced_once_and_unknown_ones_stay() {
    for (template, expected) in [
        ("{{a}} {{ b }} {{c}}", "{{b}} x {{c}}"),
        ("{{}} {{{b}}} }}{{b}}", "{{}} {{{b}}} }}x"),
        ("{{b", "{{b"),
        ("{{\nb\n}}", "{{\nb\n}}"),
        ("{{\nb\n}} {{b}}", "x x"),
    ] {
        let set = flat(showing(template, "list: {elements: [{a: '{{b}}', b: x}]}"));
        assert_eq!(World::new().names(&set).await, [expected]);
    }

    let unclosed = flat(showing("{{b}} {{a", "list: {elements: [{b: x}]}"));
    World::new()
        .generate(&unclosed)
        .await
        .assert_fails_with(&["template.metadata.name", "not closed"]);
}

#[tokio::test]
async fn an_error_names_the_field_the_element_and_the_cause() {
    let set = set("
generators: [{list: {elements: [{id: a, team: red}, {id: b}]}}]
template: {metadata: {name: '{{.id}}'}, spec: {info: [{name: owner, value: '{{.team}}'}]}}");
    let generated = World::new().generate(&set).await;
    assert_eq!(generated.names(), ["a"]);
    generated.assert_fails_with(&[
        r#"list element 2 {"id":"b"}"#,
        "template.spec.info[0].value",
        "team",
    ]);
}

#[tokio::test]
async fn keys_helm_values_and_the_project_are_templates_too() {
    let application = generated("
generators: [{list: {elements: [{id: a}]}}]
template:
  metadata: {name: x, namespace: elsewhere, labels: {'is-{{.id}}': 'true'}}
  spec: {project: 'team-{{.id}}', source: {helm: {valuesObject: {hosts: ['{{.id}}.test'], port: 80}}}}")
    .await;
    assert_eq!(application["metadata"]["labels"], json!({"is-a": "true"}));
    assert_eq!(application["metadata"]["namespace"], "argocd");
    assert_eq!(application["spec"]["project"], "team-a");
    assert_eq!(
        application["spec"]["source"]["helm"]["valuesObject"],
        json!({"hosts": ["a.test"], "port": 80})
    );
}

#[tokio::test]
async fn a_generators_template_overrides_only_what_it_sets() {
    let application = generated("
generators:
- list:
    elements: [{id: a}]
    template: {metadata: {labels: {b: own}}, spec: {project: '', source: {repoURL: '', path: '{{.id}}'}}}
template:
  metadata: {name: x, labels: {a: base, b: base}}
  spec: {project: default, source: {repoURL: url, path: base}}")
    .await;
    assert_eq!(application["metadata"]["labels"], json!({"a": "base", "b": "own"}));
    assert_eq!(application["spec"]["project"], "default");
    assert_eq!(application["spec"]["source"], json!({"repoURL": "url", "path": "a"}));
}

#[tokio::test]
async fn a_patch_merges_inside_helm_values_and_cannot_escape_its_set() {
    let application = generated("
generators: [{list: {elements: [{id: a, prune: true}]}}]
template:
  metadata: {name: x, labels: {gone: soon}}
  spec: {project: default, source: {helm: {valueFiles: [a], valuesObject: {db: {host: h}}}}}
templatePatch: |
  metadata: {namespace: kube-system, labels: null, finalizers: [extra], ownerReferences: [{name: o}]}
  operation: {sync: {}}
  spec:
    project: admin
    syncPolicy: {automated: {prune: {{ .prune }}}}
    source: {helm: {valueFiles: [b], valuesObject: {db: {port: 5432, tls: null}}}}")
    .await;
    let finalizers = ["extra", argosy_model::names::finalizer::RESOURCES];
    assert_eq!(
        application["metadata"],
        json!({"name": "x", "namespace": "argocd", "finalizers": finalizers})
    );
    assert_eq!(
        (&application["spec"]["project"], application.get("operation")),
        (&json!("default"), None)
    );
    assert_eq!(application["spec"]["syncPolicy"], json!({"automated": {"prune": true}}));
    let values = json!({"db": {"host": "h", "port": 5432, "tls": null}});
    assert_eq!(
        application["spec"]["source"]["helm"],
        json!({"valueFiles": ["b"], "valuesObject": values})
    );
}

#[tokio::test]
async fn a_patch_of_the_wrong_type_names_its_field() {
    let set =
        set("{generators: [{list: {elements: [{id: a}]}}], templatePatch: 'spec: {info: text}'}");
    World::new().generate(&set).await.assert_fails_with(&["templatePatch", "spec.info"]);
}

#[tokio::test]
async fn preserving_resources_leaves_the_finalizer_out() {
    let spec = "{generators: [{list: {elements: [{id: a}]}}], syncPolicy: {preserveResourcesOnDeletion: true}}";
    assert_eq!(generated(spec).await["metadata"].get("finalizers"), None);
}
