//! Kubernetes clients, watches, settings and Leases for Argosy.
