//! The three tiers of the diff: remembered, proved locally, or asked of the API server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::Discovery;
use argosy_model::ObjectKey;
use argosy_scripts::jq::JqError;
use serde_json::Value;

use super::{CompareError, Facts, Memo, Present};
use crate::apply::{Applied, Apply, ApplyError, Cause, Mode};
use crate::desired::Manifest;
use crate::diff::{self, Ignored, Method, Ownership};
use crate::live::{Live, LiveObject};
use crate::metrics::{Counters, Tier};
use crate::object::{Object, digest};
use crate::scope::Scope;

const DIFFERENCES_NAMED: usize = 3;
/// For all expressions on all objects of one pass.
const JQ_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Synced {
        /// What a sync works around in the manifest.
        flaws: Option<Box<str>>,
        /// Whether the object tells that Git names these very fields.
        recorded: bool,
    },
    /// The server has accepted the change as a dry run.
    Differs { fields: Box<str> },
    /// The server would not make the change, so there is one to make.
    Refused,
}

pub struct Judge<'a> {
    pub scope: &'a Scope,
    pub verdicts: &'a Memo<Verdict>,
    pub facts: &'a Memo<Arc<Facts>>,
    pub counters: &'a Counters,
}

impl Judge<'_> {
    pub async fn verdict(
        &self,
        manifest: &Manifest,
        object: &LiveObject,
        discovery: &Discovery,
    ) -> Result<Verdict, CompareError> {
        let ignored = self.ignored(manifest)?;
        let pair = self.pair(manifest, object, &ignored, discovery);
        if let Some(verdict) = self.verdicts.get(pair) {
            self.counters.judged(Tier::Remembered);
            return Ok(verdict);
        }
        let live = object.parse();
        if ignored.has_expressions() {
            tokio::task::block_in_place(|| {
                self.try_expressions(&ignored, [&manifest.body, &live])
            })?;
        }

        let marks = self.scope.settings.tracking.transitional_marks(&manifest.body, &live);
        let ignored = ignored.and_pointers(&marks);
        let recorded = diff::is_recorded(manifest, &ignored, &live, self.method(manifest));
        if manifest.defect.is_none() && self.is_provably_synced(manifest, &live, &ignored) {
            self.counters.judged(Tier::Local);
            return Ok(self.verdicts.put(pair, synced(&[], recorded)));
        }
        self.counters.judged(Tier::Server);
        match self.dry_run(manifest, Some(live), &ignored, discovery).await {
            Ok(applied) => {
                // A verdict on a newer object than the cache's must not be filed under the cache's.
                let met = applied
                    .before
                    .as_ref()
                    .map(|before| before.meta("resourceVersion").parse().unwrap_or(0));
                let verdict = self.weigh(manifest, &applied, &ignored, recorded);
                Ok(if met == Some(object.resource_version) {
                    self.verdicts.put(pair, verdict)
                } else {
                    verdict
                })
            }
            Err(error) => match error.cause {
                Cause::Invalid => Ok(self.verdicts.put(pair, Verdict::Refused)),
                Cause::Refused => Ok(Verdict::Refused),
                Cause::Unavailable => Err(CompareError::DryRun {
                    key: manifest.key.to_string(),
                    message: error.message,
                }),
            },
        }
    }

    fn try_expressions(
        &self,
        ignored: &Ignored<'_>,
        objects: [&Value; 2],
    ) -> Result<(), CompareError> {
        let mut checks = ignored.checks(objects);
        loop {
            let started = Instant::now();
            let Some(outcome) = checks.next() else { return Ok(()) };
            outcome?;

            let mut spent = self.scope.jq_time.lock();
            *spent += started.elapsed();
            if *spent > JQ_TIME {
                return Err(CompareError::JqTime(JQ_TIME));
            }
        }
    }

    /// The reply to an apply is the server's own word on what the manifest comes to.
    pub fn note_applied(
        &self,
        manifest: &Manifest,
        object: &LiveObject,
        flaws: &[String],
        discovery: &Discovery,
    ) {
        if let Ok(ignored) = self.ignored(manifest) {
            self.verdicts
                .put(self.pair(manifest, object, &ignored, discovery), synced(flaws, true));
        }
    }

    pub fn observe(&self, live: &Live) -> BTreeMap<ObjectKey, Present> {
        let present = |object: &Arc<LiveObject>| {
            let incarnation = object.incarnation();
            let read = || Arc::new(Facts::of(&object.parse(), &self.scope.settings.health));
            let facts =
                self.facts.get(incarnation).unwrap_or_else(|| self.facts.put(incarnation, read()));
            Present { object: object.clone(), facts }
        };
        live.objects.iter().map(|(key, object)| (key.clone(), present(object))).collect()
    }

    pub fn ignored(&self, manifest: &Manifest) -> Result<Ignored<'_>, JqError> {
        let Scope { app, settings, .. } = self.scope;
        Ignored::in_object(&manifest.key, &manifest.body, &app.spec.ignore_differences, settings)
    }

    pub fn is_provably_synced(
        &self,
        manifest: &Manifest,
        live: &Value,
        ignored: &Ignored<'_>,
    ) -> bool {
        let method = self.method(manifest);
        // The server replaces atomic maps whole, which changes nothing only while they are ours.
        let merges_alike = matches!(method, Method::Client)
            || Ownership::of(live, method).owns_all_of(&ignored.align(&manifest.body, live));

        merges_alike
            && manifest.body["apiVersion"] == live["apiVersion"]
            && self.content(manifest, diff::merge(manifest, ignored, live, method))
                == self.content(manifest, live.clone())
    }

    pub fn method(&self, manifest: &Manifest) -> Method<'_> {
        self.scope.method(self.scope.options().on(&manifest.body))
    }

    /// Whether the live object still has everything that the manifest says.
    pub fn is_unchanged(&self, manifest: &Manifest, live: &Value) -> bool {
        self.is_provably_synced(manifest, live, &Ignored::default())
    }

    pub async fn dry_run(
        &self,
        manifest: &Manifest,
        live: Option<Value>,
        ignored: &Ignored<'_>,
        discovery: &Discovery,
    ) -> Result<Applied, ApplyError> {
        let options = self.scope.options().on(&manifest.body);
        let apply = Apply {
            client: self.scope.live.client(),
            resource: manifest.resource(discovery)?,
            manifest,
            respected: ignored,
            method: self.method(manifest),
            mode: Mode::DryRun,
            validate: !options.disabled("Validate"),
        };
        apply.over(live).await
    }

    /// What is compared of an object.
    pub fn content(&self, manifest: &Manifest, object: Value) -> Value {
        diff::content(object, self.compares_status(manifest))
    }

    fn weigh(
        &self,
        manifest: &Manifest,
        applied: &Applied,
        ignored: &Ignored<'_>,
        recorded: bool,
    ) -> Verdict {
        let live = applied.before.as_ref().unwrap_or(&Value::Null);
        let [before, after] = [live, &applied.after]
            .map(|object| self.content(manifest, ignored.strip(object.clone())));
        let differences = diff::differences(&before, &after, live);
        if differences.is_empty() {
            return synced(&applied.flaws, recorded);
        }

        let mut fields: Vec<String> =
            differences.iter().take(DIFFERENCES_NAMED).map(ToString::to_string).collect();
        if differences.len() > DIFFERENCES_NAMED {
            fields.push(format!("{} more", differences.len() - DIFFERENCES_NAMED));
        }
        Verdict::Differs { fields: fields.join(", ").into() }
    }

    fn compares_status(&self, manifest: &Manifest) -> bool {
        self.scope.settings.compare.compares_status() && manifest.body.get("status").is_some()
    }

    /// A digest of all that a verdict depends on.
    fn pair(
        &self,
        manifest: &Manifest,
        object: &LiveObject,
        ignored: &Ignored<'_>,
        discovery: &Discovery,
    ) -> u64 {
        let options = self.scope.options().on(&manifest.body);
        let state =
            if self.compares_status(manifest) { object.incarnation() } else { object.substance };
        let resource =
            discovery.find(&manifest.key.group, manifest.body.version(), &manifest.key.kind);
        let definition = resource.and_then(|resource| self.scope.live.definition_digest(resource));
        let reading =
            (ignored, self.method(manifest), manifest.autoscaled, options.disabled("Validate"));
        digest((&manifest.body, &manifest.defect, state, reading, resource.is_some(), definition))
    }
}

fn synced(flaws: &[String], recorded: bool) -> Verdict {
    Verdict::Synced { flaws: (!flaws.is_empty()).then(|| flaws.join("; ").into()), recorded }
}
