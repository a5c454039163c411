//! Argosy's API, webhooks, login and web pages, on one port.

mod listener;
mod server;
pub mod webhook;

pub use listener::tls::TlsError;
pub use server::{Backend, Server, ServerOptions};
