//! Every call: its gRPC name and messages, its REST path, its access rule and its handler.

use std::sync::LazyLock;

use super::Access::{
    Account, AnyCaller, Application, ApplicationSet, Filtered, Logs, Object, Public, Resource,
    ResourceAction,
};
use super::route::{Route, Service};
use crate::handlers::repository::Shelf;
use crate::handlers::{
    account, application as app, application_set as set, certificate, cluster, events, project,
    repository as repo, resources, session, settings,
};
use crate::rbac::{
    ACCOUNTS, APPLICATION_SETS, APPLICATIONS, CERTIFICATES, CLUSTERS, PROJECTS, REPOSITORIES,
    WRITE_REPOSITORIES,
};

pub(crate) fn routes() -> &'static [Route] {
    static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
        let services = [
            sessions,
            accounts,
            applications,
            application_resources,
            application_sets,
            projects,
            clusters,
            repositories,
            credential_templates,
            certificates,
        ];
        services.into_iter().flat_map(|rows| rows()).collect()
    });
    &ROUTES
}

#[rustfmt::skip]
fn sessions() -> Vec<Route> {
    let s = Service("session.SessionService");
    vec![
        s.call("Create", "SessionCreateRequest", "SessionResponse")
            .post("/api/v1/session", "*").run(Public, session::log_in),
        s.call("Delete", "Empty", "SessionResponse")
            .delete("/api/v1/session").run(Public, session::log_out),
        s.call("GetUserInfo", "Empty", "GetUserInfoResponse")
            .get("/api/v1/session/userinfo").read(Public, |call| Ok(session::user_info(call))),
        Service("cluster.SettingsService").call("Get", "Empty", "Settings")
            .get("/api/v1/settings").read(Public, |call| Ok(settings::get(call))),
        Service("version.VersionService").call("Version", "Empty", "VersionMessage")
            .get("/api/version").read(Public, |_| Ok(settings::version())),
    ]
}

#[rustfmt::skip]
fn accounts() -> Vec<Route> {
    let s = Service("account.AccountService");
    vec![
        s.call("CanI", "CanIRequest", "CanIResponse")
            .get("/api/v1/account/can-i/{resource}/{action}/{subresource...}")
            .read(AnyCaller, account::can_i),
        s.call("ListAccounts", "Empty", "AccountsList")
            .get("/api/v1/account").read(Filtered(ACCOUNTS), |call| Ok(account::list(call))),
        s.call("GetAccount", "GetAccountRequest", "Account")
            .get("/api/v1/account/{name}").read(Account("get"), account::get),
        s.call("UpdatePassword", "UpdatePasswordRequest", "Empty")
            .put("/api/v1/account/password", "*").run(Account("update"), account::update_password),
        s.call("CreateToken", "CreateTokenRequest", "CreateTokenResponse")
            .post("/api/v1/account/{name}/token", "*").run(Account("update"), account::create_token),
        s.call("DeleteToken", "DeleteTokenRequest", "Empty")
            .delete("/api/v1/account/{name}/token/{id}").run(Account("update"), account::delete_token),
    ]
}

