//! Naming hooks, and the finalizer that keeps one in place until its outcome is recorded.

use argosy_cluster::{ApiError, Patch, WriteOptions};
use argosy_model::ObjectKey;
use argosy_model::names::annotation::HOOK_ATTEMPT;
use argosy_model::names::finalizer;
use serde_json::{Value, json};

pub use super::step::hook_ending as ending;
use crate::apply::ApplyError;
use crate::desired::{Manifest, Phase};
use crate::live::LiveCluster;
use crate::object::Object;
use crate::scope::Scope;

/// A Job's name becomes a label value.
const MAX_NAME: usize = 63;

/// One occasion on which hooks run. Both parts come from the Application's stored state, so they
/// are the same after a restart.
pub struct HookRun {
    pub revision: String,
    pub serial: String,
}

impl HookRun {
    /// The hook as it is created on this occasion.
    pub fn instantiate(&self, hook: &Manifest, phase: Phase, scope: &Scope) -> Manifest {
        let mut hook = hook.clone();
        if hook.key.name.is_empty() {
            hook.key.name = self.generate_name(hook.body.meta("generateName"), phase);
            hook.body.child("metadata").set("name", &*hook.key.name);
            scope.settings.tracking.mark(
                &mut hook.body,
                &hook.key,
                &scope.instance,
                scope.namespace(),
            );
        }

        hook.body.annotate(HOOK_ATTEMPT, &format!("{}/{}", phase.as_str(), self.serial));
        let rules = &scope.settings.health;
        if rules.assess(&hook.body).is_some_and(|assessment| rules.counts(&assessment)) {
            let finalizers: Value = hook.body.finalizers().chain([finalizer::HOOK]).collect();
            hook.body.child("metadata").set("finalizers", finalizers);
        }

        hook
    }

    fn generate_name(&self, prefix: &str, phase: Phase) -> String {
        let revision = self.revision.chars().filter(char::is_ascii_alphanumeric).take(7);
        let parts = [revision.collect(), phase.as_str().to_owned(), self.serial.clone()];
        let suffix = parts.join("-").trim_start_matches('-').to_lowercase();
        let prefix: String = prefix.chars().take(MAX_NAME.saturating_sub(suffix.len())).collect();
        format!("{prefix}{suffix}")
    }
}

pub fn has_finalizer(hook: &Value) -> bool {
    hook.finalizers().any(|finalizer| finalizer == finalizer::HOOK)
}

/// Whether `live` was created from this instantiated hook.
pub fn is_from(hook: &Manifest, live: &Value) -> bool {
    live.annotation(HOOK_ATTEMPT) == hook.body.annotation(HOOK_ATTEMPT)
}

/// Whether `live` was created from this instantiated hook, and its outcome is still unrecorded.
pub fn is_under_way(hook: &Manifest, live: &Value) -> bool {
    has_finalizer(live) && is_from(hook, live)
}

/// Removes our finalizer from a hook, if it still exists and has it.
pub async fn remove_finalizer(cluster: &LiveCluster, key: &ObjectKey) -> Result<(), ApplyError> {
    let discovery = cluster.discovery().await?;
    let Some(resource) = discovery.preferred(&key.group, &key.kind) else { return Ok(()) };
    let (client, failed) = (cluster.client(), |error: ApiError| ApplyError::new(&error, &[]));
    let Some(hook) = client.get(resource, &key.namespace, &key.name).await.map_err(failed)? else {
        return Ok(());
    };
    let Some(position) = hook.finalizers().position(|finalizer| finalizer == finalizer::HOOK)
    else {
        return Ok(());
    };

    let pointer = format!("/metadata/finalizers/{position}");
    let patch = json!([{"op": "test", "path": pointer, "value": finalizer::HOOK}, {"op": "remove", "path": pointer}]);
    match client
        .patch(resource, &key.namespace, &key.name, Patch::Json(&patch), &WriteOptions::default())
        .await
    {
        // The reply about an object that this has let go of still shows it.
        Ok(written) if written.object.meta("deletionTimestamp").is_empty() => {
            drop(cluster.record(written.object));
        }
        Err(error) if !error.is_not_found() => return Err(failed(error)),
        _ => {}
    }

    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generated_name_is_valid_whatever_the_revision_and_prefix() {
        let name = |revision: &str, prefix: &str| {
            HookRun { revision: revision.into(), serial: "1700000000".into() }
                .generate_name(prefix, Phase::PreSync)
        };
        assert_eq!(name("0123456789abcdef", "check-"), "check-0123456-presync-1700000000");
        assert_eq!(name("V1.2.0+b", "check-"), "check-v120b-presync-1700000000");
        assert_eq!(name("", "check-"), "check-presync-1700000000");
        assert_eq!(name("0123456789abcdef", &"x".repeat(80)).len(), MAX_NAME);
    }
}
