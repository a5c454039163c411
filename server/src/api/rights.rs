//! One caller's rights, under one version of the policy.

use std::sync::Arc;

use argosy_cluster::Hub;
use argosy_model::{Application, ApplicationSet, ObjectMeta, ObjectName};

use crate::auth::Caller;
use crate::error::{CallError, Outcome};
use crate::rbac::{APPLICATION_SETS, APPLICATIONS, Policy, Request};

pub struct Rights {
    hub: Hub,
    policy: Arc<Policy>,
    caller: Caller,
}

impl Rights {
    pub(super) fn new(hub: Hub, policy: Arc<Policy>, caller: Caller) -> Self {
        Self { hub, policy, caller }
    }

    pub fn allow(&self, resource: &str, action: &str, object: &str) -> bool {
        let request = Request { resource, action, object };
        let name = request.project().map(|name| ObjectName::new(self.hub.namespace(), name));
        let project = name.and_then(|name| self.hub.projects().get(&name));
        self.policy.allows(&self.caller, request, project.as_ref())
    }

    pub fn require(&self, resource: &str, action: &str, object: &str) -> Outcome<()> {
        if self.allow(resource, action, object) { Ok(()) } else { Err(CallError::denied()) }
    }

    pub fn allow_application(&self, action: &str, app: &Application) -> bool {
        self.allow(APPLICATIONS, action, &self.object(&app.spec.project, &app.metadata))
    }

    pub fn allow_application_set(&self, action: &str, set: &ApplicationSet) -> bool {
        let project = &set.spec.template.spec.project;
        self.allow(APPLICATION_SETS, action, &self.object(project, &set.metadata))
    }

    /// How policies name an Application or an ApplicationSet.
    pub(crate) fn object(&self, project: &str, metadata: &ObjectMeta) -> String {
        self.object_named(project, &metadata.namespace, &metadata.name)
    }

    pub(crate) fn object_named(&self, project: &str, namespace: &str, name: &str) -> String {
        let project = if project.is_empty() { "default" } else { project };
        if namespace.is_empty() || namespace == self.hub.namespace() {
            format!("{project}/{name}")
        } else {
            format!("{project}/{namespace}/{name}")
        }
    }
}
