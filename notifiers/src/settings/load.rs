//! Reads the keys in layers: the catalog, then Argo CD's ConfigMap, then Argosy's.

use std::sync::{Arc, LazyLock};

use argosy_model::{ExposeSecret, LabelSelector};
use argosy_scripts::catalog;
use serde_json::{Value, json};

use super::{Inputs, Key, Settings, Template, Timing, Trigger, service, suggestion};
use crate::fields::Fields;
use crate::language::{Dialect, sandbox};
use crate::message::Destination;
use crate::services::Service;
use crate::subscriptions::GlobalSubscription;

static CATALOG: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::default();
    let functions = [("script", "catalog", catalog::FUNCTIONS)].into_iter();
    let triggers = catalog::triggers().map(|(name, text)| ("trigger", name, text));
    let templates = catalog::templates().map(|(name, text)| ("template", name, text));
    for (group, name, text) in functions.chain(triggers).chain(templates) {
        let name = format!("{group}.{name}");
        let mut key = Key::new(Dialect::Argosy, &name, text);
        settings.read(&mut key, &Inputs::default());
        settings.problems.append(&mut key.problems);
    }
    settings
});

impl Settings {
    pub fn load(inputs: &Inputs) -> Self {
        let secrets = inputs.secret.iter().flat_map(|secret| &secret.data);
        let mut settings = Self {
            context: inputs.url.as_ref().map_or(json!({}), |url| json!({"argocdUrl": url})),
            secrets: secrets.map(|(name, value)| (name.as_str(), value.expose_secret())).collect(),
            ..Self::default()
        };

        let mut keys: Vec<_> = inputs.keys().collect();
        if inputs.argosy.is_some() || inputs.argo_cd.is_some() {
            settings.add_catalog();
        }

        // Functions first, because triggers are compiled with them.
        keys.sort_by_key(|key| !key.name.starts_with("script."));
        for key in &mut keys {
            settings.read(key, inputs);
        }

        for mut key in keys {
            settings.check_references(&mut key);
            settings.problems.append(&mut key.problems);
        }
        settings
    }

    /// A tenant cannot borrow the operator's AWS identity, and has neither digests nor reports.
    pub fn of_tenant(inputs: &Inputs) -> Self {
        let mut settings = Self::load(inputs);

        let borrows = |service: &Service| {
            service.kind.name == "awssqs" && !Fields(&service.settings).get("key").is_set()
        };
        for (name, _) in settings.services.extract_if(.., |_, service| borrows(service)) {
            settings
                .broken_services
                .insert(name, "a self-service queue needs `key` and `secret`".to_owned());
        }
        for trigger in settings.triggers.values_mut() {
            if trigger.conditions.iter().any(|it| !matches!(it.timing, Timing::AtOnce)) {
                trigger.conditions.clear();
                trigger.fault =
                    Some("a self-service trigger takes no `digest` or `schedule`".to_owned());
            }
        }
        settings
    }

    fn add_catalog(&mut self) {
        self.library.clone_from(&CATALOG.library);
        self.triggers.clone_from(&CATALOG.triggers);
        self.templates.clone_from(&CATALOG.templates);
        self.problems.clone_from(&CATALOG.problems);
    }

