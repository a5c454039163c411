//! From a source to manifests, with the real tools and real servers. No cluster is needed.

mod cache;
mod command;
mod credentials;
mod registries;
mod revisions;
mod tools;

use std::sync::Arc;

use argosy_model::{Application, Config, ConfigMap, Resource, Secret};
use argosy_sources::{Refresh, RenderRequest, Sources, SourcesOptions};
use argosy_tests::manifests::{config_map, merged, secret};
use argosy_tests::{GitServer, Repo, Value, argosy_binary, json, scratch_dir, unique_name};
use tokio::runtime::Runtime;

/// The operator's sources, with a cache of their own.
struct Renderer {
    sources: Sources,
    runtime: Runtime,
}

impl Renderer {
    /// `settings` are ConfigMaps and Secrets.
    fn new(settings: &[Value]) -> Self {
        Self::with(settings, SourcesOptions::default())
    }

    fn with(settings: &[Value], options: SourcesOptions) -> Self {
        let of_kind =
            |kind: &'static str| settings.iter().filter(move |object| object["kind"] == kind);
        let (maps, secrets) = (
            of_kind("ConfigMap").map(ConfigMap::from_value),
            of_kind("Secret").map(Secret::from_value),
        );
        let config = Config::new("argocd", maps.map(Arc::new), secrets.map(Arc::new));
        let options = SourcesOptions {
            cache_dir: scratch_dir("cache"),
            search_path: argosy_tests::tools::search_path(&["helm", "kustomize", "git-lfs", "ssh"]),
            executable: Some(argosy_binary()),
            ..options
        };

        let sources = Sources::new(options, tokio::sync::watch::channel(Arc::new(config)).1, None);
        Self { sources: sources.unwrap(), runtime: Runtime::new().unwrap() }
    }

    fn render_app(&self, name: &str, spec: Value, refresh: Refresh) -> Result<Vec<Value>, String> {
        let spec = merged(
            json!({"project": "default", "destination": {"name": name, "namespace": "shop"}}),
            spec,
        );
        let app =
            Application::from_value(json!({"metadata": {"name": name}, "spec": spec})).unwrap();
        let rendered = self
            .runtime
            .block_on(self.sources.render(RenderRequest { refresh, ..RenderRequest::of(&app) }));
        let sources = rendered.map_err(|error| error.to_string())?.sources;
        Ok(sources.iter().flat_map(|source| source.manifests.objects()).collect())
    }

    fn render(&self, source: &Value) -> Result<Vec<Value>, String> {
        self.render_app("app", json!({"source": source}), Refresh::Normal)
    }

    /// The data of the first object.
    #[track_caller]
    fn data(&self, source: &Value) -> Value {
        self.render(source).unwrap()[0]["data"].take()
    }

    #[track_caller]
    fn refuses(&self, source: &Value, cause: &str) {
        let message = self.render(source).unwrap_err();
        assert!(message.contains(cause) && !message.contains("sesame"), "{message}");
    }
}

fn new_repo() -> Repo {
    GitServer::shared().repo(&unique_name())
}

fn source(repo: &Repo, more: Value) -> Value {
    merged(json!({"repoURL": repo.url, "path": ".", "targetRevision": "main"}), more)
}

fn stamp(version: &str) -> Value {
    config_map("stamp", &[("version", version)])
}

fn credential(kind: &str, data: &[(&str, &str)]) -> Value {
    merged(
        secret(&unique_name(), data),
        json!({"metadata": {"labels": {"argocd.argoproj.io/secret-type": kind}}}),
    )
}

/// A chart in `folder` that prints its values and what it knows of its release.
fn write_chart(repo: &Repo, folder: &str, version: &str) {
    let name = folder.rsplit('/').next().unwrap();
    repo.write(
        format!("{folder}/Chart.yaml"),
        json!({"apiVersion": "v2", "name": name, "version": version}),
    );
    repo.write(
        format!("{folder}/values.yaml"),
        json!({"a": "chart", "b": "chart", "c": "chart", "d": "chart"}),
    );

    let data = "{values: {{ toJson .Values }}, version: {{ .Chart.Version }}, release: {{ .Release.Name }}}";
    repo.write(
        format!("{folder}/templates/a.yaml"),
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {data}\n"),
    );
}

fn write_program(path: &std::path::Path, script: &str) {
    // By a child, so that no other thread's fork inherits the file while it is open for writing.
    let mut shell = argosy_tests::tools::system_command("sh");
    shell.args(["-c", r#"cat > "$0" && chmod +x "$0""#]).arg(path);
    argosy_tests::finish(&mut shell, &format!("#!/bin/sh\n{script}\n")).success();
}