#[rustfmt::skip]
fn applications() -> Vec<Route> {
    let s = Service("application.ApplicationService");
    let [get, update, delete, sync] = ["get", "update", "delete", "sync"].map(Application);
    vec![
        s.call("List", "ApplicationQuery", "ApplicationList")
            .get("/api/v1/applications").read(Filtered(APPLICATIONS), app::query::list),
        s.stream("Watch", "ApplicationQuery", "ApplicationWatchEvent")
            .get("/api/v1/stream/applications").read(Filtered(APPLICATIONS), app::query::watch),
        s.call("Get", "ApplicationQuery", "Application")
            .get("/api/v1/applications/{name}").run(get, app::query::get),
        s.call("Create", "ApplicationCreateRequest", "Application")
            .post("/api/v1/applications", "application")
            .run(Object(APPLICATIONS, "create", app::write::requested), app::write::create),
        s.call("Update", "ApplicationUpdateRequest", "Application")
            .put("/api/v1/applications/{application.metadata.name}", "application")
            .run(update, app::write::update),
        s.call("UpdateSpec", "ApplicationUpdateSpecRequest", "ApplicationSpec")
            .put("/api/v1/applications/{name}/spec", "spec").run(update, app::write::update_spec),
        s.call("Patch", "ApplicationPatchRequest", "Application")
            .patch("/api/v1/applications/{name}", "*").run(update, app::write::patch),
        s.call("Delete", "ApplicationDeleteRequest", "Empty")
            .delete("/api/v1/applications/{name}").run(delete, app::delete::delete),
        s.call("Sync", "ApplicationSyncRequest", "Application")
            .post("/api/v1/applications/{name}/sync", "*").run(sync, app::operation::sync),
        s.call("Rollback", "ApplicationRollbackRequest", "Application")
            .post("/api/v1/applications/{name}/rollback", "*").run(sync, app::operation::roll_back),
        s.call("TerminateOperation", "OperationTerminateRequest", "Empty")
            .delete("/api/v1/applications/{name}/operation").run(sync, app::operation::terminate),
        s.call("GetApplicationSyncWindows", "ApplicationSyncWindowsQuery", "ApplicationSyncWindowsResponse")
            .get("/api/v1/applications/{name}/syncwindows").read(get, app::query::sync_windows),
        s.call("RevisionMetadata", "RevisionMetadataQuery", "RevisionMetadata")
            .get("/api/v1/applications/{name}/revisions/{revision}/metadata")
            .run(get, app::query::revision_metadata),
        s.call("GetManifests", "ApplicationManifestQuery", "ManifestResponse")
            .get("/api/v1/applications/{name}/manifests").run(get, app::compare::manifests),
        s.call("ManagedResources", "ResourcesQuery", "ManagedResourcesResponse")
            .get("/api/v1/applications/{applicationName}/managed-resources")
            .run(get, app::compare::managed_resources),
        s.call("ServerSideDiff", "ApplicationServerSideDiffQuery", "ApplicationServerSideDiffResponse")
            .get("/api/v1/applications/{appName}/server-side-diff")
            .run(get, app::compare::server_side_diff),
        s.call("ListResourceEvents", "ApplicationResourceEventsQuery", "EventList")
            .get("/api/v1/applications/{name}/events").run(get, events::of_application),
    ]
}

#[rustfmt::skip]
fn application_resources() -> Vec<Route> {
    let s = Service("application.ApplicationService");
    let get = Application("get");
    vec![
        s.call("ResourceTree", "ResourcesQuery", "ApplicationTree")
            .get("/api/v1/applications/{applicationName}/resource-tree").run(get, resources::tree::get),
        s.stream("WatchResourceTree", "ResourcesQuery", "ApplicationTree")
            .get("/api/v1/stream/applications/{applicationName}/resource-tree")
            .run(get, resources::tree::watch),
        s.call("GetResource", "ApplicationResourceRequest", "ApplicationResourceResponse")
            .get("/api/v1/applications/{name}/resource").run(get, resources::single::get),
        s.call("PatchResource", "ApplicationResourcePatchRequest", "ApplicationResourceResponse")
            .post("/api/v1/applications/{name}/resource", "patch")
            .run(Resource("update"), resources::single::patch),
        s.call("DeleteResource", "ApplicationResourceDeleteRequest", "Empty")
            .delete("/api/v1/applications/{name}/resource")
            .run(Resource("delete"), resources::single::delete),
        s.call("ListResourceActions", "ApplicationResourceRequest", "ResourceActionsListResponse")
            .get("/api/v1/applications/{name}/resource/actions").run(get, resources::actions::list),
        s.call("RunResourceAction", "ResourceActionRunRequest", "Empty")
            .post("/api/v1/applications/{name}/resource/actions", "action")
            .run(ResourceAction, resources::actions::run),
        s.call("RunResourceActionV2", "ResourceActionRunRequestV2", "Empty")
            .post("/api/v1/applications/{name}/resource/actions/v2", "*")
            .run(ResourceAction, resources::actions::run),
        s.stream("PodLogs", "ApplicationPodLogsQuery", "LogEntry")
            .get("/api/v1/applications/{name}/logs")
            .get("/api/v1/applications/{name}/pods/{podName}/logs").run(Logs, resources::logs::stream),
    ]
}

