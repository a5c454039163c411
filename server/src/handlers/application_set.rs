//! ApplicationSets.

use std::sync::Arc;

use argosy_cluster::{DeleteOptions, Hub};
use argosy_generators::APPROVE_DELETION;
use argosy_model::{Application, ApplicationSet, GROUP, Resource, VERSION};
use serde_json::{Value, json};

use super::edit::{self, InProject, differences, modify};
use super::listing::{self, Filter};
use super::watch::Watched;
use crate::api::{Call, Reply, find};
use crate::error::{CallError, Code, Outcome};
use crate::json::{Fields, compact, to_json};
use crate::names::check_name;
use crate::rbac::APPLICATION_SETS;

pub fn list(call: &Call) -> Outcome<Reply> {
    let (filter, rights) = (Filter::of(call)?, call.rights());
    let keep =
        |set: &ApplicationSet| filter.matches(set) && rights.allow_application_set("get", set);
    Ok(listing::reply(listing::sorted(call.hub().application_sets(), &keep), ""))
}

pub fn watch(call: &Call) -> Outcome<Reply> {
    let filter = Filter::for_watch(call)?;
    let watched = Watched {
        store: Hub::application_sets,
        field: "applicationSet",
        matches: Arc::new(move |set: &ApplicationSet| filter.matches(set)),
        permits: |call, set| call.rights().allow_application_set("get", set),
    };
    Ok(watched.stream(call))
}

pub fn get(call: &Call) -> Outcome<Reply> {
    Ok(call.application_set()?.to_value().into())
}

pub fn tree(call: &Call) -> Outcome<Reply> {
    let set = call.application_set()?;
    let metadata = &set.metadata;
    let parent = json!({
        "group": GROUP, "version": VERSION, "kind": ApplicationSet::KIND,
        "namespace": metadata.namespace, "name": metadata.name, "uid": metadata.uid,
    });
    let nodes = set.status.resources.iter().map(|app| {
        compact(json!({
            "group": GROUP, "version": VERSION, "kind": Application::KIND, "namespace": metadata.namespace,
            "name": app.name, "health": app.health, "parentRefs": [parent],
        }))
    });
    Ok(json!({"nodes": nodes.collect::<Value>()}).into())
}

fn given(call: &Call) -> &Value {
    call.request.get("applicationset").unwrap_or_else(|| call.at("applicationSet"))
}

/// The set in the request, as policies name it.
pub fn requested(call: &Call) -> Outcome<String> {
    let [project, namespace, name] =
        ["spec.template.spec.project", "metadata.namespace", "metadata.name"]
            .map(|path| given(call).text(path));
    check_name("metadata.name", name)?;
    Ok(call.rights().object_named(project, namespace, name))
}

/// The set in the request, if the caller may create it in every project that it can reach.
fn admitted(call: &Call) -> Outcome<ApplicationSet> {
    let ApplicationSet { metadata, spec, .. } = ApplicationSet::from_value(given(call).clone())?;
    let metadata = edit::fresh_metadata(metadata, call.hub().namespace());
    if !call.hub().application_sets().namespaces().contains(&metadata.namespace) {
        return Err(CallError::denied().during(&format!(
            "namespace {} is not enabled for ApplicationSets",
            metadata.namespace
        )));
    }
    let set = ApplicationSet { metadata, spec, ..ApplicationSet::default() };
    let (rights, mut projects) = (call.rights(), vec![set.project()]);
    overriding_projects(given(call).at("spec.generators"), &mut projects);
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

pub async fn generate(call: Call) -> Outcome<Reply> {
    let applications = generated(&call, &admitted(&call)?).await?;
    Ok(json!({"applications": applications.iter().map(Resource::to_value).collect::<Value>()})
        .into())
}

pub async fn create(call: Call) -> Outcome<Reply> {
    let set = admitted(&call)?;
    if call.flag("dryRun") {
        let named = |app: Application| json!({"group": GROUP, "version": VERSION, "kind": Application::KIND, "namespace": app.metadata.namespace, "name": app.metadata.name});
        let mut preview = set.to_value();
        preview["status"]["resources"] =
            generated(&call, &set).await?.into_iter().map(named).collect();
        return Ok(preview.into());
    }
    match call.hub().application_sets().create(&set.to_value()).await {
        Ok(created) => {
            call.record(&*created, "ResourceCreated", "created ApplicationSet");
            Ok(created.to_value().into())
        }
        Err(error) if error.code() == Some(409) => upsert(&call, &set).await,
        Err(error) => Err(error.into()),
    }
}

async fn upsert(call: &Call, wanted: &ApplicationSet) -> Outcome<Reply> {
    let store = call.hub().application_sets();
    let existing = find(store, &wanted.metadata.object_name()).await;
    let existing =
        existing.ok_or_else(|| Code::Aborted.because("it was deleted meanwhile; try again"))?;
    let decide = |current: &ApplicationSet| {
        let metadata = edit::upserted(&current.metadata, &wanted.metadata);
        Ok(differences(current, &ApplicationSet { metadata, ..wanted.clone() }))
    };
    if decide(&existing)?.is_empty() {
        return Ok(existing.to_value().into());
    }
    if !call.flag("upsert") {
        return Err(edit::needs_upsert("ApplicationSet"));
    }
    if !call.rights().allow_application_set("update", &existing) {
        return Err(CallError::denied());
    }
    let updated = modify(store, &existing, &decide).await?;
    call.record(&*updated, "ResourceUpdated", "updated ApplicationSet");
    Ok(updated.to_value().into())
}

pub async fn delete(call: Call) -> Outcome<Reply> {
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
    Ok(Reply::empty())
}

pub fn held_deletions(call: &Call) -> Outcome<Reply> {
    let held = call.api.backend().generators.held_deletions(call.application_set()?);
    Ok(held.map_or_else(Reply::empty, |held| {
        json!({"token": held.token, "names": held.names, "count": held.count}).into()
    }))
}

/// The token stands for one list of names, so an approval cannot cover what the caller never saw.
pub async fn approve(call: Call) -> Outcome<Reply> {
    let token = call.text("token");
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
    Ok(Reply::empty())
}

#[cfg(test)]
mod tests {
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
