use serde_json::json;

use crate::testing::{World, flat, set, showing};

fn two_clusters() -> World {
    World::new().cluster("us", json!({"tier": "tin"})).cluster("EU_1", json!({"tier": "gold"}))
}

#[tokio::test]
async fn lists_give_their_elements_then_their_yaml_with_numbers_as_floats() {
    let list = "list: {elements: [{id: 1000000}], elementsYaml: '[{id: 7}]'}";
    assert_eq!(World::new().names(&showing("{{.id}}", list)).await, ["1e+06", "7"]);
}

#[tokio::test]
async fn a_bad_element_is_named_and_spares_the_others() {
    let list = "list: {elements: [{id: a}, {id: b, size: 3}, text, {id: c, values: {x: z}}]}";
    let generated = World::new().generate(&flat(showing("{{id}}{{values.x}}", list))).await;
    assert_eq!(generated.names(), ["a{{values.x}}", "cz"]);

    generated.assert_fails_with(&[
        "generators[0], list element 2",
        "size is not a string",
        "element 3",
    ]);
}

#[tokio::test]
async fn clusters_come_in_order_and_the_local_one_only_without_a_selector() {
    let world = two_clusters();
    let all = showing("{{.nameNormalized}}", "clusters: {}");
    assert_eq!(world.names(&all).await, ["eu-1", "in-cluster", "us"]);

    let selector = "{matchExpressions: [{key: tier, operator: NotIn, values: [tin]}]}";
    let gold = format!(
        "clusters: {{selector: {selector}, values: {{v: '{{{{metadata.labels.tier}}}}'}}}}"
    );
    let gold = flat(showing("{{server}} {{values.v}}", &gold));
    assert_eq!(world.names(&gold).await, ["https://EU_1.test gold"]);
}

#[tokio::test]
async fn a_missing_label_reads_as_empty_also_in_a_flat_list() {
    let (world, gold) = (two_clusters(), "selector: {matchLabels: {tier: gold}}");
    let label = r#"[{{index .metadata.labels "zone"}}]"#;
    assert_eq!(world.names(&showing(label, &format!("clusters: {{{gold}}}"))).await, ["[]"]);
    let each = format!("{{{{range .clusters}}}}{{{{.name}}}}{label}{{{{end}}}}");
    let listed = showing(&each, &format!("clusters: {{flatList: true, {gold}}}"));
    assert_eq!(world.names(&listed).await, ["EU_1[]"]);
}

#[tokio::test]
async fn a_cluster_with_unreadable_credentials_is_still_generated_and_shows_no_copy_of_them() {
    let metadata = json!({
        "name": "eu",
        "labels": {"argocd.argoproj.io/secret-type": "cluster"},
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"},
    });
    let data = json!({"name": "eu", "server": "https://eu.test", "config": "{hunter2"});
    let names =
        World::new().secret(&metadata, &data).names(&showing("{{toJson .}}", "clusters: {}")).await;
    assert!(names[0].contains("https://eu.test") && !names[0].contains("hunter2"), "{names:?}");
}

#[tokio::test]
async fn mistakes_are_failures_and_never_empty_results() {
    let typo = "{matchExpressions: [{key: a, operator: in, values: [b]}]}";
    let twins = "list: {elements: [{id: a}, {id: a}]}";
    for (generator, message) in [
        (format!("clusters: {{selector: {typo}}}"), "the operator \"in\""),
        (format!("{{clusters: {{}}, selector: {typo}}}"), "the operator \"in\""),
        ("lsit: {}".to_owned(), "none of list"),
        ("matrix: {generators: [{clusters: {}}, {lsit: {}}]}".to_owned(), "none of list"),
        ("matrix: {generators: [{clusters: {}}]}".to_owned(), "at least two"),
        (
            "matrix: {generators: [{clusters: {}, list: {}}, {list: {}}]}".to_owned(),
            "both list and clusters",
        ),
        (format!("merge: {{generators: [{twins}, {twins}]}}"), "needs mergeKeys"),
        (format!("merge: {{mergeKeys: [id], generators: [{twins}, {twins}]}}"), "same merge keys"),
        ("git: {repoURL: 'https://git.test/r'}".to_owned(), "directories or files"),
        ("git: {repoURL: 'https://git.test/r', files: [{path: '[a'}]}".to_owned(), "[a"),
        ("list: {elementsYaml: 'a: b'}".to_owned(), "not a list"),
        ("plugin: {configMapRef: {name: absent}}".to_owned(), "no ConfigMap \"absent\""),
        ("scmProvider: {}".to_owned(), "names none of"),
        ("clusterDecisionResource: {configMapRef: x}".to_owned(), "offline"),
    ] {
        World::new().generate(&showing("x", &generator)).await.assert_fails_with(&[message]);
    }
}

