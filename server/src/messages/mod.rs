//! The API's requests and replies, with Argo CD's field names and numbers.

#![expect(clippy::struct_field_names, reason = "the names are those of the protocol")]

mod account;
mod application;
mod application_set;
mod catalogs;
mod cluster;
mod project;
mod release;
mod repository;
mod resource;
mod settings;

use std::sync::Arc;

use argosy_model::Resource;
use argosy_model::schema::Field;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub(crate) use self::{
    account::*, application::*, application_set::*, catalogs::*, cluster::*, project::*,
    release::*, repository::*, resource::*, settings::*,
};
use crate::wire::Message;

/// Each list's name is that of its items, with `List` after it.
const LISTS: [&str; 7] = [
    "AppProjectList",
    "ApplicationList",
    "ApplicationSetList",
    "ClusterList",
    "EventList",
    "RepoCredsList",
    "RepositoryList",
];

pub(crate) fn described() -> impl Iterator<Item = Message> {
    let groups = [
        account::described,
        application::described,
        application_set::described,
        catalogs::described,
        cluster::described,
        project::described,
        release::described,
        repository::described,
        resource::described,
        settings::described,
    ];
    groups.into_iter().flat_map(|group| group()).chain(LISTS.map(Message::list))
}

/// A resource that is written with its `apiVersion` and `kind`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Whole<T>(pub Arc<T>);

impl<T: Resource> Serialize for Whole<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.to_value().serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::deserialize(input).map(|resource| Self(Arc::new(resource)))
    }
}

impl<T: Field> Field for Whole<T> {
    fn schema() -> Value {
        T::schema()
    }
}

/// Bytes, as JSON has them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Base64(pub String);

impl Field for Base64 {
    fn schema() -> Value {
        String::schema()
    }
}

/// A Kubernetes Event, as its cluster gave it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Event(pub Value);