#[rustfmt::skip]
fn application_sets() -> Vec<Route> {
    let s = Service("applicationset.ApplicationSetService");
    let [get, update, delete] = ["get", "update", "delete"].map(ApplicationSet);
    let create = Object(APPLICATION_SETS, "create", set::requested);
    vec![
        s.call("List", "ApplicationSetListQuery", "ApplicationSetList")
            .get("/api/v1/applicationsets").read(Filtered(APPLICATION_SETS), set::list),
        s.stream("Watch", "ApplicationSetWatchQuery", "ApplicationSetWatchEvent")
            .get("/api/v1/stream/applicationsets").read(Filtered(APPLICATION_SETS), set::watch),
        s.call("Get", "ApplicationSetGetQuery", "ApplicationSet")
            .get("/api/v1/applicationsets/{name}").read(get, set::get),
        s.call("Create", "ApplicationSetCreateRequest", "ApplicationSet")
            .post("/api/v1/applicationsets", "applicationset").run(create, set::create),
        s.call("Generate", "ApplicationSetGenerateRequest", "ApplicationSetGenerateResponse")
            .post("/api/v1/applicationsets/generate", "*").run(create, set::generate),
        s.call("Delete", "ApplicationSetDeleteRequest", "ApplicationSetResponse")
            .delete("/api/v1/applicationsets/{name}").run(delete, set::delete),
        s.call("ResourceTree", "ApplicationSetTreeQuery", "ApplicationSetTree")
            .get("/api/v1/applicationsets/{name}/resource-tree").read(get, set::tree),
        s.call("ListResourceEvents", "ApplicationSetGetQuery", "EventList")
            .get("/api/v1/applicationsets/{name}/events").run(get, events::of_application_set),
        s.call("GetHeldDeletions", "ApplicationSetGetQuery", "HeldDeletions")
            .get("/api/v1/applicationsets/{name}/held-deletions").read(get, set::held_deletions),
        s.call("ApproveDeletions", "ApproveDeletionsRequest", "Empty")
            .post("/api/v1/applicationsets/{name}/held-deletions/approve", "*").run(update, set::approve),
    ]
}

#[rustfmt::skip]
fn projects() -> Vec<Route> {
    let s = Service("project.ProjectService");
    let [get, create, update, delete] =
        ["get", "create", "update", "delete"].map(|action| Object(PROJECTS, action, project::requested));
    vec![
        s.call("List", "ProjectQuery", "AppProjectList")
            .get("/api/v1/projects").read(Filtered(PROJECTS), |call| Ok(project::list(call))),
        s.call("Get", "ProjectQuery", "AppProject")
            .get("/api/v1/projects/{name}").run(get, project::get),
        s.call("GetDetailedProject", "ProjectQuery", "DetailedProjectsResponse")
            .get("/api/v1/projects/{name}/detailed").run(get, project::detailed),
        s.call("GetGlobalProjects", "ProjectQuery", "GlobalProjectsResponse")
            .get("/api/v1/projects/{name}/globalprojects").run(get, project::global_projects),
        s.call("GetSyncWindowsState", "SyncWindowsQuery", "SyncWindowsResponse")
            .get("/api/v1/projects/{name}/syncwindows").run(get, project::open_windows),
        s.call("ListEvents", "ProjectQuery", "EventList")
            .get("/api/v1/projects/{name}/events").run(get, events::of_project),
        s.call("Create", "ProjectCreateRequest", "AppProject")
            .post("/api/v1/projects", "*").run(create, project::write::create),
        s.call("Update", "ProjectUpdateRequest", "AppProject")
            .put("/api/v1/projects/{project.metadata.name}", "*").run(update, project::write::update),
        s.call("Delete", "ProjectQuery", "Empty")
            .delete("/api/v1/projects/{name}").run(delete, project::write::delete),
        // Members of a role manage its tokens, so the handlers ask for `update` or membership.
        s.call("CreateToken", "ProjectTokenCreateRequest", "ProjectTokenResponse")
            .post("/api/v1/projects/{project}/roles/{role}/token", "*").run(get, project::tokens::create),
        s.call("DeleteToken", "ProjectTokenDeleteRequest", "Empty")
            .delete("/api/v1/projects/{project}/roles/{role}/token/{iat}").run(get, project::tokens::delete),
    ]
}

