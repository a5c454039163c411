//! Who set which field of a live object, and what we set last time.

use argosy_model::names::annotation::LAST_APPLIED;
use argosy_model::path::{Path, Step};
use serde_json::{Value, json};

use super::fields::{Fields, unite};
use crate::desired::normalize;
use crate::managers::{APPLY_MANAGER, KUBECTL_MANAGER};
use crate::object::{Object, items};

/// Whose fields, set by client-side apply or plain updates, a sync takes over.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Predecessors<'a> {
    /// `ClientSideApplyMigration=false`: nobody's.
    pub none: bool,
    /// `ServerSideApply=true`: once we have applied, a last-applied annotation is a leftover.
    pub server_side: bool,
    /// A manager that the Application names, besides kubectl and ourselves.
    pub named: Option<&'a str>,
}

pub struct Ownership<'a> {
    live: &'a Value,
    applied: Option<&'a Value>,
    inherited: Vec<&'a Value>,
    others: Vec<&'a Value>,
    last_applied: Option<&'a str>,
}

impl<'a> Ownership<'a> {
    pub fn of(live: &'a Value, predecessors: Predecessors<'_>) -> Self {
        let entries = items(&live["metadata"]["managedFields"]);
        let is_applied =
            |entry: &Value| entry["manager"] == APPLY_MANAGER && entry["operation"] == "Apply";
        let applied = entries.iter().find(|entry| is_applied(entry));
        let leftover = predecessors.none || (predecessors.server_side && applied.is_some());
        let last_applied = live.annotation(LAST_APPLIED).filter(|_| !leftover);
        let is_inherited = |entry: &&Value| {
            let manager = entry.text("manager");
            let predecessor = manager == APPLY_MANAGER
                || (manager == KUBECTL_MANAGER && last_applied.is_some())
                || Some(manager) == predecessors.named;
            let plain_update = entry["operation"] == "Update" && entry["subresource"].is_null();
            predecessor && plain_update && !predecessors.none
        };
        let (inherited, others) =
            entries.iter().filter(|entry| !is_applied(entry)).partition(is_inherited);
        Self { live, applied, inherited, others, last_applied }
    }

    /// Without field sets nothing is known of the object's structure, and nothing can be proved.
    pub fn is_known(&self) -> bool {
        self.applied.is_some() || !self.inherited.is_empty() || !self.others.is_empty()
    }

    /// Whether server-side apply would leave behind fields that Git has dropped.
    pub fn has_inheritance(&self) -> bool {
        !self.inherited.is_empty()
    }

    /// What the last sync, or the last `kubectl apply`, asked for.
    pub(super) fn previous(&self) -> Value {
        let recorded = self.last_applied.and_then(|text| serde_json::from_str::<Value>(text).ok());
        match recorded {
            // An update also owns the defaults that it got; the annotation has only what was asked.
            Some(mut recorded) => {
                // A flaw in an old manifest matters no more.
                let _ = normalize(&mut recorded);
                let applied = Fields::new(&union(self.applied)).extract(self.live);
                super::merge::overlay(&mut recorded, applied);
                recorded
            }
            None => Fields::new(&union(self.ours())).extract(self.live),
        }
    }

    pub(super) fn all(&self) -> Value {
        union(self.ours().chain(self.others.iter().copied()))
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
    entries.into_iter().fold(Value::Null, |mut set, entry| {
        unite(&mut set, &entry["fieldsV1"]);
        set
    })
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
                Step::Field(name) => node.field(name),
                Step::Index(_) => node.item(child),
            };
            value = child;
        }
        node.is_present()
    };
    let owners = items(&live["metadata"]["managedFields"]).iter().filter(owns);
    owners.max_by_key(|entry| entry.text("time")).map(|entry| entry.text("manager"))
}
