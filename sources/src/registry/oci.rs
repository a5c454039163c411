//! The reading half of the OCI distribution API.
//!
//! It is written over the crate's own HTTP client because that one has client certificates, and
//! lets every answer be capped.

use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::{Client, Method, Response, StatusCode};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::authorized;
use crate::access::{Access, Login};
use crate::cache::Key;
use crate::error::Result;
use crate::http::download;
use crate::limits::{DOWNLOAD_BYTES, MB};

const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json";
const ANSWER_BYTES: usize = 4 * MB;
const TAG_PAGES: usize = 100;

#[derive(Deserialize)]
pub(super) struct Image {
    #[serde(skip)]
    pub digest: String,
    #[serde(default)]
    pub layers: Vec<Layer>,
    #[serde(default)]
    pub annotations: std::collections::BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layer {
    pub media_type: String,
    pub digest: String,
}

impl Image {
    /// Other layers, such as a chart's provenance, are passed over.
    pub fn only_layer(&self, media_types: &[String]) -> Result<&Layer, String> {
        let fitting: Vec<_> =
            self.layers.iter().filter(|layer| media_types.contains(&layer.media_type)).collect();
        match fitting[..] {
            [layer] => Ok(layer),
            _ => Err(format!(
                "it must have one layer of type {}, and has {}",
                media_types.join(" or "),
                fitting.len()
            )),
        }
    }
}

/// One repository of a registry.
pub(super) struct Registry<'a> {
    client: Client,
    access: &'a Access,
    /// Ends in `/v2/<repository>/`.
    base: Url,
    granted: Mutex<Option<Arc<Login>>>,
}

impl<'a> Registry<'a> {
    pub fn new(client: Client, access: &'a Access, name: &str) -> Result<Self> {
        let scheme = if access.repository.insecure_oci_force_http { "http" } else { "https" };
        let host = access.address.origin.trim_start_matches("oci://");
        let host = if host == "docker.io" { "registry-1.docker.io" } else { host };
        let path = format!("{}/{name}", access.address.path);
        let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
        if let Some(bad) = names.iter().find(|name| !is_name(name)) {
            return Err(access.failed(&format!("{bad:?} is not a name in a registry")));
        }

        let base = Url::parse(&format!("{scheme}://{host}/v2/{}/", names.join("/")));
        let base = base.map_err(|error| access.failed(&error))?;
        Ok(Self { client, access, base, granted: Mutex::default() })
    }

    /// A public registry wants a token even here, and grants none for no repository.
    pub async fn ping(&self) -> Result<()> {
        let url = self.at("/v2/")?;
        if !self.access.repository.has_credentials() {
            let response = self.send(Method::GET, url.clone(), &Login::Anonymous).await?;
            if header(&response, "www-authenticate").to_lowercase().starts_with("bearer") {
                return Ok(());
            }
        }

        self.read(self.get(url).await?).await.map(drop)
    }

    /// `None` if the registry does not tell it without the manifest.
    pub async fn digest(&self, tag: &str) -> Result<Option<String>> {
        let tag = tag.replace('+', "_");
        if !is_name(&tag) {
            return Ok(None);
        }

        let response = self.request(Method::HEAD, self.at(&format!("manifests/{tag}"))?).await?;
        let digest = header(&response, "docker-content-digest");
        Ok((response.status().is_success() && digest.starts_with("sha256:"))
            .then(|| digest.to_owned()))
    }

    /// Tags cannot hold the `+` of a version, so Helm writes `_` for it.
    pub async fn tags(&self) -> Result<Arc<[String]>> {
        let (mut tags, mut next) = (Vec::new(), Some(self.at("tags/list")?));
        for _ in 0..TAG_PAGES {
            let Some(url) = next else { return Ok(tags.into()) };
            let response = self.get(url).await?;
            next = self.next_page(&response)?;
            let page = self.json(response).await?;
            let page = page.get("tags").ok_or_else(|| self.access.failed(&"it lists no tags"))?;
            let names = page.as_array().into_iter().flatten().filter_map(Value::as_str);
            tags.extend(names.map(|tag| tag.replace('_', "+")));
        }

        Err(self.access.failed(&format!("its tags fill more than {TAG_PAGES} pages")))
    }

