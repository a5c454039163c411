//! How the parts of an object are merged. Built-in kinds merge some lists by a key, as their
//! OpenAPI schema says; every other list is replaced whole.
//!
//! The keys are a table here, and a test holds it against a real server's schema. Reading that
//! schema would take some megabytes from every cluster before its first comparison.

use argosy_model::ObjectKey;

/// The groups whose kinds have lists with keys, or unions.
const BUILT_IN: [&str; 8] = [
    "",
    "admissionregistration.k8s.io",
    "apps",
    "apps.openshift.io",
    "batch",
    "policy",
    "resource.k8s.io",
    "storage.k8s.io",
];
const HANDLERS: &[&str] = &["exec", "grpc", "httpGet", "sleep", "tcpSocket"];

/// One field of an object. The items of a list are in the place of the list.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// Empty for a custom resource.
    kind: &'a str,
    holder: &'a str,
    name: &'a str,
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListLayout {
    Atomic,
    Set,
    Keyed(&'static [&'static str]),
}

impl<'a> Place<'a> {
    pub fn root(key: &'a ObjectKey) -> Self {
        let kind = if BUILT_IN.contains(&key.group.as_str()) { &key.kind } else { "" };
        Self { kind, holder: "", name: "", depth: 0 }
    }

    pub fn field(self, name: &'a str) -> Self {
        Self { holder: self.name, name, depth: self.depth + 1, ..self }
    }

    pub fn list(self) -> ListLayout {
        use ListLayout::{Atomic, Keyed, Set};

        let is_built_in = !self.kind.is_empty();
        match (self.holder, self.name) {
            // Controllers add their own to any kind, and must not be fought over them.
            ("metadata", "finalizers") if is_built_in || self.depth == 2 => Set,
            ("metadata", "ownerReferences") if is_built_in || self.depth == 2 => Keyed(&["uid"]),
            _ if !is_built_in => Atomic,
            ("spec", "ports") if self.kind == "Service" => Keyed(&["port", "protocol"]),
            ("spec", "podCIDRs") => Set,
            ("spec", "hostAliases") => Keyed(&["ip"]),
            ("spec", "topologySpreadConstraints") => Keyed(&["topologyKey"]),
            (
                "spec",
                "containers"
                | "initContainers"
                | "ephemeralContainers"
                | "volumes"
                | "imagePullSecrets"
                | "schedulingGates"
                | "resourceClaims"
                | "drivers"
                | "variables",
            )
            | ("spec" | "webhooks", "matchConditions")
            | ("", "secrets" | "webhooks") => Keyed(&["name"]),
            ("containers" | "initContainers" | "ephemeralContainers", name) => match name {
                "env" => Keyed(&["name"]),
                "ports" => Keyed(&["containerPort", "protocol"]),
                "volumeMounts" => Keyed(&["mountPath"]),
                "volumeDevices" => Keyed(&["devicePath"]),
                _ => Atomic,
            },
            _ => Atomic,
        }
    }

    /// Whether the map keeps no field but those that Git names, as a volume has only one source.
    pub fn retains_only_gits_fields(self) -> bool {
        match (self.holder, self.name) {
            ("spec", "volumes" | "resourceClaims") => !self.kind.is_empty(),
            ("spec", "strategy") => self.kind == "Deployment",
            _ => false,
        }
    }

    pub fn is_replaced_whole(self) -> bool {
        (self.kind, self.holder, self.name) == ("PodDisruptionBudget", "spec", "selector")
    }

    /// Fields of this map of which the server accepts only one.
    pub fn alternatives(self) -> &'static [&'static str] {
        match self.name {
            _ if self.kind.is_empty() => &[],
            "livenessProbe" | "readinessProbe" | "startupProbe" | "postStart" | "preStop" => {
                HANDLERS
            }
            "env" => &["value", "valueFrom"],
            "valueFrom" => &["configMapKeyRef", "fieldRef", "resourceFieldRef", "secretKeyRef"],
            "clientConfig" => &["service", "url"],
            "spec" if self.kind == "PodDisruptionBudget" => &["maxUnavailable", "minAvailable"],
            _ => &[],
        }
    }

    /// Whether Git's `type` makes this live field invalid.
    pub fn is_ruled_out_by(self, kind_of_holder: &str) -> bool {
        (self.kind, self.holder, self.name, kind_of_holder)
            == ("StatefulSet", "updateStrategy", "rollingUpdate", "OnDelete")
    }

    /// The field whose value the server copies here, and copies back if that one is empty.
    pub fn alias_of(self) -> Option<&'static str> {
        let is_alias =
            !self.kind.is_empty() && (self.holder, self.name) == ("spec", "serviceAccount");
        is_alias.then_some("serviceAccountName")
    }

    /// Whether a list or map that Git drops here loses only Git's entries.
    pub fn is_shared(self) -> bool {
        self.depth == 2
            && self.holder == "metadata"
            && matches!(self.name, "annotations" | "finalizers" | "ownerReferences")
    }

    /// Whether the server stores no empty list.
    pub fn omits_empty_lists(self) -> bool {
        !self.kind.is_empty()
    }
}
