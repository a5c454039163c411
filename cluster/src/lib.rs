//! Kubernetes access that the rest of Argosy shares.
//!
//! ```text
//!                 ┌─ Store<Application | ApplicationSet | AppProject> ─┐
//!  own cluster ─► ├─ Config (ConfigMaps and Secrets)                   ├─► engines ◄─► WorkQueue
//!     (Hub)       └─ Ownership (Leases) ──► Fence ─┐                   ┘      │
//!                                                  ▼                          ▼
//!  destination ◄── Transport (HTTP/2, credentials) ◄── Client ◄── Connection, Discovery, watch
//! ```
//!
//! Objects travel as untyped JSON. Every call has a deadline, and every write passes the fence.

mod client;
mod connection;
mod credentials;
mod discovery;
mod error;
mod fence;
mod head;
mod hub;
mod metrics;
mod ownership;
mod queue;
mod resource;
mod store;
mod transport;
mod watch;

pub use client::{
    Client, DeleteOptions, FieldValidation, ListOptions, Patch, Propagation, WriteOptions, Written,
};
pub use connection::{Connection, ConnectionState};
pub use discovery::Discovery;
pub use error::ApiError;
pub use hub::{
    EventKind, Gates, Hub, HubOptions, Membership, Memberships, Namespaces, NamespacesError, Role,
    StartError,
};
pub use metrics::Metrics;
pub use ownership::{Claim, Ownership};
pub use queue::{Priority, Work, WorkQueue};
pub use resource::{ApiResource, Verbs};
pub use store::{Change, Outline, Store, Subscription};
pub use transport::{ConnectError, Usage};
pub use watch::{WatchEvent, watch};
