//! A repository's checked address, with all that is needed to reach it.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Weak};

use argosy_model::{Config, Repository};
use argosy_network::{ClientCertificate, HttpOptions, Proxy};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};

use crate::address::{Address, Scheme};
use crate::cache::Key;
use crate::cloud::{Audience, Issued};
use crate::error::Result;

use crate::{GitHubApp, GitHubAppKey, SourceError};

#[derive(Clone)]
pub(crate) struct Access {
    pub address: Address,
    pub repository: Repository,
    pub http: HttpOptions,
    pub known_hosts: String,
    /// Who shares a mirror and cached renders. It outlasts a rotation of the credentials.
    pub scope: Key,
    /// Changes with any credential or setting.
    pub fingerprint: Key,
    /// The URL and project to find current credentials by. `None` if they are borrowed.
    pub looked_up_as: Option<(String, String)>,
    pub issued: Issued,
}

pub(crate) enum Login {
    Anonymous,
    Basic(String, SecretString),
    Bearer(SecretString),
}

impl Access {
    pub fn new(repository: &Repository, config: &Config) -> Result<Self> {
        if let Some(problem) = &repository.problem {
            return Err(problem.clone().into());
        }

        let scope = Key::of(&repository.url).with([u8::from(repository.enable_lfs)]);
        let address = Address::parse(&repository.url)?;
        let certificate = Some(&repository.tls_client_cert_data).filter(|pem| !pem.is_empty());
        let key = repository.tls_client_cert_key.clone();
        let mut http = HttpOptions {
            proxy: Proxy::configured(&repository.proxy, &repository.no_proxy),
            client_certificate: certificate
                .map(|chain| ClientCertificate { chain: chain.clone(), key }),
            ..HttpOptions::for_url(config, &address.origin)
        };
        http.trust.insecure = repository.insecure;

        let known_hosts = config.config_map("argocd-ssh-known-hosts-cm");
        let known_hosts = known_hosts.and_then(|hosts| hosts.get("ssh_known_hosts"));
        let known_hosts = known_hosts.filter(|_| address.scheme == Scheme::Ssh).unwrap_or_default();
        let fingerprint = scope.with_hash(&(http.trust.listed(), known_hosts, repository));
        let (repository, known_hosts) = (repository.clone(), known_hosts.into());
        Ok(Self {
            address,
            repository,
            http,
            known_hosts,
            scope,
            fingerprint,
            looked_up_as: None,
            issued: Issued::default(),
        })
    }

    /// Access to a submodule or remote base. On the same server it has this repository's
    /// credentials, elsewhere none: naming a repository in a commit must not unlock its Secret.
    pub fn lend_to(&self, url: &str, config: &Config) -> Result<Arc<Self>> {
        let mut repository = Repository {
            proxy: self.repository.proxy.clone(),
            no_proxy: self.repository.no_proxy.clone(),
            ..Repository::anonymous(url)
        };
        let same_server = Address::parse(url)?.origin == self.address.origin;

        if same_server {
            repository = Repository { url: url.into(), ..self.repository.clone() };
        }

        let mut lent = Self::new(&repository, config)?;
        if same_server && lent.address.password.is_none() {
            lent.address.username.clone_from(&self.address.username);
            lent.address.password.clone_from(&self.address.password);
        }

        let lender = if same_server { self.scope } else { Key::of(&self.repository.proxy) };
        (lent.scope, lent.fingerprint) = (lent.scope.with(lender), lent.fingerprint.with(lender));
        Ok(Arc::new(lent))
    }

    /// Access to a registry that this repository's index names. Credentials stay with their host.
    pub fn to_registry(
        &self,
        url: &str,
        passes_credentials: bool,
        config: &Config,
    ) -> Result<Self> {
        let host = |origin: &str| origin.split_once("://").map(|(_, host)| host.to_owned());
        let is_trusted =
            passes_credentials || host(&Address::parse(url)?.origin) == host(&self.address.origin);

        let Repository { insecure, insecure_oci_force_http, .. } = stored(config, url, "");
        let lent =
            if is_trusted { &self.repository } else { &self.lend_to(url, config)?.repository };
        Self::new(
            &Repository { url: url.into(), insecure, insecure_oci_force_http, ..lent.clone() },
            config,
        )
    }

    /// The address without any password.
    pub fn url(&self) -> &str {
        &self.address.url
    }

    pub async fn login(&self, github: &GitHubApp) -> Result<Login> {
        let Self { repository, address, .. } = self;
        if let Some(key) = GitHubAppKey::of(repository) {
            let http = || crate::http::client(&self.http);
            let token = github.token_with(http, &key, address.owner()).await?;
            return Ok(Login::Basic("x-access-token".into(), token));
        }

        match self.cloud_token(Audience::Git).await? {
            Some(token) if repository.signs_in_at_azure() => Ok(Login::Bearer(token)),
            Some(token) => Ok(Login::Basic("oauth2accesstoken".into(), token)),
            None => Ok(self.plain_login()),
        }
    }

