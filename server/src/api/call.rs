//! What a handler gets and gives.

use std::sync::Arc;

use argosy_cluster::{EventKind, Hub};
use argosy_model::{Application, ApplicationSet, ObjectName, Resource};
use futures::stream::{self, BoxStream, StreamExt};
use serde_json::{Value, json};

use super::{Api, Rights};
use crate::auth::{Caller, Origin};
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;

#[derive(Clone)]
pub(crate) struct Call {
    pub api: Api,
    pub caller: Caller,
    /// Conforms to the route's request message.
    pub request: Arc<Value>,
    pub(super) granted: Granted,
}

/// The object that the access rule looked up. A handler acts on this very one.
#[derive(Clone)]
pub(super) enum Granted {
    Nothing,
    Application(Arc<Application>),
    ApplicationSet(Arc<ApplicationSet>),
}

pub enum Reply {
    One(Value),
    /// A list's `items`, made one at a time: ten thousand Applications as JSON values at once
    /// would take more memory than the rest of the operator.
    List {
        metadata: Value,
        items: Box<dyn Iterator<Item = Value> + Send>,
    },
    Stream(BoxStream<'static, Outcome<Value>>),
}

impl Call {
    pub(super) fn new(api: Api, caller: Caller, request: Value) -> Self {
        Self { api, caller, request: Arc::new(request), granted: Granted::Nothing }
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

    /// The first of the fields that is not empty.
    pub fn first_text(&self, paths: &[&str]) -> &str {
        paths.iter().map(|path| self.text(path)).find(|text| !text.is_empty()).unwrap_or_default()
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

    /// Leaves a Kubernetes Event on the object, which says who did `deed`.
    pub fn record(&self, object: &impl Resource, reason: &'static str, deed: &str) {
        let message = format!("{} {deed}", self.caller.username);
        self.hub().record_event(object, EventKind::Normal, reason, message);
    }
}

impl Fields for Call {
    fn at(&self, path: &str) -> &Value {
        self.request.at(path)
    }
}

impl Reply {
    pub(crate) fn empty() -> Self {
        Self::One(json!({}))
    }

    pub(crate) fn items(items: Vec<Value>) -> Self {
        Self::List { metadata: json!({}), items: Box::new(items.into_iter()) }
    }

    /// The whole reply of a call that is not a stream.
    pub fn into_value(self) -> Outcome<Value> {
        match self {
            Self::One(value) => Ok(value),
            Self::List { metadata, items } => {
                Ok([("metadata", metadata), ("items", items.collect())].into_iter().collect())
            }
            Self::Stream(_) => Err(Code::Internal.because("the reply is a stream")),
        }
    }

    pub fn into_stream(self) -> BoxStream<'static, Outcome<Value>> {
        match self {
            Self::Stream(items) => items,
            whole => stream::iter([whole.into_value()]).boxed(),
        }
    }
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        Self::One(value)
    }
}
