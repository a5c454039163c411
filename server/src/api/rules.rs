//! The access rules that the table's rows choose from. Each turns a request into what it needs.

use super::Call;
use super::access::{ApplicationRight, Requirement};
use crate::error::{CallError, Outcome};
use crate::messages::{NamesApplication, NamesObject, NamesSet, SessionCreateRequest};

type Require<R> = Box<dyn Fn(&Call, &R) -> Outcome<Requirement> + Send + Sync>;

pub(super) struct Rule<R> {
    pub access: Access,
    pub require: Require<R>,
}

/// What can be said of a rule without a request.
pub(crate) enum Access {
    Public,
    AnyCaller,
    /// Lists only those of these resources that the caller may `get`.
    Filtered(&'static str),
    /// A right, as a policy writes it.
    Right(String),
}

impl Access {
    /// For the OpenAPI document.
    pub fn describe(&self) -> String {
        match self {
            Self::Public => "Needs no token.".to_owned(),
            Self::AnyCaller => "Needs a token, and no right.".to_owned(),
            Self::Filtered(resource) => format!("Shows what `{resource}, get` allows."),
            Self::Right(right) => format!("Needs `{right}`."),
        }
    }
}

fn rule<R>(
    access: Access,
    require: impl Fn(&Call, &R) -> Outcome<Requirement> + Send + Sync + 'static,
) -> Rule<R> {
    Rule { access, require: Box::new(require) }
}

pub(super) fn public<R>() -> Rule<R> {
    rule(Access::Public, |_, _| Ok(Requirement::Nothing))
}

pub(super) fn password() -> Rule<SessionCreateRequest> {
    rule(Access::Public, |_, request: &SessionCreateRequest| {
        Ok(Requirement::Password(request.username.clone()))
    })
}

pub(super) fn any_caller<R>() -> Rule<R> {
    rule(Access::AnyCaller, |_, _| Ok(Requirement::Token))
}

pub(super) fn filtered<R>(resource: &'static str) -> Rule<R> {
    rule(Access::Filtered(resource), |_, _| Ok(Requirement::Token))
}

/// An empty name is the caller's own.
pub(super) fn on_account<R: 'static>(action: &'static str, name: fn(&R) -> &str) -> Rule<R> {
    rule(Access::Right(format!("accounts, {action}")), move |call, request| {
        let name = Some(name(request)).filter(|name| !name.is_empty());
        Ok(Requirement::Account { name: name.unwrap_or(&call.caller.subject).to_owned(), action })
    })
}

/// `object` gives the object as policies name it.
pub(super) fn on_object<R>(
    resource: &'static str,
    action: &'static str,
    object: impl Fn(&Call, &R) -> Outcome<String> + Send + Sync + 'static,
) -> Rule<R> {
    rule(Access::Right(format!("{resource}, {action}")), move |call, request| {
        Ok(Requirement::Object { resource, action, object: object(call, request)? })
    })
}

/// For resources that policies do not tell apart.
pub(super) fn on_all<R>(resource: &'static str, action: &'static str) -> Rule<R> {
    on_object(resource, action, |_, _| Ok(String::new()))
}

pub(super) fn on_set<R: NamesSet>(action: &'static str) -> Rule<R> {
    rule(Access::Right(format!("applicationsets, {action}")), move |call, request: &R| {
        let (namespace, name) = request.set();
        Ok(Requirement::ApplicationSet { name: call.object_name(namespace, name), action })
    })
}

pub(super) fn on_application<R: NamesApplication>(action: &'static str) -> Rule<R> {
    rule(Access::Right(format!("applications, {action}")), move |call, request: &R| {
        application(call, request, ApplicationRight::Action(action))
    })
}

pub(super) fn on_resource<R: NamesApplication + NamesObject>(verb: &'static str) -> Rule<R> {
    let right = format!("applications, {verb}/GROUP/KIND/NAMESPACE/NAME");
    rule(Access::Right(right), move |call, request: &R| {
        application(call, request, ApplicationRight::OnResource(verb, request.key()))
    })
}

pub(super) fn resource_action<R: NamesApplication + NamesObject + 'static>(
    action: fn(&R) -> &str,
) -> Rule<R> {
    rule(
        Access::Right("applications, action/GROUP/KIND/ACTION".into()),
        move |call, request: &R| {
            let right = ApplicationRight::ResourceAction(action(request).to_owned(), request.key());
            application(call, request, right)
        },
    )
}

pub(super) fn logs<R: NamesApplication>() -> Rule<R> {
    rule(Access::Right("logs, get".into()), |call, request: &R| {
        application(call, request, ApplicationRight::Logs)
    })
}

fn application(
    call: &Call,
    request: &dyn NamesApplication,
    right: ApplicationRight,
) -> Outcome<Requirement> {
    let mut projects = request.projects();
    projects.retain(|project| !project.is_empty());
    projects.dedup();
    if projects.len() > 1 {
        return Err(CallError::invalid("name at most one project for one Application"));
    }

    let (namespace, name) = request.application();
    let claimed_project = projects.pop().map(str::to_owned);
    Ok(Requirement::Application { name: call.object_name(namespace, name), claimed_project, right })
}
