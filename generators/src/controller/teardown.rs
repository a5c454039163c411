//! The deletion of a set itself. Unless the set has our finalizer, that is left to the garbage
//! collector, which deletes all its Applications at once.

use std::sync::Arc;

use argosy_model::Application;
use argosy_model::names::finalizer;
use serde_json::json;

use super::{
    pass::Pass,
    writer::{Miss, each},
};
use crate::{Failure, Policy, decide::rollout::Steps};

impl Pass<'_> {
    pub(super) async fn protect_deletion_order(&self, steps: &Steps) -> Result<(), Failure> {
        if !steps.deletes_in_reverse || self.has_finalizer(finalizer::RESOURCES) {
            return Ok(());
        }
        self.write_finalizers(
            [self.set.metadata.finalizers.clone(), vec![finalizer::RESOURCES.into()]].concat(),
        )
        .await
    }

    pub(super) async fn tear_down(&self, steps: Option<&Steps>) -> Result<(), Failure> {
        if !self.has_finalizer(finalizer::RESOURCES) {
            return Ok(());
        }

        let mut members = self.members();
        let in_order =
            steps.filter(|steps| steps.deletes_in_reverse && !self.has_finalizer("orphan"));
        if self.options().dry_run
            || !Policy::of(&self.set, self.options()).is_ok_and(Policy::deletes)
        {
            all_done(each(members, |member| async move { self.disown(&member).await }).await)?;
        } else if let Some(steps) = in_order.filter(|_| !members.is_empty()) {
            steps.keep_next_to_delete(&mut members);
            // Each that goes brings on another pass.
            return all_done(self.delete_all(self.confirmed(members).await?).await);
        }

        let mut finalizers = self.set.metadata.finalizers.clone();
        finalizers.retain(|name| name != finalizer::RESOURCES);
        self.write_finalizers(finalizers).await
    }

    /// Asks the server who owns them: after `--cascade=orphan`, our watch may be behind.
    async fn confirmed(
        &self,
        mut members: Vec<Arc<Application>>,
    ) -> Result<Vec<Arc<Application>>, Failure> {
        members.retain(|member| member.metadata.deletion_timestamp.is_none());
        let fetched = each(members, |member| async move {
            let name = member.metadata.object_name();
            let live = self.controller.hub.applications().fetch(&name).await;
            live.map_err(|error| Miss::of(&name.name, &error).into_failure())
        });

        let live: Vec<_> = fetched.await.into_iter().collect::<Result<_, _>>()?;
        Ok(live.into_iter().flatten().filter(|live| self.is_member(live)).collect())
    }

    async fn disown(&self, member: &Application) -> Result<(), Miss> {
        let mut owners = member.metadata.owner_references.clone();
        owners.retain(|owner| owner.uid != self.set.metadata.uid);
        self.patch_version(member, json!({"metadata": {"ownerReferences": owners}})).await
    }

    fn has_finalizer(&self, wanted: &str) -> bool {
        self.set.metadata.finalizers.iter().any(|name| name == wanted)
    }

    async fn write_finalizers(&self, finalizers: Vec<String>) -> Result<(), Failure> {
        let version = &self.set.metadata.resource_version;
        self.patch_set(
            &json!({"metadata": {"finalizers": finalizers, "resourceVersion": version}}),
            None,
        )
        .await
    }
}

fn all_done(outcomes: Vec<Result<(), Miss>>) -> Result<(), Failure> {
    outcomes.into_iter().collect::<Result<(), _>>().map_err(Miss::into_failure)
}
