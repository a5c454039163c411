//! Repositories and their credentials, as labelled Secrets describe them.

use std::{collections::HashMap, sync::Arc};

use super::{Secret, Sensitive};
use crate::{Unreadable, repo_url::RepoUrl};

/// A repository, or a template of credentials for all repositories below a URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[expect(clippy::struct_excessive_bools, reason = "one field for each key of the Secret")]
pub struct Repository {
    pub url: String,
    pub name: String,
    /// The only project that may use it. Empty means all.
    pub project: String,
    /// `git`, `helm` or `oci`. Empty when no Secret says.
    pub kind: String,
    pub username: String,
    pub password: Sensitive,
    pub bearer_token: Sensitive,
    pub ssh_private_key: Sensitive,
    /// PEM.
    pub tls_client_cert_data: String,
    /// PEM.
    pub tls_client_cert_key: Sensitive,
    pub github_app_id: i64,
    pub github_app_installation_id: i64,
    pub github_app_private_key: Sensitive,
    pub github_app_enterprise_base_url: String,
    pub gcp_service_account_key: Sensitive,
    pub use_azure_workload_identity: bool,
    pub azure_service_principal: Option<ServicePrincipal>,
    /// Skips the check of the server's certificate or host key.
    pub insecure: bool,
    pub enable_lfs: bool,
    pub enable_oci: bool,
    pub insecure_oci_force_http: bool,
    pub force_http_basic_auth: bool,
    pub proxy: String,
    pub no_proxy: String,
    /// How many commits to fetch. 0 means all.
    pub depth: i64,
    /// The Secret that describes it, if any.
    pub secret_name: Option<String>,
    /// Whether the credentials come from a template.
    pub inherited_creds: bool,
    /// Set if its Secret does not parse. It is then not reached at all, with any credentials.
    pub problem: Option<Unreadable>,
}

/// An application in Microsoft Entra ID that signs in with a secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ServicePrincipal {
    pub tenant_id: String,
    pub client_id: String,
    pub client_secret: Sensitive,
    /// Empty for Azure's public cloud.
    pub authority: String,
}

impl ServicePrincipal {
    fn from_secret(secret: &Secret) -> Result<Option<Self>, String> {
        let keys = ["TenantId", "ClientId", "ClientSecret"]
            .map(|key| format!("azureServicePrincipal{key}"));
        let missing: Vec<_> = keys.iter().filter(|key| secret.word(key).is_empty()).collect();
        match missing[..] {
            [] => {}
            [_, _, _] => return Ok(None),
            [key, ..] => return Err(format!("its service principal has no {key}")),
        }

        let [tenant_id, client_id, client_secret] = keys.map(|key| secret.word(&key));
        Ok(Some(Self {
            tenant_id,
            client_id,
            client_secret: client_secret.into(),
            authority: secret.word("azureActiveDirectoryEndpoint"),
        }))
    }
}

impl Repository {
    pub fn anonymous(url: &str) -> Self {
        Self { url: url.to_owned(), ..Self::default() }
    }

    /// The error names the key at fault and never its value.
    pub fn from_secret(secret: &Secret) -> Result<Self, String> {
        let sensitive = |key| Sensitive::from(secret.get(key).unwrap_or_default());
        let number = |key| match secret.word(key).as_str() {
            "" => Ok(0),
            word => word.parse().map_err(|_| format!("{key} must be an integer")),
        };

        Ok(Self {
            url: Some(secret.word("url")).filter(|url| !url.is_empty()).ok_or("it has no url")?,
            name: secret.word("name"),
            project: secret.word("project"),
            kind: secret.word("type"),
            username: secret.word("username"),
            password: secret
                .get("password")
                .unwrap_or_default()
                .trim_end_matches(['\r', '\n'])
                .into(),
            bearer_token: secret.word("bearerToken").into(),
            ssh_private_key: sensitive("sshPrivateKey"),
            tls_client_cert_data: secret.get("tlsClientCertData").unwrap_or_default().to_owned(),
            tls_client_cert_key: sensitive("tlsClientCertKey"),
            github_app_id: number("githubAppID")?,
            github_app_installation_id: number("githubAppInstallationID")?,
            github_app_private_key: sensitive("githubAppPrivateKey"),
            github_app_enterprise_base_url: secret.word("githubAppEnterpriseBaseUrl"),
            gcp_service_account_key: sensitive("gcpServiceAccountKey"),
            use_azure_workload_identity: secret.flag("useAzureWorkloadIdentity")?,
            azure_service_principal: ServicePrincipal::from_secret(secret)?,
            insecure: secret.flag("insecure")? || secret.flag("insecureIgnoreHostKey")?,
            enable_lfs: secret.flag("enableLfs")?,
            enable_oci: secret.flag("enableOCI")?,
            insecure_oci_force_http: secret.flag("insecureOCIForceHttp")?,
            force_http_basic_auth: secret.flag("forceHttpBasicAuth")?,
            proxy: secret.word("proxy"),
            no_proxy: secret.word("noProxy"),
            depth: number("depth")?,
            secret_name: Some(secret.metadata.name.clone()),
            inherited_creds: false,
            problem: None,
        })
    }

