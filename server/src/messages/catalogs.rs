//! Calls that list what there is: keys, links, notification settings, and what a source holds.

use argosy_model::{ApplicationSource, HelmParameter};

use super::{Address, NamesApplication, NamesRepository};
use crate::wire::describe_messages;

describe_messages! {
    pub struct GnuPGPublicKeyQuery {
        1 key_id: String as "keyID",
    }

    pub struct GnuPGPublicKey {
        1 key_id: String as "keyID",
        2 fingerprint: String,
        3 owner: String,
        6 key_data: String,
    }

    pub struct GnuPGPublicKeyList {
        2 items: Vec<GnuPGPublicKey> [Always],
    }

    pub struct GnuPGPublicKeyCreateRequest {
        1 publickey: GnuPGPublicKey,
        2 upsert: bool,
    }

    pub struct GnuPGPublicKeyCreateResponse {
        1 created: GnuPGPublicKeyList [Always],
        2 skipped: Vec<String>,
    }

    pub struct Named {
        1 name: String,
    }

    pub struct Names {
        1 items: Vec<Named> [Always],
    }

    pub struct SettingsPluginsResponse {
        1 plugins: Vec<Named>,
    }

    pub struct ListAppLinksRequest {
        1 name: String,
        3 namespace: String,
        4 project: String,
    }

    pub struct LinksResponse {
        1 items: Vec<LinkInfo> [Always],
    }

    pub struct LinkInfo {
        1 title: String,
        2 url: String,
        3 description: String,
        4 icon_class: String,
    }

    pub struct ChartDetails {
        1 description: String,
        2 home: String,
        3 maintainers: Vec<String>,
    }

    pub struct OciMetadata {
        1 created_at: String,
        2 authors: String,
        3 image_url: String,
        4 docs_url: String,
        5 source_url: String,
        6 version: String,
        7 description: String,
    }

    pub struct HelmChartsResponse {
        1 items: Vec<HelmChart> [Always],
    }

    pub struct HelmChart {
        1 name: String,
        2 versions: Vec<String>,
    }

    pub struct RepoAppDetailsQuery {
        1 source: ApplicationSource,
        2 app_name: String,
        3 app_project: String,
    }

    pub struct RepoAppDetailsResponse {
        1 kind: String as "type",
        3 helm: Option<HelmAppSpec>,
        4 kustomize: Option<KustomizeAppSpec>,
    }

    pub struct HelmAppSpec {
        1 name: String,
        3 value_files: Vec<String>,
        4 parameters: Vec<HelmParameter>,
        5 values: String,
    }

    pub struct KustomizeAppSpec {
        3 images: Vec<String>,
    }
}

impl NamesApplication for ListAppLinksRequest {
    fn application(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }

    fn projects(&self) -> Vec<&str> {
        [self.project.as_str()].into_iter().filter(|it| !it.is_empty()).collect()
    }
}

impl NamesRepository for RepoAppDetailsQuery {
    fn address(&self) -> Address<'_> {
        Address { url: self.source.repo_url.trim(), project: "" }
    }
}