#[tokio::test]
async fn git_directories_skip_hidden_and_excluded_ones() {
    let world = ["apps/Big_Shop/base/f", "apps/old/f", "apps/.ci/f", "apps/README"]
        .iter()
        .fold(World::new(), |world, path| world.file(path, ""));
    let git = "git: {repoURL: 'https://git.test/r', pathParamPrefix: at, \
               directories: [{path: apps/old, exclude: true}, {path: 'apps/*'}]}";
    let tree =
        showing("{{.at.path.path}} {{.at.path.basenameNormalized}} {{.at.path.segments}}", git);
    assert_eq!(world.names(&tree).await, ["apps/Big_Shop big-shop [apps Big_Shop]"]);
    let flattened = flat(showing("{{at.path}} {{at.path.basename}} {{at.path[0]}}", git));
    assert_eq!(world.names(&flattened).await, ["apps/Big_Shop Big_Shop apps"]);
}

#[tokio::test]
async fn git_files_keep_long_integers_and_name_a_broken_file() {
    let world = World::new()
        .file("envs/a.json", r#"[{"id": {"account": 123456789012}, "size": 2}]"#)
        .file("envs/broken.yaml", "id: [")
        .file("envs/eu/b.yaml", "id: {account: 1.5}\nsize: 1");
    let git = "git: {repoURL: 'https://git.test/r', files: [{path: 'envs/*'}]}";
    let tree =
        world.generate(&showing("{{.id.account}} {{gt .size 1.0}} {{.path.filename}}", git)).await;
    assert_eq!(tree.names(), ["123456789012 true a.json", "1.5 false b.yaml"]);

    tree.assert_fails_with(&["file envs/broken.yaml"]);
    let flattened = world.generate(&flat(showing("{{id.account}} {{size}} {{path}}", git))).await;
    assert_eq!(flattened.names(), ["123456789012 2 envs", "1.5 1 envs/eu"]);
}

#[tokio::test]
async fn the_newer_globbing_stops_at_a_slash() {
    let mut world = World::new().file("envs/a.yaml", "id: a").file("envs/eu/b.yaml", "id: b");
    let set =
        showing("{{.id}}", "git: {repoURL: 'https://git.test/r', files: [{path: 'envs/*.yaml'}]}");
    assert_eq!(world.names(&set).await, ["a", "b"]);
    world.options.new_git_file_globbing = true;
    assert_eq!(world.names(&set).await, ["a"]);
}

#[tokio::test]
async fn a_matrix_of_any_width_and_depth_feeds_each_generator_from_those_before_it() {
    let set = set(r"
generators:
- matrix:
    generators:
    - list: {elements: [{tier: gold}, {tier: tin}]}
    - clusters: {selector: {matchLabels: {tier: '{{.tier}}'}}, values: {at: '{{.tier}}@{{.name}}'}}
    - matrix:
        generators:
        - list: {elements: [{part: db}, {part: web, tier: loses}]}
        - list: {elements: [{id: '{{.values.at}}/{{.part}}/{{.tier}}'}]}");
    let expected = ["gold@EU_1/db/gold", "gold@EU_1/web/gold", "tin@us/db/tin", "tin@us/web/tin"];
    assert_eq!(two_clusters().names(&set).await, expected);
}

#[tokio::test]
async fn flat_parameters_in_a_matrix_must_agree() {
    let matrix = "matrix: {generators: [{list: {elements: [{id: a}]}}, {list: {elements: [{id: a}, {id: b}]}}]}";
    let generated = World::new().generate(&flat(showing("{{id}}", matrix))).await;
    assert_eq!(generated.names(), ["a"]);
    generated.assert_fails_with(&["both give id"]);
}

#[tokio::test]
async fn size_and_depth_are_capped() {
    let wide = json!({"list": {"elements": vec![json!({"id": "a"}); 317]}});
    let mut deep = json!({"clusters": {}});
    for _ in 0..21 {
        deep = json!({"matrix": {"generators": [deep, {"clusters": {}}]}});
    }

    for (generator, message) in
        [(json!({"matrix": {"generators": [wide, wide]}}), "100000"), (deep, "20 deep")]
    {
        let mut set = set("");
        set.spec.generators = vec![serde_json::from_value(generator).unwrap()];
        World::new().generate(&set).await.assert_fails_with(&[message]);
    }
}

#[tokio::test]
async fn a_merge_overrides_by_nested_keys_at_every_depth_and_adds_nothing() {
    let merge = "merge: {mergeKeys: [metadata.labels.tier], generators: [\
        {clusters: {selector: {matchExpressions: [{key: tier, operator: Exists}]}, values: {a: one, b: two}}}, \
        {list: {elements: [{metadata: {labels: {tier: tin}}, values: {a: new}}, {name: stranger}]}}]}";
    let set = showing("{{.name}} {{.values.a}} {{.values.b}}", merge);
    assert_eq!(two_clusters().names(&set).await, ["EU_1 one two", "us new two"]);
}

#[tokio::test]
async fn a_merge_gives_nothing_while_an_override_is_unreadable() {
    let merge = "merge: {mergeKeys: [id], generators: [{list: {elements: [{id: a}]}}, \
                 {git: {repoURL: 'https://git.test/r', files: [{path: over.yaml}]}}]}";
    let generated =
        World::new().file("over.yaml", "{id: a").generate(&showing("{{.id}}", merge)).await;
    assert!(generated.applications.is_empty());
    generated.assert_fails_with(&["over.yaml"]);
}

#[tokio::test]
async fn post_selectors_see_flattened_parameters_at_any_level() {
    let list = "{list: {elements: [{id: a, env: {size: 1}}, {id: b, env: {size: 2}}]}, \
                selector: {matchLabels: {env.size: '2'}}}";
    assert_eq!(World::new().names(&showing("{{.id}}", list)).await, ["b"]);
    let nested = format!("matrix: {{generators: [{{clusters: {{}}}}, {list}]}}");
    assert_eq!(World::new().names(&showing("{{.id}}", &nested)).await, ["b"]);
}

#[tokio::test]
async fn a_script_sees_its_input_and_the_clusters_but_no_credentials() {
    let script =
        r"clusters.filter(|c| c.labels.tier == input.tier).map(|c| #{ id: c.name, all: `${c}` })";
    let world = two_clusters()
        .config_map("pick", &json!({"script": script}))
        .config_map("endless", &json!({"script": "loop {}"}))
        .config_map("scalar", &json!({"script": "7"}));
    let plugin = |name| {
        format!("plugin: {{configMapRef: {{name: {name}}}, input: {{parameters: {{tier: tin}}}}}}")
    };
    let names = world
        .names(&showing("{{.id}} {{.generator.input.parameters.tier}} {{.all}}", &plugin("pick")))
        .await;
    assert!(
        names.len() == 1 && names[0].starts_with("us tin") && !names[0].contains("hunter2"),
        "{names:?}"
    );

    world
        .generate(&showing("x", &plugin("endless")))
        .await
        .assert_fails_with(&["ConfigMap endless"]);
    world.generate(&showing("x", &plugin("scalar"))).await.assert_fails_with(&["array of maps"]);
}

#[tokio::test]
async fn the_filter_annotation_leaves_elements_out() {
    let mut set = showing(
        "{{.id}}",
        "list: {elements: [{id: eu-1, size: 3}, {id: eu-2, size: 1}, {id: us-1, size: 3}]}",
    );
    let mut filtered = |condition: &str| {
        set.metadata.annotations.insert("argosy.dev/filter".into(), condition.into());
        set.clone()
    };
    let world = World::new();
    assert_eq!(
        world.names(&filtered(r#"params.id.starts_with("eu") && params.size == 3"#)).await,
        ["eu-1"]
    );

    world.generate(&filtered("params.id ==")).await.assert_fails_with(&["argosy.dev/filter"]);
    world
        .generate(&filtered("params.id.nonsense()"))
        .await
        .assert_fails_with(&["eu-1", "nonsense"]);
}

#[tokio::test]
async fn a_merge_key_that_no_element_has_is_named() {
    let rows = "[{list: {elements: [{id: a}]}}, {list: {elements: [{size: large}]}}]";
    let (world, set) = (
        World::new(),
        showing("", &format!("merge: {{mergeKeys: [misspelt], generators: {rows}}}")),
    );

    let expansion = world.expander().expand(&set, &world.config(), &super::Memo::default()).await;

    assert!(expansion.warnings[0].contains("misspelt"), "{:?}", expansion.warnings);
}

#[tokio::test]
async fn large_elements_are_stopped_before_they_fill_the_memory() {
    let list = |rows: Vec<serde_json::Value>| json!({"list": {"elements": rows}});
    let large = list(vec![json!({"text": "x".repeat(1 << 20)})]);
    let many = list((0..1000).map(|n| json!({"id": n})).collect());
    let set = showing("", &json!({"matrix": {"generators": [large, many]}}).to_string());

    World::new().generate(&set).await.assert_fails_with(&["more than 192 MiB"]);
}
