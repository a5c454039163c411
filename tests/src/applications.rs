//! What a user does with an Application: push, refresh, sync, and wait.

use std::path::Path;

use serde_json::{Value, json};

use crate::{Content, Repo, World, eventually, process::tail};

const REFRESH: &str = "argocd.argoproj.io/refresh";

/// The state to wait for. What is not set does not matter, but no operation may be pending.
#[derive(Clone, Debug, Default)]
pub struct Want(Vec<(&'static str, String)>);

impl Want {
    /// Anything, so long as no operation is pending.
    pub fn idle() -> Self {
        Self::default()
    }

    /// Synced and Healthy.
    pub fn synced() -> Self {
        Self::idle().sync("Synced").health("Healthy")
    }

    /// Synced and Healthy at this commit.
    pub fn synced_to(revision: &str) -> Self {
        Self::synced().revision(revision)
    }

    pub fn sync(self, status: &str) -> Self {
        self.field("/status/sync/status", status)
    }

    pub fn health(self, status: &str) -> Self {
        self.field("/status/health/status", status)
    }

    pub fn revision(self, revision: &str) -> Self {
        self.field("/status/sync/revision", revision)
    }

    /// The phase of the last operation.
    pub fn phase(self, phase: &str) -> Self {
        self.field("/status/operationState/phase", phase)
    }

    /// Any text field, by its JSON pointer.
    pub fn field(mut self, pointer: &'static str, value: &str) -> Self {
        self.0.retain(|(earlier, _)| *earlier != pointer);
        self.0.push((pointer, value.to_owned()));
        self
    }

    pub fn is_met_by(&self, app: &Value) -> bool {
        let has =
            |(pointer, value): &(&str, String)| app.pointer(pointer).is_some_and(|v| v == value);
        app.is_object() && app["operation"].is_null() && self.0.iter().all(has)
    }
}

impl World {
    /// Null if there is none. Write `namespace/name` for one outside the control namespace.
    #[track_caller]
    pub fn app(&self, name: &str) -> Value {
        let (namespace, name) = self.locate(name);
        self.hub.get("Application", name, namespace)
    }

    /// A JSON merge patch.
    #[track_caller]
    pub fn patch_app(&self, name: &str, patch: Value) -> Value {
        let (namespace, name) = self.locate(name);
        self.hub.patch("Application", name, namespace, patch)
    }

    /// Returns the Application once it is as wanted.
    #[track_caller]
    pub fn wait_for(&self, name: &str, want: Want) -> Value {
        eventually(|| match self.app(name) {
            app if want.is_met_by(&app) => Ok(app),
            app => Err(format!("wanted {:?}; {}", want.0, self.describe(name, &app))),
        })
    }

    /// The message of the Application's condition of this type.
    #[track_caller]
    pub fn condition(&self, name: &str, kind: &str) -> Option<String> {
        let app = self.app(name);
        let found =
            app["status"]["conditions"].as_array()?.iter().find(|each| each["type"] == kind)?;
        found["message"].as_str().map(str::to_owned)
    }

    /// Waits for a condition whose message holds this text, and returns the message.
    #[track_caller]
    pub fn wait_for_condition(&self, name: &str, kind: &str, text: &str) -> String {
        eventually(|| {
            let message = self.condition(name, kind).filter(|message| message.contains(text));
            message.ok_or_else(|| {
                format!("no {kind} with {text:?}; {}", self.describe(name, &self.app(name)))
            })
        })
    }

    /// Asks for a comparison, and waits until it has been made.
    #[track_caller]
    pub fn refresh(&self, name: &str) {
        self.refresh_as(name, "normal");
    }

    #[track_caller]
    pub fn hard_refresh(&self, name: &str) {
        self.refresh_as(name, "hard");
    }

    /// Asks for a sync, as `kubectl patch` users do. `options` is `operation.sync`.
    #[track_caller]
    pub fn request_sync(&self, name: &str, options: Value) {
        let operation = json!({"initiatedBy": {"username": "tester"}, "sync": options});
        self.patch_app(name, json!({"operation": operation}));
    }

    /// Syncs, waits for the end however it turns out, and returns `status.operationState`.
    #[track_caller]
    pub fn sync(&self, name: &str, options: Value) -> Value {
        self.wait_for(name, Want::idle());
        self.request_sync(name, options);
        self.wait_for(name, Want::idle())["status"]["operationState"].take()
    }

    /// Commits, announces the commit, and returns its id.
    #[track_caller]
    pub fn push<P: AsRef<Path>, C: Into<Content>>(
        &self,
        repo: &Repo,
        files: impl IntoIterator<Item = (P, C)>,
    ) -> String {
        let revision = repo.commit(files);
        self.announce(repo);
        revision
    }

    #[track_caller]
    pub fn announce(&self, repo: &Repo) {
        self.operator.announce(repo);
    }

    #[track_caller]
    fn refresh_as(&self, name: &str, kind: &str) {
        self.patch_app(name, json!({"metadata": {"annotations": {REFRESH: kind}}}));
        eventually(|| self.app(name)["metadata"]["annotations"][REFRESH].is_null());
    }

    fn locate<'a>(&'a self, name: &'a str) -> (&'a str, &'a str) {
        name.split_once('/').unwrap_or((&self.namespace, name))
    }

    fn describe(&self, name: &str, app: &Value) -> String {
        let (status, logs) = (&app["status"], self.operator.logs());
        let seen = json!({
            "exists": app.is_object(),
            "pending": app["operation"].is_object(),
            "sync": [status["sync"]["status"], status["sync"]["revision"]],
            "health": status["health"],
            "operation": [status["operationState"]["phase"], status["operationState"]["message"]],
            "conditions": status["conditions"],
        });

        let mentions: Vec<_> = logs.lines().filter(|line| line.contains(name)).collect();
        format!("{name} is {seen}\n{}", tail(&mentions.join("\n"), 15))
    }
}
