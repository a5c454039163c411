//! The one way in which a manifest reaches a cluster, for real or as a dry run.
//!
//! It is server-side apply. Fields that client-side apply set are first folded into our entry,
//! so that they go when Git drops them. What the server refuses to apply but accepts as an
//! update (unknown fields, repeated list keys, a changed union) is merged here and updated.

mod error;

use argosy_cluster::{
    ApiError, ApiResource, Client, FieldValidation, Patch, WriteOptions, Written,
};
use argosy_model::ObjectKey;
use futures::FutureExt;
use serde_json::{Value, json};

pub use self::error::{ApplyError, Cause};
use crate::diff::{self, Ignored, Ownership, Predecessors};
use crate::managers::APPLY_MANAGER;
use crate::object::Object;

/// Each try after the first follows a conflict, and starts from a fresh read.
const TRIES: usize = 5;

#[derive(Clone, Copy)]
pub struct Apply<'a> {
    pub client: &'a Client,
    pub resource: &'a ApiResource,
    pub key: &'a ObjectKey,
    pub manifest: &'a Value,
    /// Places that keep their live values.
    pub respected: &'a Ignored<'a>,
    pub predecessors: Predecessors<'a>,
    pub mode: Mode,
    pub validate: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    DryRun,
    /// Overwrites the whole object, fields of other managers too.
    Replace,
}

pub struct Applied {
    /// The live object that the write met, which may be newer than the one given.
    pub before: Option<Value>,
    pub after: Value,
    /// Flaws of the manifest that the write worked around.
    pub flaws: Vec<String>,
}

/// A write, and why server-side apply refused it if it took the other way.
type Attempt = Result<(Written, Option<ApiError>), ApiError>;

impl Apply<'_> {
    pub async fn over(self, live: Option<Value>) -> Result<Applied, ApplyError> {
        let mut before = live;
        let outcome = self.until_no_conflict(&mut before).boxed().await;
        let secrets: Vec<&Value> = before.iter().chain([self.manifest]).collect();
        let (written, refusal) = outcome.map_err(|error| ApplyError::new(&error, &secrets))?;
        let flaws =
            if self.validate { error::flaws(&written.warnings, refusal.as_ref()) } else { vec![] };
        let flaws = flaws.iter().map(|flaw| argosy_model::mask::text(flaw, &secrets)).collect();
        Ok(Applied { before, after: written.object, flaws })
    }

    /// Whether the server would accept the manifest as a new object, were the old one gone.
    pub async fn check_creatable(self) -> Result<(), ApplyError> {
        match (Self { mode: Mode::DryRun, ..self }).update(None).boxed().await {
            Err(error)
                if error.code() != Some(409) && !error::is_about_allocation(&error.message()) =>
            {
                Err(ApplyError::new(&error, &[self.manifest]))
            }
            _ => Ok(()),
        }
    }

    async fn until_no_conflict(self, live: &mut Option<Value>) -> Attempt {
        let mut fresh = !live.as_ref().is_some_and(|live| self.needs_fresh_read(live));
        let mut tries = 0;
        loop {
            if !fresh {
                *live = self.client.get(self.resource, &self.key.namespace, &self.key.name).await?;
            }
            tries += 1;
            let stale = |error: &ApiError| {
                error.code() == Some(409) || (error.is_not_found() && live.is_some())
            };
            match self.attempt(live.as_ref(), tries < TRIES).await {
                Err(error) if stale(&error) && tries < TRIES => fresh = false,
                outcome => return outcome,
            }
        }
    }

    /// The cache has one version of a kind, and not the status entries of `managedFields`.
    fn needs_fresh_read(self, live: &Value) -> bool {
        live["apiVersion"] != self.manifest["apiVersion"]
            || (self.mode == Mode::Write
                && Ownership::of(live, self.predecessors).has_inheritance())
    }

    async fn attempt(self, live: Option<&Value>, guarded: bool) -> Attempt {
        let inherits =
            live.is_some_and(|live| Ownership::of(live, self.predecessors).has_inheritance());
        // A dry run cannot fold, and without the fold it would keep what Git dropped.
        if self.mode == Mode::Replace || (inherits && self.mode == Mode::DryRun) {
            return Ok((self.update(live).await?, None));
        }
        let folded = match live {
            Some(live) if inherits => Some(self.fold(live).await?),
            _ => None,
        };
        let live = folded.as_ref().or(live);
        match self.server_side(live, guarded).await {
            Err(refusal) if error::update_may_succeed(&refusal) => {
                Ok((self.update(live).await?, Some(refusal)))
            }
            outcome => Ok((outcome?, None)),
        }
    }

    async fn server_side(self, live: Option<&Value>, guarded: bool) -> Result<Written, ApiError> {
        let mut body = self.body(live);
        // Copied values, and the verdict drawn from a dry run, hold only for this version.
        let depends_on_live = self.mode == Mode::DryRun || !self.respected.is_empty();
        if let Some(live) = live.filter(|_| guarded && depends_on_live) {
            body.child("metadata").set("resourceVersion", live.meta("resourceVersion"));
        }
        let ObjectKey { namespace, name, .. } = self.key;
        self.client
            .patch(self.resource, namespace, name, Patch::Apply(&body), &self.options())
            .await
    }

    async fn fold(self, live: &Value) -> Result<Value, ApiError> {
        let patch = json!({"metadata": {
            "resourceVersion": live.meta("resourceVersion"),
            "managedFields": Ownership::of(live, self.predecessors).folded(),
        }});
        let ObjectKey { namespace, name, .. } = self.key;
        Ok(self
            .client
            .patch(self.resource, namespace, name, Patch::Merge(&patch), &self.options())
            .await?
            .object)
    }

    async fn update(self, live: Option<&Value>) -> Result<Written, ApiError> {
        let (mut body, ObjectKey { namespace, name, .. }) = (self.body(live), self.key);
        let Some(live) = live else {
            return self.client.create(self.resource, namespace, &body, &self.options()).await;
        };
        if self.mode != Mode::Replace {
            body = diff::merge(&body, live, &Ownership::of(live, self.predecessors));
        }
        body.child("metadata").unset("managedFields");
        body.child("metadata").set("resourceVersion", live.meta("resourceVersion"));
        self.client.update(self.resource, namespace, name, &body, &self.options()).await
    }

    fn body(self, live: Option<&Value>) -> Value {
        live.map_or_else(|| self.manifest.clone(), |live| self.respected.align(self.manifest, live))
    }

    fn options(self) -> WriteOptions {
        WriteOptions {
            manager: Some(APPLY_MANAGER),
            dry_run: self.mode == Mode::DryRun,
            validation: Some(FieldValidation::Warn),
            ..WriteOptions::default()
        }
    }
}
