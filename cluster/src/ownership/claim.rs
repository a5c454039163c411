//! The units of work that replicas divide, and how they divide them.

use std::fmt;

use argosy_model::ObjectName;
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Claim {
    /// By server address, with its Applications and their notifications.
    Cluster(String),
    ApplicationSet(ObjectName),
    /// Anything else that one replica should do: a digest, a schedule, a hydration branch.
    Duty(String),
}

impl Claim {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Cluster(_) => "cluster",
            Self::ApplicationSet(_) => "applicationset",
            Self::Duty(_) => "duty",
        }
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        match text.split_once(' ')? {
            ("cluster", server) => Some(Self::Cluster(server.into())),
            ("applicationset", name) => {
                let (namespace, name) = name.split_once('/')?;
                Some(Self::ApplicationSet(ObjectName::new(namespace, name)))
            }
            ("duty", duty) => Some(Self::Duty(duty.into())),
            _ => None,
        }
    }

    pub(super) fn lease_name(&self) -> String {
        format!("argosy-{}-{}", self.kind(), hex::encode(&Sha256::digest(self.to_string())[..10]))
    }

    /// Rendezvous hashing: the replica with the highest score should hold the claim, so one that
    /// comes or goes moves no claims but its own.
    pub(super) fn score(&self, replica_name: &str) -> [u8; 32] {
        Sha256::digest(format!("{replica_name}\n{self}")).into()
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster(subject) | Self::Duty(subject) => write!(f, "{} {subject}", self.kind()),
            Self::ApplicationSet(name) => write!(f, "{} {name}", self.kind()),
        }
    }
}