#[rustfmt::skip]
fn clusters() -> Vec<Route> {
    let s = Service("cluster.ClusterService");
    let [get, update, delete] =
        ["get", "update", "delete"].map(|action| Object(CLUSTERS, action, cluster::addressed));
    vec![
        s.call("List", "ClusterQuery", "ClusterList")
            .get("/api/v1/clusters").read(Filtered(CLUSTERS), |call| Ok(cluster::list(call))),
        s.call("Get", "ClusterQuery", "Cluster")
            .get("/api/v1/clusters/{id.value}").run(get, cluster::get),
        s.call("Create", "ClusterCreateRequest", "Cluster")
            .post("/api/v1/clusters", "cluster")
            .run(Object(CLUSTERS, "create", cluster::write::requested), cluster::write::create),
        s.call("Update", "ClusterUpdateRequest", "Cluster")
            .put("/api/v1/clusters/{id.value}", "cluster").run(update, cluster::write::update),
        s.call("Delete", "ClusterQuery", "Empty")
            .delete("/api/v1/clusters/{id.value}").run(delete, cluster::write::delete),
        s.call("InvalidateCache", "ClusterQuery", "Cluster")
            .post("/api/v1/clusters/{id.value}/invalidate-cache", "*").run(update, cluster::rediscover),
    ]
}

#[rustfmt::skip]
fn repositories() -> Vec<Route> {
    const READ: Shelf = Shelf::Repositories;
    const WRITE: Shelf = Shelf::WriteRepositories;
    let s = Service("repository.RepositoryService");
    let [get, update, delete] = ["get", "update", "delete"]
        .map(|action| Object(REPOSITORIES, action, |call| READ.addressed(call)));
    let [get_write, update_write, delete_write] = ["get", "update", "delete"]
        .map(|action| Object(WRITE_REPOSITORIES, action, |call| WRITE.addressed(call)));
    let [create, create_write] =
        [REPOSITORIES, WRITE_REPOSITORIES].map(|resource| Object(resource, "create", repo::requested));
    vec![
        s.call("ListRepositories", "RepoQuery", "RepositoryList")
            .get("/api/v1/repositories").run(Filtered(REPOSITORIES), |call| READ.list(call)),
        s.call("Get", "RepoQuery", "Repository")
            .get("/api/v1/repositories/{repo}").run(get, |call| READ.get(call)),
        s.call("CreateRepository", "RepoCreateRequest", "Repository")
            .post("/api/v1/repositories", "repo").run(create, |call| READ.create(call)),
        s.call("UpdateRepository", "RepoUpdateRequest", "Repository")
            .put("/api/v1/repositories/{repo.repo}", "repo").run(update, |call| READ.update(call)),
        s.call("DeleteRepository", "RepoQuery", "Empty")
            .delete("/api/v1/repositories/{repo}").run(delete, |call| READ.delete(call)),
        s.call("ValidateAccess", "RepoAccessQuery", "Empty")
            .post("/api/v1/repositories/{repo}/validate", "repo").run(create, |call| READ.validate(call)),
        s.call("ListRefs", "RepoQuery", "Refs")
            .get("/api/v1/repositories/{repo}/refs").run(get, repo::browse::refs),
        s.call("ListApps", "RepoAppsQuery", "RepoAppsResponse")
            .get("/api/v1/repositories/{repo}/apps").run(get, repo::browse::applications),

        s.call("ListWriteRepositories", "RepoQuery", "RepositoryList")
            .get("/api/v1/write-repositories").run(Filtered(WRITE_REPOSITORIES), |call| WRITE.list(call)),
        s.call("GetWrite", "RepoQuery", "Repository")
            .get("/api/v1/write-repositories/{repo}").run(get_write, |call| WRITE.get(call)),
        s.call("CreateWriteRepository", "RepoCreateRequest", "Repository")
            .post("/api/v1/write-repositories", "repo").run(create_write, |call| WRITE.create(call)),
        s.call("UpdateWriteRepository", "RepoUpdateRequest", "Repository")
            .put("/api/v1/write-repositories/{repo.repo}", "repo").run(update_write, |call| WRITE.update(call)),
        s.call("DeleteWriteRepository", "RepoQuery", "Empty")
            .delete("/api/v1/write-repositories/{repo}").run(delete_write, |call| WRITE.delete(call)),
        s.call("ValidateWriteAccess", "RepoAccessQuery", "Empty")
            .post("/api/v1/write-repositories/{repo}/validate", "repo").run(create_write, |call| WRITE.validate(call)),
    ]
}