    /// Keeps the place of a Secret that does not parse.
    pub(super) fn unreadable(secret: &Secret, problem: Unreadable) -> Self {
        Self {
            url: secret.word("url"),
            name: secret.word("name"),
            project: secret.word("project"),
            secret_name: Some(secret.metadata.name.clone()),
            problem: Some(problem),
            ..Self::default()
        }
    }

    pub fn has_credentials(&self) -> bool {
        let secrets = [
            &self.password,
            &self.bearer_token,
            &self.ssh_private_key,
            &self.tls_client_cert_key,
            &self.github_app_private_key,
            &self.gcp_service_account_key,
        ];

        !self.username.is_empty()
            || self.signs_in_at_azure()
            || secrets.iter().any(|secret| !secret.is_empty())
    }

    pub fn signs_in_at_azure(&self) -> bool {
        self.use_azure_workload_identity || self.azure_service_principal.is_some()
    }

    /// Takes the template's credentials, and those of its settings that are not set here.
    fn inheriting(self, template: &Self) -> Self {
        let or = |own: String, other: &String| if own.is_empty() { other.clone() } else { own };
        Self {
            url: self.url,
            name: self.name,
            project: self.project,
            kind: or(self.kind, &template.kind),
            insecure: self.insecure,
            enable_lfs: self.enable_lfs,
            enable_oci: self.enable_oci || template.enable_oci,
            insecure_oci_force_http: self.insecure_oci_force_http
                || template.insecure_oci_force_http,
            force_http_basic_auth: self.force_http_basic_auth || template.force_http_basic_auth,
            proxy: or(self.proxy, &template.proxy),
            no_proxy: or(self.no_proxy, &template.no_proxy),
            depth: self.depth,
            secret_name: self.secret_name,
            inherited_creds: true,
            ..template.clone()
        }
    }
}

/// The repositories and templates for one purpose: reading, or writing hydrated manifests.
#[derive(Debug)]
pub(super) struct Repositories {
    pub listed: Vec<Arc<Repository>>,
    pub templates: Vec<Arc<Repository>>,
    by_url: HashMap<RepoUrl, Vec<Arc<Repository>>>,
    template_urls: Vec<RepoUrl>,
}

impl Repositories {
    pub fn new(listed: Vec<Arc<Repository>>, templates: Vec<Arc<Repository>>) -> Self {
        let mut by_url = HashMap::<_, Vec<_>>::new();
        for repository in &listed {
            by_url.entry(RepoUrl::parse(&repository.url)).or_default().push(repository.clone());
        }
        let template_urls = templates.iter().map(|each| RepoUrl::parse(&each.url)).collect();
        Self { listed, templates, by_url, template_urls }
    }

    pub fn find(&self, url: &str, project: &str) -> Option<Repository> {
        if self.listed.is_empty() && self.templates.is_empty() {
            return None;
        }

        let parsed = RepoUrl::parse(url);
        let own = self.listed_for(&parsed, project);
        let own = own.map(|own| Repository { url: url.to_owned(), ..own.clone() });
        match (own, self.template_for(&parsed, project)) {
            (Some(own), _) if own.has_credentials() || own.problem.is_some() => Some(own),
            (own, None) => own,
            (own, Some(template)) => {
                Some(own.unwrap_or_else(|| Repository::anonymous(url)).inheriting(template))
            }
        }
    }

    fn listed_for(&self, url: &RepoUrl, project: &str) -> Option<&Repository> {
        let candidates = self.by_url.get(url)?;
        let scoped_to = |project| candidates.iter().find(|each| each.project == project);
        scoped_to(project).or_else(|| scoped_to("")).map(Arc::as_ref)
    }

    fn template_for(&self, url: &RepoUrl, project: &str) -> Option<&Repository> {
        let candidates = self.templates.iter().zip(&self.template_urls).rev();
        candidates
            .filter(|(template, _)| template.project.is_empty() || template.project == project)
            .filter_map(|(template, prefix)| {
                Some((prefix.covers(url, template.url.ends_with('/'))?, template))
            })
            .max_by_key(|(length, _)| *length)
            .map(|(_, template)| template.as_ref())
    }
}
