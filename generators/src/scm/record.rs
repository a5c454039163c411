//! Reads the objects in a host's answer.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{error::HostError, listing::Branch};

/// One object from a host's answer.
pub(super) struct Record(pub Value);

impl Record {
    /// A field without which the object would generate something wrong.
    pub(super) fn required<T: DeserializeOwned>(&self, pointer: &str) -> Result<T, HostError> {
        T::deserialize(self.0.pointer(pointer).unwrap_or(&Value::Null))
            .map_err(|error| HostError::unusable("the code host", &format!("{pointer}: {error}")))
    }

    /// Hosts send `null` for much, such as the author who has since left.
    pub(super) fn text(&self, pointer: &str) -> String {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    pub(super) fn items(&self, pointer: &str) -> &[Value] {
        self.0.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// Labels, whether listed as strings or as objects with a name.
    pub(super) fn names(&self, pointer: &str) -> Option<Vec<String>> {
        let name = |item: &Value| Some(item.get("name").unwrap_or(item).as_str()?.to_owned());
        self.0.pointer(pointer).map(|_| self.items(pointer).iter().filter_map(name).collect())
    }

    pub(super) fn branch(&self, name: &str, sha: &str) -> Result<Branch, HostError> {
        Ok(Branch { name: self.required(name)?, sha: self.required(sha)? })
    }

    /// One of Bitbucket's clone links.
    pub(super) fn clone_link(&self, protocol: &str) -> String {
        let link = self.items("/links/clone").iter().find(|link| link["name"] == protocol);
        link.and_then(|link| link["href"].as_str()).unwrap_or_default().to_owned()
    }
}
