//! Who set which field of a live object, and what we set last time.

use argosy_model::names::annotation::LAST_APPLIED;
use argosy_model::path::{Path, Segment};
use serde_json::{Value, json};

use super::fields::{Fields, unite};
use super::layout::Place;
use crate::desired::normalize;
use crate::managers::{APPLY_MANAGER, KUBECTL_MANAGER};
use crate::object::{Object, items};

const STRING_DATA: &str = "f:stringData";

/// How a manifest is applied.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub enum Method<'a> {
    /// Merged here, as `kubectl apply` does.
    #[default]
    Client,
    /// `ServerSideApply=true`.
    Server(Migration<'a>),
}

/// Whose fields, set by client-side apply, an apply on the server takes over.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Migration<'a> {
    Off,
    /// Ours, kubectl's, and those of a manager that the Application names.
    On(Option<&'a str>),
}

pub struct Ownership<'a> {
    live: &'a Value,
    /// Our entry from applying on the server.
    applied: Option<&'a Value>,
    /// The entries of plain updates that count as ours.
    inherited: Vec<&'a Value>,
    others: Vec<&'a Value>,
    last_applied: Option<&'a str>,
}

impl<'a> Ownership<'a> {
    pub fn of(live: &'a Value, method: Method<'_>) -> Self {
        let entries = items(&live["metadata"]["managedFields"]);
        let is_applied =
            |entry: &Value| entry["manager"] == APPLY_MANAGER && entry["operation"] == "Apply";
        let applied = entries.iter().find(|entry| is_applied(entry));

        let annotation = live.annotation(LAST_APPLIED);
        let is_inherited = |entry: &&Value| {
            let manager = entry.text("manager");
            let is_predecessor = match method {
                Method::Client => manager == APPLY_MANAGER,
                Method::Server(Migration::Off) => false,
                Method::Server(Migration::On(named)) => {
                    manager == APPLY_MANAGER
                        || (manager == KUBECTL_MANAGER && annotation.is_some() && applied.is_none())
                        || Some(manager) == named
                }
            };
            is_predecessor && entry["operation"] == "Update" && entry["subresource"].is_null()
        };
        let (inherited, others): (Vec<_>, _) =
            entries.iter().filter(|entry| !is_applied(entry)).partition(is_inherited);

        // On the server, the annotation counts only until its writer's fields have been taken over.
        let counts = matches!(method, Method::Client) || !inherited.is_empty();
        Self { live, applied, inherited, others, last_applied: annotation.filter(|_| counts) }
    }

    /// Whether applying on the server would leave behind fields that Git has dropped.
    pub fn has_inheritance(&self) -> bool {
        !self.inherited.is_empty()
            || self.applied.is_some_and(|entry| entry["fieldsV1"].get(STRING_DATA).is_some())
    }

    pub(super) fn has_record(&self) -> bool {
        self.last_applied.is_some()
    }

    /// The manifest in the last-applied annotation.
    pub(super) fn record(&self) -> Option<Value> {
        let mut record = serde_json::from_str(self.last_applied?).ok().filter(Value::is_object)?;
        // A flaw in an old manifest matters no more.
        let _ = normalize(&mut record);
        Some(record)
    }

    /// What Git said last: the annotation, or else the fields that we own.
    pub(super) fn previous(&self, place: Place<'_>) -> Value {
        let owned = |set: &Value| Fields::new(set).extract(self.live, Fields::new(&self.foreign()));
        let Some(mut record) = self.record() else { return owned(&union(self.ours())) };

        // An apply on the server leaves the annotation as it was. An update owns the defaults that
        // it got, so its fields add nothing to the annotation.
        if self.applied.is_some() {
            super::merge::overlay(&mut record, &owned(&union(self.applied)), place);
        }
        record
    }

    /// Whether we own all that the manifest names and the live object has.
    pub fn owns_all_of(&self, manifest: &Value) -> bool {
        let mut set = union(self.ours());
        // No manager owns what says which object it is.
        let identity = json!({"f:apiVersion": {}, "f:kind": {}, "f:status": {}, "f:metadata": {"f:name": {}, "f:namespace": {}}});
        unite(&mut set, &identity);

        Fields::new(&set).covers(manifest, self.live)
    }

    pub(super) fn foreign(&self) -> Value {
        union(self.others.iter().copied())
    }

    /// The `managedFields` in which our apply entry has taken over the inherited ones.
    pub fn folded(&self) -> Value {
        let newest = self.applied.or(self.inherited.last().copied()).unwrap_or(&Value::Null);
        let mut entry = json!({
            "manager": APPLY_MANAGER, "operation": "Apply", "fieldsType": "FieldsV1",
            "apiVersion": newest["apiVersion"], "fieldsV1": union(self.ours()),
        });

        if let Some(time) = newest.get("time") {
            entry.set("time", time.clone());
        }
        self.others.iter().copied().cloned().chain([entry]).collect()
    }

    fn ours(&self) -> impl Iterator<Item = &'a Value> {
        self.applied.into_iter().chain(self.inherited.iter().copied())
    }
}

fn union<'a>(entries: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut set = Value::Null;
    for entry in entries {
        unite(&mut set, &entry["fieldsV1"]);
    }

    // The server moves a Secret's `stringData` into `data`, and leaves the ownership behind.
    if let Some(keys) = set.unset(STRING_DATA) {
        unite(&mut set, &json!({"f:data": keys}));
    }
    set
}

/// The paths of the live object's fields that these managers own.
pub(super) fn paths_of(managers: &[&str], live: &Value) -> Vec<Path> {
    let entries = items(&live["metadata"]["managedFields"]).iter();
    let set = union(entries.filter(|entry| managers.contains(&entry.text("manager"))));
    let mut paths = Vec::new();
    Fields::new(&set).leaves(live, &mut Path::new(), &mut paths);
    paths.retain(|path| !path.is_empty());
    paths
}

/// The manager that last wrote the live field at `path`.
pub(super) fn last_writer<'a>(path: &Path, live: &'a Value) -> Option<&'a str> {
    let owns = |entry: &&Value| {
        let (mut node, mut value) = (Fields::new(&entry["fieldsV1"]), live);
        for step in path {
            let Some(child) = step.get(value) else { return false };
            if node.is_leaf() {
                return true;
            }
            node = match step {
                Segment::Field(name) => node.field(name),
                Segment::Index(_) => node.item(child),
            };
            value = child;
        }
        node.is_present()
    };

    let owners = items(&live["metadata"]["managedFields"]).iter().filter(owns);
    owners.max_by_key(|entry| entry.text("time")).map(|entry| entry.text("manager"))
}
