//! The end-to-end tests: the real binary against real API servers, one module for each area.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a helper's failure is a failed test"
)]

mod applicationsets;
mod health;
mod main_job;
