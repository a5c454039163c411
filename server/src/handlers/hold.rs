//! Holds. One on an Application needs the right to update that; any other, to update them all.

use std::sync::Arc;

use argosy_cluster::DeleteOptions;
use argosy_model::{Hold, HoldSpec, LabelSelector, ObjectMeta, Resource, Time};
use chrono::TimeDelta;

use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::messages::{Empty, HoldInfo, HoldInfoList, HoldQuery};
use crate::names::check_name;
use crate::rbac::APPLICATIONS;

const EVERY_APPLICATION: &str = "*/*";
const LONGEST: TimeDelta = TimeDelta::days(90);
const LONGEST_REASON: usize = 1000;

/// What a hold is on, as policies name it.
fn object(call: &Call, application: &str) -> String {
    let (namespace, name) = application.split_once('/').unwrap_or(("", application));
    let app = call.hub().applications().get(&call.object_name(namespace, name));

    app.map_or_else(
        || EVERY_APPLICATION.to_owned(),
        |app| call.rights().object(&app.spec.project, &app.metadata),
    )
}

pub fn requested(call: &Call, request: &HoldInfo) -> Outcome<String> {
    check_name("name", &request.name)?;
    Ok(object(call, &request.application))
}

pub fn addressed(call: &Call, query: &HoldQuery) -> Outcome<String> {
    check_name("name", &query.name)?;
    Ok(object(call, find(call, &query.name).as_ref().map_or("", |hold| &hold.spec.application)))
}

fn find(call: &Call, name: &str) -> Option<Arc<Hold>> {
    call.hub().gates().holds.get(&call.object_name("", name))
}

/// With the Applications that the caller may see.
fn info(call: &Call, hold: &Hold) -> HoldInfo {
    let (config, rights) = (call.api.config(), call.rights());
    let covered =
        call.hub().applications().list().into_iter().filter(|app| hold.covers(app, &config));
    let applications = covered.map(|app| i64::from(rights.allow_application("get", &app))).sum();

    let HoldSpec { application, cluster, selector, reason, requested_by, until } =
        hold.spec.clone();
    HoldInfo {
        name: hold.metadata.name.clone(),
        application,
        cluster,
        selector,
        reason,
        requested_by,
        until,
        applications,
    }
}

pub fn list(call: &Call) -> HoldInfoList {
    let sees_all = call.rights().allow(APPLICATIONS, "get", EVERY_APPLICATION);
    let active =
        call.hub().gates().holds.list().into_iter().filter(|hold| hold.is_active(Time::now()));

    HoldInfoList {
        items: active
            .map(|hold| info(call, &hold))
            .filter(|it| sees_all || it.applications > 0)
            .collect(),
    }
}

pub async fn create(call: Call, request: HoldInfo) -> Outcome<HoldInfo> {
    let HoldInfo { name, application, cluster, selector, reason, until, .. } = request;
    let spec = HoldSpec {
        application,
        cluster,
        selector,
        reason,
        requested_by: call.caller.username.clone(),
        until,
    };
    validate(&call, &spec)?;

    let metadata =
        ObjectMeta { name, namespace: call.hub().namespace().into(), ..ObjectMeta::default() };
    match call.hub().gates().holds.create(&Hold { metadata, spec }.to_value()).await {
        Err(error) if error.is_not_found() => {
            Err(Code::FailedPrecondition
                .because("holds need the CRDs that `argosy crds --own` prints"))
        }
        created => Ok(info(&call, &*created?)),
    }
}

/// A misspelt name would hold nothing, while its author believes otherwise.
fn validate(call: &Call, spec: &HoldSpec) -> Outcome<()> {
    let HoldSpec { application, cluster, selector, reason, until, .. } = spec;
    let length = until.map_or(TimeDelta::zero(), |until| until.0 - Time::now().0);
    LabelSelector::parse(selector).map_err(|error| CallError::invalid(error.to_string()))?;

    let problem = if [application, cluster, selector].iter().all(|it| it.trim().is_empty()) {
        "a hold needs an Application, a cluster or a selector".to_owned()
    } else if !application.is_empty() && object(call, application) == EVERY_APPLICATION {
        format!("there is no Application {application}")
    } else if !cluster.is_empty()
        && !call.api.config().clusters().iter().any(|it| [&it.name, &it.server].contains(&cluster))
    {
        format!("there is no cluster {cluster}")
    } else if reason.trim().is_empty() || reason.len() > LONGEST_REASON {
        format!("a hold needs a reason, of at most {LONGEST_REASON} bytes")
    } else if length <= TimeDelta::zero() || length > LONGEST {
        format!("a hold must end in the future, and within {} days", LONGEST.num_days())
    } else {
        return Ok(());
    };
    Err(CallError::invalid(problem))
}

pub async fn release(call: Call, query: HoldQuery) -> Outcome<Empty> {
    let hold = find(&call, &query.name).ok_or_else(|| CallError::not_found("hold", &query.name))?;
    call.rights().require(APPLICATIONS, "update", &object(&call, &hold.spec.application))?;

    let options =
        DeleteOptions { uid: Some(hold.metadata.uid.clone()), ..DeleteOptions::default() };
    call.hub().gates().holds.delete(&hold.metadata.object_name(), &options).await?;
    Ok(Empty {})
}
