//! The rule that a route's caller must meet before its handler runs.

use std::sync::Arc;

use argosy_cluster::Store;
use argosy_model::{ObjectName, Resource};

use super::call::{Call, Granted};
use crate::error::{CallError, Outcome};
use crate::json::Fields;
use crate::names::{is_name, without_password};
use crate::rbac::{ACCOUNTS, APPLICATION_SETS, APPLICATIONS, LOGS};

#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Needs no token.
    Public,
    /// Concerns only the caller.
    AnyCaller,
    /// Lists only those of these resources that the caller may `get`.
    Filtered(&'static str),
    /// This action on the Application that the request names.
    Application(&'static str),
    /// `update` or `delete`, on one of that Application's resources.
    Resource(&'static str),
    ResourceAction,
    Logs,
    ApplicationSet(&'static str),
    /// This action on the account that the request names, unless it is the caller's own.
    Account(&'static str),
    /// A resource, an action, and the object as policies name it.
    Object(&'static str, &'static str, fn(&Call) -> Outcome<String>),
}

impl Access {
    pub async fn check(self, call: &mut Call) -> Outcome<()> {
        if !matches!(self, Self::Public) {
            call.api.sessions().still_holds(&call.caller)?;
        }
        match self {
            Self::Public | Self::AnyCaller | Self::Filtered(_) => Ok(()),
            Self::Application(_) | Self::Resource(_) | Self::ResourceAction | Self::Logs => {
                self.grant_application(call).await
            }
            Self::ApplicationSet(action) => grant_application_set(call, action).await,
            Self::Account(_) if call.caller.is_account(account_name(call)) => Ok(()),
            Self::Account(action) => call.rights().require(ACCOUNTS, action, account_name(call)),
            Self::Object(resource, action, object) => {
                call.rights().require(resource, action, &object(call)?)
            }
        }
    }

    /// A missing Application and a forbidden one answer alike: with 403, or with 404 for a caller
    /// who names a project in which the request would be allowed.
    async fn grant_application(self, call: &mut Call) -> Outcome<()> {
        let name = application_name(call);
        let claimed = claimed_project(call)?;
        let allowed_in = |project: &str| {
            self.allows(call, &call.rights().object_named(project, &name.namespace, &name.name))
        };
        if claimed.as_deref().is_some_and(|project| !allowed_in(project)) {
            return Err(CallError::denied());
        }
        let app = match (find(call.hub().applications(), &name).await, &claimed) {
            (Some(app), Some(project)) if app.spec.project_name() == project => app,
            (_, Some(_)) => {
                return Err(CallError::not_found("applications.argoproj.io", &name.name));
            }
            (Some(app), None) if allowed_in(&app.spec.project) => app,
            (_, None) => return Err(call.hidden("applications.argoproj.io", &name.name)),
        };
        call.granted = Granted::Application(app);
        Ok(())
    }

    fn allows(self, call: &Call, object: &str) -> bool {
        let rights = call.rights();
        let may = |action: &str| rights.allow(APPLICATIONS, action, object);
        let [group, kind, namespace, name, action] =
            ["group", "kind", "namespace", "resourceName", "action"].map(|field| call.text(field));
        match self {
            // The reply to most changes shows the Application.
            Self::Application(action) => may("get") && may(action),
            Self::Logs => may("get") && rights.allow(LOGS, "get", object),
            Self::ResourceAction => may(&format!("action/{group}/{kind}/{action}")),
            Self::Resource(verb) => {
                let key = "server.rbac.disableApplicationFineGrainedRBACInheritance";
                let inherited = !call.api.config().requires(key, true) && may(verb);
                inherited || may(&format!("{verb}/{group}/{kind}/{namespace}/{name}"))
            }
            _ => false,
        }
    }

    /// What a call was about, for the audit log.
    pub fn object_of(self, call: &Call) -> String {
        match self {
            Self::Public | Self::AnyCaller | Self::Filtered(_) => String::new(),
            Self::Application(_) | Self::Logs => application_name(call).to_string(),
            Self::Resource(_) | Self::ResourceAction => {
                let part = ["kind", "namespace", "resourceName"].map(|field| call.text(field));
                format!("{} {}", application_name(call), part.join("/"))
            }
            Self::ApplicationSet(_) => application_set_name(call).to_string(),
            Self::Account(_) => account_name(call).to_owned(),
            Self::Object(_, _, object) => without_password(&object(call).unwrap_or_default()),
        }
    }

    /// For the OpenAPI document.
    pub fn describe(self) -> String {
        match self {
            Self::Public => "Needs no token.".to_owned(),
            Self::AnyCaller => "Needs a token, and no right.".to_owned(),
            Self::Filtered(resource) => format!("Shows what `{resource}, get` allows."),
            Self::Application(action) => format!("Needs `applications, {action}`."),
            Self::Resource(verb) => {
                format!("Needs `applications, {verb}/GROUP/KIND/NAMESPACE/NAME`.")
            }
            Self::ResourceAction => "Needs `applications, action/GROUP/KIND/ACTION`.".to_owned(),
            Self::Logs => "Needs `logs, get`.".to_owned(),
            Self::ApplicationSet(action) => format!("Needs `applicationsets, {action}`."),
            Self::Account(action) => format!("Needs `accounts, {action}`, except for one's own."),
            Self::Object(resource, action, _) => format!("Needs `{resource}, {action}`."),
        }
    }
}

/// A missing set and a hidden one answer alike. `argocd appset create` needs a 404 first, so
/// that is the answer for whoever may read a set of that name in any project.
async fn grant_application_set(call: &mut Call, action: &str) -> Outcome<()> {
    let name = application_set_name(call);
    let found = find(call.hub().application_sets(), &name).await;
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

fn application_name(call: &Call) -> ObjectName {
    let name =
        call.first_text(&["applicationName", "appName", "application.metadata.name", "name"]);
    call.object_name(call.first_text(&["appNamespace", "application.metadata.namespace"]), name)
}

fn application_set_name(call: &Call) -> ObjectName {
    call.object_name(call.text("appsetNamespace"), call.text("name"))
}

fn account_name(call: &Call) -> &str {
    match call.text("name") {
        "" => &call.caller.subject,
        name => name,
    }
}

fn claimed_project(call: &Call) -> Outcome<Option<String>> {
    let mut named = [call.texts("project"), call.texts("projects")].concat();
    named.push(call.text("project").to_owned());
    named.retain(|project| !project.is_empty());
    named.dedup();
    match named.len() {
        0 | 1 => Ok(named.pop()),
        _ => Err(CallError::invalid("name at most one project for one Application")),
    }
}
