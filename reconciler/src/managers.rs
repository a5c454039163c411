//! The field managers that Argosy shares with Argo CD and kubectl.

/// Owns what Git declares. A field that it owns and Git lacks is removed by the next sync.
pub const APPLY_MANAGER: &str = "argocd-controller";
pub const KUBECTL_MANAGER: &str = "kubectl-client-side-apply";
