//! Applications and ApplicationSets, as far as triggers treat them alike.

use std::sync::Arc;

use argosy_model::names::annotation;
use argosy_model::names::annotation::{NOTIFIED_THROUGH, RECENT_OPERATIONS, SYNC_RECORD};
use argosy_model::{
    Application, ApplicationSet, ApplicationStatus, ObjectMeta, ReleaseEvent, Resource, Time,
};
use serde_json::Value;

use crate::message::{SubjectId, SubjectKind};
use crate::record::RECORD_ANNOTATION;

#[derive(Debug, Clone)]
pub(crate) enum Subject {
    Application(Arc<Application>),
    Set(Arc<ApplicationSet>),
    /// A set at the moment when something became of one of its releases.
    Release(Arc<ApplicationSet>, Arc<ReleaseEvent>),
}

/// A state that triggers are to see, and the one before it, unless it has just been created.
#[derive(Debug, Clone)]
pub(crate) struct Transition {
    pub previous: Option<Subject>,
    pub current: Subject,
}

impl Transition {
    /// Nothing changed, but time or the settings did.
    pub fn at_rest(current: Subject) -> Self {
        Self { previous: Some(current.clone()), current }
    }

    pub fn finishes_operation(&self) -> bool {
        let finished = |subject: &Subject| match subject {
            Subject::Application(app) => {
                let state = app.status.operation_state.as_ref();
                state
                    .filter(|state| state.phase.is_finished())
                    .map(|state| (state.started_at, state.phase))
            }
            Subject::Set(_) | Subject::Release(..) => None,
        };

        finished(&self.current)
            .is_some_and(|now| self.previous.as_ref().and_then(finished) != Some(now))
    }
}

impl Subject {
    pub fn kind(&self) -> SubjectKind {
        match self {
            Self::Application(_) => SubjectKind::Application,
            Self::Set(_) | Self::Release(..) => SubjectKind::ApplicationSet,
        }
    }

    pub fn metadata(&self) -> &ObjectMeta {
        match self {
            Self::Application(app) => &app.metadata,
            Self::Set(set) | Self::Release(set, _) => &set.metadata,
        }
    }

    pub fn id(&self) -> SubjectId {
        let ObjectMeta { namespace, name, uid, .. } = self.metadata();
        SubjectId {
            kind: self.kind(),
            namespace: namespace.clone(),
            name: name.clone(),
            uid: uid.clone(),
        }
    }

    pub fn project(&self) -> &str {
        match self {
            Self::Application(app) if app.spec.project.is_empty() => "default",
            Self::Application(app) => &app.spec.project,
            Self::Set(set) | Self::Release(set, _) => &set.spec.template.spec.project,
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Application(app) => {
                let mut value = app.to_value();
                // Before its first comparison an Application has no status, rather than an unknown one.
                if app.status == ApplicationStatus::default() {
                    value.as_object_mut().map(|fields| fields.remove("status"));
                }
                value
            }
            Self::Set(set) => set.to_value(),
            Self::Release(set, event) => {
                let mut value = set.to_value();
                value["release"] = serde_json::json!(**event);
                value
            }
        }
    }

    /// Without a finalizer a resource goes before it is seen being deleted.
    pub fn being_deleted(mut self) -> Self {
        let metadata = match &mut self {
            Self::Application(app) => &mut Arc::make_mut(app).metadata,
            Self::Set(set) | Self::Release(set, _) => &mut Arc::make_mut(set).metadata,
        };
        metadata.deletion_timestamp.get_or_insert_with(Time::now);
        self
    }

    pub fn differs_only_in_record(&self, other: &Self) -> bool {
        let same_content = match (self, other) {
            (Self::Application(a), Self::Application(b)) => {
                a.status == b.status && a.spec == b.spec && a.operation == b.operation
            }
            (Self::Set(a), Self::Set(b)) => a.status == b.status && a.spec == b.spec,
            _ => false,
        };
        same_content && self.metadata_without_record() == other.metadata_without_record()
    }

    fn metadata_without_record(&self) -> ObjectMeta {
        let mut metadata =
            ObjectMeta { resource_version: String::new(), ..self.metadata().clone() };
        metadata.annotations.remove(RECORD_ANNOTATION);
        metadata.annotations.remove(NOTIFIED_THROUGH);
        metadata
    }
}

/// A subject as one of many in a digest or a report: without its bulkiest parts.
pub(crate) fn summary(mut object: Value) -> Value {
    const MAX_LISTED: usize = 100;
    for (parent, key) in [
        ("/metadata/annotations", RECORD_ANNOTATION),
        ("/metadata/annotations", RECENT_OPERATIONS),
        ("/metadata/annotations", SYNC_RECORD),
        ("/metadata/annotations", annotation::LAST_APPLIED),
        ("/status", "history"),
    ] {
        object.pointer_mut(parent).and_then(Value::as_object_mut).map(|map| map.remove(key));
    }

    for list in [
        "/status/resources",
        "/status/applicationStatus",
        "/status/operationState/syncResult/resources",
    ] {
        if let Some(Value::Array(items)) = object.pointer_mut(list) {
            items.truncate(MAX_LISTED);
        }
    }

    object
}
