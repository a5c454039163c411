//! From a commit to the clusters to an alert, and the CRDs that describe it.

mod bad_input;
mod crds;
mod demo;
mod story;
mod verdicts;
