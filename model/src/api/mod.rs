//! The types of `argoproj.io`, under Argo CD's names, and those of `argosy.dev`.

#[macro_use]
#[doc(hidden)]
pub mod declare;
pub mod schema;

mod app_project;
mod application;
mod application_set;
mod codes;
mod generator;
mod hold;
mod hydrator;
mod metadata;
mod operation;
mod pin;
mod pull_request;
mod resource;
mod rollout;
mod scalars;
mod scm_provider;
mod source;
mod status;

pub use self::{
    app_project::*, application::*, application_set::*, codes::*, generator::*, hold::*,
    hydrator::*, metadata::*, operation::*, pin::*, pull_request::*, resource::*, rollout::*,
    scalars::*, scm_provider::*, source::*, status::*,
};

#[cfg(test)]
mod tests;
