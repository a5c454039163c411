//! An Application's objects as they would be applied, and their diffs with Secrets masked.

use std::collections::{BTreeMap, BTreeSet};

use argosy_model::names::annotation::TRACKING_ID;
use argosy_model::{Application, ObjectKey, mask};
use argosy_reconciler::{Desired, Manifest, Placement, Settings};
use serde_json::{Value, json};

use super::outcome::{Action, Diff, ObjectChange};
use crate::diff;

/// With no cluster to ask. Any other kind counts as namespaced, unless its CRD is beside it.
const CLUSTER_SCOPED: &str = "APIService CSIDriver CSINode CertificateSigningRequest ClusterIssuer \
    ClusterRole ClusterRoleBinding ClusterSecretStore CustomResourceDefinition DeviceClass FlowSchema \
    GatewayClass IngressClass MutatingAdmissionPolicy MutatingAdmissionPolicyBinding \
    MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass \
    PriorityLevelConfiguration RuntimeClass StorageClass ValidatingAdmissionPolicy \
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeSnapshotClass";

pub(super) type Objects = BTreeMap<ObjectKey, Manifest>;

/// One object that differs.
pub(super) struct Pair<'a> {
    pub key: &'a ObjectKey,
    pub before: Option<&'a Manifest>,
    pub after: Option<&'a Manifest>,
}

pub(super) fn place(
    rendered: Vec<Value>,
    app: &Application,
    server: &str,
    settings: &Settings,
) -> Objects {
    let placement = Placement {
        // The tracking marks of all Applications are then alike, as their diffs should be.
        instance: "",
        namespace: &app.spec.destination.namespace,
        server,
        settings,
        scope: &|_, kind| {
            CLUSTER_SCOPED.split_whitespace().any(|known| known == kind).then_some(false)
        },
    };

    let Desired { resources, hooks, .. } = Desired::new(rendered, &placement);
    let keyed = |mut manifest: Manifest| {
        if manifest.key.name.is_empty() {
            manifest.body["metadata"]["generateName"]
                .as_str()
                .unwrap_or_default()
                .clone_into(&mut manifest.key.name);
        }
        unmark(&mut manifest.body);
        (manifest.key.clone(), manifest)
    };
    resources.into_values().chain(hooks).map(keyed).collect()
}

/// Takes out what differs between Applications that have the same manifests.
fn unmark(object: &mut Value) {
    let Some(metadata) = object["metadata"].as_object_mut() else { return };
    metadata.remove("namespace");
    if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.remove(TRACKING_ID);
    }
    metadata.retain(|_, field| *field != json!({}));
}

pub(super) fn differing<'a>(before: &'a Objects, after: &'a Objects) -> Vec<Pair<'a>> {
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let pairs =
        keys.into_iter().map(|key| Pair { key, before: before.get(key), after: after.get(key) });
    pairs
        .filter(|pair| pair.before.map(|each| &each.body) != pair.after.map(|each| &each.body))
        .collect()
}

impl Pair<'_> {
    pub fn subject(&self) -> String {
        format!("{}/{}", self.key.kind, self.key.name)
    }

    pub fn change(&self) -> ObjectChange {
        let ObjectKey { group, kind, namespace, name } = self.key.clone();
        let hook = self.after.or(self.before).is_some_and(|manifest| manifest.role.is_hook());
        ObjectChange {
            action: Action::between(self.before, self.after),
            group,
            kind,
            namespace,
            name,
            hook,
        }
    }

    pub fn diff(&self, settings: &Settings) -> Diff {
        let [mut before, mut after] =
            [self.before, self.after].map(|side| side.map(|each| each.body.clone()));
        let sensitive: Vec<_> = settings.sensitive_annotations.iter().map(String::as_str).collect();
        mask::secret_versions(&mut [before.as_mut(), after.as_mut()]);
        mask::secret_annotations(&mut [before.as_mut(), after.as_mut()], &sensitive);

        let diff = diff::unified(before.as_ref(), after.as_ref());
        Diff {
            subject: self.subject(),
            action: Action::between(self.before, self.after),
            text: diff,
        }
    }
}
