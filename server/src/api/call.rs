//! What a handler gets beside its request.

use std::sync::Arc;

use argosy_cluster::{EventKind, Hub};
use argosy_model::{Application, ApplicationSet, ObjectName, Resource};

use super::{Api, Rights};
use crate::auth::{Caller, Origin};
use crate::error::{CallError, Outcome};

#[derive(Clone)]
pub(crate) struct Call {
    pub api: Api,
    pub caller: Caller,
    pub(super) granted: Granted,
}

/// The object that the access rule looked up. A handler acts on this very one.
#[derive(Clone)]
pub(super) enum Granted {
    Nothing,
    Application(Arc<Application>),
    ApplicationSet(Arc<ApplicationSet>),
}

impl Call {
    pub(super) fn new(api: Api, caller: Caller) -> Self {
        Self { api, caller, granted: Granted::Nothing }
    }

    pub fn hub(&self) -> &Hub {
        self.api.hub()
    }

    pub fn rights(&self) -> Rights {
        self.api.rights(&self.caller)
    }

    pub fn application(&self) -> Outcome<&Arc<Application>> {
        match &self.granted {
            Granted::Application(app) => Ok(app),
            _ => Err(CallError::denied()),
        }
    }

    pub fn application_set(&self) -> Outcome<&Arc<ApplicationSet>> {
        match &self.granted {
            Granted::ApplicationSet(set) => Ok(set),
            _ => Err(CallError::denied()),
        }
    }

    /// An empty namespace is the control namespace.
    pub fn object_name(&self, namespace: &str, name: &str) -> ObjectName {
        ObjectName::new(if namespace.is_empty() { self.hub().namespace() } else { namespace }, name)
    }

    /// The answer for an object that is missing, which must be that for a forbidden one.
    pub fn hidden(&self, kind: &str, name: &str) -> CallError {
        if self.is_trusted() { CallError::not_found(kind, name) } else { CallError::denied() }
    }

    pub fn is_trusted(&self) -> bool {
        self.caller.origin == Origin::Trusted
    }

    /// Leaves a Kubernetes Event on the object, which says who did `action`.
    pub fn record(&self, object: &impl Resource, reason: &'static str, action: &str) {
        let message = format!("{} {action}", self.caller.username);
        self.hub().record_event(object, EventKind::Normal, reason, message);
    }
}
