//! Compares and syncs Argosy's Applications.

pub mod health;
