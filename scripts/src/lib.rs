//! Argosy's sandboxed languages and built-in script library.
