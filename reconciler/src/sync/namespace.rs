//! `CreateNamespace=true`, and the labels and annotations of `managedNamespaceMetadata`.

use std::borrow::Cow;

use argosy_cluster::ApiResource;
use argosy_model::ObjectKey;
use serde_json::{Value, json};

use super::executor::Executor;
use super::tasks::{Action, Stage, Task};
use crate::apply::{Apply, ApplyError, Mode};
use crate::desired::{Manifest, Phase, normalize};
use crate::diff::{self, Ignored, Method, Migration};
use crate::object::Object;

/// Whoever made the namespace keeps their labels, also if they are in its last-applied annotation.
const METHOD: Method = Method::Server(Migration::Off);

/// The write that the destination namespace needs before anything else runs. The namespace gets
/// no tracking mark: it may be shared, and outlives the Application.
pub struct NamespaceTask {
    pub task: Task<'static>,
    live: Option<Value>,
}

impl NamespaceTask {
    pub async fn plan(executor: &Executor<'_>) -> Result<Option<Self>, ApplyError> {
        let (scope, comparison) = (executor.judge.scope, executor.comparison);
        let key = ObjectKey::new("", "Namespace", "", scope.namespace());
        if key.name.is_empty() || !executor.options.enabled("CreateNamespace") {
            return Ok(None);
        }

        // A manifest of the namespace has the last word on its metadata.
        let metadata = scope
            .managed_namespace_metadata()
            .filter(|_| !comparison.desired.resources.contains_key(&key));
        let in_use = comparison.live.keys().any(|live| live.namespace == key.name || *live == key);
        if metadata.is_none() && in_use {
            return Ok(None);
        }

        let live = match scope.live.namespace(&key.name, in_use).await {
            // An installation that may not see namespaces works in those that it was given.
            Err(error) if error.is_forbidden() && metadata.is_none() => return Ok(None),
            outcome => outcome.map_err(|error| ApplyError::new(&error, &[]))?,
        };
        let mut body = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        body.child("metadata").set("name", &*key.name);
        normalize(&mut body).map_err(ApplyError::invalid)?;

        let manifest = Manifest::new(body);
        let settled = |live: &Value| {
            metadata.is_none()
                || (diff::merge(&manifest, &Ignored::default(), live, METHOD) == *live
                    && diff::is_recorded(&manifest, &Ignored::default(), live, METHOD))
        };

        if live.as_ref().is_some_and(settled) {
            return Ok(None);
        }

        let stage = Stage { phase: Phase::PreSync, wave: i64::MIN };
        Ok(Some(Self {
            task: Task { stage, action: Action::Apply, manifest: Cow::Owned(manifest) },
            live,
        }))
    }

    pub fn creates(&self) -> Option<&str> {
        self.live.is_none().then_some(&self.task.key().name)
    }

    pub async fn apply(&self, executor: &Executor<'_>) -> Result<&'static str, ApplyError> {
        let apply = Apply {
            client: executor.client,
            resource: &ApiResource::namespaces(),
            manifest: &self.task.manifest,
            respected: &Ignored::default(),
            method: METHOD,
            mode: Mode::Write,
            validate: true,
        };

        apply.over(self.live.clone()).await?;
        Ok(if self.live.is_some() { "configured" } else { "created" })
    }
}
