//! Every call: its gRPC name, its REST path, its access rule and its handler. The handler's types
//! are its messages.

use std::future::ready;
use std::sync::LazyLock;

use argosy_model::RolloutVerb;

use super::route::{Draft, Route, Service};
use super::rules::{
    Rule, any_caller, filtered, logs, on_account, on_all, on_application, on_object, on_resource,
    on_set, password, public, resource_action,
};
use crate::handlers::repository::RepositoryKind;
use crate::handlers::{
    account, application as app, application_set as set, certificate, cluster, events, fleet,
    gpg_keys, hold, links, project, repository as repo, resources, rollout, session, settings,
};
use crate::messages as m;
use crate::rbac::{
    ACCOUNTS, APPLICATION_SETS, APPLICATIONS, CERTIFICATES, CLUSTERS, GPG_KEYS, PROJECTS,
};

pub(crate) fn routes() -> &'static [Route] {
    static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
        let services = [
            sessions(),
            accounts(),
            applications(),
            application_resources(),
            application_sets(),
            releases(),
            projects(),
            clusters(),
            repositories(),
            write_repositories(),
            credential_templates(),
            certificates(),
            gpg_keys(),
            links_and_names(),
        ];
        services.into_iter().flatten().collect()
    });
    &ROUTES
}

#[rustfmt::skip]
fn sessions() -> Vec<Route> {
    let s = Service("session.SessionService");
    vec![
        s.call("Create").post("/api/v1/session", "*").run(password(), session::log_in),
        s.call("Delete").delete("/api/v1/session").run(public(), session::log_out),
        s.call("GetUserInfo").get("/api/v1/session/userinfo")
            .read(public(), |call, _: &m::Empty| Ok(session::user_info(call))),
        Service("cluster.SettingsService").call("Get").get("/api/v1/settings")
            .read(public(), |call, _: &m::Empty| Ok(settings::get(call))),
        Service("version.VersionService").call("Version").get("/api/version")
            .read(public(), |_, _: &m::Empty| Ok(settings::version())),
    ]
}

#[rustfmt::skip]
fn accounts() -> Vec<Route> {
    let s = Service("account.AccountService");
    vec![
        s.call("CanI").get("/api/v1/account/can-i/{resource}/{action}/{subresource...}")
            .read(any_caller(), account::can_i),
        s.call("ListAccounts").get("/api/v1/account")
            .read(filtered(ACCOUNTS), |call, _: &m::Empty| Ok(account::list(call))),
        s.call("GetAccount").get("/api/v1/account/{name}")
            .read(on_account("get", |it: &m::GetAccountRequest| &it.name), account::get),
        s.call("UpdatePassword").put("/api/v1/account/password", "*")
            .run(on_account("update", |it: &m::UpdatePasswordRequest| &it.name), account::update_password),
        s.call("CreateToken").post("/api/v1/account/{name}/token", "*")
            .run(on_account("update", |it: &m::CreateTokenRequest| &it.name), account::create_token),
        s.call("DeleteToken").delete("/api/v1/account/{name}/token/{id}")
            .run(on_account("update", |it: &m::DeleteTokenRequest| &it.name), account::delete_token),
    ]
}

