//! Builds sets and their surroundings for tests.

use std::{fs, sync::Arc};

use argosy_model::{ApplicationSet, Config, ConfigMap, Resource, Secret, yaml};
use argosy_sources::{LocalRepos, Sources};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Expander, Generated, GeneratorsOptions};

/// A set under Go templates whose Applications are called `{{.id}}`, with `spec` laid over it.
pub(crate) fn set(spec: &str) -> ApplicationSet {
    let mut whole = json!({
        "goTemplate": true,
        "goTemplateOptions": ["missingkey=error"],
        "template": {"metadata": {"name": "{{.id}}"}, "spec": {"project": "default"}},
    });

    for (key, value) in yaml::read_value(spec).unwrap().as_object().into_iter().flatten() {
        whole[key] = value.clone();
    }

    let metadata = json!({"name": "fleet", "namespace": "argocd", "uid": "set-uid"});
    ApplicationSet::from_value(json!({"metadata": metadata, "spec": whole})).unwrap()
}

/// A set of one generator, whose Applications are named by a template that need not give a name.
pub(crate) fn showing(template: &str, generator: &str) -> ApplicationSet {
    let mut set = set(&format!("generators:\n- {generator}"));
    set.spec.template.metadata.name = template.to_owned();
    set
}

pub(crate) fn flat(mut set: ApplicationSet) -> ApplicationSet {
    set.spec.go_template = false;
    set
}

/// One folder that stands for every repository, and the control namespace's objects.
pub(crate) struct World {
    repository: TempDir,
    secrets: Vec<Arc<Secret>>,
    config_maps: Vec<Arc<ConfigMap>>,
    pub(crate) options: GeneratorsOptions,
}

impl World {
    pub(crate) fn new() -> Self {
        let (repository, options) = (TempDir::new().unwrap(), GeneratorsOptions::default());
        Self { repository, secrets: Vec::new(), config_maps: Vec::new(), options }
    }

    pub(crate) fn file(self, path: &str, content: &str) -> Self {
        let path = self.repository.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn secret(mut self, metadata: &Value, data: &Value) -> Self {
        let secret = Secret::from_value(&json!({"metadata": metadata, "stringData": data}));
        self.secrets.push(secret.into());
        self
    }

    pub(crate) fn cluster(self, name: &str, mut labels: Value) -> Self {
        labels["argocd.argoproj.io/secret-type"] = "cluster".into();
        let config = r#"{"bearerToken": "hunter2"}"#;
        let data =
            json!({"name": name, "server": format!("https://{name}.test"), "config": config});
        self.secret(&json!({"name": name, "labels": labels}), &data)
    }

    pub(crate) fn config_map(mut self, name: &str, data: &Value) -> Self {
        let config_map = ConfigMap::from_value(&json!({"metadata": {"name": name}, "data": data}));
        self.config_maps.push(config_map.into());
        self
    }

    pub(crate) fn config(&self) -> Config {
        Config::new("argocd", self.config_maps.clone(), self.secrets.clone())
    }

    pub(crate) fn expander(&self) -> Expander {
        let local = LocalRepos::default().with_folder(None, self.repository.path()).unwrap();
        Expander::new(Sources::offline(local, self.config()).unwrap(), self.options.clone())
    }

    pub(crate) async fn generate(&self, set: &ApplicationSet) -> Generated {
        self.expander().generate(set, &self.config()).await
    }

    /// The names of a set that must generate without failure.
    pub(crate) async fn names(&self, set: &ApplicationSet) -> Vec<String> {
        let generated = self.generate(set).await;
        assert_eq!(generated.failures, []);
        generated.names()
    }
}

impl Generated {
    pub(crate) fn names(&self) -> Vec<String> {
        self.applications.iter().map(|application| application.metadata.name.clone()).collect()
    }

    #[track_caller]
    pub(crate) fn assert_fails_with(&self, parts: &[&str]) {
        let message = crate::error::summary(&self.failures);
        assert!(
            parts.iter().all(|part| message.contains(part)),
            "{parts:?} not all in {message:?}"
        );
    }
}
