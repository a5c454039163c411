use std::fs;

use argosy_tests::{Finished, argosy, finish, scratch_dir};

const FILES: &str = "
apiVersion: v1
kind: Secret
metadata: {name: eu, labels: {argocd.argoproj.io/secret-type: cluster, tier: gold}}
stringData: {name: eu, server: 'https://eu.test'}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
  - matrix:
      generators:
      - git: {repoURL: 'https://git.test/fleet', revision: main, files: [{path: '*.yaml'}]}
      - clusters: {selector: {matchLabels: {tier: gold}}}
  template:
    metadata: {name: '{{.app}}-{{.name}}'}
    spec: {project: default, destination: {server: '{{.server}}'}}
";

fn generate(input: &str, file: &str, format: &str) -> Finished {
    let repo = scratch_dir("repo");
    fs::write(repo.join("app.yaml"), file).unwrap();
    finish(argosy().args(["generate", "-f", "-", "-o", format, "--repo"]).arg(repo), input)
}

#[test]
fn generate_needs_no_cluster() {
    let apps = generate(FILES, "app: shop", "json").json();
    assert_eq!(apps.as_array().unwrap().len(), 1);
    assert_eq!(
        (&apps[0]["metadata"]["name"], &apps[0]["kind"]),
        (&"shop-eu".into(), &"Application".into())
    );
    assert!(generate(FILES, "app: shop", "table").success().contains("https://eu.test"));
    assert!(generate(FILES, "app: shop", "yaml").success().contains("\n  name: shop-eu\n"));
}

#[test]
fn generate_fails_on_a_bad_element_or_without_a_set() {
    let message = generate(FILES, "ap: shop", "json").failure();
    assert!(
        ["fleet", "app.yaml", "template.metadata.name"].iter().all(|part| message.contains(part)),
        "{message}"
    );
    assert!(generate("kind: ConfigMap", "", "json").failure().contains("no ApplicationSet"));
}
