//! The two ConfigMaps and the catalog, compiled. A broken key is a `Problem`, and spoils only itself.

mod load;
mod problem;
mod service;
mod template;
#[cfg(test)]
mod tests;
mod trigger;

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{Config, ConfigMap, Schedule, Secret};
pub(crate) use problem::{Key, locate, position_at, suggestion};
pub use problem::{Problem, Severity};
use serde_json::Value;
pub(crate) use template::{Template, go_options};
pub(crate) use trigger::{Condition, Reading, SCRIPT_KEYS, Timing, Trigger};

use crate::fields::Fields;
use crate::language::{Dialect, Scope};
use crate::message::{Content, Destination};
use crate::repository::query_escape;
use crate::services::Service;
use crate::subscriptions::Audience;

pub(crate) const SECRET: &str = "argocd-notifications-secret";

/// Everything that settings are made from.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    pub argosy: Option<Arc<ConfigMap>>,
    pub argo_cd: Option<Arc<ConfigMap>>,
    /// `None` where it is not known, as on the command line: references to it are then no problem.
    pub secret: Option<Arc<Secret>>,
    /// The address of the web pages.
    pub url: Option<String>,
}

impl Inputs {
    pub fn of(config: &Config) -> Self {
        Self {
            argosy: config.config_map(Dialect::Argosy.config_map()).cloned(),
            argo_cd: config.config_map(Dialect::ArgoCd.config_map()).cloned(),
            secret: Some(config.secret(SECRET).cloned().unwrap_or_default()),
            url: config.setting("url").map(str::to_owned),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.argosy, &self.argo_cd, &self.secret, &self.url)
            == (&other.argosy, &other.argo_cd, &other.secret, &other.url)
    }

    /// Each key with its dialect; of two with one name, the later wins.
    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        let maps = [(Dialect::ArgoCd, &self.argo_cd), (Dialect::Argosy, &self.argosy)];
        maps.into_iter().flat_map(|(dialect, map)| {
            map.iter()
                .flat_map(|map| &map.data)
                .map(move |(name, text)| Key::new(dialect, name, text))
        })
    }
}

#[derive(Default)]
pub(crate) struct Settings {
    pub triggers: BTreeMap<String, Trigger>,
    /// A broken one is its first error.
    templates: BTreeMap<String, Result<Arc<Template>, String>>,
    pub services: BTreeMap<String, Service>,
    broken_services: BTreeMap<String, String>,
    pub audience: Audience,
    pub context: Value,
    pub secrets: Value,
    /// The catalog's functions and the `script.*` keys.
    pub library: Vec<argosy_scripts::rhai::Script>,
    pub problems: Vec<Problem>,
}

impl Settings {
    /// Without a service nothing can be sent, and no resource is worth a look.
    pub fn is_configured(&self) -> bool {
        !self.services.is_empty() || !self.broken_services.is_empty()
    }

    pub fn service(&self, name: &str) -> Result<&Service, String> {
        let absent = || format!("service {name} is not defined");
        self.services
            .get(name)
            .ok_or_else(|| self.broken_services.get(name).cloned().unwrap_or_else(absent))
    }

    fn template(&self, name: &str) -> Result<&Template, String> {
        let found =
            self.templates.get(name).ok_or_else(|| format!("template {name} is not defined"))?;
        found.as_deref().map_err(Clone::clone)
    }

    pub fn names(&self) -> [Vec<String>; 3] {
        [
            self.services.keys().cloned().collect(),
            self.templates.keys().cloned().collect(),
            self.triggers.keys().cloned().collect(),
        ]
    }

    pub fn has_template(&self, name: &str) -> bool {
        self.templates.contains_key(name)
    }

    pub fn check_route(&self, send: &[String], to: &Destination) -> Result<(), String> {
        self.service(&to.service)?;
        send.iter().try_for_each(|name| self.template(name).map(drop))
    }

    pub fn render(
        &self,
        send: &[String],
        to: &Destination,
        scope: &Scope,
    ) -> Result<Content, String> {
        let service = self.service(&to.service)?;
        let templates =
            send.iter().map(|name| self.template(name)).collect::<Result<Vec<_>, _>>()?;
        template::render(&templates, service, to, scope)
    }

    pub fn scheduled(&self) -> impl Iterator<Item = (&Condition, &Schedule)> {
        let conditions = self.triggers.values().flat_map(|trigger| &trigger.conditions);
        conditions.filter_map(|condition| match &condition.timing {
            Timing::Schedule(schedule) => Some((condition, schedule)),
            _ => None,
        })
    }

    /// For text that may quote a request or a receiver's answer, before it is shown anywhere.
    pub fn without_secrets(&self, text: String) -> String {
        const SHORTEST: usize = 4;
        let mut secrets: Vec<_> =
            Fields(&self.secrets).entries().map(|(_, value)| value.as_text()).collect();
        secrets.extend(self.services.values().flat_map(service::credentials));
        secrets.retain(|secret| secret.trim().len() >= SHORTEST);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));

        let spellings = secrets
            .iter()
            .flat_map(|secret| [secret.trim().to_owned(), query_escape(secret.trim())]);
        spellings.fold(text, |text, secret| text.replace(&secret, "******"))
    }
}
