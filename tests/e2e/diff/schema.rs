//! The table of list keys against the schema that a real API server publishes.

use std::collections::BTreeSet;

use argosy_model::ObjectKey;
use argosy_reconciler::{ListLayout, Place};
use argosy_tests::{Cluster, Value};

/// The first key of a list, or whether it merges as a set.
fn published(field: &Value) -> Option<&str> {
    let merges = field["x-kubernetes-patch-strategy"].as_str()?.contains("merge");
    merges.then(|| field["x-kubernetes-patch-merge-key"].as_str().unwrap_or("(set)"))
}

fn tabled(place: Place<'_>) -> Option<&'static str> {
    match place.list() {
        ListLayout::Atomic => None,
        ListLayout::Set => Some("(set)"),
        ListLayout::Keyed(fields) => Some(fields[0]),
    }
}

struct Walk<'a> {
    definitions: &'a Value,
    keyed_lists: usize,
    disagreements: BTreeSet<String>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schema: &'a Value, place: Place<'a>, path: &str) {
        let reference = schema["$ref"].as_str().or(schema["items"]["$ref"].as_str());
        let name = reference.and_then(|it| it.rsplit('/').next());
        let schema = name.map_or(schema, |name| &self.definitions[name]);

        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            // No manifest has a status, and a CRD's schema holds itself.
            if name == "status" || name == "openAPIV3Schema" {
                continue;
            }

            let (place, path) = (place.field(name), format!("{path}.{name}"));
            let (theirs, ours) = (published(field), tabled(place));
            self.keyed_lists += usize::from(theirs.is_some());
            if field["type"] == "array" && theirs != ours {
                self.disagreements.insert(format!("{path}: {theirs:?}, not {ours:?}"));
            }
            self.visit(field, place, &path);
        }
    }
}

#[test]
fn every_built_in_list_merges_by_the_key_in_the_servers_schema() {
    let document = Cluster::spoke().request("GET", "/openapi/v2", None).unwrap();
    let definitions = &document["definitions"];
    let (mut keyed_lists, mut disagreements) = (0, BTreeSet::new());

    for (name, schema) in definitions.as_object().unwrap() {
        let identity = &schema["x-kubernetes-group-version-kind"][0];
        let (Some(group), Some(kind)) = (identity["group"].as_str(), identity["kind"].as_str())
        else {
            continue;
        };
        if !name.starts_with("io.k8s.") || kind.ends_with("List") || kind == "ComponentStatus" {
            continue;
        }

        let key = ObjectKey { group: group.into(), kind: kind.into(), ..ObjectKey::default() };
        let mut walk = Walk { definitions, keyed_lists: 0, disagreements: BTreeSet::new() };
        walk.visit(schema, Place::root(&key), kind);
        keyed_lists += walk.keyed_lists;
        disagreements.extend(walk.disagreements);
    }

    assert!(keyed_lists > 100, "the schema has only {keyed_lists} lists with keys");
    assert_eq!(disagreements, BTreeSet::new());
}
