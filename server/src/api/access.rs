//! What a route asks of its caller, before its handler runs.

use std::sync::Arc;

use argosy_cluster::Store;
use argosy_model::{ObjectKey, ObjectName, Resource};

use super::call::{Call, Granted};
use crate::error::{CallError, Outcome};
use crate::names::{is_name, without_password};
use crate::rbac::{ACCOUNTS, APPLICATION_SETS, APPLICATIONS, LOGS};

/// What one request needs.
#[derive(Clone)]
pub(crate) enum Requirement {
    Nothing,
    /// The password of this user, which the handler checks.
    Password(String),
    Token,
    Application {
        name: ObjectName,
        claimed_project: Option<String>,
        right: ApplicationRight,
    },
    ApplicationSet {
        name: ObjectName,
        action: &'static str,
    },
    /// Nothing, if the account is the caller's own.
    Account {
        name: String,
        action: &'static str,
    },
    Object {
        resource: &'static str,
        action: &'static str,
        object: String,
    },
}

#[derive(Clone)]
pub(crate) enum ApplicationRight {
    Action(&'static str),
    /// `update` or `delete`, on one of its resources.
    OnResource(&'static str, ObjectKey),
    ResourceAction(String, ObjectKey),
    Logs,
}

impl Requirement {
    pub async fn check(&self, call: &mut Call) -> Outcome<()> {
        match self {
            Self::Nothing | Self::Password(_) | Self::Token => Ok(()),
            Self::Application { name, claimed_project, right } => {
                grant_application(call, name, claimed_project.as_deref(), right).await
            }
            Self::ApplicationSet { name, action } => {
                grant_application_set(call, name, action).await
            }
            Self::Account { name, .. } if call.caller.is_account(name) => Ok(()),
            Self::Account { name, action } => call.rights().require(ACCOUNTS, action, name),
            Self::Object { resource, action, object } => {
                call.rights().require(resource, action, object)
            }
        }
    }

    /// What the call is about, for the audit log.
    pub fn object(&self) -> String {
        use ApplicationRight::{OnResource, ResourceAction};

        match self {
            Self::Nothing | Self::Password(_) | Self::Token => String::new(),
            Self::Application {
                name, right: OnResource(_, key) | ResourceAction(_, key), ..
            } => {
                format!("{name} {}/{}/{}", key.kind, key.namespace, key.name)
            }
            Self::Application { name, .. } | Self::ApplicationSet { name, .. } => name.to_string(),
            Self::Account { name, .. } => name.clone(),
            Self::Object { object, .. } => without_password(object),
        }
    }
}

impl ApplicationRight {
    fn is_granted(&self, call: &Call, object: &str) -> bool {
        let rights = call.rights();
        let may = |action: &str| rights.allow(APPLICATIONS, action, object);

        match self {
            // The reply to most changes shows the Application.
            Self::Action(action) => may("get") && may(action),
            Self::Logs => may("get") && rights.allow(LOGS, "get", object),
            Self::ResourceAction(action, key) => {
                may(&format!("action/{}/{}/{action}", key.group, key.kind))
            }
            Self::OnResource(verb, key) => {
                let setting = "server.rbac.disableApplicationFineGrainedRBACInheritance";
                let inherited = !call.api.config().requires(setting, true) && may(verb);
                inherited || may(&format!("{verb}/{key}"))
            }
        }
    }
}

/// A missing Application and a forbidden one answer alike: with 403, or with 404 for a caller
/// who names a project in which the request would be allowed.
async fn grant_application(
    call: &mut Call,
    name: &ObjectName,
    claimed: Option<&str>,
    right: &ApplicationRight,
) -> Outcome<()> {
    let allowed_in = |project: &str| {
        right.is_granted(call, &call.rights().object_named(project, &name.namespace, &name.name))
    };
    if claimed.is_some_and(|project| !allowed_in(project)) {
        return Err(CallError::denied());
    }

    let app = match (find(call.hub().applications(), name).await, claimed) {
        (Some(app), Some(project)) if app.spec.project_name() == project => app,
        (_, Some(_)) => return Err(CallError::not_found("applications.argoproj.io", &name.name)),
        (Some(app), None) if allowed_in(&app.spec.project) => app,
        (_, None) => return Err(call.hidden("applications.argoproj.io", &name.name)),
    };
    call.granted = Granted::Application(app);
    Ok(())
}

/// A missing set and a hidden one answer alike. `argocd appset create` needs a 404 first, so
/// that is the answer for whoever may read a set of that name in any project.
async fn grant_application_set(call: &mut Call, name: &ObjectName, action: &str) -> Outcome<()> {
    let found = find(call.hub().application_sets(), name).await;
    let rights = call.rights();
    let Some(set) = found.filter(|set| rights.allow_application_set("get", set)) else {
        let projects = call.hub().projects().list();
        let mut projects =
            projects.iter().map(|project| project.metadata.name.as_str()).chain(["default"]);
        let could_see = projects.any(|project| {
            rights.allow(
                APPLICATION_SETS,
                "get",
                &rights.object_named(project, &name.namespace, &name.name),
            )
        });
        let absent = CallError::not_found("applicationsets.argoproj.io", &name.name);
        return Err(if could_see { absent } else { CallError::denied() });
    };

    if !rights.allow_application_set(action, &set) {
        return Err(CallError::denied());
    }

    call.granted = Granted::ApplicationSet(set);
    Ok(())
}

/// Asks the API server after a miss, since the object may be newer than the watch.
pub(crate) async fn find<T: Resource>(store: &Store<T>, name: &ObjectName) -> Option<Arc<T>> {
    match store.get(name) {
        None if is_name(&name.name) && store.namespaces().contains(&name.namespace) => {
            store.fetch(name).await.ok().flatten()
        }
        known => known,
    }
}
