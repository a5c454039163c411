//! ApplicationSets.

use std::sync::Arc;

use argosy_cluster::{DeleteOptions, Hub};
use argosy_model::names::annotation::{APPROVE_DELETION, DEPENDS_ON};
use argosy_model::{Application, ApplicationSet, GROUP, Resource, ResourceStatus, VERSION};
use serde_json::Value;

use super::edit::{self, InProject, differences, modify};
use super::listing::{self, Filter};
use super::watch::Watched;
use crate::api::{Call, List, Streamed, find};
use crate::error::{CallError, Code, Outcome};
use crate::json::{Fields, to_json};
use crate::messages::{
    ApplicationSetCreateRequest, ApplicationSetGenerateRequest, ApplicationSetGenerateResponse,
    ApplicationSetListQuery, ApplicationSetQuery, ApplicationSetTree, ApplicationSetWatchEvent,
    ApplicationSetWatchQuery, ApproveDeletionsRequest, Empty, HeldDeletions, ResourceNode,
    ResourceRef, Whole,
};
use crate::names::check_name;
use crate::rbac::{APPLICATION_SETS, APPLICATIONS};

pub fn list(call: &Call, query: &ApplicationSetListQuery) -> Outcome<List<Whole<ApplicationSet>>> {
    let filter = Filter::new(&query.appset_namespace, "", &query.projects, &query.selector)?;
    let rights = call.rights();

    let keep =
        |set: &ApplicationSet| filter.matches(set) && rights.allow_application_set("get", set);
    Ok(listing::reply(listing::sorted(call.hub().application_sets(), &keep), ""))
}

pub fn watch(
    call: &Call,
    query: &ApplicationSetWatchQuery,
) -> Outcome<Streamed<ApplicationSetWatchEvent>> {
    let filter =
        Filter::new(&query.app_set_namespace, &query.name, &query.projects, &query.selector)?;
    let watched = Watched {
        store: Hub::application_sets,
        filter: Arc::new(filter.for_watch(call)),
        permits: |call, set| call.rights().allow_application_set("get", set),
    };

    let event = |kind, application_set| ApplicationSetWatchEvent { kind, application_set };
    Ok(watched.stream(call, &query.resource_version, event))
}

pub fn get(call: &Call, _: &ApplicationSetQuery) -> Outcome<Whole<ApplicationSet>> {
    call.application_set().cloned().map(Whole)
}

pub fn tree(call: &Call, _: &ApplicationSetQuery) -> Outcome<ApplicationSetTree> {
    let set = call.application_set()?;
    let parent = ResourceRef {
        group: GROUP.into(),
        version: VERSION.into(),
        kind: ApplicationSet::KIND.into(),
        namespace: set.metadata.namespace.clone(),
        name: set.metadata.name.clone(),
        uid: set.metadata.uid.clone(),
    };

    let nodes = set.status.resources.iter().map(|app| ResourceNode {
        group: GROUP.into(),
        version: VERSION.into(),
        kind: Application::KIND.into(),
        namespace: parent.namespace.clone(),
        name: app.name.clone(),
        health: app.health.clone(),
        parent_refs: vec![parent.clone()],
        ..ResourceNode::default()
    });
    Ok(ApplicationSetTree { nodes: nodes.collect() })
}

/// The set in the request, as policies name it.
pub fn requested(call: &Call, set: &ApplicationSet) -> Outcome<String> {
    check_name("metadata.name", &set.metadata.name)?;
    Ok(call.rights().object(set.project(), &set.metadata))
}

/// The set in the request, if the caller may create it in every project that it can reach.
fn admitted(call: &Call, given: ApplicationSet) -> Outcome<ApplicationSet> {
    let ApplicationSet { metadata, spec, .. } = given;
    let metadata = edit::fresh_metadata(metadata, call.hub().namespace());
    if !call.hub().application_sets().namespaces().contains(&metadata.namespace) {
        return Err(CallError::denied().during(&format!(
            "namespace {} is not enabled for ApplicationSets",
            metadata.namespace
        )));
    }

    let set = ApplicationSet { metadata, spec, ..ApplicationSet::default() };
    let generators = to_json(&set.spec.generators);
    let (rights, mut projects) = (call.rights(), vec![set.project()]);
    overriding_projects(&generators, &mut projects);

    if to_json(&set.spec).to_string().contains(DEPENDS_ON)
        && !rights.allow(APPLICATIONS, "get", "*/*")
    {
        return Err(CallError::denied()
            .during(&format!("{DEPENDS_ON} in a template can name any Application")));
    }

    for project in projects.into_iter().filter(|_| !call.is_trusted()) {
        if project.contains("{{") {
            return Err(CallError::invalid(
                "the API takes no ApplicationSet with a templated project; apply it with kubectl",
            ));
        }
        rights.require(APPLICATION_SETS, "create", &rights.object(project, &set.metadata))?;
        call.hub().project(project).map_err(|error| CallError::invalid(error.to_string()))?;
    }

    Ok(set)
}

/// A generator's own template, at any depth, can name another project.
fn overriding_projects<'a>(generators: &'a Value, projects: &mut Vec<&'a str>) {
    let settings = generators
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_object)
        .flat_map(|one| one.values());

    for setting in settings {
        projects
            .extend(Some(setting.text("template.spec.project")).filter(|name| !name.is_empty()));
        overriding_projects(&setting["generators"], projects);
    }
}

