use argosy_sources::{Refresh, SourcesOptions};
use argosy_tests::manifests::{config_map, deployment};
use argosy_tests::{Process, argosy, json, scratch_dir};

use super::{Renderer, new_repo, source, stamp, write_chart};

#[test]
fn a_directory_is_read_flat_or_by_its_patterns() {
    let (renderer, repo) = (Renderer::new(&[]), new_repo());
    repo.commit(
        ["a.yaml", "sub/b.yml", "sub/c.yaml", "d.txt"].map(|file| (file, config_map(file, &[]))),
    );

    for (directory, expected) in [
        (json!({}), &["a.yaml"][..]),
        (json!({"recurse": true}), &["a.yaml", "sub/b.yml", "sub/c.yaml"]),
        (json!({"recurse": true, "include": "sub/*", "exclude": "*.yml"}), &["sub/c.yaml"]),
    ] {
        let objects = renderer.render(&source(&repo, json!({"directory": directory}))).unwrap();
        assert_eq!(
            objects.iter().map(|object| &object["metadata"]["name"]).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn helm_values_are_layered_from_every_place() {
    let (renderer, repo, values) = (Renderer::new(&[]), new_repo(), new_repo());
    write_chart(&repo, "chart", "1.0.0");
    repo.commit([
        ("chart/.argocd-source-app.yaml", json!({"helm": {"releaseName": "overridden"}})),
        ("chart/note.txt", json!("note")),
    ]);
    values.commit([("prod.yaml", json!({"b": "file", "c": "file", "d": "file"}))]);

    let helm = json!({
        "valueFiles": ["$values/prod.yaml"], "values": "a: ignored", "valuesObject": {"c": "object", "d": "object"},
        "parameters": [{"name": "d", "value": "$ARGOCD_APP_NAME"}, {"name": "n", "value": "1"}, {"name": "s", "value": "1", "forceString": true}],
        "fileParameters": [{"name": "f", "path": "note.txt"}],
    });
    let sources = [
        source(&repo, json!({"path": "chart", "helm": helm})),
        source(&values, json!({"ref": "values", "path": null})),
    ];
    let data = renderer.render_app("app", json!({"sources": sources}), Refresh::Cached).unwrap()[0]
        ["data"]
        .take();
    assert_eq!(
        data["values"],
        json!({"a": "chart", "b": "file", "c": "object", "d": "app", "n": 1, "s": "1", "f": "note\n"})
    );
    assert_eq!(data["release"], "overridden");
}

#[test]
fn kustomize_takes_overrides_components_and_build_options() {
    let repo = new_repo();
    repo.commit([
        ("web.yaml", deployment("web", "web:1")),
        ("app/kustomization.yaml", json!({"resources": ["../web.yaml"]})),
        ("extra/kustomization.yaml", json!({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "commonAnnotations": {"extra": "1"}})),
    ]);

    let patch = json!({"target": {"kind": "Deployment"}, "patch": "- {op: add, path: /spec/paused, value: true}"});
    let kustomize = json!({
        "namePrefix": "eu-", "namespace": "there", "images": ["web:2"], "replicas": [{"name": "web", "count": 3}],
        "commonLabels": {"team": "shop"}, "components": ["../extra"], "patches": [patch],
    });
    let source = source(&repo, json!({"path": "app", "kustomize": kustomize}));
    Renderer::new(&[]).refuses(&source, "web.yaml");

    let settings = config_map(
        "argocd-cm",
        &[("kustomize.buildOptions", "--load-restrictor LoadRestrictionsNone")],
    );
    let web = Renderer::new(&[settings]).render(&source).unwrap().remove(0);
    let metadata = json!({"name": "eu-web", "namespace": "there", "labels": {"team": "shop"}, "annotations": {"extra": "1"}});
    let spec = &web["spec"];
    assert_eq!(web["metadata"], metadata);

    assert_eq!(
        json!([
            spec["replicas"],
            spec["paused"],
            spec["template"]["spec"]["containers"][0]["image"]
        ]),
        json!([3, true, "web:2"])
    );
}

#[test]
fn sidecars_run_jsonnet_and_a_plugin() {
    let (home, repo) = (scratch_dir("sidecars"), new_repo());
    let generate = r#"echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {v: $(cat made)-$PARAM_SIZE-$ARGOCD_ENV_TIER}}""#;
    let spec = json!({"discover": {"fileName": "*.mine"}, "init": {"command": ["sh", "-c", "echo init > made"]}, "generate": {"command": ["sh", "-c", generate]}});
    std::fs::write(
        home.join("plugin.yaml"),
        json!({"kind": "ConfigManagementPlugin", "metadata": {"name": "mine"}, "spec": spec})
            .to_string(),
    )
    .unwrap();

    let (plugins, socket) = (scratch_dir("plugins"), home.join("renderer.sock"));
    let tools = Process::spawn(
        argosy().arg("renderer").arg("--socket").arg(&socket),
        home.join("renderer.log"),
    );
    let plugin = Process::spawn(
        argosy()
            .arg("renderer")
            .arg("--socket")
            .arg(&plugins)
            .arg("--plugin")
            .arg(home.join("plugin.yaml")),
        home.join("plugin.log"),
    );

    for sidecar in [&tools, &plugin] {
        sidecar.wait_until(|| sidecar.log().contains("rendering on"));
    }

    repo.commit([
        ("custom/a.mine", String::new()),
        ("lib/stamp.libsonnet", stamp("1").to_string()),
        (
            "code/a.jsonnet",
            "function(size) (import 'stamp.libsonnet') + {data: {v: size + std.extVar('tier')}}"
                .to_owned(),
        ),
    ]);

    let options = SourcesOptions {
        renderer_socket: Some(socket),
        plugin_dir: Some(plugins),
        ..SourcesOptions::default()
    };
    let renderer = Renderer::with(&[], options);
    let given = json!({"parameters": [{"name": "size", "string": "large"}], "env": [{"name": "TIER", "value": "gold"}]});
    assert_eq!(
        renderer.data(&source(&repo, json!({"path": "custom", "plugin": given})))["v"],
        "init-large-gold"
    );

    let code = |size| {
        source(
            &repo,
            json!({"path": "code", "directory": {"jsonnet": {"libs": ["lib"], "tlas": [{"name": "size", "value": size}], "extVars": [{"name": "tier", "value": "-gold"}]}}}),
        )
    };

    assert_eq!(renderer.data(&code("large"))["v"], "large-gold");
    tools.kill();
    renderer.refuses(&code("small"), "unavailable");
}

#[test]
fn an_old_kustomize_gets_the_repositorys_proxy_and_no_flag_that_it_lacks() {
    let (program, repo) = (scratch_dir("kustomize").join("old"), new_repo());
    let script = r#"case "$*" in *--helm-kube-version*) echo "unknown flag: --helm-kube-version" >&2; exit 1;; esac
        echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {proxy: '$HTTPS_PROXY'}}""#;
    super::write_program(&program, script);
    repo.commit([("kustomization.yaml", json!({"helmCharts": [{"name": "shop"}]}))]);

    let settings = config_map(
        "argocd-cm",
        &[
            ("kustomize.path.v4", program.to_str().unwrap()),
            ("kustomize.buildOptions.v4", "--enable-helm"),
        ],
    );
    let proxy = super::credential(
        "repository",
        &[("url", &repo.url), ("proxy", "http://127.0.0.1:9"), ("noProxy", "127.0.0.1")],
    );
    let source = source(&repo, json!({"kustomize": {"version": "v4", "kubeVersion": "1.34.0"}}));
    assert_eq!(Renderer::new(&[settings, proxy]).data(&source)["proxy"], "http://127.0.0.1:9");
}

#[test]
fn depth_fetches_little_and_an_older_commit_is_still_reached() {
    let repo = new_repo();
    let old = repo.commit([("a.yaml", stamp("old"))]);
    repo.commit([("a.yaml", stamp("new"))]);

    let renderer =
        Renderer::new(&[super::credential("repository", &[("url", &repo.url), ("depth", "1")])]);
    assert_eq!(renderer.data(&source(&repo, json!({})))["version"], "new");
    assert!(
        argosy_tests::GitServer::shared()
            .requests_for(&repo)
            .iter()
            .any(|it| it.text().contains("deepen 1"))
    );
    assert_eq!(renderer.data(&source(&repo, json!({"targetRevision": old})))["version"], "old");
}

#[test]
fn a_manifest_with_an_extension_in_capitals_is_named_in_a_warning() {
    let case = argosy_tests::World::shared().case();
    case.repo.commit([("web.YAML", stamp("1")), ("a.yaml", config_map("a", &[]))]);
    case.world.create(
        "Application",
        &case.name,
        argosy_tests::manifests::app_spec(&case.repo, &case.name),
    );

    argosy_tests::eventually(|| {
        case.app()["status"]["conditions"].to_string().contains("web.YAML is skipped")
    });
}

#[test]
fn a_refresh_tells_a_chart_of_an_api_that_came_later() {
    let case = argosy_tests::World::shared().case();
    let group = format!("{}.example.com", case.name);
    let template = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {{has: '{{{{ .Capabilities.APIVersions.Has \"{group}/v1\" }}}}'}}"
    );
    case.repo.commit([
        ("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}".to_owned()),
        ("templates/a.yaml", template),
    ]);
    case.world.create(
        "Application",
        &case.name,
        argosy_tests::manifests::app_spec(&case.repo, &case.name),
    );
    let has = || case.world.hub.get("ConfigMap", "a", &case.name)["data"]["has"].clone();
    argosy_tests::eventually(|| has() == "false");

    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Probe", "plural": "probes"}, "versions": [version]});
    case.world.hub.apply(json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("probes.{group}")}, "spec": spec}));
    argosy_tests::eventually(|| {
        case.world.patch_app(
            &case.name,
            json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}),
        );
        has() == "true"
    });
}
