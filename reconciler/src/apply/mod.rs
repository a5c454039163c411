//! The one way in which a manifest reaches a cluster, for real or as a dry run.
//!
//! The manifest is merged into the live object here, and the result is written on condition that
//! the object has not changed since. With `ServerSideApply=true` the server merges.

mod error;
mod patch;

use argosy_cluster::{
    ApiError, ApiResource, Client, FieldValidation, Patch, WriteOptions, Written,
};
use argosy_model::ObjectKey;
use futures::FutureExt;
use serde_json::{Value, json};

pub use self::error::{ApplyError, Cause};
use crate::desired::Manifest;
use crate::diff::{self, Ignored, Method, Ownership};
use crate::managers::APPLY_MANAGER;
use crate::object::Object;

/// Each try after the first follows a conflict, and starts from a fresh read.
const TRIES: usize = 8;

#[derive(Clone, Copy)]
pub struct Apply<'a> {
    pub client: &'a Client,
    pub resource: &'a ApiResource,
    pub manifest: &'a Manifest,
    /// Places that keep their live values.
    pub respected: &'a Ignored<'a>,
    pub method: Method<'a>,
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

impl Apply<'_> {
    pub async fn over(self, live: Option<Value>) -> Result<Applied, ApplyError> {
        let mut before = live;
        let outcome = self.until_no_conflict(&mut before).boxed().await;

        let secrets: Vec<&Value> = before.iter().chain([&self.manifest.body]).collect();
        let written = outcome.map_err(|error| ApplyError::new(&error, &secrets))?;
        let flaws = error::flaws(&written.warnings).filter(|_| self.validate);
        let flaws = flaws.map(|flaw| argosy_model::mask::text(&flaw, &secrets)).collect();
        Ok(Applied { before, after: written.object, flaws })
    }

    /// Whether the server would accept the manifest as a new object, were the old one gone.
    pub async fn check_creatable(self) -> Result<(), ApplyError> {
        match (Self { mode: Mode::DryRun, ..self }).create().boxed().await {
            Err(error)
                if error.code() != Some(409) && !error::is_about_allocation(&error.message()) =>
            {
                Err(ApplyError::new(&error, &[&self.manifest.body]))
            }
            _ => Ok(()),
        }
    }

    async fn until_no_conflict(self, live: &mut Option<Value>) -> Result<Written, ApiError> {
        let ObjectKey { namespace, name, .. } = &self.manifest.key;
        let mut is_current = !live.as_ref().is_some_and(|live| self.needs_fresh_read(live));
        let mut tries = 0;
        loop {
            if !is_current {
                *live = self.client.get(self.resource, namespace, name).await?;
            }

            tries += 1;
            let is_stale =
                |error: &ApiError| error.is_conflict() || (error.is_not_found() && live.is_some());
            match self.attempt(live.as_ref()).await {
                Err(error) if is_stale(&error) && tries < TRIES => is_current = false,
                outcome => return outcome,
            }
        }
    }

    /// The cache has one version of a kind, and not the status entries of `managedFields`.
    fn needs_fresh_read(self, live: &Value) -> bool {
        live["apiVersion"] != self.manifest.body["apiVersion"]
            || (self.mode == Mode::Write && self.must_migrate(live))
    }

    fn must_migrate(self, live: &Value) -> bool {
        matches!(self.method, Method::Server(_))
            && Ownership::of(live, self.method).has_inheritance()
    }

    async fn attempt(self, live: Option<&Value>) -> Result<Written, ApiError> {
        match (live, self.mode, self.method) {
            (None, Mode::Replace, _) | (None, _, Method::Client) => self.create().await,
            (Some(live), Mode::Replace, _) => self.replace(live).await,
            (Some(live), _, Method::Client) => self.merge(live).await,
            // A dry run cannot migrate, and without that the server would keep what Git dropped.
            (Some(live), Mode::DryRun, _) if self.must_migrate(live) => self.merge(live).await,
            (Some(live), ..) if self.must_migrate(live) => {
                self.on_server(Some(&self.migrate(live).await?)).await
            }
            _ => self.on_server(live).await,
        }
    }

    async fn create(self) -> Result<Written, ApiError> {
        let body = patch::with_record(self.manifest.body.clone(), &self.manifest.body);
        self.client
            .create(self.resource, &self.manifest.key.namespace, &body, &self.options())
            .await
    }

    async fn merge(self, live: &Value) -> Result<Written, ApiError> {
        let merged = diff::merge(self.manifest, self.respected, live, self.method);
        if let Some(obstacle) = diff::obstacle(&merged, live) {
            return Err(ApiError::InvalidRequest(obstacle.to_owned()));
        }

        let merged = patch::with_record(merged, &self.manifest.body);
        self.patch(Patch::Json(&patch::between(live, merged))).await
    }

    async fn replace(self, live: &Value) -> Result<Written, ApiError> {
        let body = self.respected.align(&self.manifest.body, live).into_owned();
        let mut body = patch::with_record(body, &self.manifest.body);
        body.child("metadata").set("resourceVersion", live.meta("resourceVersion"));

        let ObjectKey { namespace, name, .. } = &self.manifest.key;
        self.client.update(self.resource, namespace, name, &body, &self.options()).await
    }

    async fn on_server(self, live: Option<&Value>) -> Result<Written, ApiError> {
        let Some(live) = live else { return self.patch(Patch::Apply(&self.manifest.body)).await };

        let mut body = self.respected.align(&self.manifest.body, live).into_owned();
        // What other managers own, the server keeps by itself.
        diff::keep_delegated(&mut body, self.manifest, live, false);

        // Copied values, and the verdict drawn from a dry run, hold only for this version.
        if self.mode == Mode::DryRun || body != self.manifest.body {
            body.child("metadata").set("resourceVersion", live.meta("resourceVersion"));
        }
        self.patch(Patch::Apply(&body)).await
    }

    /// Makes the fields that client-side apply set those of our entry.
    async fn migrate(self, live: &Value) -> Result<Value, ApiError> {
        let patch = json!({"metadata": {
            "resourceVersion": live.meta("resourceVersion"),
            "managedFields": Ownership::of(live, self.method).folded(),
        }});
        Ok(self.patch(Patch::Merge(&patch)).await?.object)
    }

    async fn patch(self, patch: Patch<'_>) -> Result<Written, ApiError> {
        let ObjectKey { namespace, name, .. } = &self.manifest.key;
        self.client.patch(self.resource, namespace, name, patch, &self.options()).await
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
