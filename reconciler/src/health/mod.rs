//! The health of one live object. The first of these that applies decides:
//!
//! 1. an object that is being deleted is Progressing;
//! 2. the user's script, from `argocd-cm` or else from the customizations folder;
//! 3. the built-in rule: Rust for Kubernetes' own kinds, Rhai for other projects';
//! 4. the conventions that most controllers follow.

mod conventions;
mod core;
mod reading;
#[cfg(test)]
mod tests;

use argosy_model::names::finalizer;
use argosy_model::{Config, HealthStatus};
pub use argosy_scripts::Customizations;
use argosy_scripts::health::{HealthScripts, Verdict, assess_built_in};
use serde_json::Value;

use self::reading::{items, progressing};

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    pub health: HealthStatus,
    /// Argo CD gives this object no health.
    pub by_convention: bool,
}

pub struct HealthRules {
    scripts: HealthScripts,
    conventions_count: bool,
}

impl HealthRules {
    pub fn new(config: &Config, folder: &Customizations) -> Self {
        Self {
            scripts: HealthScripts::new(&[
                &Customizations::from_settings(config.settings()),
                folder,
            ]),
            conventions_count: config.requires("resource.healthConventions", false),
        }
    }

    /// None where no rule applies. A script that fails gives Unknown, with its error.
    pub fn assess(&self, object: &Value) -> Option<Assessment> {
        let firm = |health| Verdict { health: Some(health), advisory: false };
        let verdict = (is_being_deleted(object).then(|| firm(progressing("Pending deletion"))))
            .or_else(|| self.scripts.assess(object))
            .or_else(|| core::assess(object).map(firm))
            .or_else(|| assess_built_in(object))
            .unwrap_or_else(|| Verdict { health: conventions::assess(object), advisory: true });
        Some(Assessment { health: verdict.health?, by_convention: verdict.advisory })
    }

    pub fn has_rule(&self, object: &Value) -> bool {
        self.scripts.assess(object).or_else(|| assess_built_in(object)).is_some()
    }

    /// Whether sync waves and the Application's health heed this assessment.
    pub fn counts(&self, assessment: &Assessment) -> bool {
        self.conventions_count || !assessment.by_convention
    }

    /// Settings that could not be read, and scripts that do not compile.
    pub fn problems(&self) -> &[String] {
        self.scripts.problems()
    }
}

fn is_being_deleted(object: &Value) -> bool {
    let metadata = &object["metadata"];
    !metadata["deletionTimestamp"].is_null()
        && items(&metadata["finalizers"]).iter().all(|name| name != finalizer::HOOK)
}
