use argosy_model::yaml;
use argosy_tests::{Cluster, Value, World, argosy, finish, json, manifests::manual_app_spec};

#[test]
fn the_crds_fit_a_client_side_apply() {
    let printed = finish(argosy().arg("crds"), "").success();
    // Under another group, so that the CRDs which the other tests use are left alone.
    let copy = printed.replace("argoproj.io", "copy.example.com").replace("- app", "- copy-app");
    let copy = copy.replace("argosy.dev", "own.example.com");
    let applied = Cluster::spoke().kubectl(&["apply", "--validate=false", "-f-"], &copy);
    assert_eq!(applied.matches(" created").count(), 7, "{applied}");
    Cluster::spoke().kubectl(&["delete", "--wait=false", "-f-"], &copy);
}

#[test]
fn kubectl_knows_the_short_names_and_prints_the_status_columns() {
    let world = World::private();
    let case = world.case();
    world.create("Application", &case.name, manual_app_spec(&case.repo, &case.name));
    let status = json!({"sync": {"status": "OutOfSync", "revision": "abc"}, "health": {"status": "Missing"}});
    world.patch_app(&case.name, json!({"status": status}));

    let get = |kinds| world.hub.kubectl(&["get", kinds, "-owide", "-n", &world.namespace], "");
    let table = get("apps");
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row, [&case.name, "OutOfSync", "Missing", "abc", "default"]);
    assert!(get("app,appset,appsets,appproj,appprojs").contains("appproject.argoproj.io/default"));
}

#[test]
fn nested_generators_and_free_form_values_are_stored_whole() {
    let world = World::private();
    let spec: Value = yaml::read_value(
        "
generators:
- matrix:
    generators:
    - merge:
        mergeKeys: [a]
        generators: [{list: {elements: [{a: 1, deep: {list: [true]}}]}}]
    - plugin: {configMapRef: {name: p}, input: {parameters: {any: [1, {b: c}]}}}
- clusters:
    template: {metadata: {name: x}, spec: {project: p, destination: {}}}
strategy: {type: RollingSync, rollingSync: {steps: [{maxUpdate: 10%}, {maxUpdate: 2}]}}
template:
  metadata: {name: n-a, labels: {a: b}}
  spec:
    project: default
    destination: {}
    source: {repoURL: u, helm: {valuesObject: {a: {b: [1.5]}}}}",
    )
    .unwrap();
    assert_eq!(world.create("ApplicationSet", "nested", spec.clone())["spec"], spec);
}

#[test]
fn the_api_server_refuses_a_malformed_application() {
    let world = World::private();
    let case = world.case();
    world.create("Application", &case.name, manual_app_spec(&case.repo, &case.name));
    for (change, field) in [
        (json!({"destination": null}), "spec.destination"),
        (json!({"source": {"repoURL": null}}), "spec.source.repoURL"),
        (json!({"syncPolicy": {"automated": {"prune": "yes"}}}), "automated.prune"),
    ] {
        let patch = json!({"spec": change});
        let refusal = world.hub.try_patch("Application", &case.name, &world.namespace, &patch);
        assert!(refusal.unwrap_err().message.contains(field), "{field}");
    }
}

#[test]
fn the_crds_have_every_field_of_argo_cd_3_5() {
    let printed = argosy_tests::finish(argosy_tests::argosy().arg("crds"), "");
    let crds = argosy_model::yaml::read_documents(printed.success().as_bytes()).unwrap();
    let has = |path: &str| {
        let (kind, fields) = path.split_once('.').unwrap();
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == kind).unwrap();
        let mut schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];

        for field in fields.split('.') {
            schema = schema.get("items").unwrap_or(schema);
            if schema["x-kubernetes-preserve-unknown-fields"] != true {
                schema = &schema["properties"][field];
            }
        }
        !schema.is_null()
    };

    let objects = include_str!("fields-3.5.txt").lines().filter_map(|line| line.split_once(": "));
    let paths = objects.flat_map(|(object, fields)| {
        fields.split(' ').map(move |field| format!("{object}.{field}"))
    });
    assert_eq!(paths.filter(|path| !has(path)).collect::<Vec<_>>(), [""; 0]);
}
