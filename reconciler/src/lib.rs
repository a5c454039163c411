//! Compares and syncs Argosy's Applications.
