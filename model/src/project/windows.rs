//! When an Application may sync.

use chrono::{DateTime, TimeDelta, Utc};

use crate::{AppProject, Application, Cluster, Schedule, SyncWindow, duration, glob};

/// A sync window that cannot be read. Nothing that it applies to may sync until it is fixed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid sync window: {0}")]
pub struct WindowError(String);

impl AppProject {
    /// An open deny window holds a sync. So do allow windows, while none of them is open.
    /// A manual sync passes if every window that holds it has `manualSync`.
    pub fn sync_permitted(
        &self,
        app: &Application,
        cluster: &Cluster,
        manual: bool,
        now: DateTime<Utc>,
    ) -> Result<bool, WindowError> {
        Ok(self
            .holding_windows(app, cluster, now)?
            .iter()
            .all(|window| manual && window.manual_sync))
    }

    /// Whether a sync that was allowed to start may run on, by `syncOverrun`.
    pub fn overrun_permitted(
        &self,
        app: &Application,
        cluster: &Cluster,
        started: DateTime<Utc>,
        now: DateTime<Utc>,
    ) -> bool {
        let were_free =
            self.holding_windows(app, cluster, started).is_ok_and(|held| held.is_empty());
        were_free
            && self
                .holding_windows(app, cluster, now)
                .is_ok_and(|held| held.iter().all(|window| window.sync_overrun))
    }

    fn holding_windows<'a>(
        &'a self,
        app: &'a Application,
        cluster: &'a Cluster,
        now: DateTime<Utc>,
    ) -> Result<Vec<&'a SyncWindow>, WindowError> {
        let (mut open_denials, mut closed_allowances, mut allowed) =
            (Vec::new(), Vec::new(), false);
        for window in self.windows_for(app, cluster) {
            match (window.denies()?, window.is_open(now)?) {
                (true, true) => open_denials.push(window),
                (true, false) => {}
                (false, true) => allowed = true,
                (false, false) => closed_allowances.push(window),
            }
        }

        Ok(if allowed || !open_denials.is_empty() { open_denials } else { closed_allowances })
    }

    /// The windows that apply to an Application, open or not.
    pub fn windows_for<'a>(
        &'a self,
        app: &'a Application,
        cluster: &'a Cluster,
    ) -> impl Iterator<Item = &'a SyncWindow> {
        self.spec.sync_windows.iter().filter(|window| window.applies_to(app, cluster))
    }

    /// The next moment at which a window may open or close.
    pub fn next_window_change(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        self.spec.sync_windows.iter().filter_map(|window| window.next_change(now)).min()
    }
}

impl SyncWindow {
    /// Open from each scheduled time, inclusive, for its duration.
    pub fn is_open(&self, now: DateTime<Utc>) -> Result<bool, WindowError> {
        Ok(self.earliest_unfinished(now)?.is_some_and(|(opens, _)| opens <= now))
    }

    fn next_change(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let (opens, length) = self.earliest_unfinished(now).ok()??;
        if opens > now { Some(opens) } else { opens.checked_add_signed(length) }
    }

    /// The start and length of the first opening that has not ended.
    fn earliest_unfinished(
        &self,
        now: DateTime<Utc>,
    ) -> Result<Option<(DateTime<Utc>, TimeDelta)>, WindowError> {
        let invalid = |error: &dyn std::error::Error| WindowError(error.to_string());
        let schedule = Schedule::parse(&self.schedule, &self.time_zone).map_err(|e| invalid(&e))?;
        let length = duration::parse(&self.duration).map_err(|e| invalid(&e))?;
        let length = TimeDelta::from_std(length).map_err(|e| invalid(&e))?;
        let since = now.checked_sub_signed(length).unwrap_or_default().max(DateTime::UNIX_EPOCH);
        Ok(schedule.next_after(since).map(|opens| (opens, length)))
    }

    fn denies(&self) -> Result<bool, WindowError> {
        match self.kind.as_str() {
            "deny" => Ok(true),
            "allow" => Ok(false),
            other => Err(WindowError(format!("the kind must be allow or deny, not {other:?}"))),
        }
    }

    fn applies_to(&self, app: &Application, cluster: &Cluster) -> bool {
        let criteria: [(&[String], &[&str]); 3] = [
            (&self.applications, &[&app.metadata.name]),
            (&self.clusters, &[&cluster.name, &cluster.server]),
            (&self.namespaces, &[&app.spec.destination.namespace]),
        ];
        let set = criteria.into_iter().filter(|(patterns, _)| !patterns.is_empty());
        let met = set.map(|(patterns, names)| {
            patterns.iter().any(|pattern| names.iter().any(|name| glob::matches(pattern, name)))
        });

        met.reduce(|one, other| if self.and_operator { one && other } else { one || other })
            == Some(true)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Resource;

    #[test]
    fn only_a_sync_that_was_allowed_to_start_overruns_and_only_where_every_window_lets_it() {
        let at = |hour: u32| format!("2030-01-01T{hour:02}:30:00Z").parse().unwrap();
        let deny = |overrun| json!({"kind": "deny", "schedule": "0 12 * * *", "duration": "2h", "applications": ["*"], "syncOverrun": overrun});

        for (overruns, started, expected) in
            [(&[true][..], 11, true), (&[true], 12, false), (&[true, false], 11, false)]
        {
            let windows: Vec<_> = overruns.iter().map(deny).collect();
            let project =
                AppProject::from_value(json!({"spec": {"syncWindows": windows}})).unwrap();
            assert_eq!(
                project.overrun_permitted(
                    &Application::default(),
                    &Cluster::default(),
                    at(started),
                    at(13)
                ),
                expected
            );
        }
    }
}
