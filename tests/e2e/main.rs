//! The end-to-end tests: the real binary against real API servers, one module for each area.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a helper's failure is a failed test"
)]

mod api;
mod applicationsets;
mod diff;
mod faults;
mod health;
mod hydrator;
mod installation;
mod main_job;
mod notifications;
mod plan;
mod projects;
mod releases;
mod sources;
mod sync;
mod web;
