//! Turns changes into news for the sets that they concern.

use std::{collections::HashSet, sync::Arc, time::Duration};

use argosy_cluster::{Change, Subscription};
use argosy_model::names::annotation::REFRESH;
use argosy_model::{
    Application, ApplicationSet, Config, MemberPin, ObjectName, PinSet, RepoKey, SetRollout,
};
use argosy_sources::SourceEvent;

use super::{Controller, inbox::News, pass::asks_for_pass, writer};
use crate::{
    decide::{status::gate_conditions, update::concerns_set},
    generator::{Input, registrations},
};

const UNREADABLE_CHECK: Duration = Duration::from_secs(5);

/// Starts listening, and queues every set.
pub(super) fn subscribe(controller: &Arc<Controller>) -> [Subscription; 6] {
    fn handler<T>(
        controller: &Arc<Controller>,
        handle: fn(&Controller, &T),
    ) -> impl Fn(&T) + use<T> {
        let controller = Arc::downgrade(controller);
        move |event| {
            controller.upgrade().into_iter().for_each(|controller| handle(&controller, event));
        }
    }

    let hub = &controller.hub;
    controller.expander.sources.subscribe(handler(controller, on_source));
    let subscriptions = [
        hub.applications().subscribe(handler(controller, on_application)),
        hub.application_sets().subscribe(handler(controller, on_set)),
        hub.gates().holds.subscribe(handler(controller, |controller, _| {
            controller.broadcast(|news| news.gates_changed = true);
        })),
        hub.gates().pin_sets.subscribe(handler(controller, on_pin_set)),
        hub.gates().rollouts.subscribe(handler(controller, on_rollout)),
        hub.projects().subscribe(handler(controller, |controller, _| {
            controller.broadcast(|news| news.rules_changed = true);
        })),
    ];

    let mut members = Vec::new();
    hub.applications().for_each_outline(|name, it| {
        members.extend(it.set.map(|set| (ObjectName::new(it.namespace, set), name.name.clone())));
    });
    for (set, member) in members {
        controller.inboxes.with(&set, |inbox| inbox.members.insert(member));
    }

    controller.queue_all();
    subscriptions
}

/// Follows what is not told through a callback.
pub(super) async fn follow(controller: &Controller) {
    let mut configs = controller.hub.config_changes();
    let mut ownership = controller.hub.ownership().changes();
    let mut config = configs.borrow_and_update().clone();
    let mut tick = tokio::time::interval(UNREADABLE_CHECK);
    let mut reported = HashSet::new();

    loop {
        tokio::select! {
            Ok(()) = configs.changed() => {
                let old = std::mem::replace(&mut config, configs.borrow_and_update().clone());
                on_config(controller, &old, &config);
            }
            Ok(()) = ownership.changed() => controller.queue_all(),
            _ = tick.tick() => writer::report_unreadable(controller, &mut reported).await,
        }
    }
}

impl Controller {
    fn queue_all(&self) {
        for set in self.hub.application_sets().list() {
            self.queue.add(set.metadata.object_name());
        }
    }

    fn broadcast(&self, tell: impl Fn(&mut News)) {
        self.inboxes.broadcast(tell).into_iter().for_each(|set| self.queue.add(set));
    }
}

fn set_name(application: &Application) -> Option<ObjectName> {
    application
        .owning_set()
        .map(|owner| ObjectName::new(&application.metadata.namespace, &owner.name))
}

fn on_set(controller: &Controller, change: &Change<ApplicationSet>) {
    if change.old.as_ref().zip(change.new.as_ref()).is_none_or(|(old, new)| asks_for_pass(old, new))
    {
        controller.queue.add(change.name.clone());
    }
}

/// Members wait to be pinned before they are updated, and for their removal to be released.
fn on_pin_set(controller: &Controller, change: &Change<PinSet>) {
    let outline = |pin_set: &Arc<PinSet>| {
        let versions = pin_set.members.values().filter_map(MemberPin::pinned_version);
        (pin_set.members.len(), versions.filter(|version| version.is_removal).count())
    };
    let Some(new) =
        change.new.as_ref().filter(|new| change.old.as_ref().map(outline) != Some(outline(new)))
    else {
        return;
    };

    let set = ObjectName::new(&change.name.namespace, &new.set);
    controller.inboxes.with(&set, |inbox| inbox.news.gates_changed = true);
    controller.queue.add_after(set, Duration::from_millis(100));
}