#[rustfmt::skip]
fn applications() -> Vec<Route> {
    let (s, ours) = (Service("application.ApplicationService"), Service("argosy.ApplicationService"));
    vec![
        s.call("List").get("/api/v1/applications").read(filtered(APPLICATIONS), app::query::list),
        s.call("Watch").get("/api/v1/stream/applications").read(filtered(APPLICATIONS), app::query::watch),
        s.call("Get").get("/api/v1/applications/{name}").run(on_application("get"), app::query::get),
        s.call("Create").post("/api/v1/applications", "application")
            .run(on_object(APPLICATIONS, "create", app::write::requested), app::write::create),
        s.call("Update").put("/api/v1/applications/{application.metadata.name}", "application")
            .run(on_application("update"), app::write::update),
        s.call("UpdateSpec").put("/api/v1/applications/{name}/spec", "spec")
            .run(on_application("update"), app::write::update_spec),
        s.call("Patch").patch("/api/v1/applications/{name}", "*")
            .run(on_application("update"), app::write::patch),
        s.call("Delete").delete("/api/v1/applications/{name}")
            .run(on_application("delete"), app::delete::delete),
        s.call("Sync").post("/api/v1/applications/{name}/sync", "*")
            .run(on_application("sync"), app::operation::sync),
        s.call("Rollback").post("/api/v1/applications/{name}/rollback", "*")
            .run(on_application("sync"), app::operation::roll_back),
        s.call("TerminateOperation").delete("/api/v1/applications/{name}/operation")
            .run(on_application("sync"), app::operation::terminate),
        s.call("GetApplicationSyncWindows").get("/api/v1/applications/{name}/syncwindows")
            .read(on_application("get"), app::query::sync_windows),
        s.call("RevisionMetadata").get("/api/v1/applications/{name}/revisions/{revision}/metadata")
            .run(on_application("get"), app::query::revision_metadata),
        s.call("RevisionChartDetails").get("/api/v1/applications/{name}/revisions/{revision}/chartdetails")
            .run(on_application("get"), app::query::chart_details),
        s.call("GetOCIMetadata").get("/api/v1/applications/{name}/revisions/{revision}/ocimetadata")
            .run(on_application("get"), app::query::oci_metadata),
        s.call("GetManifests").get("/api/v1/applications/{name}/manifests")
            .run(on_application("get"), app::compare::manifests),
        s.call("ManagedResources").get("/api/v1/applications/{applicationName}/managed-resources")
            .run(on_application("get"), app::compare::managed_resources),
        s.call("ServerSideDiff").get("/api/v1/applications/{appName}/server-side-diff")
            .run(on_application("get"), app::compare::server_side_diff),
        s.call("ListResourceEvents").get("/api/v1/applications/{name}/events")
            .run(on_application("get"), events::of_application),
        ours.call("GetVerdict").get("/api/v1/applications/{name}/verdict")
            .run(on_application("get"), app::verdict::get),
        ours.call("Diff").get("/api/v1/applications/{name}/diff")
            .run(on_application("get"), app::compare::diff),
    ]
}

#[rustfmt::skip]
fn application_resources() -> Vec<Route> {
    let s = Service("application.ApplicationService");
    vec![
        s.call("ResourceTree").get("/api/v1/applications/{applicationName}/resource-tree")
            .run(on_application("get"), resources::tree::get),
        s.call("WatchResourceTree").get("/api/v1/stream/applications/{applicationName}/resource-tree")
            .run(on_application("get"), resources::tree::watch),
        s.call("GetResource").get("/api/v1/applications/{name}/resource")
            .run(on_application("get"), resources::single::get),
        s.call("PatchResource").post("/api/v1/applications/{name}/resource", "patch")
            .run(on_resource("update"), resources::single::patch),
        s.call("DeleteResource").delete("/api/v1/applications/{name}/resource")
            .run(on_resource("delete"), resources::single::delete),
        s.call("ListResourceActions").get("/api/v1/applications/{name}/resource/actions")
            .run(on_application("get"), resources::actions::list),
        s.call("RunResourceAction").post("/api/v1/applications/{name}/resource/actions", "action")
            .run(resource_action(|it: &m::ResourceActionRunRequest| &it.action), resources::actions::run),
        s.call("RunResourceActionV2").post("/api/v1/applications/{name}/resource/actions/v2", "*")
            .run(resource_action(|it: &m::ResourceActionRunRequestV2| &it.action), resources::actions::run_with_parameters),
        s.call("PodLogs").get("/api/v1/applications/{name}/logs")
            .get("/api/v1/applications/{name}/pods/{podName}/logs").run(logs(), resources::logs::stream),
    ]
}

#[rustfmt::skip]
fn application_sets() -> Vec<Route> {
    let s = Service("applicationset.ApplicationSetService");
    vec![
        s.call("List").get("/api/v1/applicationsets").read(filtered(APPLICATION_SETS), set::list),
        s.call("Watch").get("/api/v1/stream/applicationsets").read(filtered(APPLICATION_SETS), set::watch),
        s.call("Get").get("/api/v1/applicationsets/{name}").read(on_set("get"), set::get),
        s.call("Create").post("/api/v1/applicationsets", "applicationset").run(
            on_object(APPLICATION_SETS, "create", |call, it: &m::ApplicationSetCreateRequest| set::requested(call, &it.applicationset)),
            set::create),
        s.call("Generate").post("/api/v1/applicationsets/generate", "*").run(
            on_object(APPLICATION_SETS, "create", |call, it: &m::ApplicationSetGenerateRequest| set::requested(call, &it.application_set)),
            set::generate),
        s.call("Delete").delete("/api/v1/applicationsets/{name}").run(on_set("delete"), set::delete),
        s.call("ResourceTree").get("/api/v1/applicationsets/{name}/resource-tree").read(on_set("get"), set::tree),
        s.call("ListResourceEvents").get("/api/v1/applicationsets/{name}/events")
            .run(on_set("get"), events::of_application_set),
        s.call("GetHeldDeletions").get("/api/v1/applicationsets/{name}/held-deletions")
            .read(on_set("get"), set::held_deletions),
        s.call("ApproveDeletions").post("/api/v1/applicationsets/{name}/held-deletions/approve", "*")
            .run(on_set("update"), set::approve),
    ]
}

