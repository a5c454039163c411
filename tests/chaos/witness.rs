//! Follows etcd's history, and notes each write that should never have been made.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use argosy_tests::{Cluster, Value, http, json};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;

use crate::gated::{BAD, LAST_STEP};

/// An operation: its Application, its start and its revision.
pub type OperationId = [String; 3];

pub struct Witness {
    seen: Arc<Mutex<Seen>>,
    reader: JoinHandle<()>,
}

#[derive(Default)]
struct Seen {
    violations: Vec<String>,
    /// Names that have left Git, and `namespace/name` of what was deleted by hand.
    deletable: HashSet<String>,
    deleted_by_hand: Vec<String>,
    /// The number of each commit, and of the newest that each Application has been synced to.
    commits: HashMap<String, usize>,
    newest: HashMap<String, usize>,
    /// The attempt that each Application is at.
    attempts: HashMap<String, String>,
    hook_runs: HashSet<String>,
    ended: BTreeSet<OperationId>,
}

impl Witness {
    pub fn start(hub: &Cluster) -> Self {
        let [from, to] = ["/", "0"].map(|key| BASE64_STANDARD.encode(key));
        let request = http().post(format!("{}/v3/watch", Cluster::etcd_url()));
        let request = request.json(&json!({"create_request": {"key": from, "range_end": to}}));
        let a_day = std::time::Duration::from_hours(24);
        let replies = request.timeout(a_day).send().expect("could not watch etcd");

        let (seen, hub_prefix) = (Arc::<Mutex<Seen>>::default(), hub.etcd_prefix());
        let notes = seen.clone();
        let reader = thread::spawn(move || {
            let replies = serde_json::Deserializer::from_reader(std::io::BufReader::new(replies));
            for reply in replies.into_iter::<Value>().map_while(Result::ok) {
                for event in reply["result"]["events"].as_array().into_iter().flatten() {
                    notes.lock().take(event, &hub_prefix);
                }
            }
        });
        Self { seen, reader }
    }

    pub fn note_commit(&self, revision: &str, number: usize) {
        self.seen.lock().commits.insert(revision.to_owned(), number);
    }

    pub fn note_left_git(&self, name: String) {
        self.seen.lock().deletable.insert(name);
    }

    pub fn note_deleted_by_hand(&self, cluster: &Cluster, namespace: &str, name: &str) {
        let key = format!("{}/configmaps/{namespace}/{name}", cluster.etcd_prefix());
        self.seen.lock().deleted_by_hand.push(key);
    }

    pub fn ended_operations(&self) -> BTreeSet<OperationId> {
        self.seen.lock().ended.clone()
    }

    pub fn hook_runs(&self) -> usize {
        self.seen.lock().hook_runs.len()
    }

    pub fn violations(&self) -> Vec<String> {
        let seen = self.seen.lock();
        let is_blind =
            self.reader.is_finished() || seen.ended.is_empty() || seen.hook_runs.is_empty();

        let blindness = is_blind.then(|| "etcd's history was not followed to the end".to_owned());
        seen.violations.iter().cloned().chain(blindness).collect()
    }
}

impl Seen {
    fn take(&mut self, event: &Value, hub_prefix: &str) {
        let entry = &event["kv"];
        let decoded = |field: &str| {
            BASE64_STANDARD.decode(entry[field].as_str().unwrap_or_default()).unwrap_or_default()
        };
        let key = String::from_utf8_lossy(&decoded("key")).into_owned();
        let [.., kind, namespace, name] = key.split('/').collect::<Vec<_>>()[..] else { return };

        let is_workload =
            namespace.starts_with("svc") && matches!(kind, "configmaps" | "deployments");
        let is_deletion = event["type"] == "DELETE";
        match kind {
            _ if is_deletion && (is_workload || kind == "applications") => {
                self.take_deletion(&key, name);
            }
            _ if is_deletion || name.starts_with("ring-") => {}
            "configmaps" | "deployments"
                if namespace == LAST_STEP
                    && String::from_utf8_lossy(&decoded("value")).contains(BAD) =>
            {
                self.violations.push(format!("a bad commit reached {key}"));
            }
            "applications" => {
                let app: Value = serde_json::from_slice(&decoded("value")).unwrap_or_default();
                self.take_operation(name, &app["status"]["operationState"]);
            }
            "jobs" if entry["create_revision"] == entry["mod_revision"] => {
                let place =
                    if key.starts_with(&format!("{hub_prefix}/")) { "hub" } else { "spoke" };
                let attempt = self.attempts.get(&format!("{namespace}-{place}"));
                let run = format!("{key} in {attempt:?}");
                if !self.hook_runs.insert(run.clone()) {
                    self.violations.push(format!("a hook ran twice: {run}"));
                }
            }
            _ => {}
        }
    }

    fn take_deletion(&mut self, key: &str, name: &str) {
        if let Some(position) = self.deleted_by_hand.iter().position(|other| other == key) {
            self.deleted_by_hand.remove(position);
        } else if !self.deletable.contains(name) {
            self.violations.push(format!("{key} was deleted, though Git has it"));
        }
    }

    fn take_operation(&mut self, app: &str, state: &Value) {
        let text = |pointer| state.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let (start, revision) = (text("/startedAt"), text("/operation/sync/revision"));
        self.attempts.insert(app.to_owned(), format!("{start} {revision} {}", state["retryCount"]));

        if matches!(text("/phase"), "Succeeded" | "Failed" | "Error") {
            self.ended.insert([app, start, revision].map(str::to_owned));
        }

        if let Some(&number) = self.commits.get(revision)
            && let Some(before) = self.newest.insert(app.to_owned(), number)
            && before > number
        {
            self.violations.push(format!("{app} went back from commit {before} to {number}"));
        }
    }
}
