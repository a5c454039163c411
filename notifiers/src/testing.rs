//! Resources, settings and a clock for this crate's tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{Application, ApplicationSet, ConfigMap, Resource, Secret};
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::decide::{Decision, History, decide};
use crate::language::{Commit, Facts};
use crate::message::Content;
use crate::record::Record;
use crate::settings::{Inputs, Settings};
use crate::subject::{Subject, Transition};

pub const HOSTILE: &str = "Say \"hi\" <!channel> & <b>bye</b>\r\nBcc: all@example.com";
pub const NOON: &str = "2030-01-01T12:00:00Z";

pub type Keys<'a> = &'a [(&'a str, &'a str)];

pub fn time(text: &str) -> DateTime<Utc> {
    text.parse().unwrap()
}

pub fn commit(message: &str) -> Commit {
    let (author, tags) = ("Dev <dev@example.com>".into(), vec!["v2".into()]);
    Commit { author, date: time(NOON), message: message.into(), tags }
}

/// Every revision is a commit with the hostile message.
pub fn with_commits<T>(now: DateTime<Utc>, run: impl Fn(&Facts) -> T) -> T {
    let (_, wanted) = Facts::new(now, BTreeMap::new()).evaluate(&run);
    let commits = wanted.into_iter().map(|revision| (revision, Ok(commit(HOSTILE))));
    Facts::new(now, commits.collect()).evaluate(&run).0
}

/// A JSON merge patch.
pub fn merged(mut base: Value, patch: Value) -> Value {
    let Value::Object(changes) = patch else { return patch };
    let mut fields = base.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (key, change) in changes {
        let old = fields.remove(&key).unwrap_or_default();
        if !change.is_null() {
            fields.insert(key, merged(old, change));
        }
    }

    fields.into()
}

pub fn app_value(patch: Value) -> Value {
    let plain = json!({
        "apiVersion": argosy_model::API_VERSION, "kind": "Application",
        "metadata": {"name": "shop", "namespace": "argocd", "uid": "1"},
        "spec": {
            "project": "default",
            "source": {"repoURL": "https://git.example.com/acme/shop.git", "path": "."},
            "destination": {"name": "prod", "namespace": "shop"},
        },
    });
    merged(plain, patch)
}

pub fn app(patch: Value) -> Subject {
    Subject::Application(Arc::new(Application::from_value(app_value(patch)).unwrap()))
}

pub fn set(patch: Value) -> Subject {
    let plain = json!({"metadata": {"name": "fleet", "namespace": "argocd", "uid": "2"}});
    Subject::Set(Arc::new(ApplicationSet::from_value(merged(plain, patch)).unwrap()))
}

/// The patch for an Application that has synced this revision and has this health.
pub fn synced(revision: &str, health: &str) -> Value {
    json!({"status": {
        "sync": {"status": "Synced", "revision": revision},
        "health": {"status": health},
        "reconciledAt": NOON,
        "resources": [{"kind": "Deployment", "name": "web", "status": "Synced", "health": {"status": health}}],
        "operationState": {
            "phase": "Succeeded", "startedAt": NOON, "finishedAt": NOON,
            "operation": {"sync": {"revision": revision}},
            "syncResult": {"revision": revision, "source": app_value(json!({}))["spec"]["source"]},
        },
    }})
}

pub fn inputs(argosy: Keys, argo_cd: Keys) -> Inputs {
    let map = |keys: Keys| {
        let data = keys.iter().map(|(key, text)| ((*key).into(), (*text).into())).collect();
        Some(Arc::new(ConfigMap { data, ..ConfigMap::default() }))
    };
    let secret = Secret::from_value(&json!({"stringData": {"token": "s3cr3t-token"}}));
    let (secret, url) = (Some(Arc::new(secret)), Some("https://cd.example.com".into()));
    Inputs { argosy: map(argosy), argo_cd: map(argo_cd), secret, url }
}

/// Settings that must have no problem.
#[track_caller]
pub fn settings(argosy: Keys, argo_cd: Keys) -> Settings {
    let settings = Settings::load(&inputs(argosy, argo_cd));
    assert_eq!(settings.problems, []);
    settings
}

/// One subject's life: each state is judged against the record that the last one left.
pub struct Life {
    pub settings: Settings,
    pub record: Record,
    pub now: DateTime<Utc>,
    last: Option<Subject>,
}

impl Life {
    pub fn new(settings: Settings) -> Self {
        Self { settings, record: Record::default(), now: time(NOON), last: None }
    }

    /// Everything is subscribed to the trigger, through a service that takes plain text.
    #[track_caller]
    pub fn following(trigger: &str, keys: Keys) -> Self {
        let subscriptions = format!("[{{recipients: [grafana], triggers: [{trigger}]}}]");
        let common = [
            ("service.grafana", "{apiUrl: 'https://grafana.example.com', apiKey: $token}"),
            ("template.name", "message: '{{ app.metadata.name }}'"),
            ("subscriptions", subscriptions.as_str()),
        ];
        Self::new(settings(&[&common, keys].concat(), &[]))
    }

    pub fn wait(&mut self, seconds: i64) -> &mut Self {
        self.now += TimeDelta::seconds(seconds);
        self
    }

    pub fn decide(&mut self, states: impl IntoIterator<Item = Subject>) -> Decision {
        let change =
            |current: Subject| Transition { previous: self.last.replace(current.clone()), current };
        let transitions = states.into_iter().map(change).collect();
        let history = History { transitions, project: None, record: self.record.clone() };
        let decision = with_commits(self.now, |facts| decide(&self.settings, &history, facts));
        self.record = decision.record.clone();
        decision
    }

    #[track_caller]
    pub fn contents(&mut self, state: Subject) -> Vec<Content> {
        let decision = self.decide([state]);
        assert_eq!(decision.troubles, []);
        decision.due.iter().filter_map(|entry| entry.content().cloned()).collect()
    }

    /// The first line of each message that falls due.
    #[track_caller]
    pub fn see(&mut self, state: Subject) -> Vec<String> {
        let first_line = |content: &Content| content.message.lines().take(1).collect();
        self.contents(state).iter().map(first_line).collect()
    }

    /// How many messages each state makes due.
    #[track_caller]
    pub fn counts<const N: usize>(&mut self, states: [Subject; N]) -> [usize; N] {
        states.map(|state| self.contents(state).len())
    }
}
