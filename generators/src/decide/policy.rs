//! What a set may do to its Applications, beyond creating them.

use std::str::FromStr;

use argosy_model::ApplicationSet;

use crate::GeneratorsOptions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Sync,
    CreateOnly,
    CreateUpdate,
    CreateDelete,
}

#[derive(Debug, thiserror::Error)]
#[error("the policy {0:?} is not one of sync, create-only, create-update and create-delete")]
pub struct UnknownPolicy(String);

impl FromStr for Policy {
    type Err = UnknownPolicy;

    fn from_str(word: &str) -> Result<Self, UnknownPolicy> {
        match word {
            "sync" => Ok(Self::Sync),
            "create-only" => Ok(Self::CreateOnly),
            "create-update" => Ok(Self::CreateUpdate),
            "create-delete" => Ok(Self::CreateDelete),
            other => Err(UnknownPolicy(other.to_owned())),
        }
    }
}

impl Policy {
    /// The policy in force for a set.
    pub fn of(set: &ApplicationSet, options: &GeneratorsOptions) -> Result<Self, UnknownPolicy> {
        let own =
            set.spec.sync_policy.as_ref().and_then(|policy| policy.applications_sync.as_deref());
        match (own.filter(|word| !word.is_empty()), options.policy) {
            (Some(own), global) if global.is_none() || options.policy_override => own.parse(),
            (_, global) => Ok(global.unwrap_or(Self::Sync)),
        }
    }

    pub fn updates(self) -> bool {
        matches!(self, Self::Sync | Self::CreateUpdate)
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Sync | Self::CreateDelete)
    }
}
