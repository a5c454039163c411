//! The annotations, finalizers and field managers that Argosy shares with Argo CD and kubectl.

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";
pub const INSTANCE_LABEL: &str = "app.kubernetes.io/instance";

pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
pub const IGNORE_HEALTHCHECK: &str = "argocd.argoproj.io/ignore-healthcheck";
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub const REFRESH: &str = "argocd.argoproj.io/refresh";
pub const HYDRATE: &str = "argocd.argoproj.io/hydrate";
pub const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
pub const DELETION_APPROVED: &str = "argocd.argoproj.io/deletion-approved";
pub const MIGRATION_MANAGER: &str = "argocd.argoproj.io/client-side-apply-migration-manager";

/// Keeps a hook from vanishing before its outcome is recorded.
pub const HOOK_FINALIZER: &str = "argocd.argoproj.io/hook-finalizer";
/// Names the attempt that created a hook, so that a resumed sync knows its own.
pub const HOOK_ATTEMPT: &str = "argosy.dev/attempt";

/// Owns what Git declares. A field that it owns and Git lacks is removed by the next sync.
pub const APPLY_MANAGER: &str = "argocd-controller";
pub const KUBECTL_MANAGER: &str = "kubectl-client-side-apply";
