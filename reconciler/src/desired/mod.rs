//! From rendered manifests to the objects that an Application wants on its cluster.

mod hook;
mod normalize;
mod options;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use argosy_cluster::{ApiResource, Discovery};
use argosy_model::{ObjectKey, yaml};
use serde_json::Value;

pub use self::hook::{DeletePolicy, Phase, Role};
pub use self::normalize::normalize;
pub use self::options::{Consent, Options};
use crate::apply::ApplyError;
use crate::object::Object;
use crate::settings::Settings;
use crate::status::{Condition, INVALID_SPEC_ERROR};
use crate::tracking::{is_container, is_crd};

const NO_NAMESPACE: &str = "it has no namespace, and neither has the Application's destination";

/// One object as it is to be applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// The name is empty in a hook that has only a `generateName`.
    pub key: ObjectKey,
    pub body: Value,
    pub role: Role,
    /// Why it cannot be applied, where that is plain without asking the API server.
    pub defect: Option<String>,
    /// An autoscaler of the same Application sets its replicas.
    pub autoscaled: bool,
}

impl Manifest {
    pub fn new(body: Value) -> Self {
        Self {
            key: ObjectKey::of(&body),
            role: Role::of(&body),
            body,
            defect: None,
            autoscaled: false,
        }
    }

    /// Whether this is the Namespace of `key`, or the CRD of its kind.
    pub fn contains(&self, key: &ObjectKey) -> bool {
        let spec = &self.body["spec"];
        if is_crd(&self.key) {
            return spec["group"] == *key.group && spec["names"]["kind"] == *key.kind;
        }
        is_container(&self.key) && self.key.name == key.namespace
    }

    /// Where on the cluster to send it, if it can be sent at all.
    pub(crate) fn resource<'a>(
        &self,
        discovery: &'a Discovery,
    ) -> Result<&'a ApiResource, ApplyError> {
        if let Some(defect) = &self.defect {
            return Err(ApplyError::invalid(defect));
        }

        let (kind, api_version) = (&self.key.kind, self.body.text("apiVersion"));
        discovery.find(&self.key.group, self.body.version(), kind).ok_or_else(|| {
            ApplyError::invalid(format!(
                "the cluster has no kind {kind} in {api_version}; its CRD may not be installed"
            ))
        })
    }
}

/// The whole of a successful render. Only this can tell that a live object is no longer wanted.
#[derive(Debug, Default)]
pub struct Desired {
    pub resources: BTreeMap<ObjectKey, Manifest>,
    pub hooks: Vec<Manifest>,
    pub warnings: Vec<Condition>,
    /// Objects that Git has, but says not to apply.
    pub skipped: Vec<ObjectKey>,
}

/// Where the objects go, and under whose name.
pub struct Placement<'a> {
    pub instance: &'a str,
    pub namespace: &'a str,
    pub server: &'a str,
    pub settings: &'a Settings,
    /// Whether a group and kind is namespaced, if the cluster knows it.
    pub scope: &'a (dyn Fn(&str, &str) -> Option<bool> + Sync),
}

impl Desired {
    pub fn new(objects: Vec<Value>, placement: &Placement<'_>) -> Self {
        let defined = scopes_defined_by(&objects);
        let mut desired = Self::default();
        let mut repeats = BTreeMap::new();
        for object in objects {
            let manifest = placement.place(object, &defined);
            let ObjectKey { group, kind, .. } = &manifest.key;
            if placement.settings.filter.excludes(group, kind, placement.server) {
                let message = format!("{} is excluded by the settings in argocd-cm", manifest.key);
                desired.warnings.push(Condition::new("ExcludedResourceWarning", message));
            } else if let Some(earlier) = desired.add(manifest) {
                *repeats.entry(earlier.key).or_insert(1) += 1;
            }
        }
        desired.warnings.extend(repeats.iter().map(|(key, count)| {
            let message = format!("{key} is rendered {count} times; the last one is used");
            Condition::new("RepeatedResourceWarning", message)
        }));
        let is_adrift = |manifest: &&Manifest| manifest.defect.as_deref() == Some(NO_NAMESPACE);
        let adrift = desired.manifests().find(is_adrift).map(|manifest| {
            Condition::new(INVALID_SPEC_ERROR, format!("{}: {NO_NAMESPACE}", manifest.key))
        });
        desired.warnings.extend(adrift);

        desired.mark_autoscaled();
        desired
    }

