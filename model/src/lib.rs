//! Argosy's resources, settings and YAML reader.
