//! What the API server was asked, and by whom.

use serde_json::{Value, json};

use super::{Account, api::text};
use crate::{Cluster, process::read_log};

/// One request. A watch is recorded when it starts, anything else when it has been answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditEvent {
    /// get, list, watch, create, update, patch or delete.
    pub verb: String,
    /// The plural, such as `configmaps`. Empty for discovery.
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    pub name: String,
    pub uri: String,
    pub code: u64,
    /// Empty unless the request impersonated someone.
    pub impersonated: String,
    /// RFC 3339 with microseconds, so that it sorts as text.
    pub received: String,
}

impl AuditEvent {
    /// Whether it asked for a lasting change.
    pub fn is_write(&self) -> bool {
        matches!(self.verb.as_str(), "create" | "update" | "patch" | "delete") && !self.is_dry_run()
    }

    pub fn is_dry_run(&self) -> bool {
        self.uri.contains("dryRun=")
    }

    fn from_record(record: &Value) -> Self {
        let field = |pointer| record.pointer(pointer).map(text).unwrap_or_default().to_owned();
        Self {
            verb: field("/verb"),
            resource: field("/objectRef/resource"),
            subresource: field("/objectRef/subresource"),
            namespace: field("/objectRef/namespace"),
            name: field("/objectRef/name"),
            uri: field("/requestURI"),
            code: record["responseStatus"]["code"].as_u64().unwrap_or_default(),
            impersonated: field("/impersonatedUser/username"),
            received: field("/requestReceivedTimestamp"),
        }
    }
}

/// The control plane's own traffic would bury everything else.
pub(super) fn policy() -> Value {
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [
            {"level": "None", "users": [Account::admin().user, "system:apiserver"]},
            {"level": "Metadata", "verbs": ["watch"], "omitStages": ["ResponseComplete"]},
            {"level": "Metadata"},
        ],
    })
}

impl Cluster {
    /// Every request of one user, oldest first.
    pub fn requests_by(&self, user: &str) -> Vec<AuditEvent> {
        let log = read_log(&self.home.join("audit.log"));
        let mark = format!(r#""user":{{"username":"{user}""#);
        let lines = log.lines().filter(|line| line.contains(&mark));
        // The last line may be half written.
        let records = lines.filter_map(|line| serde_json::from_str(line).ok());
        records.map(|record| AuditEvent::from_record(&record)).collect()
    }
}
