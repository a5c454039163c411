//! Calls about repositories, credential templates and what repository servers are trusted by.

use super::{Base64, ConnectionState};
use crate::wire::describe_messages;

describe_messages! {
    pub struct RepoQuery {
        1 repo: String,
        2 force_refresh: bool,
        3 app_project: String,
    }

    pub struct RepoCreateRequest {
        1 repo: Repository,
        2 upsert: bool,
    }

    pub struct RepoUpdateRequest {
        1 repo: Repository,
    }

    pub struct Repository {
        1 repo: String,
        2 username: String,
        3 password: String,
        4 ssh_private_key: String,
        5 connection_state: ConnectionState,
        6 insecure_ignore_host_key: bool,
        7 insecure: bool,
        8 enable_lfs: bool,
        9 tls_client_cert_data: String,
        10 tls_client_cert_key: String,
        11 kind: String as "type",
        12 name: String,
        13 inherited_creds: bool,
        14 enable_oci: bool as "enableOCI",
        15 github_app_private_key: String,
        16 github_app_id: i64 as "githubAppID",
        17 github_app_installation_id: i64 as "githubAppInstallationID",
        18 github_app_enterprise_base_url: String,
        19 proxy: String,
        20 project: String,
        21 gcp_service_account_key: String,
        22 force_http_basic_auth: bool,
        23 no_proxy: String,
        24 use_azure_workload_identity: bool,
        25 bearer_token: String,
        26 insecure_oci_force_http: bool as "insecureOCIForceHttp",
        27 depth: i64,
        29 azure_service_principal_client_id: String,
        30 azure_service_principal_client_secret: String,
        31 azure_service_principal_tenant_id: String,
        32 azure_active_directory_endpoint: String,
    }

    pub struct RepoAccessQuery {
        1 repo: String,
        2 username: String,
        3 password: String,
        4 ssh_private_key: String,
        5 insecure: bool,
        6 tls_client_cert_data: String,
        7 tls_client_cert_key: String,
        9 kind: String as "type",
        10 name: String,
        11 enable_oci: bool,
        12 github_app_private_key: String,
        13 github_app_id: i64 as "githubAppID",
        14 github_app_installation_id: i64 as "githubAppInstallationID",
        15 github_app_enterprise_base_url: String,
        16 proxy: String,
        17 project: String,
        18 gcp_service_account_key: String,
        19 force_http_basic_auth: bool,
        20 use_azure_workload_identity: bool,
        21 bearer_token: String,
        22 insecure_oci_force_http: bool,
        23 azure_service_principal_client_id: String,
        24 azure_service_principal_client_secret: String,
        25 azure_service_principal_tenant_id: String,
        26 azure_active_directory_endpoint: String,
    }

    pub struct Refs {
        1 branches: Vec<String>,
        2 tags: Vec<String>,
    }

    pub struct RepoAppsQuery {
        1 repo: String,
        2 revision: String,
        3 app_name: String,
        4 app_project: String,
    }

    pub struct RepoAppsResponse {
        1 items: Vec<AppInfo> [Always],
    }

    pub struct AppInfo {
        1 kind: String as "type",
        2 path: String,
    }

    pub struct RepoCredsQuery {
        1 url: String,
    }

    pub struct RepoCredsCreateRequest {
        1 creds: RepoCreds,
        2 upsert: bool,
    }

    pub struct RepoCredsUpdateRequest {
        1 creds: RepoCreds,
    }

    pub struct RepoCreds {
        1 url: String,
        2 username: String,
        3 password: String,
        4 ssh_private_key: String,
        5 tls_client_cert_data: String,
        6 tls_client_cert_key: String,
        7 github_app_private_key: String,
        8 github_app_id: i64 as "githubAppID",
        9 github_app_installation_id: i64 as "githubAppInstallationID",
        10 github_app_enterprise_base_url: String,
        11 enable_oci: bool as "enableOCI",
        12 kind: String as "type",
        13 gcp_service_account_key: String,
        19 proxy: String,
        20 force_http_basic_auth: bool,
        23 no_proxy: String,
        24 use_azure_workload_identity: bool,
        25 bearer_token: String,
        26 insecure_oci_force_http: bool as "insecureOCIForceHttp",
        29 azure_service_principal_client_id: String,
        30 azure_service_principal_client_secret: String,
        31 azure_service_principal_tenant_id: String,
        32 azure_active_directory_endpoint: String,
    }

    pub struct RepositoryCertificateQuery {
        1 host_name_pattern: String,
        2 cert_type: String,
        3 cert_sub_type: String,
    }

    pub struct RepositoryCertificateCreateRequest {
        1 certificates: RepositoryCertificateList,
        2 upsert: bool,
    }

    pub struct RepositoryCertificateList {
        2 items: Vec<RepositoryCertificate> [Always],
    }

    pub struct RepositoryCertificate {
        1 server_name: String,
        2 cert_type: String,
        3 cert_sub_type: String [Always],
        4 cert_data: Base64,
        5 cert_info: String,
    }
}

/// Which repository, or which template of credentials, a request is about.
#[derive(Clone, Copy)]
pub(crate) struct Address<'a> {
    pub url: &'a str,
    pub project: &'a str,
}

pub(crate) trait NamesRepository {
    fn address(&self) -> Address<'_>;
}

macro_rules! names_repository {
    ($($request:ty: $($url:ident).+ $(in $($project:ident).+)?;)*) => {$(
        impl NamesRepository for $request {
            fn address(&self) -> Address<'_> {
                let projects = [$(self.$($project).+.as_str(),)? ""];
                Address { url: self.$($url).+.trim(), project: projects[0] }
            }
        }
    )*};
}

names_repository! {
    RepoQuery: repo in app_project;
    RepoAppsQuery: repo in app_project;
    RepoAccessQuery: repo in project;
    Repository: repo in project;
    RepoCreateRequest: repo.repo in repo.project;
    RepoUpdateRequest: repo.repo in repo.project;
    RepoCreds: url;
    RepoCredsQuery: url;
    RepoCredsCreateRequest: creds.url;
    RepoCredsUpdateRequest: creds.url;
}
