//! Creates, changes and deletes projects.

use std::collections::BTreeSet;
use std::sync::Arc;

use argosy_cluster::DeleteOptions;
use argosy_model::{AppProject, AppProjectSpec, Application, Resource};

use super::{named, validate};
use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::handlers::edit::{self, Changes, differences, modify};
use crate::json::to_json;
use crate::messages::{Empty, ProjectCreateRequest, ProjectQuery, ProjectUpdateRequest, Whole};
use crate::rbac::{CLUSTERS, PROJECTS, REPOSITORIES};

fn admitted(call: &Call, given: AppProject) -> Outcome<AppProject> {
    let AppProject { mut metadata, spec, .. } = given;
    metadata.namespace.clear();
    let project = AppProject {
        metadata: edit::fresh_metadata(metadata, call.hub().namespace()),
        spec,
        ..AppProject::default()
    };
    validate::check(&project).map(|()| project)
}

pub async fn create(call: Call, request: ProjectCreateRequest) -> Outcome<Whole<AppProject>> {
    let wanted = admitted(&call, request.project)?;
    match call.hub().projects().create(&wanted.to_value()).await {
        Ok(created) => {
            call.record(&*created, "ResourceCreated", "created project");
            Ok(Whole(created))
        }
        Err(error) if error.code() == Some(409) => upsert(&call, wanted, request.upsert).await,
        Err(error) => Err(error.into()),
    }
}

async fn upsert(
    call: &Call,
    mut wanted: AppProject,
    may_update: bool,
) -> Outcome<Whole<AppProject>> {
    let existing = named(call, &wanted.metadata.name).await?;
    wanted.metadata = edit::upserted(&existing.metadata, &wanted.metadata);
    if changes(&existing, &wanted).is_empty() {
        return Ok(Whole(existing));
    }
    if !may_update {
        return Err(edit::needs_upsert("project"));
    }

    call.rights().require(PROJECTS, "update", &wanted.metadata.name)?;
    replace(call, &existing, &wanted, "").await
}

pub async fn update(call: Call, request: ProjectUpdateRequest) -> Outcome<Whole<AppProject>> {
    let seen = request.project.metadata.resource_version.clone();
    if request.project.spec == AppProjectSpec::default() && seen.is_empty() {
        return Err(CallError::invalid("project.spec is missing"));
    }

    let existing = named(&call, &request.project.metadata.name).await?;
    replace(&call, &existing, &admitted(&call, request.project)?, &seen).await
}

/// Clients read, change and send back a whole project, so a stale `seen` version is refused.
async fn replace(
    call: &Call,
    existing: &Arc<AppProject>,
    wanted: &AppProject,
    seen: &str,
) -> Outcome<Whole<AppProject>> {
    let decide = |current: &AppProject| {
        if !seen.is_empty() && seen != current.metadata.resource_version {
            return Err(
                Code::Aborted.because("the project has been modified; read it and try again")
            );
        }
        check_reach(call, &current.spec, &wanted.spec)?;
        check_applications(call, current, wanted)?;
        Ok(changes(current, wanted))
    };

    let updated = modify(call.hub().projects(), existing, &decide).await?;
    call.record(&*updated, "ResourceUpdated", "updated project");
    Ok(Whole(updated))
}

/// Tokens change only through their own calls, or an old copy would bring a revoked one back.
fn changes(current: &AppProject, wanted: &AppProject) -> Changes {
    let mut wanted = wanted.clone();
    for role in &mut wanted.spec.roles {
        let stored = current.spec.roles.iter().find(|stored| stored.name == role.name);
        role.jwt_tokens = stored.map(|stored| stored.jwt_tokens.clone()).unwrap_or_default();
    }

    let mut status = current.status.clone();
    status
        .jwt_tokens_by_role
        .retain(|name, _| wanted.spec.roles.iter().any(|role| role.name == *name));

    let mut changes = differences(current, &wanted);
    changes.extend((status != current.status).then(|| ("/status", to_json(&status))));
    changes
}

/// Changing what a project may reach needs the right to update those clusters and repositories.
fn check_reach(call: &Call, before: &AppProjectSpec, after: &AppProjectSpec) -> Outcome<()> {
    let places = |spec: &AppProjectSpec| -> BTreeSet<_> {
        let cluster = |place: &argosy_model::ApplicationDestination| {
            [&place.server, &place.name].map(String::clone).concat()
        };
        spec.destinations.iter().map(|place| (cluster(place), place.namespace.clone())).collect()
    };

    let kinds = |spec: &AppProjectSpec| {
        let AppProjectSpec {
            cluster_resource_whitelist: a,
            cluster_resource_blacklist: b,
            namespace_resource_whitelist: c,
            namespace_resource_blacklist: d,
            ..
        } = spec;
        to_json(&(a, b, c, d))
    };

    let (old, new, rights) = (places(before), places(after), call.rights());
    let untouched = |place: &&(String, String)| {
        old.contains(*place) && new.contains(*place) && kinds(before) == kinds(after)
    };

    for (cluster, _) in old.union(&new).filter(|place| !untouched(place)) {
        rights.require(CLUSTERS, "update", cluster)?;
    }

    let [old, new] = [before, after].map(|spec| spec.source_repos.iter().collect::<BTreeSet<_>>());
    old.symmetric_difference(&new).try_for_each(|url| rights.require(REPOSITORIES, "update", url))
}

fn applications_of(call: &Call, project: &AppProject) -> Vec<Arc<Application>> {
    let mut applications = call.hub().applications().list();
    applications.retain(|app| app.spec.project_name() == project.metadata.name);
    applications
}

/// Refuses a change that would strand Applications which the project permits now.
fn check_applications(call: &Call, current: &AppProject, wanted: &AppProject) -> Outcome<()> {
    let (config, all) = (call.api.config(), call.hub().projects().list());
    let effective = |project| {
        config
            .effective_project(project, &all)
            .map_err(|error| Code::FailedPrecondition.caused_by(&error))
    };

    let (before, after) = (effective(current)?, effective(wanted)?);
    let permitted = |project: &AppProject, app: &Application| {
        let to = &app.spec.destination;
        app.spec.sources().iter().all(|source| project.permits_source(source))
            && config
                .cluster_for(to)
                .is_ok_and(|cluster| project.permits_destination(&cluster, &to.namespace))
    };

    let stranded = applications_of(call, current)
        .into_iter()
        .filter(|app| permitted(&before, app) && !permitted(&after, app));
    match stranded.count() {
        0 => Ok(()),
        count => Err(CallError::invalid(format!(
            "the change would forbid the source or destination of {count} applications"
        ))),
    }
}

pub async fn delete(call: Call, query: ProjectQuery) -> Outcome<Empty> {
    let project = named(&call, &query.name).await?;
    if project.metadata.name == "default" {
        return Err(CallError::invalid("the default project cannot be deleted"));
    }

    let users = applications_of(&call, &project).len();
    if users > 0 {
        return Err(CallError::invalid(format!("project is referenced by {users} applications")));
    }

    let propagation = argosy_cluster::Propagation::Background;
    let options = DeleteOptions {
        uid: Some(project.metadata.uid.clone()),
        propagation,
        ..DeleteOptions::default()
    };

    call.hub().projects().delete(&project.metadata.object_name(), &options).await?;
    call.record(&*project, "ResourceDeleted", "deleted project");
    Ok(Empty {})
}
