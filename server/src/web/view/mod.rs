//! What pages show, worked out from values alone.

pub(crate) mod conditions;
pub(super) mod diff;
pub(super) mod events;
pub(crate) mod grid;
pub(super) mod lanes;
mod links;
pub(super) mod listing;
mod member;
pub(super) mod operation;
pub(super) mod rollout;
#[cfg(test)]
mod tests;
pub(super) mod tree;

pub(super) use links::{
    application_path, parse_resource_id, resource_id, resource_query, set_path, web_link,
};
pub(super) use member::{ClusterNames, describe_source, short_revisions};
pub(crate) use member::{FleetCell, cluster_names};

pub(super) use crate::verdict::{Group, State, Tally, is_operating};
