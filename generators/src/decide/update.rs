//! The write that makes one live Application what its set generated.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use argosy_model::names::annotation;
use argosy_model::names::finalizer;
use argosy_model::{
    API_VERSION, Application, ApplicationSet, ApplicationSpec, ObjectMeta, OwnerReference,
    Resource, parse_value, patch::merge_diff,
};
use argosy_scripts::jq::JqError;
use serde_json::{Value, json};

use super::ignore::IgnoreRules;
use crate::GeneratorsOptions;

/// Annotations by which users and the other engines talk to each other.
const MESSAGES: [&str; 7] = [
    annotation::NOTIFIED,
    annotation::NOTIFIED_THROUGH,
    annotation::REFRESH,
    annotation::HYDRATE,
    annotation::DELETION_APPROVED,
    annotation::SYNC_RECORD,
    annotation::RECENT_OPERATIONS,
];
/// Finalizers that the reconciler adds for an Application's deletion hooks.
const HOOK_FINALIZERS: [&str; 2] = [finalizer::PRE_DELETE, finalizer::POST_DELETE];

pub(crate) struct Updater {
    owner: OwnerReference,
    preserved_annotations: Vec<String>,
    preserved_labels: Vec<String>,
    ignored: IgnoreRules,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Update {
    Merge(Value),
    /// A merge patch cannot write the nulls that Helm values may hold.
    Json(Value),
}

impl Updater {
    pub(crate) fn new(set: &ApplicationSet, options: &GeneratorsOptions) -> Result<Self, JqError> {
        let own = set.spec.preserved_fields.clone().unwrap_or_default();
        let messages = MESSAGES.map(str::to_owned).to_vec();
        Ok(Self {
            owner: OwnerReference {
                api_version: API_VERSION.to_owned(),
                kind: ApplicationSet::KIND.to_owned(),
                name: set.metadata.name.clone(),
                uid: set.metadata.uid.clone(),
                controller: Some(true),
                block_owner_deletion: Some(true),
            },
            preserved_annotations: [
                own.annotations,
                options.preserved_annotations.clone(),
                messages,
            ]
            .concat(),
            preserved_labels: [own.labels, options.preserved_labels.clone()].concat(),
            ignored: IgnoreRules::compile(&set.spec.ignore_application_differences)?,
        })
    }

    pub(crate) fn creation(&self, generated: &Application) -> Value {
        let owner_references = vec![self.owner.clone()];
        let metadata = ObjectMeta { owner_references, ..generated.metadata.clone() };
        let mut object = comparable(&metadata, &generated.spec);
        object["apiVersion"] = API_VERSION.into();
        object["kind"] = Application::KIND.into();
        object
    }

    /// `None` if the Application is as it should be.
    pub(crate) fn update(
        &self,
        live: &Application,
        generated: &Application,
    ) -> Result<Option<Update>, JqError> {
        let before = comparable(&live.metadata, &live.spec);
        let mut after =
            comparable(&self.metadata(&live.metadata, &generated.metadata), &generated.spec);
        if self.ignored.align(&live.metadata.name, &before, &mut after)?
            && let Ok(spec) = parse_value(after["spec"].clone())
        {
            after["spec"] = json!(normalized(spec));
        }
        if before["spec"] != after["spec"]
            && (has_null(&after["spec"]) || !live.metadata.unknown_fields.is_empty())
        {
            return Ok(Some(Update::Json(replacement(&live.metadata, &after))));
        }

        let Some(mut patch) = merge_diff(&before, &after) else { return Ok(None) };
        // Lists are written whole, so they must not have changed since we read them.
        let writes_lists = ["finalizers", "ownerReferences"]
            .iter()
            .any(|list| patch["metadata"].get(list).is_some());
        patch["metadata"]["uid"] = json!(live.metadata.uid);
        if writes_lists {
            patch["metadata"]["resourceVersion"] = json!(live.metadata.resource_version);
        }
        Ok(Some(Update::Merge(patch)))
    }

    /// Whether an update runs the set's own jq expressions, which may be slow.
    pub(crate) fn runs_scripts(&self) -> bool {
        self.ignored.has_expressions()
    }

