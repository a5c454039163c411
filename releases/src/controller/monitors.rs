//! Runs the checks of the members that are healthy on a release under way, and of no others.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use argosy_model::{Application, ApplicationSet};

use super::Controller;
use crate::checks::{Monitor, Verdict};
use crate::machine::Lane;
use crate::standing::Standing;

/// A step's position, its release and its retries.
type Attempt = (usize, i64, i64);

#[derive(Default)]
pub struct Monitors(HashMap<String, (Attempt, Vec<Arc<Monitor>>)>);

impl Monitors {
    /// Gives each member its verdict. Members that start together with one URL share its answers.
    pub fn consult(
        &mut self,
        controller: &Arc<Controller>,
        set: &ApplicationSet,
        apps: &BTreeMap<String, Arc<Application>>,
        lanes: &mut [Lane<'_>],
    ) {
        let (mut running, mut started) = (std::mem::take(&mut self.0), HashMap::new());

        for Lane { plan, status, members, .. } in lanes {
            for member in members {
                let (step, checks) = (&status.steps[member.step], &plan.steps[member.step].checks);
                let is_due = |release: &i64| {
                    !checks.is_empty()
                        && member.standing == Standing::Ready
                        && member.changes(step.good(), *release)
                        && member.has_got(*release, step.retries)
                };
                let Some(release) = step.release.filter(is_due) else {
                    member.checks = Verdict::Passing;
                    continue;
                };

                let attempt = (member.step, release, step.retries);
                let start = |(position, check): (usize, &crate::checks::Check)| {
                    let url = check.url_for(&apps[&member.name]);
                    let monitor =
                        started.entry((attempt, position, url.clone().ok())).or_insert_with(|| {
                            let (queue, name) =
                                (controller.queue.clone(), set.metadata.object_name());
                            let namespace = name.namespace.clone();
                            Arc::new(Monitor::start(
                                controller.hub.clone(),
                                namespace,
                                check.clone(),
                                url,
                                move || queue.add_after(name.clone(), super::RETRY / 10),
                            ))
                        });
                    Arc::clone(monitor)
                };
                let known = running.remove(&member.name).filter(|(known, _)| *known == attempt);
                let monitors = known
                    .map_or_else(|| checks.iter().enumerate().map(start).collect(), |(_, it)| it);

                let verdicts = monitors.iter().map(|monitor| monitor.verdict());
                member.checks = verdicts.max().unwrap_or_default();
                self.0.insert(member.name.clone(), (attempt, monitors));
            }
        }
    }
}
