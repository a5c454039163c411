//! The keys of `argocd-cm` that steer comparing and syncing.

mod customized;
mod filter;

use std::fmt::Display;

use argosy_model::{Config, Unreadable, yaml};
use argosy_scripts::jq::JqCache;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::customized::Customized;
pub use self::filter::ResourceFilter;
use crate::health::{Customizations, HealthRules};
use crate::tracking::{Method, Tracking};

pub struct Settings {
    pub tracking: Tracking,
    pub filter: ResourceFilter,
    pub customized: Customized,
    pub compare: CompareOptions,
    pub impersonate: bool,
    pub enforces_impersonation: bool,
    pub health: HealthRules,
    pub jq: JqCache,
    /// Annotations of Secrets that are masked like their values.
    pub sensitive_annotations: Vec<String>,
    /// Keys that do not parse. They say what to leave alone, so nothing is synced without them.
    pub errors: Vec<Unreadable>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CompareOptions {
    pub ignore_aggregated_roles: bool,
    ignore_resource_status_field: serde_json::Value,
}

impl CompareOptions {
    /// Whether a `status` that Git gives a custom resource can make it OutOfSync.
    pub fn compares_status(&self) -> bool {
        let setting = &self.ignore_resource_status_field;
        matches!(setting.as_str(), Some("none" | "off" | "crd")) || setting == false
    }
}

impl Settings {
    pub fn new(config: &Config, customizations: &Customizations) -> Self {
        let mut keys = Keys { config, errors: Vec::new() };
        Self {
            tracking: keys.tracking(),
            filter: ResourceFilter::new(
                keys.yaml("resource.inclusions"),
                keys.yaml("resource.exclusions"),
            ),
            customized: Customized::read(&mut keys),
            compare: keys.yaml("resource.compareoptions"),
            impersonate: keys.switch("application.sync.impersonation.enabled"),
            enforces_impersonation: config
                .requires("application.sync.impersonation.enforced", true),
            health: HealthRules::new(config, customizations),
            jq: JqCache::default(),
            sensitive_annotations: keys.list("resource.sensitive.mask.annotations"),
            errors: keys.errors,
        }
    }

    pub fn check(&self) -> Result<(), Unreadable> {
        self.errors.first().cloned().map_or(Ok(()), Err)
    }
}

/// Reads keys, and collects what is wrong with them.
struct Keys<'a> {
    config: &'a Config,
    errors: Vec<Unreadable>,
}

impl Keys<'_> {
    fn text(&self, key: &str) -> &str {
        self.config.setting(key).unwrap_or_default().trim()
    }

    fn switch(&mut self, key: &str) -> bool {
        self.config.switch(key, false).unwrap_or_else(|unreadable| {
            self.errors.push(unreadable);
            false
        })
    }

    fn refuse(&mut self, key: &str, why: impl Display) {
        self.errors.push(Unreadable::new(format!("argocd-cm key {key}"), why));
    }

    fn list(&self, key: &str) -> Vec<String> {
        let entries = self.text(key).split(',').map(str::trim);
        entries.filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
    }

    fn yaml<T: DeserializeOwned + Default>(&mut self, key: &str) -> T {
        let text = self.config.setting(key).unwrap_or_default();
        self.parse(key, text)
    }

    fn parse<T: DeserializeOwned + Default>(&mut self, key: &str, text: &str) -> T {
        let parsed = yaml::read::<Option<T>>(text).unwrap_or_else(|error| {
            self.refuse(key, error);
            None
        });
        parsed.unwrap_or_default()
    }

    fn tracking(&mut self) -> Tracking {
        const METHOD: &str = "application.resourceTrackingMethod";
        let method = match self.text(METHOD) {
            "" | "annotation" => Method::Annotation,
            "annotation+label" => Method::AnnotationAndLabel,
            "label" => Method::Label,
            other => {
                let known = "annotation, annotation+label or label";
                self.refuse(METHOD, format!("{other:?} is not {known}"));
                Method::Annotation
            }
        };

        let label_key = match self.text("application.instanceLabelKey") {
            "" => Tracking::default().label_key,
            key => key.to_owned(),
        };
        Tracking { method, label_key, installation_id: self.text("installationID").to_owned() }
    }
}

#[cfg(test)]
impl Settings {
    pub fn of(keys: &[(&str, &str)]) -> Self {
        let data = keys.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        let metadata = argosy_model::ObjectMeta { name: "argocd-cm".into(), ..Default::default() };
        let config_map = std::sync::Arc::new(argosy_model::ConfigMap { metadata, data });
        Self::new(&Config::new("argocd", [config_map], []), &Customizations::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_does_not_parse_is_named() {
        for (key, value) in [
            ("resource.exclusions", "- kinds: [unclosed"),
            ("resource.customizations.ignoreDifferences.all", "jsonPointers: 3"),
            ("application.resourceTrackingMethod", "labels"),
            ("application.sync.impersonation.enabled", "yes"),
        ] {
            let errors = Settings::of(&[(key, value)]).errors;
            assert!(errors.len() == 1 && errors[0].to_string().contains(key), "{errors:?}");
        }

        assert_eq!(Settings::of(&[("resource.exclusions", "")]).check(), Ok(()));
    }

    #[test]
    fn status_is_compared_only_on_request() {
        let compares = |options| {
            Settings::of(&[("resource.compareoptions", options)]).compare.compares_status()
        };
        assert!(!compares("") && !compares("ignoreResourceStatusField: all"));
        assert!(compares("ignoreResourceStatusField: none"));
        assert!(compares("ignoreResourceStatusField: off"));
    }
}
