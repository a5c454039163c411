//! Helm repositories and OCI registries: from a version or range to an archive's files.

mod index;
mod oci;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Seek;
use std::sync::Arc;

use reqwest::{Client, RequestBuilder};
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use self::index::ChartVersion;
use self::oci::{Image, Registry};
use crate::access::{Access, Login};
use crate::address::Scheme;
use crate::cache::{Disk, Freshness, Key, Memo};
use crate::error::{Result, blocking};
use crate::fetch::{Ages, Checkout};
use crate::lanes::ServerLanes;
use crate::limits::{DOWNLOAD_BYTES, MB};
use crate::tree::archive::{Archive, inflate};
use crate::{SourceError, SourcesOptions, http};
use argosy_model::Config;
use argosy_model::version::{self, Range};

pub(crate) const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

/// What an entry with an open file or connection pool counts as, which bounds their number.
const HANDLE_BYTES: usize = 64 * 1024;

/// All is remembered by the fingerprint of the credentials that fetched it.
pub(crate) struct Registries {
    disk: Arc<Disk>,
    lanes: ServerLanes,
    unpacked_bytes: usize,
    media_types: Vec<String>,
    clients: Memo<Client>,
    indexes: Memo<Arc<File>>,
    chart_versions: Memo<Arc<[ChartVersion]>>,
    tags: Memo<Arc<[String]>>,
    digests: Memo<Option<String>>,
    images: Memo<Arc<Image>>,
    archives: Memo<Archive>,
}

#[derive(Clone, Copy)]
pub(crate) struct WantedChart<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// Whether the credentials also go to other hosts that the index points to.
    pub passes_credentials: bool,
}

/// A downloaded archive, and the SHA-256 that its source promised, if it did.
type Download = (NamedTempFile, String);

impl Registries {
    pub fn new(options: &SourcesOptions, disk: &Arc<Disk>) -> Self {
        Self {
            disk: disk.clone(),
            lanes: ServerLanes::default(),
            unpacked_bytes: options.unpacked_bytes,
            media_types: options.oci_media_types.clone(),
            clients: Memo::new(2 * MB, |_| HANDLE_BYTES),
            indexes: Memo::new(MB, |_| HANDLE_BYTES),
            chart_versions: Memo::new(4 * MB, |chart_versions| 300 * chart_versions.len()),
            tags: Memo::new(2 * MB, |tags| 50 * tags.len()),
            digests: Memo::new(MB, |_| 100),
            images: Memo::new(MB, |image| 200 * image.layers.len()),
            archives: Memo::new(16 * MB, |archive| archive.bytes.max(HANDLE_BYTES)),
        }
    }

    pub async fn chart(
        &self,
        access: &Arc<Access>,
        wanted: WantedChart<'_>,
        config: &Config,
        ages: Ages,
    ) -> Result<Checkout> {
        let WantedChart { name, version: wanted, passes_credentials } = wanted;
        let wanted = if wanted.is_empty() { "*" } else { wanted };
        let version = match Range::of_chart(wanted) {
            Some(range) => self.newest_chart(access, name, (wanted, &range), ages).await?,
            None => Some(wanted.into()),
        };
        let version = version.ok_or_else(|| unknown(access, name, wanted))?;
        let key = access.fingerprint.with(name).with(&version);
        let download = || async {
            if access.address.scheme == Scheme::Oci {
                return self.pull_chart(access, name, &version, ages).await;
            }
            let exact = WantedChart { name, version: &version, passes_credentials };
            self.download_chart(access, exact, config, ages).await
        };

        let title = format!("chart {name} {version}");
        let archive = self.archive(access, key, title, true, ages.content, download).await?;
        Ok(Checkout::detached(version, archive.tree))
    }

    pub async fn artifact(
        &self,
        access: &Arc<Access>,
        wanted: &str,
        ages: Ages,
    ) -> Result<Checkout> {
        let reference = match Range::unless_exact(wanted) {
            Some(range) => range
                .highest(self.tags(access, "", ages).await?.iter().map(String::as_str))
                .map(String::from),
            None => Some(if wanted.is_empty() { "latest" } else { wanted }.into()),
        };

        let reference = reference.ok_or_else(|| unknown(access, "", wanted))?;
        let image = self.image(access, "", &reference, ages).await?;
        let layer = image.only_layer(&self.media_types).map_err(|why| access.failed(&why))?;
        let (key, is_chart) =
            (access.fingerprint.with(&layer.digest), layer.media_type == CHART_LAYER);
        let download = || self.pull(access, "", &layer.digest);
        let archive =
            self.archive(access, key, access.url().into(), is_chart, ages.content, download);
        Ok(Checkout::detached(image.digest.clone(), archive.await?.tree))
    }

