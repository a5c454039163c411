//! An object's identity, read from raw JSON without building the rest.

use argosy_model::ObjectName;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::ApiError;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Head {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    deletion_timestamp: Option<IgnoredAny>,
    finalizers: Option<Vec<IgnoredAny>>,
}

impl Head {
    pub fn of(object: &[u8]) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Head,
        }
        let object: Object = serde_json::from_slice(object).map_err(ApiError::malformed)?;
        Ok(object.metadata)
    }

    pub fn object_name(&self) -> ObjectName {
        ObjectName::new(self.namespace.as_str(), self.name.as_str())
    }

    pub fn version(&self) -> u64 {
        version_number(&self.resource_version)
    }

    /// The answer to the write that removes the last finalizer shows an object that is no more.
    pub fn is_finalized(&self) -> bool {
        self.deletion_timestamp.is_some() && self.finalizers.as_ref().is_none_or(Vec::is_empty)
    }
}

/// Kubernetes guarantees that the resourceVersions of one kind are increasing integers.
pub(crate) fn version_number(resource_version: &str) -> u64 {
    resource_version.parse().unwrap_or_default()
}
