//! Argosy's API, webhooks, login and web pages.