    fn read(&mut self, key: &mut Key, inputs: &Inputs) {
        match key.name.split_once('.').unwrap_or((key.name, "")) {
            ("trigger", name) if !name.is_empty() => {
                self.triggers.insert(name.to_owned(), Trigger::read(key, name, &self.library));
            }
            ("template", name) if !name.is_empty() => {
                let template = Template::read(key, name).map(Arc::new);
                self.templates.insert(
                    name.to_owned(),
                    template.ok_or_else(|| key.first_error().unwrap_or_default()),
                );
            }
            ("service", rest) if !rest.is_empty() => self.read_service(key, rest, inputs),
            ("script", _) if key.dialect == Dialect::Argosy => match sandbox().compile(key.text) {
                Ok(script) => self.library.push(script),
                Err(error) => key.error_in(key.text, error.position(), error.message()),
            },
            ("context", "") => {
                let context = key.mapping().unwrap_or_default();
                for (name, value) in Fields(&context).entries() {
                    self.context[name] = if key.dialect == Dialect::ArgoCd {
                        value.as_text().into()
                    } else {
                        value.0.clone()
                    };
                }
            }
            ("subscriptions", "") => self.read_subscriptions(key),
            ("defaultTriggers", service) => {
                let triggers = key.yaml().unwrap_or_default();
                self.audience
                    .default_triggers
                    .insert(service.to_owned(), Fields(&triggers).texts());
            }
            (group, _) => {
                let known = [
                    "trigger",
                    "template",
                    "service",
                    "script",
                    "context",
                    "subscriptions",
                    "defaultTriggers",
                ];
                key.warn(
                    "",
                    format!(
                        "this key is not used{}",
                        suggestion(group, known.into_iter().filter(|it| *it != group))
                    ),
                );
            }
        }
    }

    fn read_service(&mut self, key: &mut Key, rest: &str, inputs: &Inputs) {
        let (kind, name) = rest.split_once('.').unwrap_or((rest, rest));
        self.services.remove(name);
        self.broken_services.remove(name);
        if let Some(service) = service::read(key, kind, inputs.secret.as_deref()) {
            self.services.insert(name.to_owned(), service);
        } else {
            self.broken_services.insert(name.to_owned(), key.first_error().unwrap_or_default());
        }
    }

    fn read_subscriptions(&mut self, key: &mut Key) {
        let list = key.yaml().unwrap_or_default();
        for item in Fields(&list).items() {
            if !item.get("recipients").is_set() {
                key.error("", "a subscription needs `recipients`");
            }
            key.refuse_unknown(
                item,
                &["recipients", "triggers", "selector"],
                "a key of a subscription",
            );
            // Read as no selector, a mapping would subscribe the whole fleet.
            if item.get("selector").0.is_object() || item.get("selector").0.is_array() {
                key.error("selector", "a selector is a string, such as `team=shop,tier in (gold)`");
                continue;
            }
            match LabelSelector::parse(&item.text("selector")) {
                Ok(selector) => self.audience.global.push(GlobalSubscription {
                    recipients: item
                        .get("recipients")
                        .texts()
                        .iter()
                        .map(|text| Destination::parse(text))
                        .collect(),
                    triggers: item.get("triggers").texts(),
                    selector,
                }),
                Err(error) => key.error(&item.text("selector"), error),
            }
        }
    }

    fn check_references(&self, key: &mut Key) {
        let value: Value = argosy_model::yaml::read_value(key.text).unwrap_or_default();
        let listed = |field| Fields(&value).items().flat_map(move |item| item.get(field).texts());
        let services: Vec<_> = self.services.keys().chain(self.broken_services.keys()).collect();
        let (triggers, templates): (Vec<_>, Vec<_>) =
            (self.triggers.keys().collect(), self.templates.keys().collect());

        match key.name.split_once('.').unwrap_or((key.name, "")) {
            ("trigger", _) => {
                listed("send").for_each(|name| require(key, "template", &name, &templates));
            }
            ("template", _) => {
                let hooks =
                    Fields(&value).get("webhook").entries().filter(|(name, _)| *name != "*");
                hooks.for_each(|(name, _)| require(key, "service", name, &services));
            }
            ("subscriptions", "") => {
                listed("triggers").for_each(|name| require(key, "trigger", &name, &triggers));
                listed("recipients").for_each(|to| {
                    require(key, "service", &Destination::parse(&to).service, &services);
                });
            }
            ("defaultTriggers", _) => Fields(&value)
                .texts()
                .iter()
                .for_each(|name| require(key, "trigger", name, &triggers)),
            _ => {}
        }
    }
}

fn require(key: &mut Key, what: &str, name: &str, defined: &[&String]) {
    if !defined.iter().any(|known| *known == name) {
        let hint = suggestion(name, defined.iter().map(|known| known.as_str()));
        key.error(name, format!("{what} `{name}` is not defined{hint}"));
    }
}
