//! A hold: for a time, nothing automated touches some Applications.

use super::{Application, ObjectMeta, Time};
use crate::{Config, LabelSelector};

api_types! {
    /// Stops automated syncs, self-heal, pruning and deletion by a set, until it expires.
    pub struct Hold {
        metadata: ObjectMeta [Required],
        spec: HoldSpec [Required],
    }

    /// An Application is held if it meets each of the three conditions that is given.
    pub struct HoldSpec {
        /// A name, with its namespace in front outside the control namespace.
        application: String,
        /// A destination cluster's name or address.
        cluster: String,
        /// A label selector, as kubectl takes it.
        selector: String,
        reason: String [Required],
        requested_by: String,
        until: Option<Time> [Required],
    }
}

impl Hold {
    pub fn is_active(&self, now: Time) -> bool {
        self.spec.until.is_some_and(|until| now < until)
    }

    /// A selector that cannot be read may have meant any Application.
    pub fn covers(&self, app: &Application, config: &Config) -> bool {
        let HoldSpec { application, cluster, selector, .. } = &self.spec;
        let destination = &app.spec.destination;

        let is_named = || {
            *application == app.qualified_name(config.namespace())
                || *application == app.metadata.object_name().to_string()
        };
        let is_on_cluster = || match config.cluster_for(destination) {
            Ok(found) => [&found.name, &found.server].contains(&cluster),
            Err(_) => [&destination.name, &destination.server].contains(&cluster),
        };

        (application.is_empty() || is_named())
            && (cluster.is_empty() || is_on_cluster())
            && LabelSelector::parse(selector).map_or(true, |it| it.matches(&app.metadata.labels))
    }

    /// The reason, who asked and until when.
    pub fn describe(&self) -> String {
        let HoldSpec { reason, requested_by, until, .. } = &self.spec;
        let by =
            if requested_by.is_empty() { String::new() } else { format!(" by {requested_by}") };

        format!(
            "held{by} until {} (hold {}): {reason}",
            until.unwrap_or_default(),
            self.metadata.name
        )
    }
}
