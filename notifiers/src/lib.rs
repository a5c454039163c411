//! Notifications that arrive: triggers, templates, an outbox, and the services that it feeds.
//!
//! ```text
//!  ConfigMaps, catalog ─► settings ◄─ expr (Argo CD's conditions, as Rhai)
//!                            │
//!  Application changed ─► decide ─► due messages ─► outbox ─► a queue per destination ─► services
//!                            ▲                        │ then
//!                            └──────── record ◄───────┘ (an annotation on the Application)
//! ```
//!
//! `settings` and `decide` are pure, and serve `offline` (the command line) as well as `engine`,
//! the shell that watches, writes and keeps time.

mod decide;
mod engine;
mod expr;
mod fields;
mod language;
mod message;
mod missed;
pub mod offline;
mod outbox;
mod pace;
mod record;
mod repository;
mod services;
mod settings;
mod subject;
mod subscriptions;
#[cfg(test)]
mod testing;

pub use engine::{Delivery, DeliveryState, Notifier, NotifierOptions};
pub use expr::expression_holds;
pub use message::{Content, Destination, SubjectId, SubjectKind};
pub use offline::Trial;
pub use settings::{Problem, Severity};
