//! The `argoproj.io/v1alpha1` types, under Argo CD's names.

#[macro_use]
#[doc(hidden)]
pub mod declare;
pub mod schema;

mod app_project;
mod application;
mod application_set;
mod codes;
mod generator;
mod hydrator;
mod metadata;
mod operation;
mod pull_request;
mod resource;
mod scalars;
mod scm_provider;
mod source;
mod status;

pub use self::{
    app_project::*, application::*, application_set::*, codes::*, generator::*, hydrator::*,
    metadata::*, operation::*, pull_request::*, resource::*, scalars::*, scm_provider::*,
    source::*, status::*,
};

#[cfg(test)]
mod tests;