#[rustfmt::skip]
fn releases() -> Vec<Route> {
    let (s, holds) = (Service("argosy.RolloutService"), Service("argosy.HoldService"));
    let verb = |verb: RolloutVerb, path| s.call(verb.as_str()).post(path, "*")
        .run(on_set("update"), move |call, command| rollout::ask(call, verb, command));
    vec![
        s.call("Get").get("/api/v1/applicationsets/{name}/rollout").read(on_set("get"), rollout::get),
        verb(RolloutVerb::Approve, "/api/v1/applicationsets/{name}/rollout/approve"),
        verb(RolloutVerb::Pause, "/api/v1/applicationsets/{name}/rollout/pause"),
        verb(RolloutVerb::Resume, "/api/v1/applicationsets/{name}/rollout/resume"),
        verb(RolloutVerb::Abort, "/api/v1/applicationsets/{name}/rollout/abort"),
        verb(RolloutVerb::Retry, "/api/v1/applicationsets/{name}/rollout/retry"),
        holds.call("List").get("/api/v1/holds")
            .read(filtered(APPLICATIONS), |call, _: &m::Empty| Ok(hold::list(call))),
        holds.call("Create").post("/api/v1/holds", "*")
            .run(on_object(APPLICATIONS, "update", hold::requested), hold::create),
        holds.call("Release").delete("/api/v1/holds/{name}")
            .run(on_object(APPLICATIONS, "update", hold::addressed), hold::release),
        Service("argosy.FleetService").call("List").get("/api/v1/fleet").read(filtered(APPLICATIONS), fleet::list),
    ]
}

#[rustfmt::skip]
fn projects() -> Vec<Route> {
    let s = Service("project.ProjectService");
    let named = |action| on_object(PROJECTS, action, |_, it: &m::ProjectQuery| project::requested(&it.name));
    vec![
        s.call("List").get("/api/v1/projects")
            .read(filtered(PROJECTS), |call, _: &m::ProjectQuery| Ok(project::list(call))),
        s.call("Get").get("/api/v1/projects/{name}").run(named("get"), project::get),
        s.call("GetDetailedProject").get("/api/v1/projects/{name}/detailed").run(named("get"), project::detailed),
        s.call("GetGlobalProjects").get("/api/v1/projects/{name}/globalprojects").run(named("get"), project::global_projects),
        s.call("GetSyncWindowsState").get("/api/v1/projects/{name}/syncwindows").run(named("get"), project::open_windows),
        s.call("ListEvents").get("/api/v1/projects/{name}/events").run(named("get"), events::of_project),
        s.call("Delete").delete("/api/v1/projects/{name}").run(named("delete"), project::write::delete),
        s.call("Create").post("/api/v1/projects", "*").run(
            on_object(PROJECTS, "create", |_, it: &m::ProjectCreateRequest| project::requested(&it.project.metadata.name)),
            project::write::create),
        s.call("Update").put("/api/v1/projects/{project.metadata.name}", "*").run(
            on_object(PROJECTS, "update", |_, it: &m::ProjectUpdateRequest| project::requested(&it.project.metadata.name)),
            project::write::update),
        // Members of a role manage its tokens, so the handlers ask for `update` or membership.
        s.call("CreateToken").post("/api/v1/projects/{project}/roles/{role}/token", "*").run(
            on_object(PROJECTS, "get", |_, it: &m::ProjectTokenCreateRequest| project::requested(&it.project)),
            project::tokens::create),
        s.call("DeleteToken").delete("/api/v1/projects/{project}/roles/{role}/token/{iat}").run(
            on_object(PROJECTS, "get", |_, it: &m::ProjectTokenDeleteRequest| project::requested(&it.project)),
            project::tokens::delete),
    ]
}

