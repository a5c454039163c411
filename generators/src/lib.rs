//! Argosy's ApplicationSet engine.
