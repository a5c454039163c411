//! Real control planes on loopback, for the end-to-end tests and the demo.
//!
//! ```text
//! World ── a control namespace ── Operator (the argosy binary)
//!   │                                │ fetches           │ notifies
//!   │ hub, spoke()                   ▼                   ▼
//!   ▼                            GitServer ── Repo    Recorder
//! Cluster = kube-apiserver + kube-controller-manager + simulated pods, all on one etcd
//! ```
//!
//! ```ignore
//! let world = World::shared();
//! let case = world.case();
//! let revision = case.repo.commit([("a.yaml", config_map("a", &[("colour", "red")]))]);
//! world.create("Application", &case.name, app_spec(&case.repo, &case.name));
//! world.wait_for(&case.name, Want::synced_to(&revision));
//! assert_eq!(world.hub.get("ConfigMap", "a", &case.name)["data"]["colour"], "red");
//! ```
//!
//! Every call blocks, and panics if it fails. Nothing outlives the process that started it.

#![expect(
    clippy::expect_used,
    clippy::missing_panics_doc,
    clippy::needless_pass_by_value,
    clippy::panic,
    reason = "a failure here is a failed test, and tests pass json! values that they do not reuse"
)]

mod applications;
mod browser;
mod case;
mod cli;
mod cluster;
mod git;
mod gitea;
pub mod manifests;
mod operator;
mod process;
mod recorder;
pub mod rings;
mod sandbox;
mod session;
mod tls;
pub mod tools;
mod wait;
mod world;

pub use serde_json::{Value, json};

pub use self::{
    applications::Want,
    browser::Browser,
    case::Case,
    cli::{Finished, argosy, argosy_binary, finish},
    cluster::{Account, ApiError, AuditEvent, Cluster},
    git::{Content, GitServer, Repo},
    gitea::Gitea,
    operator::Operator,
    process::Process,
    recorder::{Recorder, Reply, Request, http},
    sandbox::{free_port, listening, scratch_dir, unique_name},
    session::Session,
    tls::{Authority, Identity},
    wait::{Outcome, eventually, eventually_eq, eventually_within, stays},
    world::{IN_CLUSTER, World},
};
