//! The name of every annotation, label and finalizer that Argosy reads or writes.

/// The start of each annotation and label that is Argosy's own.
pub const ARGOSY_PREFIX: &str = "argosy.dev/";

pub mod annotation {
    pub const CREATE_ONLY: &str = "argosy.dev/create-only";
    // On an Application.
    pub const REFRESH: &str = "argocd.argoproj.io/refresh";
    pub const HYDRATE: &str = "argocd.argoproj.io/hydrate";
    pub const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
    pub const DELETION_APPROVED: &str = "argocd.argoproj.io/deletion-approved";
    pub const MIGRATION_MANAGER: &str = "argocd.argoproj.io/client-side-apply-migration-manager";
    pub const MANIFEST_GENERATE_PATHS: &str = "argocd.argoproj.io/manifest-generate-paths";
    pub const SYNC_RECORD: &str = "argosy.dev/sync-record";
    pub const RECENT_OPERATIONS: &str = "argosy.dev/recent-operations";
    pub const DEPENDS_ON: &str = "argosy.dev/depends-on";

    // On an ApplicationSet.
    pub const APPLICATION_SET_REFRESH: &str = "argocd.argoproj.io/application-set-refresh";
    pub const FILTER: &str = "argosy.dev/filter";
    pub const ROLLOUT: &str = "argosy.dev/rollout";
    pub const MAX_DELETIONS: &str = "argosy.dev/max-deletions";
    pub const APPROVE_DELETION: &str = "argosy.dev/approve-deletion";
    pub const DELETION_LEDGER: &str = "argosy.dev/deletion-ledger";

    // For notifications.
    pub const NOTIFICATIONS_PREFIX: &str = "notifications.argoproj.io/";
    pub const NOTIFIED: &str = "notified.notifications.argoproj.io";
    /// The serial number of the last of the recent operations that triggers have seen.
    pub const NOTIFIED_THROUGH: &str = "argosy.dev/notified-through";

    // On a deployed object.
    pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
    pub const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";
    pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
    pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
    pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
    pub const IGNORE_HEALTHCHECK: &str = "argocd.argoproj.io/ignore-healthcheck";
    pub const IGNORE_DEFAULT_LINKS: &str = "argocd.argoproj.io/ignore-default-links";
    pub const LINK_PREFIX: &str = "link.argocd.argoproj.io/";
    pub const HOOK: &str = "argocd.argoproj.io/hook";
    pub const HOOK_DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
    /// Names the attempt that created a hook, so that a resumed sync knows its own.
    pub const HOOK_ATTEMPT: &str = "argosy.dev/attempt";

    // Helm's.
    pub const HELM_HOOK: &str = "helm.sh/hook";
    pub const HELM_HOOK_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
    pub const HELM_HOOK_WEIGHT: &str = "helm.sh/hook-weight";
    pub const HELM_RESOURCE_POLICY: &str = "helm.sh/resource-policy";

    // Kubernetes' and kubectl's.
    pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
    pub const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";
    pub const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";
    pub const AUTOSCALER_CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
    pub const SERVICE_ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";

    // On a Lease.
    pub const LEASE_CLAIM: &str = "argosy.dev/claim";
    pub const LEASE_PROCESS: &str = "argosy.dev/process";
    pub const LEASE_ANNOUNCEMENT: &str = "argosy.dev/announcement";
}

pub mod label {
    pub const AUTO_LABEL_CLUSTER_INFO: &str = "argocd.argoproj.io/auto-label-cluster-info";
    pub const KUBERNETES_VERSION: &str = "argocd.argoproj.io/kubernetes-version";
    pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";
    pub const INSTANCE: &str = "app.kubernetes.io/instance";
    pub const NAME: &str = "app.kubernetes.io/name";
    pub const PART_OF: &str = "app.kubernetes.io/part-of";
    /// Marks a ConfigMap or Secret as Argosy's own state, so that writing it reloads no settings.
    pub const STATE: &str = "argosy.dev/state";
    pub const LEASE: &str = "argosy.dev/lease";
    /// Nothing has it: `argosy doctor` selects it to try a list without reading anything.
    pub const DOCTOR: &str = "argosy.dev/doctor";
}

pub mod finalizer {
    /// On an Application, it makes deletion cascade. On a set, it lets Argosy act before the
    /// garbage collector does.
    pub const RESOURCES: &str = "resources-finalizer.argocd.argoproj.io";
    pub const RESOURCES_FOREGROUND: &str = "resources-finalizer.argocd.argoproj.io/foreground";
    pub const RESOURCES_BACKGROUND: &str = "resources-finalizer.argocd.argoproj.io/background";
    pub const PRE_DELETE: &str = "pre-delete-finalizer.argocd.argoproj.io";
    pub const PRE_DELETE_CLEANUP: &str = "pre-delete-finalizer.argocd.argoproj.io/cleanup";
    pub const POST_DELETE: &str = "post-delete-finalizer.argocd.argoproj.io";
    pub const POST_DELETE_CLEANUP: &str = "post-delete-finalizer.argocd.argoproj.io/cleanup";
    /// Keeps a hook from vanishing before its outcome is recorded.
    pub const HOOK: &str = "argocd.argoproj.io/hook-finalizer";
}
