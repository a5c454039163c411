//! The field managers that Argosy shares with Argo CD and kubectl.

/// Writes what Git declares.
pub const APPLY_MANAGER: &str = "argocd-controller";
pub const KUBECTL_MANAGER: &str = "kubectl-client-side-apply";