    pub async fn registry_login(&self) -> Result<Login> {
        let is_azure = self.repository.signs_in_at_azure();
        let user =
            if is_azure { "00000000-0000-0000-0000-000000000000" } else { "oauth2accesstoken" };

        let token = self.cloud_token(Audience::Registry).await?;
        Ok(token.map_or_else(|| self.plain_login(), |token| Login::Basic(user.into(), token)))
    }

    fn plain_login(&self) -> Login {
        let Self { repository, address, .. } = self;
        if !repository.bearer_token.is_empty() {
            return Login::Bearer(repository.bearer_token.expose_secret().into());
        }

        let stored = Some(repository.password.expose_secret()).filter(|word| !word.is_empty());
        if let Some(password) = stored.map(SecretString::from).or_else(|| address.password.clone())
        {
            let names = [&*repository.username, &address.username];
            let username =
                names.into_iter().find(|name| !name.is_empty()).unwrap_or("x-access-token");
            return Login::Basic(username.into(), password);
        }

        match &*address.username {
            "" => Login::Anonymous,
            token => Login::Basic(token.into(), "".into()),
        }
    }

    pub fn failed(&self, cause: &impl Display) -> SourceError {
        SourceError::Fetch { url: self.url().into(), message: self.redact(cause) }
    }

    /// A server may echo what it was sent.
    pub fn redact(&self, message: &impl Display) -> String {
        let proxy = url::Url::parse(&self.repository.proxy).ok();
        let principal = self.repository.azure_service_principal.as_ref();
        let secrets = [
            principal.map(|principal| principal.client_secret.expose_secret()),
            Some(self.repository.password.expose_secret()),
            Some(self.repository.bearer_token.expose_secret()),
            self.address.password.as_ref().map(ExposeSecret::expose_secret),
            proxy.as_ref().and_then(url::Url::password),
        ];

        let secrets = secrets.into_iter().flatten().filter(|secret| secret.len() > 3);
        secrets.fold(message.to_string(), |text, secret| text.replace(secret, "******"))
    }
}

impl GitHubAppKey {
    pub fn of(repository: &Repository) -> Option<Self> {
        let installation = Some(repository.github_app_installation_id).filter(|id| *id != 0);
        (!repository.github_app_private_key.is_empty()).then(|| Self {
            app_id: repository.github_app_id.to_string(),
            installation_id: installation.map(|id| id.to_string()),
            private_key: repository.github_app_private_key.expose_secret().into(),
            api_url: repository.github_app_enterprise_base_url.clone(),
        })
    }
}

/// Looks each repository up once per change of the configuration.
#[derive(Default)]
pub(crate) struct Accesses(Mutex<Known>);

#[derive(Default)]
struct Known {
    built_for: Weak<Config>,
    known: HashMap<Key, Arc<Access>>,
}

impl Accesses {
    pub fn get(&self, config: &Arc<Config>, url: &str, project: &str) -> Result<Arc<Access>> {
        let key = Key::of(url).with(project);
        let Known { built_for, known } = &mut *self.0.lock();
        if built_for.as_ptr() != Arc::as_ptr(config) || known.len() > 10_000 {
            *built_for = Arc::downgrade(config);
            known.clear();
        }

        if let Some(access) = known.get(&key) {
            return Ok(access.clone());
        }

        let access = Arc::new(look_up(config, url, project)?);
        known.insert(key, access.clone());
        Ok(access)
    }
}

fn look_up(config: &Config, url: &str, project: &str) -> Result<Access> {
    let repository = stored(config, url, project);
    let project = if repository == stored(config, url, "") { "" } else { project };
    let access = Access::new(&repository, config)?;
    Ok(Access {
        scope: access.scope.with(project),
        fingerprint: access.fingerprint.with(project),
        looked_up_as: Some((url.into(), project.into())),
        ..access
    })
}

/// A registry is written with `oci://` in some places and without in others, and its Secret also
/// covers the paths below it.
fn stored(config: &Config, url: &str, project: &str) -> Repository {
    let find = |url: &str| {
        Some(config.repository(url, project)).filter(|found| *found != Repository::anonymous(url))
    };
    let bare = match url.split_once("://") {
        Some(("oci", bare)) => bare,
        None if !url.contains('@') => url,
        _ => return config.repository(url, project),
    };

    let either = |bare: &str| find(&format!("oci://{bare}")).or_else(|| find(bare));
    let parents = bare.rmatch_indices('/').map(|(at, _)| &bare[..at]);
    let mut above = parents.filter_map(either).filter(|it| it.enable_oci || it.kind == "oci");
    let found = find(url).or_else(|| either(bare)).or_else(|| above.next());
    Repository { url: url.into(), ..found.unwrap_or_default() }
}
