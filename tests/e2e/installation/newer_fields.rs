//! What Argo CD 3.5 adds, what comes after it, and what its clients rely on.

use argosy_tests::manifests::{app_spec, deployment, merged};
use argosy_tests::{Cluster, World, eventually, eventually_eq, http, json, stays};

use crate::sync::colour;

#[test]
fn a_tag_prefix_picks_the_release_of_its_own_service() {
    let case = World::shared().case();
    for tag in ["cart/1.0.0", "cart/1.1.0", "1.5.0"] {
        case.repo.commit([("a.yaml", colour("a", tag))]);
        case.repo.git(&["tag", tag]);
    }

    let mut spec = app_spec(&case.repo, &case.name);
    (spec["source"]["tagPrefix"], spec["source"]["targetRevision"]) =
        ("cart/".into(), "1.*".into());
    case.world.create("Application", &case.name, spec);
    eventually_eq(|| case.live("ConfigMap", "a")["data"]["colour"].clone(), json!("cart/1.1.0"));
}

#[test]
fn an_unknown_field_stops_automated_syncs_and_outlasts_an_update() {
    let cluster = Cluster::start("newer");
    let mut crds = argosy_model::yaml::read_documents(
        argosy_tests::finish(argosy_tests::argosy().arg("crds"), "").success().as_bytes(),
    )
    .unwrap();
    for crd in &mut crds {
        let spec = crd.pointer_mut("/spec/versions/0/schema/openAPIV3Schema/properties/spec");
        if let Some(spec) = spec {
            spec["x-kubernetes-preserve-unknown-fields"] = true.into();
        }
    }
    for crd in crds {
        cluster.apply(crd);
    }

    let world = World::on(cluster.into(), "argocd").started();
    let case = world.case();
    case.automated(json!([colour("a", "red")]), json!({"forbidden": {"on": "Fridays"}}));
    eventually(|| case.app()["status"]["conditions"].to_string().contains("it has spec.forbidden"));
    stays(1, || case.live("ConfigMap", "a").is_null());

    let (admin, path) = (world.admin(), format!("/applications/{}", case.name));
    let mut app = admin.get(&path);
    app["spec"]["revisionHistoryLimit"] = 3.into();
    admin.ok("PUT", &path, app);
    assert_eq!(case.app()["spec"]["forbidden"]["on"], "Fridays");

    world.patch_app(&case.name, json!({"spec": {"forbidden": null}}));
    eventually(|| !case.live("ConfigMap", "a").is_null());
}

#[test]
fn clients_get_links_a_badge_details_and_a_new_time_after_an_edit() {
    let world = World::private();
    let links = json!([{"title": "Logs", "url": "https://logs.example.com/{{.app.metadata.name}}", "if": "application.spec.project == 'default'"}, {"url": "hidden", "if": "false"}]);
    world.configure("argocd-cm", json!({"application.links": links.to_string()}));
    let world = world.started();
    let (case, admin) = (world.case(), world.admin());
    case.repo.write("chart/Chart.yaml", json!({"name": "shop"}));
    case.repo.write("chart/values.yaml", json!({"image": {"tag": "1"}, "size": 1}));
    case.repo.write("chart/prod.yaml", json!({"size": 3}));
    case.repo.write("base/kustomization.yaml", json!({"resources": ["web.yaml"]}));
    case.repo.write("base/web.yaml", argosy_tests::manifests::deployment("web", "web:1"));
    let before =
        case.deployed(json!([colour("a", "red")]), json!({}))["status"]["reconciledAt"].clone();

    let links = admin.get(&format!("/applications/{}/links", case.name));
    assert_eq!(
        links["items"],
        json!([{"title": "Logs", "url": format!("https://logs.example.com/{}", case.name)}])
    );

    let query = |folder| json!({"source": {"repoURL": case.repo.url, "path": folder}, "appName": "new", "appProject": "default"});
    let with_values =
        merged(query("chart"), json!({"source": {"helm": {"valueFiles": ["prod.yaml"]}}}));
    let path = format!("/repositories/{}/appdetails", case.repo.url.replace('/', "%2F"));
    assert_eq!(
        admin.ok("POST", &path, with_values)["helm"]["parameters"],
        json!([{"name": "image.tag", "value": "1"}, {"name": "size", "value": "3"}])
    );
    assert_eq!(admin.ok("POST", &path, query("base"))["kustomize"]["images"], json!(["web:1"]));

    let badge = |name: &str| {
        http()
            .get(format!("{}/api/badge?name={name}", world.operator.url))
            .send()
            .unwrap()
            .text()
            .unwrap()
    };
    assert!(badge(&case.name).contains("Unknown"));
    world.configure("argocd-cm", json!({"statusbadge.enabled": "true"}));
    eventually(|| badge(&case.name).contains("Healthy"));
    assert!(badge("absent").contains("Not Found"));

    stays(1, || case.app()["status"]["sync"]["status"] == "Synced");
    world.patch_app(&case.name, json!({"spec": {"revisionHistoryLimit": 3}}));
    eventually(|| case.app()["status"]["reconciledAt"] != before);
}

#[test]
fn a_cluster_that_asks_is_labelled_with_its_version() {
    let world = World::private().started();
    let spoke = Cluster::spoke();
    let version = spoke.request("GET", "/version", None).unwrap()["gitVersion"].take();
    let release = version.as_str().unwrap().split(['-', '+']).next().unwrap();

    world.register(&spoke, &[("argocd.argoproj.io/auto-label-cluster-info", "true")]);

    let selector = format!("argocd.argoproj.io/kubernetes-version={release}");
    eventually_eq(|| world.hub.names("Secret", &world.namespace, &selector).len(), 1);
}

#[test]
fn the_summary_has_the_images_of_what_an_operator_made_for_a_custom_resource() {
    let case = World::shared().case();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "stores.operands.example.com"},
        "spec": {
            "group": "operands.example.com", "scope": "Namespaced", "names": {"kind": "Store", "plural": "stores"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let store = json!({"apiVersion": "operands.example.com/v1", "kind": "Store"});
    case.deployed(
        json!([
            definition,
            merged(store.clone(), json!({"metadata": {"name": "s"}, "spec": {"instances": 1}}))
        ]),
        json!({}),
    );

    let path = format!("/apis/operands.example.com/v1/namespaces/{}/stores/s", case.name);
    let uid = case.world.hub.request("GET", &path, None).unwrap()["metadata"]["uid"].take();
    let metadata = json!({"namespace": case.name, "ownerReferences": [merged(store, json!({"name": "s", "uid": uid}))]});
    case.world.hub.apply(merged(deployment("s", "store:7"), json!({"metadata": metadata})));
    case.world.refresh(&case.name);

    eventually_eq(|| case.app()["status"]["summary"]["images"].take(), json!(["store:7"]));
}