    fn metadata(&self, live: &ObjectMeta, generated: &ObjectMeta) -> ObjectMeta {
        let mut finalizers = generated.finalizers.clone();
        let for_hooks = |name: &&String| HOOK_FINALIZERS.iter().any(|hook| name.starts_with(hook));
        let hooks = live
            .finalizers
            .iter()
            .filter(for_hooks)
            .filter(|name| !generated.finalizers.contains(name));

        finalizers.extend(hooks.cloned());
        if finalizers.len() == live.finalizers.len()
            && finalizers.iter().all(|f| live.finalizers.contains(f))
        {
            finalizers.clone_from(&live.finalizers);
        }

        let mut owner_references = live.owner_references.clone();
        if !owner_references.contains(&self.owner) {
            owner_references
                .retain(|other| (&other.kind, &other.name) != (&self.owner.kind, &self.owner.name));
            owner_references.push(self.owner.clone());
        }

        ObjectMeta {
            labels: preserving(&generated.labels, &live.labels, &self.preserved_labels),
            annotations: preserving(
                &generated.annotations,
                &live.annotations,
                &self.preserved_annotations,
            ),
            finalizers,
            owner_references,
            ..generated.clone()
        }
    }
}

fn preserving(
    generated: &BTreeMap<String, String>,
    live: &BTreeMap<String, String>,
    keys: &[String],
) -> BTreeMap<String, String> {
    let kept = keys.iter().filter_map(|key| live.get_key_value(key));
    generated.iter().chain(kept).map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// The parts of an Application that its set decides. The maps are always there, so that a patch
/// removes single keys and never a whole map, to which somebody may just have added.
fn comparable(metadata: &ObjectMeta, spec: &ApplicationSpec) -> Value {
    json!({
        "metadata": {
            "name": metadata.name,
            "namespace": metadata.namespace,
            "labels": metadata.labels,
            "annotations": metadata.annotations,
            "finalizers": metadata.finalizers,
            "ownerReferences": metadata.owner_references,
        },
        "spec": normalized(spec.clone()),
    })
}

/// Drops the sections that say nothing, as Argo CD does before it writes an Application.
fn normalized(mut spec: ApplicationSpec) -> ApplicationSpec {
    fn drop_if_empty<T: Default + PartialEq>(section: &mut Option<T>) {
        section.take_if(|section| *section == T::default());
    }
    drop_if_empty(&mut spec.sync_policy);

    for source in spec.source.iter_mut().chain(&mut spec.sources) {
        drop_if_empty(&mut source.helm);
        drop_if_empty(&mut source.kustomize);
        drop_if_empty(&mut source.directory);
    }
    spec
}

fn has_null(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|map| map.values().any(has_null))
}

/// A JSON patch of everything that a set decides, for exactly the version that was compared.
fn replacement(live: &ObjectMeta, after: &Value) -> Value {
    let paths = [
        "/spec",
        "/metadata/labels",
        "/metadata/annotations",
        "/metadata/finalizers",
        "/metadata/ownerReferences",
    ];

    let writes = paths.into_iter().filter_map(|path| Some((path, after.pointer(path)?.clone())));
    let writes = writes.chain([("/metadata/resourceVersion", json!(live.resource_version))]);
    let steps = writes.map(|(path, value)| json!({"op": "add", "path": path, "value": value}));
    argosy_model::patch::keeping_unknown(&live.unknown_fields, steps.collect())
}

fn lasting_annotations(metadata: &ObjectMeta) -> impl Iterator<Item = (&String, &String)> {
    metadata.annotations.iter().filter(|(key, _)| !MESSAGES.contains(&key.as_str()))
}

/// Whether a change to an Application is one that its set may have to undo.
pub(crate) fn concerns_set(old: &Application, new: &Application) -> bool {
    let (before, after) = (&old.metadata, &new.metadata);
    old.spec != new.spec
        || before.uid != after.uid
        || before.labels != after.labels
        || before.finalizers != after.finalizers
        || before.owner_references != after.owner_references
        || before.deletion_timestamp != after.deletion_timestamp
        || lasting_annotations(before).ne(lasting_annotations(after))
}

/// Differs between two versions of an Application where [`concerns_set`] would be true.
pub(crate) fn fingerprint(application: &Application) -> u64 {
    let metadata = &application.metadata;
    let mut hasher = DefaultHasher::new();
    serde_json::to_vec(&(&application.spec, &metadata.owner_references)).ok().hash(&mut hasher);
    (&metadata.uid, &metadata.labels, &metadata.finalizers, metadata.deletion_timestamp)
        .hash(&mut hasher);
    lasting_annotations(metadata).for_each(|entry| entry.hash(&mut hasher));
    hasher.finish()
}