#[rustfmt::skip]
fn credential_templates() -> Vec<Route> {
    const READ: Shelf = Shelf::Templates;
    const WRITE: Shelf = Shelf::WriteTemplates;
    let s = Service("repocreds.RepoCredsService");
    let rule = |resource, action| Object(resource, action, repo::requested);
    vec![
        s.call("ListRepositoryCredentials", "RepoCredsQuery", "RepoCredsList")
            .get("/api/v1/repocreds").run(Filtered(REPOSITORIES), |call| READ.list(call)),
        s.call("CreateRepositoryCredentials", "RepoCredsCreateRequest", "RepoCreds")
            .post("/api/v1/repocreds", "creds").run(rule(REPOSITORIES, "create"), |call| READ.create(call)),
        s.call("UpdateRepositoryCredentials", "RepoCredsUpdateRequest", "RepoCreds")
            .put("/api/v1/repocreds/{creds.url}", "creds").run(rule(REPOSITORIES, "update"), |call| READ.update(call)),
        s.call("DeleteRepositoryCredentials", "RepoCredsDeleteRequest", "Empty")
            .delete("/api/v1/repocreds/{url}").run(rule(REPOSITORIES, "delete"), |call| READ.delete(call)),

        s.call("ListWriteRepositoryCredentials", "RepoCredsQuery", "RepoCredsList")
            .get("/api/v1/write-repocreds").run(Filtered(WRITE_REPOSITORIES), |call| WRITE.list(call)),
        s.call("CreateWriteRepositoryCredentials", "RepoCredsCreateRequest", "RepoCreds")
            .post("/api/v1/write-repocreds", "creds").run(rule(WRITE_REPOSITORIES, "create"), |call| WRITE.create(call)),
        s.call("UpdateWriteRepositoryCredentials", "RepoCredsUpdateRequest", "RepoCreds")
            .put("/api/v1/write-repocreds/{creds.url}", "creds").run(rule(WRITE_REPOSITORIES, "update"), |call| WRITE.update(call)),
        s.call("DeleteWriteRepositoryCredentials", "RepoCredsDeleteRequest", "Empty")
            .delete("/api/v1/write-repocreds/{url}").run(rule(WRITE_REPOSITORIES, "delete"), |call| WRITE.delete(call)),
    ]
}

#[rustfmt::skip]
fn certificates() -> Vec<Route> {
    let s = Service("certificate.CertificateService");
    let rule = |action| Object(CERTIFICATES, action, |_| Ok(String::new()));
    vec![
        s.call("ListCertificates", "RepositoryCertificateQuery", "RepositoryCertificateList")
            .get("/api/v1/certificates").read(rule("get"), |call| Ok(certificate::list(call))),
        s.call("CreateCertificate", "RepositoryCertificateCreateRequest", "RepositoryCertificateList")
            .post("/api/v1/certificates", "certificates").run(rule("create"), certificate::create),
        s.call("DeleteCertificate", "RepositoryCertificateQuery", "RepositoryCertificateList")
            .delete("/api/v1/certificates").run(rule("delete"), certificate::delete),
    ]
}
