//! Calls about ApplicationSets.

use argosy_model::{Application, ApplicationSet};

use super::{ResourceNode, Whole};
use crate::wire::describe_messages;

describe_messages! {
    pub struct ApplicationSetQuery {
        1 name: String,
        2 appset_namespace: String,
    }

    pub struct ApplicationSetListQuery {
        1 projects: Vec<String>,
        2 selector: String,
        3 appset_namespace: String,
    }

    pub struct ApplicationSetWatchQuery {
        1 name: String,
        2 projects: Vec<String>,
        3 selector: String,
        4 app_set_namespace: String,
        5 resource_version: String,
    }

    pub struct ApplicationSetWatchEvent {
        1 kind: String as "type",
        2 application_set: Whole<ApplicationSet>,
    }

    pub struct ApplicationSetCreateRequest {
        1 applicationset: ApplicationSet,
        2 upsert: bool,
        3 dry_run: bool,
    }

    pub struct ApplicationSetGenerateRequest {
        1 application_set: ApplicationSet,
    }

    pub struct ApplicationSetGenerateResponse {
        1 applications: Vec<Whole<Application>> [Always],
    }

    pub struct ApplicationSetTree {
        1 nodes: Vec<ResourceNode> [Always],
    }

    pub struct HeldDeletions {
        1 token: String,
        2 names: Vec<String>,
        3 count: i64,
    }

    pub struct ApproveDeletionsRequest {
        1 name: String,
        2 appset_namespace: String,
        3 token: String,
    }
}

/// A request about one ApplicationSet.
pub(crate) trait NamesSet {
    /// Its namespace and name. An empty namespace is the control namespace.
    fn set(&self) -> (&str, &str);
}

macro_rules! names_set {
    ($($request:ty),*) => {$(
        impl NamesSet for $request {
            fn set(&self) -> (&str, &str) {
                (&self.appset_namespace, &self.name)
            }
        }
    )*};
}

names_set!(ApplicationSetQuery, ApproveDeletionsRequest, super::RolloutCommand);