    pub async fn image(&self, reference: &str) -> Result<Option<Image>> {
        let reference = reference.replace('+', "_");
        if !is_name(reference.trim_start_matches("sha256:")) {
            return Ok(None);
        }

        let response = self.get(self.at(&format!("manifests/{reference}"))?).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }

        let bytes = self.read(response).await?;
        let digest = format!("sha256:{}", Key::of(&bytes));
        if reference.contains(':') && reference != digest {
            return Err(self.access.failed(&"the manifest does not match its digest"));
        }

        let image = serde_json::from_slice(&bytes).map_err(|error| self.access.failed(&error))?;
        Ok(Some(Image { digest, ..image }))
    }

    pub async fn blob(&self, digest: &str, file: &mut impl Write) -> Result<()> {
        if !digest.strip_prefix("sha256:").is_some_and(is_name) {
            return Err(self.access.failed(&format!("{digest:?} is not a SHA-256 digest")));
        }
        let response = self.get(self.at(&format!("blobs/{digest}"))?).await?;
        download(Ok(response), DOWNLOAD_BYTES, file)
            .await
            .map_err(|why| self.access.failed(&why.to_string()))
    }

    fn at(&self, path: &str) -> Result<Url> {
        self.base.join(path).map_err(|error| self.access.failed(&error))
    }

    fn next_page(&self, response: &Response) -> Result<Option<Url>> {
        let links = header(response, "link").split(',');
        let next = links
            .filter(|link| link.contains("next"))
            .find_map(|link| link.split(['<', '>']).nth(1));

        match next.map(|next| self.at(next)).transpose()? {
            Some(url) if url.origin() != self.base.origin() => {
                Err(self.access.failed(&"its next page is on another server"))
            }
            next => Ok(next),
        }
    }

    async fn get(&self, url: Url) -> Result<Response> {
        self.request(Method::GET, url).await
    }

    /// Answers one challenge, and keeps what it was granted for the next request.
    async fn request(&self, method: Method, url: Url) -> Result<Response> {
        let granted = self.granted.lock().clone();
        let response = self
            .send(method.clone(), url.clone(), granted.as_deref().unwrap_or(&Login::Anonymous))
            .await?;
        if response.status() != StatusCode::UNAUTHORIZED || response.url().origin() != url.origin()
        {
            return Ok(response);
        }

        let login = Arc::new(self.answer(header(&response, "www-authenticate")).await?);
        *self.granted.lock() = Some(login.clone());
        self.send(method, url, &login).await
    }

    async fn answer(&self, challenge: &str) -> Result<Login> {
        let own = self.access.registry_login().await?;
        let field = |name: &str| challenge.split_once(&format!("{name}=\""))?.1.split('"').next();
        let wants_token =
            challenge.to_lowercase().starts_with("bearer") && !matches!(own, Login::Bearer(_));
        let Some(realm) = field("realm").filter(|_| wants_token) else { return Ok(own) };

        let mut url = self.at(realm)?;
        if url.scheme() != "https" && self.base.scheme() == "https" {
            return Err(self.access.failed(&"it asks for credentials over plain HTTP"));
        }

        url.query_pairs_mut().extend_pairs(
            ["service", "scope"].into_iter().filter_map(|name| Some((name, field(name)?))),
        );

        let grant = self.json(self.send(Method::GET, url, &own).await?).await?;
        let token = grant["token"].as_str().or(grant["access_token"].as_str());
        Ok(Login::Bearer(token.ok_or_else(|| self.access.failed(&"it granted no token"))?.into()))
    }

    async fn send(&self, method: Method, url: Url, login: &Login) -> Result<Response> {
        let request = authorized(
            self.client.request(method, url).header("accept", format!("{MANIFEST_TYPES}, */*")),
            login,
        );
        let cause = |error: reqwest::Error| argosy_model::error_chain(&error.without_url());
        request.send().await.map_err(|error| self.access.failed(&cause(error)))
    }

    async fn read(&self, response: Response) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = download(Ok(response), ANSWER_BYTES, &mut bytes).await;
        read.map(|()| bytes).map_err(|why| self.access.failed(&why.to_string()))
    }

    async fn json(&self, response: Response) -> Result<Value> {
        serde_json::from_slice(&self.read(response).await?)
            .map_err(|error| self.access.failed(&error))
    }
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}