    pub async fn charts(
        &self,
        access: &Access,
        ages: Ages,
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let index = self
            .indexes
            .get(access.fingerprint, ages.expiring, || self.download_index(access))
            .await?;
        let url = access.url().to_owned();

        blocking(move || {
            index::charts(&index).map_err(|message| SourceError::Fetch { url, message })
        })
        .await
    }

    pub async fn annotations(
        &self,
        access: &Access,
        reference: &str,
        ages: Ages,
    ) -> Result<BTreeMap<String, String>> {
        Ok(self.image(access, "", reference, ages).await?.annotations.clone())
    }

    pub async fn check(&self, access: &Arc<Access>) -> Result<()> {
        match access.address.scheme {
            Scheme::Oci => self.registry(access, "").await?.ping().await,
            _ => self.download_index(access).await.map(drop),
        }
    }

    /// A version that is spelt exactly like the range wins, as in Helm.
    async fn newest_chart(
        &self,
        access: &Access,
        name: &str,
        (text, range): (&str, &Range),
        ages: Ages,
    ) -> Result<Option<String>> {
        let versions: Vec<String> = match access.address.scheme {
            Scheme::Oci => self.tags(access, name, ages).await?.to_vec(),
            _ => self
                .chart_versions(access, name, ages)
                .await?
                .iter()
                .map(|it| it.version.clone())
                .collect(),
        };

        let mut versions = versions.iter().map(String::as_str);
        Ok(range
            .highest(versions.clone())
            .map(|newest| versions.find(|it| *it == text).unwrap_or(newest).into()))
    }

    pub async fn tags(&self, access: &Access, name: &str, ages: Ages) -> Result<Arc<[String]>> {
        let list =
            || self.lanes.run(access, async { self.registry(access, name).await?.tags().await });
        self.tags.get(access.fingerprint.with(name), ages.expiring, list).await
    }

    async fn chart_versions(
        &self,
        access: &Access,
        name: &str,
        ages: Ages,
    ) -> Result<Arc<[ChartVersion]>> {
        let read = || async {
            let download = || self.download_index(access);
            let index = self.indexes.get(access.fingerprint, ages.expiring, download).await?;
            let (name, url) = (name.to_owned(), access.url().to_owned());
            let failed = |message| SourceError::Fetch { url, message };
            blocking(move || index::chart_versions(&index, &name).map_err(failed)).await
        };
        self.chart_versions.get(access.fingerprint.with(name), ages.expiring, read).await
    }

    async fn download_index(&self, access: &Access) -> Result<Arc<File>> {
        let url = index::locate(access.url(), "index.yaml").map_err(|why| access.failed(&why))?;
        let request =
            authorized(self.client(access).await?.get(url), &access.registry_login().await?);
        let mut saved = self.lanes.run(access, self.save(access, request)).await?;

        // Object stores hand out an index as it was uploaded, which may be gzipped.
        let mut plain = self.disk.scratch_file()?;
        blocking(move || {
            saved.rewind().map_err(SourceError::storage)?;
            inflate("index.yaml", saved, &mut plain, DOWNLOAD_BYTES)
                .map(|()| Arc::new(plain.into_file()))
        })
        .await
    }

    async fn download_chart(
        &self,
        access: &Access,
        wanted: WantedChart<'_>,
        config: &Config,
        ages: Ages,
    ) -> Result<Download> {
        let WantedChart { name, version: wanted, passes_credentials } = wanted;
        let pick = |chart_versions: Arc<[ChartVersion]>| {
            let same = |chart_version: &&ChartVersion| {
                version::parse(wanted)
                    .is_some_and(|v| version::parse(&chart_version.version) == Some(v))
            };
            let exact = chart_versions.iter().find(|chart_version| chart_version.version == wanted);
            exact.or_else(|| chart_versions.iter().find(same)).cloned()
        };

        let asked = ages.and_no_older_than_now();
        let chart_version = match pick(self.chart_versions(access, name, ages).await?) {
            // It may have been published since the last poll.
            None => pick(self.chart_versions(access, name, asked).await?),
            known => known,
        };

        let chart_version = chart_version.ok_or_else(|| unknown(access, name, wanted))?;

        if chart_version.url.starts_with("oci://") {
            let (folder, file) = chart_version.url.rsplit_once('/').unwrap_or_default();
            let (name, tag) = file.split_once(['@', ':']).unwrap_or((file, &chart_version.version));
            return self
                .pull_chart(
                    &access.to_registry(folder, passes_credentials, config)?,
                    name,
                    tag,
                    ages,
                )
                .await;
        }

        let url =
            index::locate(access.url(), &chart_version.url).map_err(|why| access.failed(&why))?;
        let trusted =
            passes_credentials || url.origin().ascii_serialization() == access.address.origin;
        let login = if trusted { access.registry_login().await? } else { Login::Anonymous };
        let request = authorized(self.client(access).await?.get(url), &login);

        // Helm does not check an index's digests, and many indexes have wrong ones.
        Ok((self.lanes.run(access, self.save(access, request)).await?, String::new()))
    }