#[rustfmt::skip]
fn clusters() -> Vec<Route> {
    let s = Service("cluster.ClusterService");
    let named = |action| on_object(CLUSTERS, action, cluster::addressed);
    vec![
        s.call("List").get("/api/v1/clusters")
            .read(filtered(CLUSTERS), |call, query| Ok(cluster::list(call, query))),
        s.call("Get").get("/api/v1/clusters/{id.value}").run(named("get"), cluster::get),
        s.call("Create").post("/api/v1/clusters", "cluster")
            .run(on_object(CLUSTERS, "create", cluster::write::requested), cluster::write::create),
        s.call("Update").put("/api/v1/clusters/{id.value}", "cluster").run(
            on_object(CLUSTERS, "update", |call, it| cluster::addressed(call, &cluster::write::updated(it))),
            cluster::write::update),
        s.call("Delete").delete("/api/v1/clusters/{id.value}").run(named("delete"), cluster::write::delete),
        s.call("InvalidateCache").post("/api/v1/clusters/{id.value}/invalidate-cache", "*")
            .run(named("update"), cluster::rediscover),
    ]
}

/// A right on the stored repository that the request names.
fn on_stored<R: m::NamesRepository>(kind: RepositoryKind, action: &'static str) -> Rule<R> {
    on_object(kind.resource(), action, move |call, request: &R| {
        kind.addressed(call, request.address())
    })
}

/// A right on the address in the request, whatever is stored.
fn on_address<R: m::NamesRepository>(kind: RepositoryKind, action: &'static str) -> Rule<R> {
    on_object(kind.resource(), action, |_, request: &R| repo::requested(request.address()))
}

#[rustfmt::skip]
fn repositories() -> Vec<Route> {
    const KIND: RepositoryKind = RepositoryKind::Repositories;
    let s = Service("repository.RepositoryService");
    let mut routes = repository_calls(KIND, [
        s.call("ListRepositories").get("/api/v1/repositories"),
        s.call("Get").get("/api/v1/repositories/{repo}"),
        s.call("CreateRepository").post("/api/v1/repositories", "repo"),
        s.call("UpdateRepository").put("/api/v1/repositories/{repo.repo}", "repo"),
        s.call("DeleteRepository").delete("/api/v1/repositories/{repo}"),
        s.call("ValidateAccess").post("/api/v1/repositories/{repo}/validate", "repo"),
    ]);

    routes.extend([
        s.call("ListRefs").get("/api/v1/repositories/{repo}/refs").run(on_stored(KIND, "get"), repo::browse::refs),
        s.call("ListOCITags").get("/api/v1/repositories/{repo}/oci-tags").run(on_stored(KIND, "get"), repo::browse::oci_tags),
        s.call("GetHelmCharts").get("/api/v1/repositories/{repo}/helmcharts").run(on_stored(KIND, "get"), repo::browse::charts),
        s.call("GetAppDetails").post("/api/v1/repositories/{source.repoURL}/appdetails", "*")
            .run(on_stored(KIND, "get"), repo::browse::details),
        s.call("ListApps").get("/api/v1/repositories/{repo}/apps").run(on_stored(KIND, "get"), repo::browse::applications),
    ]);
    routes
}

#[rustfmt::skip]
fn write_repositories() -> Vec<Route> {
    let s = Service("repository.RepositoryService");
    repository_calls(RepositoryKind::WriteRepositories, [
        s.call("ListWriteRepositories").get("/api/v1/write-repositories"),
        s.call("GetWrite").get("/api/v1/write-repositories/{repo}"),
        s.call("CreateWriteRepository").post("/api/v1/write-repositories", "repo"),
        s.call("UpdateWriteRepository").put("/api/v1/write-repositories/{repo.repo}", "repo"),
        s.call("DeleteWriteRepository").delete("/api/v1/write-repositories/{repo}"),
        s.call("ValidateWriteAccess").post("/api/v1/write-repositories/{repo}/validate", "repo"),
    ])
}

#[rustfmt::skip]
fn repository_calls(kind: RepositoryKind, [list, get, create, update, delete, validate]: [Draft; 6]) -> Vec<Route> {
    vec![
        list.run(filtered(kind.resource()), move |call, query| kind.list(call, query)),
        get.run(on_stored(kind, "get"), move |call, query| kind.get(call, query)),
        create.run(on_address(kind, "create"), move |call, it: m::RepoCreateRequest| kind.create(call, it.repo, it.upsert)),
        update.run(on_stored(kind, "update"), move |call, it: m::RepoUpdateRequest| kind.update(call, it.repo)),
        delete.run(on_stored(kind, "delete"), move |call, query: m::RepoQuery| kind.delete(call, query)),
        validate.run(on_address(kind, "create"), move |call, query| kind.validate(call, query)),
    ]
}

