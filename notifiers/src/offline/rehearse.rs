//! Which triggers fire for one resource, and what they would send.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use argosy_model::{AppProject, Application, ApplicationSet, Resource};
use argosy_sources::Sources;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;

use super::{Configuration, OfflineError, objects};
use crate::decide::Batch;
use crate::engine::read_commit;
use crate::language::{Commit, Facts, Lookup, Scope, repository_of};
use crate::message::{Content, Destination};
use crate::services::Service;
use crate::settings::{Condition, Problem, Settings, Timing};
use crate::subject::Subject;

const MAX_ROUNDS: usize = 4;

/// What to try the settings on. Nothing counts as sent already, and `for` counts as over.
#[derive(Default)]
pub struct Rehearsal {
    /// One Application or ApplicationSet, and optionally its AppProject.
    pub documents: Vec<Value>,
    /// The same resource before the change; empty if there was none.
    pub previous: Vec<Value>,
    /// Empty for all.
    pub triggers: Vec<String>,
    /// In place of the resource's subscriptions.
    pub destinations: Vec<Destination>,
    pub now: Option<DateTime<Utc>>,
    /// Where to read commits. Without it they are stand-ins.
    pub sources: Option<Sources>,
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub fired: BTreeSet<String>,
    pub messages: Vec<Message>,
    /// Scripts that failed, and messages that could not be made.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub errors: BTreeSet<String>,
    #[serde(skip)]
    pub problems: Vec<Problem>,
    #[serde(skip)]
    pub unmade_messages: usize,
}

#[derive(Debug, Serialize)]
pub struct Message {
    pub trigger: String,
    #[serde(flatten)]
    pub to: Destination,
    #[serde(flatten)]
    pub content: Content,
}

struct Stage<'a> {
    configuration: &'a Configuration,
    rehearsal: &'a Rehearsal,
    settings: Settings,
    subject: Subject,
    previous: Value,
    project: Option<AppProject>,
}

impl Configuration {
    pub async fn rehearse(&self, rehearsal: &Rehearsal) -> Result<Outcome, OfflineError> {
        let stage = Stage::new(self, rehearsal)?;
        let (now, object) = (rehearsal.now.unwrap_or_else(Utc::now), [stage.subject.to_value()]);
        let mut commits = BTreeMap::new();
        for _ in 1..MAX_ROUNDS {
            for revision in Facts::new(now, commits.clone()).evaluate(|_| stage.play(now)).1 {
                let found = commit(rehearsal.sources.as_ref(), &object, &revision, now).await;
                commits.insert(revision, found);
            }
        }

        let unread = commits.values().filter_map(|commit| commit.clone().err()).collect::<Vec<_>>();
        let mut outcome = Facts::new(now, commits).evaluate(|_| stage.play(now)).0;
        outcome.errors.extend(unread);
        Ok(Outcome { problems: stage.settings.problems, ..outcome })
    }

    /// So that no secret is printed, and none is needed.
    fn stand_in_secrets(&self) -> Value {
        let after_word = self.0.keys().flat_map(|key| key.text.split("secrets").skip(1));
        let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        let names = after_word.filter_map(|rest| {
            rest.trim_start_matches(|c| !in_name(c)).split(|c| !in_name(c)).next()
        });
        names.map(|name| (name, format!("${name}"))).collect()
    }
}

async fn commit(
    sources: Option<&Sources>,
    apps: &[Value],
    revision: &str,
    date: DateTime<Utc>,
) -> Lookup {
    match sources.zip(repository_of(apps, revision)) {
        Some((sources, (url, project))) => read_commit(sources, &url, revision, &project).await,
        None => Ok(Commit {
            author: "(author)".into(),
            date,
            message: "(commit message)".into(),
            tags: Vec::new(),
        }),
    }
}

fn the_subject(documents: &[Value]) -> Result<Subject, OfflineError> {
    let is_subject = |object: &&Value| {
        object["kind"] == Application::KIND || object["kind"] == ApplicationSet::KIND
    };
    match objects(documents).filter(is_subject).collect::<Vec<_>>()[..] {
        [set] if set["kind"] == ApplicationSet::KIND => {
            Ok(Subject::Set(Arc::new(ApplicationSet::from_value(set.clone())?)))
        }
        [app] => Ok(Subject::Application(Arc::new(Application::from_value(app.clone())?))),
        ref others => Err(OfflineError::NotOneSubject(others.len())),
    }
}

