use std::sync::Arc;

use argosy_model::{Config, ConfigMap, Resource, Time};
use argosy_sources::CommitMetadata;
use serde_json::{Value, json};

use super::layout::{self, Provenance};
use super::status::{self, Stage};
use super::*;

const SHA: &str = "0123456789abcdef0123456789abcdef01234567";

fn hydrator(branch: &str, path: &str) -> SourceHydrator {
    let dry = json!({"repoURL": "https://bot:word@example.com/r", "targetRevision": "main", "path": "chart"});
    serde_json::from_value(
        json!({"drySource": dry, "syncSource": {"targetBranch": branch, "path": path}}),
    )
    .unwrap()
}

fn config(settings: &Value) -> Config {
    let map = ConfigMap::from_value(&json!({"metadata": {"name": "argocd-cm"}, "data": settings}));
    Config::new("argocd", [Arc::new(map)], [])
}

fn published(message: &str, settings: &Value) -> argosy_sources::Publication {
    let (hydrator, author) = (hydrator("env", "out"), "Bot <bot@example.com>".to_owned());
    let commit = CommitMetadata { author, message: message.into(), ..CommitMetadata::default() };

    Provenance::new(&hydrator.dry_source.repo_url, SHA, &commit)
        .publication(&hydrator, "env", &config(settings))
        .unwrap()
}

#[test]
fn a_commit_carries_its_provenance_and_no_password() {
    let trailers = "Argocd-reference-commit-sha: abcdef1\nArgocd-reference-commit-body: \"a\\nb\"\n\
        Argocd-reference-commit-date: yesterday";
    let publication = published(&format!("Bump\n\nWhy.\n\n{trailers}"), &json!({}));
    let metadata: Value = serde_json::from_str(&publication.root["hydrator.metadata"]).unwrap();
    assert_eq!(metadata["references"], json!([{"commit": {"sha": "abcdef1", "body": "a\nb"}}]));
    assert_eq!(metadata["body"], "Why.\n\nArgocd-reference-commit-date: yesterday");
    assert_eq!(metadata["repoURL"], "https://example.com/r");
    assert!(publication.message.starts_with("0123456: Bump\n\nWhy."));
    assert!(
        publication
            .message
            .ends_with(&format!("Dry-commit: {SHA}\nCo-authored-by: Bot <bot@example.com>"))
    );
}

#[test]
fn settings_choose_the_author_and_the_message() {
    let template = "{{ .metadata.drySha | trunc 3 }} {{ .metadata.subject }}";
    let settings =
        json!({"sourceHydrator.commitMessageTemplate": template, "commit.author.name": "CD"});
    let publication = published("Bump", &settings);
    assert_eq!(
        (&*publication.message, &*publication.author),
        ("012 Bump", "CD <argosy@example.com>")
    );
}

#[test]
fn a_setting_words_the_readme_and_is_named_if_it_is_broken() {
    const KEY: &str = "sourceHydrator.readmeMessageTemplate";
    let provenance = Provenance::new("https://example.com/r", SHA, &CommitMetadata::default());
    let folder = |template: &str| provenance.folder("chart", &[], &config(&json!({KEY: template})));

    let files = folder("{{ .RepoURL }} {{ .DrySHA | trunc 3 }}{{ range .Commands }}!{{ end }}");
    assert_eq!(files.unwrap()["README.md"], "https://example.com/r 012");
    assert!(folder("{{ if }}").unwrap_err().to_string().starts_with(KEY));
}

#[test]
fn a_folder_may_be_neither_the_root_nor_the_dry_source() {
    for (branch, path, allowed) in [
        ("env", "chart", true),
        ("main", "charts", true),
        ("main", "chart/out", false),
        ("env", ".", false),
    ] {
        assert_eq!(layout::folder(&hydrator(branch, path)).is_ok(), allowed, "{branch} {path}");
    }
}

#[test]
fn a_repeated_outcome_is_not_written_again() {
    let mut app = Application::default();
    app.spec.source_hydrator = Some(Box::new(hydrator("env", "out")));
    let mut write = |stage: Stage| {
        let patch = status::patch(&app, &app, SHA, &stage, Time::now());
        let mut stored = app.to_value();
        if let Some(patch) = &patch {
            json_patch::merge(&mut stored, patch);
        }
        app = Application::from_value(stored).unwrap();
        (patch.is_some(), status::has_reached(&app, SHA))
    };

    assert_eq!(write(Stage::Hydrating), (true, false));
    assert_eq!(write(Stage::Failed("no".into())), (true, false));
    assert_eq!(write(Stage::Hydrating), (false, false));
    assert_eq!(write(Stage::Failed("no".into())), (false, false));
    assert_eq!(write(Stage::Hydrated("tip".into())), (true, true));
    assert_eq!(write(Stage::Hydrated("tip".into())), (false, true));
}