async fn generated(call: &Call, set: &ApplicationSet) -> Outcome<Vec<Application>> {
    let applications = call.api.backend().generators.generate(set).await;
    applications.map_err(|error| {
        Code::InvalidArgument.caused_by(&error).during("could not generate Applications")
    })
}

pub async fn generate(
    call: Call,
    request: ApplicationSetGenerateRequest,
) -> Outcome<ApplicationSetGenerateResponse> {
    let applications = generated(&call, &admitted(&call, request.application_set)?).await?;
    let applications = applications.into_iter().map(|app| Whole(Arc::new(app))).collect();
    Ok(ApplicationSetGenerateResponse { applications })
}

pub async fn create(
    call: Call,
    request: ApplicationSetCreateRequest,
) -> Outcome<Whole<ApplicationSet>> {
    let mut set = admitted(&call, request.applicationset)?;
    if request.dry_run {
        set.status.resources = generated(&call, &set).await?.into_iter().map(as_resource).collect();
        return Ok(Whole(Arc::new(set)));
    }

    match call.hub().application_sets().create(&set.to_value()).await {
        Ok(created) => {
            call.record(&*created, "ResourceCreated", "created ApplicationSet");
            Ok(Whole(created))
        }
        Err(error) if error.code() == Some(409) => {
            upsert(&call, &set, request.upsert).await.map(Whole)
        }
        Err(error) => Err(error.into()),
    }
}

fn as_resource(app: Application) -> ResourceStatus {
    ResourceStatus {
        group: GROUP.into(),
        version: VERSION.into(),
        kind: Application::KIND.into(),
        namespace: app.metadata.namespace,
        name: app.metadata.name,
        ..ResourceStatus::default()
    }
}

async fn upsert(
    call: &Call,
    wanted: &ApplicationSet,
    may_update: bool,
) -> Outcome<Arc<ApplicationSet>> {
    let store = call.hub().application_sets();
    let existing = find(store, &wanted.metadata.object_name()).await;
    let existing =
        existing.ok_or_else(|| Code::Aborted.because("it was deleted meanwhile; try again"))?;
    let decide = |current: &ApplicationSet| {
        let metadata = edit::upserted(&current.metadata, &wanted.metadata);
        Ok(differences(current, &ApplicationSet { metadata, ..wanted.clone() }))
    };
    if decide(&existing)?.is_empty() {
        return Ok(existing);
    }
    if !may_update {
        return Err(edit::needs_upsert("ApplicationSet"));
    }
    if !call.rights().allow_application_set("update", &existing) {
        return Err(CallError::denied());
    }

    let updated = modify(store, &existing, &decide).await?;
    call.record(&*updated, "ResourceUpdated", "updated ApplicationSet");
    Ok(updated)
}

pub async fn delete(call: Call, _: ApplicationSetQuery) -> Outcome<Empty> {
    let set = call.application_set()?;
    // In the background, as kubectl does, so that the set's own finalizer decides the order.
    let propagation = argosy_cluster::Propagation::Background;
    let options = DeleteOptions {
        uid: Some(set.metadata.uid.clone()),
        propagation,
        ..DeleteOptions::default()
    };

    call.hub().application_sets().delete(&set.metadata.object_name(), &options).await?;
    call.record(&**set, "ResourceDeleted", "deleted ApplicationSet");
    Ok(Empty {})
}

pub fn held_deletions(call: &Call, _: &ApplicationSetQuery) -> Outcome<HeldDeletions> {
    let held = call.api.backend().generators.held_deletions(call.application_set()?);
    Ok(held.map_or_else(HeldDeletions::default, |held| HeldDeletions {
        token: held.token,
        names: held.names,
        count: held.count.try_into().unwrap_or(i64::MAX),
    }))
}

/// The token stands for one list of names, so an approval cannot cover what the caller never saw.
pub async fn approve(call: Call, request: ApproveDeletionsRequest) -> Outcome<Empty> {
    let token = request.token.as_str();
    let decide =
        |current: &ApplicationSet| match call.api.backend().generators.held_deletions(current) {
            None => Err(Code::FailedPrecondition.because("no deletion is being held")),
            Some(held) if held.token != token => Err(Code::FailedPrecondition
                .because("the held deletions have changed; look at them again")),
            Some(_) => {
                let mut annotations = current.metadata.annotations.clone();
                annotations.insert(APPROVE_DELETION.to_owned(), token.to_owned());
                Ok(vec![("/metadata/annotations", to_json(&annotations))])
            }
        };

    let set = modify(call.hub().application_sets(), call.application_set()?, &decide).await?;
    call.record(&*set, "DeletionApproved", &format!("approved the held deletions {token}"));
    Ok(Empty {})
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn projects_are_found_in_the_templates_of_nested_generators() {
        let template = |project| json!({"spec": {"project": project}});
        let inner =
            json!([{"git": {"template": template("deep")}}, {"list": {"template": template("")}}]);
        let generators = json!([{"matrix": {"generators": [{"merge": {"generators": inner}}], "template": template("top")}}]);
        let mut projects = Vec::new();
        overriding_projects(&generators, &mut projects);
        assert_eq!(projects, ["top", "deep"]);
    }
}