fn on_rollout(controller: &Controller, change: &Change<SetRollout>) {
    let [old, new] =
        [&change.old, &change.new].map(|it| gate_conditions(it.as_ref().map(|it| &it.status)));
    if old != new {
        controller.queue.add(change.name.clone());
    }
}

/// A pass looks at every member, so the larger the set, the longer its changes are gathered.
fn on_application(controller: &Controller, change: &Change<Application>) {
    let (old, new) = (change.old.as_deref(), change.new.as_deref());
    let (old_set, new_set) = (old.and_then(set_name), new.and_then(set_name));
    let both = old.zip(new);
    let edited = both.is_none_or(|(old, new)| concerns_set(old, new));
    let left = old_set.filter(|set| Some(set) != new_set.as_ref());

    for (set, is_member) in
        left.map(|set| (set, false)).into_iter().chain(new_set.map(|set| (set, true)))
    {
        let (size, rolling) = controller.inboxes.with(&set, |inbox| {
            if edited {
                let name = &change.name.name;
                let _ = if is_member {
                    inbox.members.insert(name.clone())
                } else {
                    inbox.members.remove(name)
                };
                inbox.news.touched.insert(name.clone());
            }
            (u32::try_from(inbox.members.len()).unwrap_or(u32::MAX), inbox.rolling)
        });
        if edited || (rolling && both.is_some_and(|(old, new)| concerns_rollout(old, new))) {
            controller
                .queue
                .add_after(set, Duration::from_millis(50) + Duration::from_micros(200) * size);
        } else if both.is_some_and(|(old, new)| summary(old) != summary(new)) {
            let wait = Duration::from_millis(500) + Duration::from_millis(10) * size;
            controller.queue.add_after(set, wait.min(Duration::from_secs(30)));
        }
    }
}

/// What a set's status says of an Application.
fn summary(application: &Application) -> impl PartialEq {
    (application.status.sync.status, application.status.health.status)
}

fn concerns_rollout(old: &Application, new: &Application) -> bool {
    let stage = |app: &Application| {
        let operation =
            app.status.operation_state.as_ref().map(|state| (state.phase, state.started_at));
        (
            app.status.health.status,
            operation,
            app.operation.is_some(),
            app.metadata.annotation(REFRESH).is_some(),
        )
    };
    old.status.sync != new.status.sync || stage(old) != stage(new)
}

fn on_source(controller: &Controller, event: &SourceEvent) {
    let inputs = match event {
        SourceEvent::Changed(repository) => vec![Input::Repository(repository.clone())],
        SourceEvent::PullRequests(repository) => {
            vec![Input::PullRequests(last_segment(repository)), Input::PullRequests(None)]
        }
        // Whatever a poll finds has been told as `Changed`.
        SourceEvent::Polled => return,
    };
    controller.broadcast(|news| news.inputs.extend(inputs.iter().cloned()));
}

fn last_segment(repository: &RepoKey) -> Option<String> {
    repository.as_str().rsplit('/').next().map(str::to_lowercase)
}

fn on_config(controller: &Controller, old: &Config, new: &Config) {
    let mut inputs = HashSet::new();
    for (one, other) in [(old, new), (new, old)] {
        for secret in one.secrets() {
            if !other.secret(&secret.metadata.name).is_some_and(|same| Arc::ptr_eq(same, secret)) {
                inputs.insert(Input::Secret(secret.metadata.name.clone()));
            }
        }
        for config_map in one.config_maps() {
            if !other
                .config_map(&config_map.metadata.name)
                .is_some_and(|same| Arc::ptr_eq(same, config_map))
            {
                inputs.insert(Input::ConfigMap(config_map.metadata.name.clone()));
            }
        }
    }

    if registrations(old) != registrations(new) {
        inputs.insert(Input::Clusters);
    }

    let rules_changed = old.clusters() != new.clusters();
    controller.broadcast(|news| {
        news.inputs.extend(inputs.iter().cloned());
        news.rules_changed |= rules_changed;
    });
}