#[rustfmt::skip]
fn credential_templates() -> Vec<Route> {
    let s = Service("repocreds.RepoCredsService");
    let for_reading = template_calls(RepositoryKind::Templates, [
        s.call("ListRepositoryCredentials").get("/api/v1/repocreds"),
        s.call("CreateRepositoryCredentials").post("/api/v1/repocreds", "creds"),
        s.call("UpdateRepositoryCredentials").put("/api/v1/repocreds/{creds.url}", "creds"),
        s.call("DeleteRepositoryCredentials").delete("/api/v1/repocreds/{url}"),
    ]);

    let for_writing = template_calls(RepositoryKind::WriteTemplates, [
        s.call("ListWriteRepositoryCredentials").get("/api/v1/write-repocreds"),
        s.call("CreateWriteRepositoryCredentials").post("/api/v1/write-repocreds", "creds"),
        s.call("UpdateWriteRepositoryCredentials").put("/api/v1/write-repocreds/{creds.url}", "creds"),
        s.call("DeleteWriteRepositoryCredentials").delete("/api/v1/write-repocreds/{url}"),
    ]);
    for_reading.into_iter().chain(for_writing).collect()
}

#[rustfmt::skip]
fn template_calls(kind: RepositoryKind, [list, create, update, delete]: [Draft; 4]) -> [Route; 4] {
    [
        list.run(filtered(kind.resource()), move |call, query| ready(kind.list_templates(&call, &query))),
        create.run(on_address(kind, "create"), move |call, it: m::RepoCredsCreateRequest| kind.create(call, it.creds, it.upsert)),
        update.run(on_address(kind, "update"), move |call, it: m::RepoCredsUpdateRequest| kind.update(call, it.creds)),
        delete.run(on_address(kind, "delete"), move |call, query: m::RepoCredsQuery| kind.delete(call, query)),
    ]
}

#[rustfmt::skip]
fn certificates() -> Vec<Route> {
    let s = Service("certificate.CertificateService");
    vec![
        s.call("ListCertificates").get("/api/v1/certificates")
            .read(on_all(CERTIFICATES, "get"), |call, query| Ok(certificate::list(call, query))),
        s.call("CreateCertificate").post("/api/v1/certificates", "certificates")
            .run(on_all(CERTIFICATES, "create"), certificate::create),
        s.call("DeleteCertificate").delete("/api/v1/certificates")
            .run(on_all(CERTIFICATES, "delete"), certificate::delete),
    ]
}

#[rustfmt::skip]
fn gpg_keys() -> Vec<Route> {
    let s = Service("gpgkey.GPGKeyService");
    vec![
        s.call("List").get("/api/v1/gpgkeys").run(on_all(GPG_KEYS, "get"), gpg_keys::list),
        s.call("Get").get("/api/v1/gpgkeys/{keyID}").run(on_all(GPG_KEYS, "get"), gpg_keys::get),
        s.call("Create").post("/api/v1/gpgkeys", "publickey").run(on_all(GPG_KEYS, "create"), gpg_keys::create),
        s.call("Delete").delete("/api/v1/gpgkeys").run(on_all(GPG_KEYS, "delete"), gpg_keys::delete),
    ]
}

#[rustfmt::skip]
fn links_and_names() -> Vec<Route> {
    let (apps, names) = (Service("application.ApplicationService"), Service("notification.NotificationService"));
    vec![
        apps.call("ListLinks").get("/api/v1/applications/{name}/links").read(on_application("get"), links::of_application),
        apps.call("ListResourceLinks").get("/api/v1/applications/{name}/resource/links")
            .run(on_application("get"), links::of_resource),
        Service("project.ProjectService").call("ListLinks").get("/api/v1/projects/{name}/links")
            .read(on_object(PROJECTS, "get", |_, it: &m::ProjectQuery| project::requested(&it.name)), links::of_project),
        names.call("ListServices").get("/api/v1/notifications/services")
            .read(any_caller(), |call, _: &m::Empty| Ok(settings::notification_names(call, 0))),
        names.call("ListTemplates").get("/api/v1/notifications/templates")
            .read(any_caller(), |call, _: &m::Empty| Ok(settings::notification_names(call, 1))),
        names.call("ListTriggers").get("/api/v1/notifications/triggers")
            .read(any_caller(), |call, _: &m::Empty| Ok(settings::notification_names(call, 2))),
        Service("cluster.SettingsService").call("GetPlugins").get("/api/v1/settings/plugins").run(any_caller(), settings::plugins),
    ]
}