impl<'a> Stage<'a> {
    fn new(
        configuration: &'a Configuration,
        rehearsal: &'a Rehearsal,
    ) -> Result<Self, OfflineError> {
        let mut settings = Settings::load(&configuration.0);
        if settings.services.is_empty() {
            // Without a service there is still each template's `message` to show.
            settings.services.insert(String::new(), Service::plain());
        }

        settings.secrets = configuration.stand_in_secrets();
        if let Some(unknown) =
            rehearsal.triggers.iter().find(|name| !settings.triggers.contains_key(*name))
        {
            return Err(OfflineError::UnknownTrigger(unknown.clone()));
        }

        let subject = the_subject(&rehearsal.documents)?;
        let previous = if rehearsal.previous.is_empty() {
            subject.clone()
        } else {
            the_subject(&rehearsal.previous)?
        };

        let is_its_project = |object: &&Value| {
            object["kind"] == AppProject::KIND && object["metadata"]["name"] == subject.project()
        };
        let project = objects(&rehearsal.documents)
            .find(is_its_project)
            .cloned()
            .map(AppProject::from_value)
            .transpose()?;

        Ok(Self {
            configuration,
            rehearsal,
            settings,
            subject,
            previous: previous.to_value(),
            project,
        })
    }

    fn play(&self, now: DateTime<Utc>) -> Outcome {
        let (object, kind, previous) =
            (self.subject.to_value(), self.subject.kind(), || self.previous.clone());
        let project = || self.project.as_ref().map_or(Value::Null, Resource::to_value);
        let scope = Scope::of_one(&self.settings, kind, &object, &previous, &project);
        let before = Scope::of_one(&self.settings, kind, &self.previous, &previous, &project);
        let is_asked = |one: &&Condition| {
            self.rehearsal.triggers.is_empty() || self.rehearsal.triggers.contains(&one.trigger)
        };
        let conditions = self.settings.triggers.values().flat_map(|trigger| &trigger.conditions);
        let mut outcome = Outcome::default();
        for condition in conditions.filter(|one| one.subject == kind).filter(is_asked) {
            let destinations = self.destinations(&condition.trigger);
            let nobody = destinations.is_empty().then_some(None);
            for to in destinations.iter().map(Some).chain(nobody) {
                let audience = to.cloned().unwrap_or_else(|| Destination::new("", ""));
                let reading = condition.read(&scope, &audience, now);
                outcome.errors.extend(
                    reading.error.map(|error| format!("trigger {}, {error}", condition.trigger)),
                );
                let is_armed = || reading.arms || condition.read(&before, &audience, now).arms;
                if reading.holds && (condition.after.is_none() || is_armed()) {
                    outcome.fired.insert(condition.trigger.clone());
                    outcome.add(
                        condition,
                        to.map(|to| (to, self.render(condition, &scope, to, reading.by))),
                    );
                }
            }
        }

        outcome
    }

    /// With no subscription at all, the ConfigMap's own triggers are shown for every service.
    fn destinations(&self, trigger: &str) -> Vec<Destination> {
        if !self.rehearsal.destinations.is_empty() {
            return self.rehearsal.destinations.clone();
        }

        let project = self.project.as_ref().map(|project| &project.metadata);
        let mut subscribed = self.settings.audience.of(self.subject.metadata(), project).by_trigger;
        let is_own = self
            .configuration
            .0
            .keys()
            .any(|key| key.name.strip_prefix("trigger.") == Some(trigger));

        let is_shown = (is_own && subscribed.is_empty()) || !self.rehearsal.triggers.is_empty();
        match subscribed.remove(trigger) {
            Some(destinations) => Vec::from_iter(destinations),
            None if is_shown => {
                self.settings.services.keys().map(|name| Destination::new(name, "")).collect()
            }
            None => Vec::new(),
        }
    }

    fn render(
        &self,
        condition: &Condition,
        scope: &Scope,
        to: &Destination,
        by: Value,
    ) -> Result<Content, String> {
        if matches!(condition.timing, Timing::AtOnce) {
            return self.settings.render(&condition.send, to, scope);
        }
        let (objects, send) = (vec![scope.subject().clone()], condition.send.clone());
        Batch { kind: condition.subject, objects, by, send, to: to.clone() }.render(&self.settings)
    }
}

impl Outcome {
    fn add(
        &mut self,
        condition: &Condition,
        rendered: Option<(&Destination, Result<Content, String>)>,
    ) {
        let trigger = condition.trigger.clone();
        match rendered {
            Some((to, Ok(content))) if content != Content::default() => {
                self.messages.push(Message { trigger, to: to.clone(), content });
            }
            Some((to, Err(error))) => {
                self.unmade_messages += 1;
                self.errors.insert(format!("{trigger} for {to}: {error}"));
            }
            _ => {}
        }
    }
}
