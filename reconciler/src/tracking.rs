//! The marks that tie a live object to its Application.

use argosy_model::names::annotation::{INSTALLATION_ID, TRACKING_ID};
use argosy_model::names::label;
use argosy_model::{ObjectKey, ObjectName};
use serde_json::Value;

use crate::object::Object;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Annotation,
    AnnotationAndLabel,
    Label,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracking {
    pub method: Method,
    pub label_key: String,
    pub installation_id: String,
}

impl Default for Tracking {
    fn default() -> Self {
        let label_key = label::INSTANCE.to_owned();
        Self { method: Method::default(), label_key, installation_id: String::new() }
    }
}

impl Tracking {
    /// Marks an object as `instance`'s. One without a namespace is marked with the destination's.
    pub fn mark(&self, object: &mut Value, key: &ObjectKey, instance: &str, destination: &str) {
        // Deleting a CRD deletes all of its objects, so no Application ever owns one.
        if is_crd(key) {
            return;
        }

        if self.method != Method::Label {
            let ObjectKey { group, kind, namespace, name } = key;
            let namespace = if namespace.is_empty() { destination } else { namespace };
            object.annotate(TRACKING_ID, &format!("{instance}:{group}/{kind}:{namespace}/{name}"));
            if !self.installation_id.is_empty() {
                object.annotate(INSTALLATION_ID, &self.installation_id);
            }
        }

        let label = match self.method {
            Method::Annotation => return,
            Method::AnnotationAndLabel => label_value(instance),
            Method::Label => instance,
        };
        object.child("metadata").child("labels").set(&self.label_key, label);
    }

    /// The instance name of the Application that the object is marked for. `mark` looks up an
    /// annotation and `label` a label. A mark that was copied from another object names nobody.
    pub fn owner<'a>(
        &self,
        key: &ObjectKey,
        annotation: impl Fn(&str) -> Option<&'a str>,
        label: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<&'a str> {
        if self.method == Method::Label {
            return label(&self.label_key).filter(|owner| !owner.is_empty());
        }

        let installation = annotation(INSTALLATION_ID).unwrap_or_default();
        if !self.installation_id.is_empty() && installation != self.installation_id {
            return None;
        }

        let (instance, rest) = annotation(TRACKING_ID)?.split_once(':')?;
        let (kind, place) = rest.split_once(':')?;
        let (namespace, name) = place.split_once('/')?;
        let names_itself = kind.split_once('/') == Some((&key.group, &key.kind))
            && name == key.name
            && (key.namespace.is_empty() || namespace == key.namespace);
        names_itself.then_some(instance)
    }

    /// JSON pointers to the marks that a change of tracking method leaves different. They are no
    /// drift, or switching methods would sync every object of the fleet.
    pub fn transitional_marks(&self, desired: &Value, live: &Value) -> Vec<String> {
        let pointer = |map: &str, key: &str| format!("/metadata/{map}/{}", key.replace('/', "~1"));
        let labelled = |object: &Value| object["metadata"]["labels"][&self.label_key].is_string();
        let mut marks = Vec::new();
        if self.method != Method::Label && labelled(live) {
            if live.annotation(TRACKING_ID).is_none() {
                marks.push(pointer("annotations", TRACKING_ID));
            }
            if !labelled(desired) {
                marks.push(pointer("labels", &self.label_key));
            }
        }

        marks
    }
}

pub fn is_crd(key: &ObjectKey) -> bool {
    key.kind == "CustomResourceDefinition" && key.group == "apiextensions.k8s.io"
}

pub fn is_namespace(key: &ObjectKey) -> bool {
    key.group.is_empty() && key.kind == "Namespace"
}

/// A Namespace or a CRD: other objects exist only while it does.
pub fn is_container(key: &ObjectKey) -> bool {
    is_crd(key) || is_namespace(key)
}

/// The Application that an instance name (`name` or `namespace_name`) stands for.
pub fn application_of(instance: &str, control_namespace: &str) -> ObjectName {
    let (namespace, name) = instance.split_once('_').unwrap_or((control_namespace, instance));
    ObjectName::new(namespace, name)
}

fn label_value(instance: &str) -> &str {
    instance.get(..63).unwrap_or(instance).trim_end_matches(['-', '_', '.'])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn owner(tracking: &Tracking, key: &ObjectKey, object: &Value) -> Option<String> {
        let label = |name: &str| object["metadata"]["labels"][name].as_str();
        tracking.owner(key, |name| object.annotation(name), label).map(str::to_owned)
    }

    fn marked(tracking: &Tracking, key: &ObjectKey, instance: &str) -> Value {
        let mut object = json!({});
        tracking.mark(&mut object, key, instance, "shop");
        object
    }

    #[test]
    fn every_method_recognises_its_own_mark() {
        let key = ObjectKey::new("apps", "Deployment", "shop", "web");
        for method in [Method::Annotation, Method::AnnotationAndLabel, Method::Label] {
            let tracking = Tracking { method, ..Tracking::default() };
            let object = marked(&tracking, &key, "team_cart");
            assert_eq!(owner(&tracking, &key, &object).as_deref(), Some("team_cart"));
            assert_eq!(object["metadata"]["labels"].is_null(), method == Method::Annotation);
            assert_eq!(object.annotation(TRACKING_ID).is_none(), method == Method::Label);
        }
    }

    #[test]
    fn a_cluster_scoped_object_is_marked_with_the_destination_namespace() {
        let key = ObjectKey::new("rbac.authorization.k8s.io", "ClusterRole", "", "system:view");
        let object = marked(&Tracking::default(), &key, "cart");
        let expected = "cart:rbac.authorization.k8s.io/ClusterRole:shop/system:view";
        assert_eq!(object.annotation(TRACKING_ID), Some(expected));
        assert_eq!(owner(&Tracking::default(), &key, &object).as_deref(), Some("cart"));
    }

    #[test]
    fn a_copied_mark_names_nobody() {
        let tracking = Tracking::default();
        let object = marked(&tracking, &ObjectKey::new("", "Secret", "shop", "db"), "cart");
        for (kind, namespace, name) in
            [("ConfigMap", "shop", "db"), ("Secret", "other", "db"), ("Secret", "shop", "copy")]
        {
            assert_eq!(owner(&tracking, &ObjectKey::new("", kind, namespace, name), &object), None);
        }
    }

    #[test]
    fn another_installations_mark_names_nobody() {
        let key = ObjectKey::new("", "Secret", "shop", "db");
        let installation =
            |id: &str| Tracking { installation_id: id.into(), ..Tracking::default() };
        let object = marked(&installation("blue"), &key, "cart");
        assert!(owner(&installation("blue"), &key, &object).is_some());
        assert_eq!(owner(&installation("green"), &key, &object), None);
    }

    #[test]
    fn an_informational_label_is_cut_to_a_valid_value() {
        let tracking = Tracking { method: Method::AnnotationAndLabel, ..Tracking::default() };
        let instance = format!("{}-tail", "a".repeat(62));
        let object = marked(&tracking, &ObjectKey::new("", "Secret", "shop", "db"), &instance);
        assert_eq!(object["metadata"]["labels"][label::INSTANCE], "a".repeat(62));
    }

    #[test]
    fn crds_are_never_marked() {
        let key = ObjectKey::new("apiextensions.k8s.io", "CustomResourceDefinition", "", "a.b.c");
        assert_eq!(marked(&Tracking::default(), &key, "cart"), json!({}));
    }
}
