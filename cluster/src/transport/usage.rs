//! What has passed between Argosy and one API server.

use std::collections::BTreeMap;

use argosy_model::GroupKind;
use http::{Method, StatusCode};
use parking_lot::Mutex;

use crate::ApiResource;

#[derive(Default)]
pub struct Usage {
    requests: Mutex<Vec<(Method, Option<StatusCode>, u64)>>,
    events: Mutex<BTreeMap<GroupKind, u64>>,
}

impl Usage {
    /// Requests by HTTP method and status, which is `None` where there was no answer.
    pub fn requests(&self) -> Vec<(Method, Option<StatusCode>, u64)> {
        self.requests.lock().clone()
    }

    /// The changes that watches have delivered.
    pub fn events(&self) -> BTreeMap<GroupKind, u64> {
        self.events.lock().clone()
    }

    pub(super) fn count_request(&self, method: &Method, status: Option<StatusCode>) {
        let mut requests = self.requests.lock();
        match requests.iter_mut().find(|row| (&row.0, row.1) == (method, status)) {
            Some((_, _, count)) => *count += 1,
            None => requests.push((method.clone(), status, 1)),
        }
    }

    pub(crate) fn count_event(&self, resource: &ApiResource) {
        *self.events.lock().entry(resource.group_kind()).or_default() += 1;
    }
}