    async fn pull_chart(
        &self,
        access: &Access,
        name: &str,
        version: &str,
        ages: Ages,
    ) -> Result<Download> {
        let image = self.image(access, name, version, ages).await?;
        let types = [CHART_LAYER.into(), "application/tar+gzip".into()];
        self.pull(
            access,
            name,
            &image.only_layer(&types).map_err(|why| access.failed(&why))?.digest,
        )
        .await
    }

    async fn image(
        &self,
        access: &Access,
        name: &str,
        reference: &str,
        ages: Ages,
    ) -> Result<Arc<Image>> {
        let (key, mut reference) = (access.fingerprint.with(name), reference);

        // Docker Hub counts each GET of a manifest as a pull, and no HEAD.
        let digest;
        if !reference.contains(':') {
            let ask = || {
                self.lanes.run(access, async {
                    self.registry(access, name).await?.digest(reference).await
                })
            };
            digest = self.digests.get(key.with(reference), ages.expiring, ask).await?;
            reference = digest.as_deref().unwrap_or(reference);
        }

        let freshness = if reference.contains(':') { ages.content } else { ages.expiring };
        let fetch = || {
            self.lanes.run(access, async {
                let image = self.registry(access, name).await?.image(reference).await?;
                image.map(Arc::new).ok_or_else(|| unknown(access, name, reference))
            })
        };
        self.images.get(key.with(reference), freshness, fetch).await
    }

    async fn pull(&self, access: &Access, name: &str, digest: &str) -> Result<Download> {
        let (registry, mut file) = (self.registry(access, name).await?, self.disk.scratch_file()?);
        self.lanes.run(access, registry.blob(digest, &mut file)).await?;
        Ok((file, digest.trim_start_matches("sha256:").into()))
    }

    async fn archive<F: Future<Output = Result<Download>>>(
        &self,
        access: &Access,
        key: Key,
        title: String,
        is_chart: bool,
        freshness: Freshness,
        download: impl FnOnce() -> F,
    ) -> Result<Archive> {
        let (disk, scope, limit) = (self.disk.clone(), access.scope, self.unpacked_bytes);
        let open = || async move {
            let (stored, name) =
                (disk.get(key).filter(|_| freshness.values.is_none()), title.clone());
            if let Some(tar) = stored
                && let Ok(archive) =
                    blocking(move || Archive::open(&name, tar, is_chart, scope)).await
            {
                return Ok(archive);
            }
            let download = download().await?;
            blocking(move || {
                Archive::open(&title, store(&disk, key, &title, download, limit)?, is_chart, scope)
            })
            .await
        };
        self.archives.get(key, freshness, open).await
    }

    async fn save(&self, access: &Access, request: RequestBuilder) -> Result<NamedTempFile> {
        let mut file = self.disk.scratch_file()?;
        let saved = http::download(request.send().await, DOWNLOAD_BYTES, &mut file).await;
        saved.map(|()| file).map_err(|why| access.failed(&why.to_string()))
    }

    async fn registry<'a>(&self, access: &'a Access, name: &str) -> Result<Registry<'a>> {
        Registry::new(self.client(access).await?, access, name)
    }

    async fn client(&self, access: &Access) -> Result<Client> {
        let http = access.http.clone();
        let key = Key::of("client").with_hash(&http);
        self.clients.get(key, Freshness::default(), || blocking(move || http::client(&http))).await
    }
}

fn store(
    disk: &Disk,
    key: Key,
    title: &str,
    (mut packed, promised): Download,
    limit: usize,
) -> Result<File> {
    if !promised.is_empty()
        && sha256(packed.as_file_mut()).map_err(SourceError::storage)? != promised
    {
        return Err(SourceError::file(title, "its content does not match its digest"));
    }

    packed.rewind().map_err(SourceError::storage)?;
    let mut plain = disk.scratch_file()?;
    inflate(title, packed, &mut plain, limit)?;
    disk.put(key, plain)
}

fn sha256(file: &mut File) -> std::io::Result<String> {
    file.rewind()?;
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 64 * 1024]);
    loop {
        match std::io::Read::read(file, &mut buffer)? {
            0 => return Ok(hex::encode(hash.finalize())),
            count => hash.update(&buffer[..count]),
        }
    }
}

fn authorized(request: RequestBuilder, login: &Login) -> RequestBuilder {
    match login {
        Login::Anonymous => request,
        Login::Basic(username, password) => {
            request.basic_auth(username, Some(password.expose_secret()))
        }
        Login::Bearer(token) => request.bearer_auth(token.expose_secret()),
    }
}

fn unknown(access: &Access, name: &str, revision: &str) -> SourceError {
    let url = format!("{}/{name}", access.url().trim_end_matches('/'));
    SourceError::UnknownRevision {
        url: url.trim_end_matches('/').into(),
        revision: revision.into(),
    }
}
