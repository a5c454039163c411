//! The engine's writes, other than those of an Application's spec.

use std::{collections::HashSet, sync::Arc};

use argosy_cluster::{ApiError, ApiResource, DeleteOptions, Patch, WriteOptions};
use argosy_model::names::annotation::REFRESH;
use argosy_model::names::finalizer;
use argosy_model::{
    Application, ApplicationSet, ApplicationSetStatus, Time, error_chain, patch::merge_diff,
};
use futures::{StreamExt, future, stream};
use serde_json::{Value, json};

use super::{
    Controller,
    pass::{Pass, differ},
};
use crate::{
    Failure, Stage,
    decide::{
        rollout::Moves,
        status::{Observed, next_status},
    },
};

/// How many writes one set has in flight.
const CONCURRENT_WRITES: usize = 16;

/// Why a write did not happen.
pub(super) enum Miss {
    /// Something changed under us. The next pass knows better, and nobody need be told.
    Raced,
    Failed(Failure),
}

impl Miss {
    pub(super) fn of(application: &str, error: &ApiError) -> Self {
        if matches!(error, ApiError::Fenced)
            || error.is_conflict()
            || (error.is_not_found() && error.message().contains(application))
        {
            return Self::Raced;
        }

        Self::Failed(Failure::new(
            Stage::Writing,
            format!("Application {application:?}"),
            error_chain(error),
        ))
    }

    pub(super) fn into_failure(self) -> Failure {
        match self {
            Self::Raced => Failure::new(Stage::Writing, "an Application", "it changed meanwhile"),
            Self::Failed(failure) => failure,
        }
    }
}

/// Runs a bounded number of writes at a time, and gives their outcomes in order.
pub(super) fn each<'a, T: Send + 'a, F: Future<Output: Send> + Send + 'a>(
    items: Vec<T>,
    write: impl Fn(T) -> F + Send + 'a,
) -> future::BoxFuture<'a, Vec<F::Output>> {
    let write = move |item| tokio::task::coop::cooperative(write(item));
    Box::pin(stream::iter(items).map(write).buffered(CONCURRENT_WRITES).collect())
}

