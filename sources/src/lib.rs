//! Fetches and renders the sources of Argosy's Applications.
