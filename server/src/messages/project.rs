//! Calls about projects.

use argosy_model::{AppProject, SyncWindow};

use super::{Cluster, Repository, Whole};
use crate::wire::describe_messages;

describe_messages! {
    pub struct ProjectQuery {
        1 name: String,
    }

    pub struct ProjectCreateRequest {
        1 project: AppProject,
        2 upsert: bool,
    }

    pub struct ProjectUpdateRequest {
        1 project: AppProject,
    }

    pub struct ProjectTokenCreateRequest {
        1 project: String,
        2 description: String,
        3 role: String,
        4 expires_in: i64,
        5 id: String,
    }

    pub struct ProjectTokenDeleteRequest {
        1 project: String,
        2 role: String,
        3 iat: i64,
        4 id: String,
    }

    pub struct SyncWindowsResponse {
        1 windows: Vec<SyncWindow>,
    }

    pub struct GlobalProjectsResponse {
        1 items: Vec<Whole<AppProject>>,
    }

    pub struct DetailedProjectsResponse {
        1 global_projects: Vec<Whole<AppProject>>,
        2 project: Whole<AppProject>,
        3 repositories: Vec<Repository>,
        4 clusters: Vec<Cluster>,
    }
}