    fn mark_autoscaled(&mut self) {
        let target = |scaler: &Manifest| {
            let target = scaler.body["spec"].get("scaleTargetRef")?;
            // KEDA lets the kind be left out.
            let kind = target["kind"].as_str().unwrap_or("Deployment");
            Some([kind, &scaler.key.namespace, target.text("name")].map(str::to_owned))
        };

        let targets: Vec<_> = self.resources.values().filter_map(target).collect();
        for (ObjectKey { kind, namespace, name, .. }, manifest) in &mut self.resources {
            manifest.autoscaled = targets.iter().any(|it| it.each_ref() == [kind, namespace, name]);
        }
    }

    /// Returns the manifest that this one replaces.
    fn add(&mut self, manifest: Manifest) -> Option<Manifest> {
        match manifest.role {
            Role::Resource => self.resources.insert(manifest.key.clone(), manifest),
            Role::Skipped => {
                self.skipped.push(manifest.key);
                None
            }
            Role::Hook(_) => {
                let same = |hook: &Manifest| {
                    hook.key == manifest.key
                        && hook.role == manifest.role
                        && hook.body.meta("generateName") == manifest.body.meta("generateName")
                };
                let earlier = self.hooks.iter().position(same).map(|at| self.hooks.remove(at));
                self.hooks.push(manifest);
                earlier
            }
        }
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.resources.values().chain(&self.hooks)
    }

    pub fn hooks_of(&self, phase: Phase) -> impl Iterator<Item = &Manifest> {
        self.hooks.iter().filter(move |hook| hook.role.phases().contains(&phase))
    }

    /// The CRD among these resources that defines the kind of `key`.
    pub fn definition_of(&self, key: &ObjectKey) -> Option<&Manifest> {
        self.manifests().find(|crd| is_crd(&crd.key) && crd.contains(key))
    }
}

type Scopes = HashMap<(String, String), bool>;

fn scopes_defined_by(objects: &[Value]) -> Scopes {
    let crds = objects.iter().filter(|object| object["kind"] == "CustomResourceDefinition");
    crds.map(|crd| &crd["spec"])
        .map(|spec| {
            let kind = (spec.text("group").to_owned(), spec["names"].text("kind").to_owned());
            (kind, spec["scope"] != "Cluster")
        })
        .collect()
}

impl Placement<'_> {
    fn place(&self, mut object: Value, defined: &Scopes) -> Manifest {
        let (group, kind) = (object.group(), object.text("kind"));
        let namespaced = (self.scope)(group, kind)
            .or_else(|| defined.get(&(group.to_owned(), kind.to_owned())).copied());
        if namespaced == Some(false) {
            object.child("metadata").unset("namespace");
        }

        let unquoted = self.unquoted(&object["metadata"]);
        if namespaced != Some(false)
            && object.meta("namespace").is_empty()
            && !self.namespace.is_empty()
        {
            object.child("metadata").set("namespace", self.namespace);
        }

        let flaw = normalize::normalize(&mut object).err().or(unquoted);
        let mut manifest = Manifest::new(object);
        manifest.defect = flaw.or_else(|| unaddressable(&manifest, namespaced));

        let tracking = &self.settings.tracking;
        tracking.mark(&mut manifest.body, &manifest.key, self.instance, self.namespace);
        manifest
    }

    /// A name that YAML reads as a number or a boolean must not pass for one that was left out.
    fn unquoted(&self, metadata: &Value) -> Option<String> {
        // Charts print the destination without quotes, and there is no doubt what that means.
        let is_destination =
            |value: &Value| yaml::read_value(self.namespace).is_ok_and(|it| it == *value);

        ["name", "generateName", "namespace"].into_iter().find_map(|field| {
            let value = metadata.get(field).filter(|it| !it.is_string() && !it.is_null())?;

            (field != "namespace" || !is_destination(value)).then(|| {
                format!("metadata.{field} must be a string, not {value}; put it in quotes")
            })
        })
    }
}

fn unaddressable(manifest: &Manifest, namespaced: Option<bool>) -> Option<String> {
    let generated = manifest.role.is_hook() && !manifest.body.meta("generateName").is_empty();
    if manifest.key.name.is_empty() && !generated {
        Some("it has no metadata.name (only hooks may use generateName)".into())
    } else if namespaced == Some(true) && manifest.key.namespace.is_empty() {
        Some(NO_NAMESPACE.into())
    } else {
        None
    }
}
