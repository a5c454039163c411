//! The fixed vocabularies of status fields.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::schema::Field;

/// A word that is not in a vocabulary.
#[derive(Debug, thiserror::Error)]
#[error("{word:?} is not one of {}", known.join(", "))]
pub struct UnknownWord {
    word: String,
    known: &'static [&'static str],
}

/// `FromStr` is strict. Stored JSON is not: a word from another version reads as the first one.
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $default:ident, $($word:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            #[default]
            $default,
            $($word),*
        }

        impl $name {
            pub const ALL: &[Self] = &[Self::$default, $(Self::$word),*];
            const WORDS: &[&str] = &[stringify!($default), $(stringify!($word)),*];

            pub fn as_str(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = UnknownWord;

            fn from_str(word: &str) -> Result<Self, UnknownWord> {
                let found = Self::ALL.iter().copied().find(|code| code.as_str() == word);
                found.ok_or_else(|| UnknownWord { word: word.to_owned(), known: Self::WORDS })
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                Ok(String::deserialize(input)?.parse().unwrap_or_default())
            }
        }

        impl Field for $name {
            fn schema() -> serde_json::Value {
                String::schema()
            }
        }
    };
}

vocabulary! {
    /// Whether live state matches desired state.
    SyncStatusCode { Unknown, Synced, OutOfSync }
}

vocabulary! {
    /// How well something runs. Compare with [`HealthStatusCode::is_worse_than`].
    HealthStatusCode { Unknown, Healthy, Suspended, Progressing, Missing, Degraded }
}

vocabulary! {
    /// How far an operation, or one of its hooks, has come.
    OperationPhase { Running, Terminating, Succeeded, Failed, Error }
}

vocabulary! {
    /// What a sync did to one resource.
    ResultCode { Synced, SyncFailed, Pruned, PruneSkipped }
}

vocabulary! {
    /// What a step of a gated release is doing.
    StepPhase { Done, Waiting, NeedsApproval, Paused, Updating, Soaking, Halted, RolledBack }
}

vocabulary! {
    /// What people are told of a release.
    ReleaseOutcome { Finished, NeedsApproval, Halted, RolledBack }
}

vocabulary! {
    /// What a person can ask of a rollout.
    RolloutVerb { Pause, Resume, Approve, Abort, Retry }
}

impl HealthStatusCode {
    /// From best to worst: Healthy, Suspended, Progressing, Missing, Degraded, Unknown.
    pub fn is_worse_than(self, other: Self) -> bool {
        let rank = |code: Self| (code == Self::Unknown, code);
        rank(self) > rank(other)
    }
}

impl OperationPhase {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Error)
    }
}
