//! Rendering a source into a Git branch ("hydration"), and its status.

use super::{
    ApplicationSource, ApplicationSourceDirectory, ApplicationSourceHelm,
    ApplicationSourceKustomize, ApplicationSourcePlugin, Time,
};

api_types! {
    pub struct SourceHydrator {
        /// What to render.
        dry_source: DrySource [Required],
        /// Where the rendered manifests are synced from.
        sync_source: SyncSource [Required],
        /// A staging branch to commit to in place of the one that is synced.
        hydrate_to: Option<HydrateTo>,
    }

    pub struct DrySource {
        repo_url: String as "repoURL" [Required],
        target_revision: String [Required],
        path: String [Required],
        helm: Option<Box<ApplicationSourceHelm>>,
        kustomize: Option<Box<ApplicationSourceKustomize>>,
        directory: Option<Box<ApplicationSourceDirectory>>,
        plugin: Option<Box<ApplicationSourcePlugin>>,
    }

    pub struct SyncSource {
        /// The default is the dry source's repository.
        repo_url: String as "repoURL",
        target_branch: String [Required],
        /// A folder below the repository's root. Hydration replaces its content.
        path: String [Required],
    }

    pub struct HydrateTo {
        target_branch: String [Required],
    }

    pub struct SourceHydratorStatus {
        last_compared_dry_revision: String,
        current_operation: Option<Box<HydrateOperation>> [Opaque],
        last_successful_operation: Option<Box<SuccessfulHydrateOperation>> [Opaque],
    }

    pub struct HydrateOperation {
        /// Hydrating, Hydrated or Failed.
        phase: String [Required],
        message: String [Required],
        started_at: Option<Time>,
        finished_at: Option<Time>,
        dry_sha: String as "drySHA",
        hydrated_sha: String as "hydratedSHA",
        source_hydrator: SourceHydrator,
    }

    pub struct SuccessfulHydrateOperation {
        dry_sha: String as "drySHA",
        hydrated_sha: String as "hydratedSHA",
        source_hydrator: SourceHydrator,
    }
}

impl SourceHydrator {
    /// The dry source, as an ordinary source.
    pub fn source_to_render(&self) -> ApplicationSource {
        let DrySource { repo_url, target_revision, path, helm, kustomize, directory, plugin } =
            self.dry_source.clone();
        let rest = ApplicationSource::default();
        ApplicationSource {
            repo_url,
            path,
            target_revision,
            helm,
            kustomize,
            directory,
            plugin,
            ..rest
        }
    }

    pub fn target_repository(&self) -> &str {
        if self.sync_source.repo_url.is_empty() {
            &self.dry_source.repo_url
        } else {
            &self.sync_source.repo_url
        }
    }

    /// The branch and folder of rendered manifests, as an ordinary source.
    pub fn source_to_sync(&self) -> ApplicationSource {
        ApplicationSource {
            repo_url: self.target_repository().to_owned(),
            path: self.sync_source.path.clone(),
            target_revision: self.sync_source.target_branch.clone(),
            ..ApplicationSource::default()
        }
    }
}
