//! What repositories and plugins there are to choose from, for the API.

use std::collections::BTreeMap;

use argosy_model::ApplicationSource;

use crate::error::Result;
use crate::{PublicKey, Refresh, Snapshot, Sources};

impl Sources {
    /// The files of any kind of source at one revision.
    pub async fn files_of(
        &self,
        source: &ApplicationSource,
        revision: &str,
        project: &str,
    ) -> Result<Snapshot> {
        Box::pin(self.fetcher(project, Refresh::Cached).source(source, revision))
            .await
            .map(Snapshot)
    }

    /// The versions of each chart in a Helm repository's index.
    pub async fn charts(&self, url: &str, project: &str) -> Result<BTreeMap<String, Vec<String>>> {
        let fetcher = self.fetcher(project, Refresh::Cached);
        Box::pin(fetcher.shared.registries.charts(&*fetcher.access(url)?, fetcher.ages)).await
    }

    pub async fn oci_tags(&self, url: &str, project: &str) -> Result<Vec<String>> {
        let fetcher = self.fetcher(project, Refresh::Normal);
        Ok(Box::pin(fetcher.shared.registries.tags(&*fetcher.access(url)?, "", fetcher.ages))
            .await?
            .to_vec())
    }

    pub async fn oci_annotations(
        &self,
        url: &str,
        revision: &str,
        project: &str,
    ) -> Result<BTreeMap<String, String>> {
        let fetcher = self.fetcher(project, Refresh::Cached);
        Box::pin(fetcher.shared.registries.annotations(
            &*fetcher.access(url)?,
            revision,
            fetcher.ages,
        ))
        .await
    }

    pub async fn plugin_names(&self) -> Result<Vec<String>> {
        self.fetcher("", Refresh::Cached).shared.renders.plugin_names().await
    }

    pub async fn public_keys(&self, armored: &str) -> Result<Vec<PublicKey>> {
        self.fetcher("", Refresh::Cached).shared.git.public_keys(armored).await
    }
}
