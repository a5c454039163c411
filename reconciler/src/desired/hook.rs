//! Argo CD's hook annotations, and Helm's where an object has none of Argo CD's.

use argosy_model::names::annotation;
use serde_json::Value;

use crate::object::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    PreSync,
    Sync,
    PostSync,
    SyncFail,
    PreDelete,
    PostDelete,
}

impl Phase {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PreSync => "PreSync",
            Self::Sync => "Sync",
            Self::PostSync => "PostSync",
            Self::SyncFail => "SyncFail",
            Self::PreDelete => "PreDelete",
            Self::PostDelete => "PostDelete",
        }
    }

    fn from_argo(word: &str) -> Option<Self> {
        use Phase::{PostDelete, PostSync, PreDelete, PreSync, Sync, SyncFail};
        let phases = [PreSync, Sync, PostSync, SyncFail, PreDelete, PostDelete];
        phases.into_iter().find(|phase| phase.as_str() == word)
    }

    fn from_helm(word: &str) -> Option<Self> {
        match word {
            "pre-install" | "pre-upgrade" => Some(Self::PreSync),
            "post-install" | "post-upgrade" => Some(Self::PostSync),
            "pre-delete" => Some(Self::PreDelete),
            "post-delete" => Some(Self::PostDelete),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Resource,
    Hook(Vec<Phase>),
    /// `Skip`, or a hook for an occasion that never comes, such as a Helm test.
    Skipped,
}

impl Role {
    pub fn of(object: &Value) -> Self {
        let mut phases: Vec<Phase> = if object.annotation(annotation::HOOK).is_some() {
            object.annotation_list(annotation::HOOK).filter_map(Phase::from_argo).collect()
        } else if object.annotation(annotation::HELM_HOOK).is_some_and(|hook| hook != "crd-install")
        {
            object.annotation_list(annotation::HELM_HOOK).filter_map(Phase::from_helm).collect()
        } else {
            return Self::Resource;
        };

        phases.sort();
        phases.dedup();
        if phases.is_empty() { Self::Skipped } else { Self::Hook(phases) }
    }

    pub fn is_hook(&self) -> bool {
        matches!(self, Self::Hook(_))
    }

    pub fn phases(&self) -> &[Phase] {
        if let Self::Hook(phases) = self { phases } else { &[] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeletePolicy {
    BeforeCreation,
    Succeeded,
    Failed,
}

impl DeletePolicy {
    pub fn applies_to(self, hook: &Value) -> bool {
        let words = hook
            .annotation_list(annotation::HOOK_DELETE_POLICY)
            .chain(hook.annotation_list(annotation::HELM_HOOK_DELETE_POLICY));
        let policies: Vec<Self> = words.filter_map(Self::parse).collect();
        policies.contains(&self) || (policies.is_empty() && self == Self::BeforeCreation)
    }

    fn parse(word: &str) -> Option<Self> {
        match word {
            "BeforeHookCreation" | "before-hook-creation" => Some(Self::BeforeCreation),
            "HookSucceeded" | "hook-succeeded" => Some(Self::Succeeded),
            "HookFailed" | "hook-failed" => Some(Self::Failed),
            _ => None,
        }
    }
}
