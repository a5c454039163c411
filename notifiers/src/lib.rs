//! Argosy's triggers, outbox and notification services.
