//! Argosy's API, webhooks, login and web pages, on one port.
//!
//! ```text
//! listener ─┬─► protocols::rest ─┐                   ┌─ auth   who is calling
//!           ├─► protocols::grpc ─┼─► api::table ─────┼─ rbac   may they
//!           ├─► web (the pages) ─┘   one row a call  └─ handlers ─► Hub, Sources, engines
//!           ├─► auth::sso           /auth/*, /api/dex
//!           └─► webhook             /api/webhook
//! ```
//!
//! A row of the table names a call's REST path, its access rule and its handler. Handlers take and
//! give the types of `messages`, which `wire` turns into JSON, protobuf and the OpenAPI document.

mod api;
pub mod auth;
mod error;
mod handlers;
mod json;
mod listener;
mod messages;
mod names;
mod protocols;
pub mod rbac;
mod server;
mod stored;
mod verdict;
mod web;
pub mod webhook;
pub mod wire;

pub use api::{Api, Rights, methods};
pub use error::{CallError, Code, Outcome};
pub use listener::tls::TlsError;
pub use listener::tls::{TlsPolicy, TlsVersion};
pub use server::{Backend, Server, ServerOptions};