impl Pass<'_> {
    /// A long pass stops writing once its set has been edited, deleted or handed over.
    pub(super) fn check_still_current(&self) -> Result<(), Miss> {
        let is_same = |set: Arc<ApplicationSet>| {
            let deleting = |set: &ApplicationSet| set.metadata.deletion_timestamp.is_some();
            Arc::ptr_eq(&set, &self.set)
                || (deleting(&set) == deleting(&self.set) && !differ(&set, &self.set))
        };
        let current = self.controller.hub.application_sets().get(self.name).is_some_and(is_same);
        if current && self.controller.owns(self.name) { Ok(()) } else { Err(Miss::Raced) }
    }

    pub(super) async fn patch_set(
        &self,
        patch: &Value,
        subresource: Option<&'static str>,
    ) -> Result<(), Failure> {
        let options = WriteOptions { subresource, ..WriteOptions::default() };
        match self
            .controller
            .hub
            .application_sets()
            .patch(self.name, Patch::Merge(patch), &options)
            .await
        {
            Err(error) if !error.is_not_found() => Err(Failure::new(
                Stage::Writing,
                format!("ApplicationSet {}", self.name),
                error_chain(&error),
            )),
            _ => Ok(()),
        }
    }

    pub(super) async fn write_status(&self, status: &ApplicationSetStatus) -> Result<(), Failure> {
        match merge_diff(&json!(self.set.status), &json!(status)) {
            Some(patch) => self.patch_set(&json!({"status": patch}), Some("status")).await,
            None => Ok(()),
        }
    }

    /// Patches exactly the version of the Application that was looked at.
    pub(super) async fn patch_version(
        &self,
        application: &Application,
        mut patch: Value,
    ) -> Result<(), Miss> {
        patch["metadata"]["resourceVersion"] = json!(application.metadata.resource_version);
        self.patch(application, &patch).await
    }

    async fn patch(&self, application: &Application, patch: &Value) -> Result<(), Miss> {
        self.check_still_current()?;
        let (store, name) =
            (self.controller.hub.applications(), application.metadata.object_name());
        let written = store.patch(&name, Patch::Merge(patch), &WriteOptions::default()).await;
        written.map(drop).map_err(|error| Miss::of(&name.name, &error))
    }

    /// Gives the moves that could not be made.
    pub(super) async fn make_moves(&self, moves: Moves) -> Vec<(Arc<Application>, Failure)> {
        if self.options().dry_run {
            return Vec::new();
        }

        let refreshes = moves.refresh.into_iter().map(|application| (application, None));
        let syncs =
            moves.sync.into_iter().map(|(application, operation)| (application, Some(operation)));
        let outcomes =
            each(refreshes.chain(syncs).collect(), |(application, operation)| async move {
                let outcome = match operation {
                    Some(operation) => {
                        self.patch_version(&application, json!({"operation": operation})).await
                    }
                    None => {
                        self.patch(
                            &application,
                            &json!({"metadata": {"annotations": {REFRESH: "normal"}}}),
                        )
                        .await
                    }
                };
                outcome.err().map(|miss| (application, miss.into_failure()))
            });
        outcomes.await.into_iter().flatten().collect()
    }

    pub(super) async fn delete_all(
        &self,
        mut deletable: Vec<Arc<Application>>,
    ) -> Vec<Result<(), Miss>> {
        deletable.retain(|application| application.metadata.deletion_timestamp.is_none());
        each(deletable, |application| async move { self.delete(&application).await }).await
    }

    async fn delete(&self, application: &Application) -> Result<(), Miss> {
        let metadata = &application.metadata;
        // With its cluster gone there is nothing left to clean up, and no way to try.
        let cluster_is_gone = self.config.cluster_for(&application.spec.destination).is_err();
        let mut kept = metadata.finalizers.clone();
        kept.retain(|finalizer| !finalizer.starts_with(finalizer::RESOURCES));

        if cluster_is_gone && self.config.problems().is_empty() && kept != metadata.finalizers {
            self.patch_version(application, json!({"metadata": {"finalizers": kept}})).await?;
        }

        self.check_still_current()?;
        let options = DeleteOptions { uid: Some(metadata.uid.clone()), ..DeleteOptions::default() };
        let deleted =
            self.controller.hub.applications().delete(&metadata.object_name(), &options).await;
        deleted.map_err(|error| Miss::of(&metadata.name, &error))
    }
}

/// Tells the authors of sets that do not parse, once for each generation.
pub(super) async fn report_unreadable(
    controller: &Controller,
    reported: &mut HashSet<(String, i64)>,
) {
    let unreadable = controller.hub.application_sets().unreadable();
    reported.retain(|(uid, _)| unreadable.iter().any(|(metadata, _)| metadata.uid == *uid));
    for (metadata, cause) in unreadable {
        let version = (metadata.uid.clone(), metadata.generation);
        if reported.contains(&version) || !controller.owns(&metadata.object_name()) {
            continue;
        }
        let failures = &[Failure::new(Stage::Generating, "the set cannot be read", cause)];
        let observed = Observed {
            failures,
            held: None,
            rollout: None,
            gate: Vec::new(),
            warning: None,
            generator_warnings: &[],
            members: &[],
            max_entries: 0,
        };
        let patch =
            json!({"status": next_status(&ApplicationSetStatus::default(), observed, Time::now())});
        let options = WriteOptions { subresource: Some("status"), ..WriteOptions::default() };
        let resource = ApiResource::of::<ApplicationSet>();
        let client = controller.hub.client();
        match client
            .patch(&resource, &metadata.namespace, &metadata.name, Patch::Merge(&patch), &options)
            .await
        {
            Ok(_) => drop(reported.insert(version)),
            Err(error) => {
                tracing::warn!(set = %metadata.object_name(), %error, "could not write a status");
            }
        }
    }
}
