//! Who hears of which trigger: from a resource's annotations, its project's, and global selectors.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use argosy_model::names::annotation::NOTIFICATIONS_PREFIX;
use argosy_model::{LabelSelector, ObjectMeta, yaml};

use crate::fields::Fields;
use crate::message::Destination;

/// An item of the `subscriptions` key.
pub(crate) struct GlobalSubscription {
    pub recipients: Vec<Destination>,
    pub triggers: Vec<String>,
    pub selector: LabelSelector,
}

#[derive(Default)]
pub(crate) struct Audience {
    pub global: Vec<GlobalSubscription>,
    /// By service; under the empty name, for all other services.
    pub default_triggers: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Subscriptions {
    pub by_trigger: BTreeMap<String, BTreeSet<Destination>>,
    /// Annotations that could not be read.
    pub faults: Vec<String>,
}

impl Audience {
    /// A cheap look, before any work is spent on a resource.
    pub fn may_include(&self, subject: &ObjectMeta, project: Option<&ObjectMeta>) -> bool {
        [subject].into_iter().chain(project).any(|meta| annotations(meta).next().is_some())
            || self.global.iter().any(|global| global.selector.matches(&subject.labels))
    }

    pub fn of(&self, subject: &ObjectMeta, project: Option<&ObjectMeta>) -> Subscriptions {
        let mut found = Subscriptions::default();
        for global in self.global.iter().filter(|global| global.selector.matches(&subject.labels)) {
            let triggers =
                if global.triggers.is_empty() { self.defaults("") } else { &global.triggers };
            found.add(triggers, &global.recipients);
        }

        for (key, value) in [subject].into_iter().chain(project).flat_map(annotations) {
            if let Some(target) = key.strip_prefix("subscribe.") {
                self.add_single(&mut found, target, value);
            } else if key.starts_with("subscriptions") {
                self.add_list(&mut found, key, value);
            }
        }

        found
    }

    fn defaults(&self, service: &str) -> &[String] {
        let triggers = self.default_triggers.get(service).or(self.default_triggers.get(""));
        triggers.map_or(&[], Vec::as_slice)
    }

    /// `subscribe.[<trigger>.]<service>: <recipient>;<recipient>`
    fn add_single(&self, found: &mut Subscriptions, target: &str, recipients: &str) {
        let (trigger, service) = target.rsplit_once('.').unwrap_or(("", target));
        let named = recipients.split(';').map(str::trim).filter(|name| !name.is_empty());
        let all = named.chain(recipients.is_empty().then_some(""));
        let destinations: Vec<_> = all.map(|name| Destination::new(service, name)).collect();

        match trigger {
            "" => found.add(self.defaults(service), &destinations),
            _ => found.add(&[trigger.to_owned()], &destinations),
        }
    }

    /// `subscriptions: [{trigger: [...], destinations: [{service, recipients}]}]`
    fn add_list(&self, found: &mut Subscriptions, key: &str, text: &str) {
        let list = match yaml::read_value(text) {
            Ok(list) => list,
            Err(error) => {
                return found
                    .faults
                    .push(format!("{NOTIFICATIONS_PREFIX}{key} is not YAML: {error}"));
            }
        };

        for item in Fields(&list).items() {
            let triggers = item.get("trigger").texts();
            for destination in item.get("destinations").items() {
                let service = destination.text("service");
                let recipients = destination.get("recipients").texts();
                let to: Vec<_> =
                    recipients.iter().map(|name| Destination::new(&service, name)).collect();
                found.add(
                    if triggers.is_empty() { self.defaults(&service) } else { &triggers },
                    &to,
                );
            }
        }
    }
}

impl Subscriptions {
    pub fn add(&mut self, triggers: &[String], destinations: &[Destination]) {
        for trigger in triggers {
            self.by_trigger
                .entry(trigger.clone())
                .or_default()
                .extend(destinations.iter().cloned());
        }
    }
}

fn annotations(meta: &ObjectMeta) -> impl Iterator<Item = (&str, &str)> {
    let from_prefix =
        meta.annotations.range::<str, _>((Bound::Included(NOTIFICATIONS_PREFIX), Bound::Unbounded));
    from_prefix
        .map_while(|(key, value)| Some((key.strip_prefix(NOTIFICATIONS_PREFIX)?, value.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meta(labels: &[(&str, &str)], annotations: &[(&str, &str)]) -> ObjectMeta {
        ObjectMeta {
            labels: labels.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect(),
            annotations: annotations
                .iter()
                .map(|(key, value)| (format!("{NOTIFICATIONS_PREFIX}{key}"), (*value).into()))
                .collect(),
            ..ObjectMeta::default()
        }
    }

    fn audience() -> Audience {
        let gold = GlobalSubscription {
            recipients: vec![Destination::parse("email:ops@example.com")],
            triggers: Vec::new(),
            selector: LabelSelector::parse("tier in (gold)").unwrap(),
        };
        let defaults = [("", "general"), ("slack", "chatty")];
        let default_triggers = defaults.map(|(service, name)| (service.into(), vec![name.into()]));
        Audience { global: vec![gold], default_triggers: default_triggers.into() }
    }

    #[test]
    fn application_project_and_global_subscriptions_add_up_without_repeats() {
        let list = "[{trigger: [listed], destinations: [{service: slack, recipients: [c]}]}]";
        let app = meta(
            &[("tier", "gold")],
            &[("subscribe.failed.slack", "a; b;"), ("subscribe.hook", ""), ("subscriptions", list)],
        );
        let project = meta(&[], &[("subscribe.failed.slack", "a"), ("subscribe.slack", "d")]);
        let found = audience().of(&app, Some(&project)).by_trigger;
        let lines = found
            .iter()
            .flat_map(|(trigger, all)| all.iter().map(move |to| format!("{trigger} {to}")));
        let expected = [
            "chatty slack:d",
            "failed slack:a",
            "failed slack:b",
            "general email:ops@example.com",
            "general hook",
            "listed slack:c",
        ];
        assert_eq!(lines.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_resource_that_nobody_follows_is_passed_over() {
        assert!(!audience().may_include(&meta(&[("tier", "tin")], &[]), Some(&meta(&[], &[]))));
        assert!(audience().may_include(&meta(&[("tier", "gold")], &[]), None));
    }

    #[test]
    fn an_unreadable_annotation_is_a_fault() {
        assert_eq!(audience().of(&meta(&[], &[("subscriptions", "[{")]), None).faults.len(), 1);
    }
}
