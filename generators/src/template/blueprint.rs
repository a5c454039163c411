//! From one element to one Application.

use argosy_model::names::finalizer;
use argosy_model::{Application, ApplicationSet, ApplicationSetTemplate, Resource, yaml};
use serde_json::{Value, json};

use super::{Language, RenderError, Scope, Text, Tree, patch};
use crate::params::Params;

/// A set's template as one of its generators overrides it, with the set's `templatePatch`.
pub(crate) struct Blueprint {
    template: Tree,
    patch: Option<Text>,
    namespace: String,
    cascades: bool,
}

impl Blueprint {
    pub(crate) fn compile(
        set: &ApplicationSet,
        language: &Language,
        overrides: &ApplicationSetTemplate,
    ) -> Result<Self, RenderError> {
        let mut template = json!(set.spec.template);
        patch::overlay(&mut template, json!(overrides));
        let patch = set.spec.template_patch.as_deref();
        let policy = set.spec.sync_policy.as_ref();
        Ok(Self {
            template: Tree::compile(language, "template", &template)?,
            patch: patch.map(|text| Text::compile(language, "templatePatch", text)).transpose()?,
            namespace: set.metadata.namespace.clone(),
            cascades: !policy.is_some_and(|policy| policy.preserve_resources_on_deletion),
        })
    }

    pub(crate) fn render(&self, params: &Params) -> Result<Application, RenderError> {
        let scope = Scope::new(params);
        let mut object = self.template.render(&scope)?;
        if self.cascades && object["metadata"]["finalizers"].is_null() {
            object["metadata"]["finalizers"] = json!([finalizer::RESOURCES]);
        }

        let project = object["spec"]["project"].as_str().unwrap_or_default().to_owned();
        let mut field = "template";
        if let Some(patch) = &self.patch {
            field = "templatePatch";
            match yaml::read_value(&patch.render(&scope)?) {
                Ok(Value::Null) => {}
                Ok(patch @ Value::Object(_)) => patch::apply(&mut object, patch),
                Ok(_) => return Err(RenderError::new(field, &"it does not render to a map")),
                Err(error) => return Err(RenderError::new(field, &error)),
            }
        }

        let parsed = Application::from_value(object).map_err(|e| RenderError::new(field, &e))?;
        Ok(self.confined(parsed, project))
    }

    /// Keeps a patch from choosing a project, a namespace, an owner or an operation.
    fn confined(&self, parsed: Application, project: String) -> Application {
        let mut application = Application { spec: parsed.spec, ..Application::default() };
        application.spec.project = project;
        let metadata = &mut application.metadata;
        metadata.namespace.clone_from(&self.namespace);
        metadata.name = parsed.metadata.name;
        metadata.labels = parsed.metadata.labels;
        metadata.annotations = parsed.metadata.annotations;
        metadata.finalizers = parsed.metadata.finalizers;
        application
    }
}
