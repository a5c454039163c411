//! Pairs the Applications of two fleets, and renders those that may differ.

use std::collections::{BTreeMap, BTreeSet};

use argosy_generators::{Policy, would_hold};
use argosy_model::{Application, ObjectName};
use argosy_sources::SourceError;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::fleet::{Fleet, Gap, Loaded, Origin};
use super::objects::{self, Objects};
use super::outcome::{Action, ApplicationChange, Diff, Plan, PlannedStep, Warning};
use super::warnings;
use crate::diff;

const AT_ONCE: usize = 32;

/// One Application as it is, and as the operator would leave it.
#[derive(Clone, Copy)]
struct Transition<'a> {
    before: Option<&'a Application>,
    after: Option<&'a Application>,
}

type Rendered = Result<Objects, SourceError>;

pub(super) async fn fleets(base: &Fleet, head: &Fleet, plan: &mut Plan) {
    report_gaps(head, plan);
    let names: BTreeSet<_> = base.applications.keys().chain(head.applications.keys()).collect();
    let transitions: Vec<_> =
        names.into_iter().filter_map(|name| transition(name, base, head, plan)).collect();
    report_held_deletions(base, head, plan);

    let mut rendered = stream::iter(transitions)
        .map(|transition| async move { (transition, transition.render(base, head).await) })
        .buffered(AT_ONCE);
    while let Some((transition, sides)) = rendered.next().await {
        if let Some(after) = transition.after {
            warnings::about_spec(transition.before, after, [base, head], plan);
        }
        if let Some(sides) = sides {
            transition.record(sides, [base, head], plan);
        }
    }

    report_steps(base, head, plan);
}

fn report_steps(base: &Fleet, head: &Fleet, plan: &mut Plan) {
    let changed: BTreeSet<_> = plan.applications.iter().map(|change| change.name.clone()).collect();
    let members: BTreeMap<_, _> = base.applications.iter().chain(&head.applications).collect();

    for (name, set) in &head.sets {
        let gates = match argosy_releases::Plan::of(&set.resource) {
            Some(Ok(gates)) => gates,
            Some(Err(error)) => {
                plan.errors.entry(error.to_string()).or_default().insert(name.name.clone());
                continue;
            }
            None => continue,
        };

        let mut steps: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for app in members.values().filter(|it| set_of(it) == Some(name)).map(|it| &it.resource) {
            let (member, labels) =
                (app.qualified_name(head.scene.config.namespace()), &app.metadata.labels);
            if changed.contains(&member) {
                steps
                    .entry((gates.lane_of(labels), gates.step_of(labels)))
                    .or_default()
                    .push(member);
            }
        }
        for ((lane, step), applications) in steps {
            let lane = format!("{} {lane}", name.name).trim_end().to_owned();
            plan.steps
                .entry(lane)
                .or_default()
                .push(PlannedStep { step: gates.describe_step(step), applications });
        }
    }
}

fn report_gaps(head: &Fleet, plan: &mut Plan) {
    for (origin, gap) in
        head.gaps.iter().flat_map(|(origin, gaps)| gaps.iter().map(move |gap| (origin, gap)))
    {
        let (list, cause) = match gap {
            Gap::Failed(cause) => (&mut plan.errors, cause),
            Gap::Offline(cause) => (&mut plan.unknown, cause),
        };
        let subject =
            if let Origin::Parent(name) = origin { name.name.clone() } else { origin.to_string() };
        list.entry(cause.clone()).or_default().insert(subject);
    }
}

/// `None` if it is in doubt whether the Application comes or goes.
fn transition<'a>(
    name: &ObjectName,
    base: &'a Fleet,
    head: &'a Fleet,
    plan: &mut Plan,
) -> Option<Transition<'a>> {
    let (old, new) = (base.applications.get(name), head.applications.get(name));
    let (before, after) =
        (old.map(|member| &*member.resource), new.map(|member| &*member.resource));
    let policy = |member| policy_over(member, head).unwrap_or(Policy::Sync);
    let doubt = match (old, new) {
        (Some(old), None) if head.is_blind_to(&old.lineage) => {
            "not found, but what defines it could not be read whole"
        }
        (None, Some(new)) if base.is_blind_to(&new.lineage) => {
            "not found at the base, where what defines it could not be read whole"
        }
        (Some(old), None) if !policy(old).deletes() => {
            return Some(Transition { before, after: before });
        }
        (Some(_), Some(new)) if !policy(new).updates() => {
            return Some(Transition { before, after: before });
        }
        _ => return Some(Transition { before, after }),
    };

    plan.unknown.entry(doubt.to_owned()).or_default().insert(name.name.clone());
    None
}

fn set_of(member: &Loaded<Application>) -> Option<&ObjectName> {
    if let Origin::Set(name) = member.lineage.last()? { Some(name) } else { None }
}

fn policy_over(member: &Loaded<Application>, head: &Fleet) -> Option<Policy> {
    Policy::of(&head.sets.get(set_of(member)?)?.resource, &head.scene.options).ok()
}

fn report_held_deletions(base: &Fleet, head: &Fleet, plan: &mut Plan) {
    // For each set, and for each of its destinations.
    let mut counts: BTreeMap<_, (usize, usize)> = BTreeMap::new();
    for (name, member) in &base.applications {
        let Some(set) = set_of(member).filter(|_| !head.is_blind_to(&member.lineage)) else {
            continue;
        };
        let deleted = !head.applications.contains_key(name)
            && policy_over(member, head).is_some_and(Policy::deletes);

        let to = &member.resource.spec.destination;
        for cluster in [None, Some((&to.server, &to.name))] {
            let (deletions, size) = counts.entry((set, cluster)).or_default();
            (*deletions, *size) = (*deletions + usize::from(deleted), *size + 1);
        }
    }

    let is_held = |((name, _), (deletions, size)): &(&(&ObjectName, _), &(usize, usize))| {
        head.sets.get(*name).is_some_and(|set| would_hold(&set.resource, *deletions, *size))
    };
    let guarded: BTreeSet<_> = counts.iter().filter(is_held).map(|((name, _), _)| *name).collect();
    for name in guarded {
        if let Some((deletions, size)) = counts.get(&(name, None)) {
            let message = format!(
                "the deletion guard would hold {deletions} of {size} Applications for approval"
            );
            plan.warn(Warning::DeletionHeld, message, &Origin::Set(name.clone()).to_string());
        }
    }
}

impl Transition<'_> {
    /// `None` if neither its definition nor anything that it reads has changed.
    async fn render(self, base: &Fleet, head: &Fleet) -> Option<[Rendered; 2]> {
        if let (Some(before), Some(after)) = (self.before, self.after) {
            let same_definition = before == after;
            if same_definition
                && !after.spec.dry_sources().iter().any(|source| head.scene.is_local(source))
            {
                return None;
            }
            let keys = (base.scene.content_key(before).await, head.scene.content_key(after).await);
            if keys.0.is_ok()
                && keys.0 == keys.1
                && before.spec.destination == after.spec.destination
            {
                return (!same_definition).then(|| [Ok(Objects::new()), Ok(Objects::new())]);
            }
        }

        let deployed =
            self.before.filter(|before| self.after.is_some() || warnings::cascades(before));
        Some(tokio::join!(render(deployed, base), render(self.after, head)).into())
    }

    fn record(self, [before, after]: [Rendered; 2], fleets: [&Fleet; 2], plan: &mut Plan) {
        let (Some(app), [base, head]) = (self.after.or(self.before), fleets) else { return };
        let name = app.qualified_name(head.scene.config.namespace());
        let (mut before, after) = match (before, after) {
            (_, Err(error)) => {
                plan.errors.entry(error.to_string()).or_default().insert(name);
                return;
            }
            (Err(error), Ok(after)) => {
                let doubt = format!("compared with nothing, as the base does not render: {error}");
                plan.unknown.entry(doubt).or_default().insert(name.clone());
                (Objects::new(), after)
            }
            (Ok(before), Ok(after)) => (before, after),
        };

        let cluster = cluster_name(app, if self.after.is_some() { head } else { base });
        if let Some(former) =
            self.before.map(|app| cluster_name(app, base)).filter(|former| *former != cluster)
        {
            plan.warn(
                Warning::Destination,
                format!("it moves to another cluster, and its objects stay behind on {former}"),
                &name,
            );
            before.clear();
        }

        let pairs = objects::differing(&before, &after);
        warnings::about_objects(self.before, self.after, &pairs, head, plan);
        let mut diffs = Vec::from_iter(self.definition_diff());
        diffs.extend(pairs.iter().map(|pair| pair.diff(&head.scene.settings)));

        let action = Action::between(self.before, self.after);
        if action != Action::Changed || !diffs.is_empty() {
            let objects = pairs.iter().map(objects::Pair::change).collect();
            plan.add(ApplicationChange { name, action, cluster, objects, group: 0 }, diffs);
        }
    }

    fn definition_diff(self) -> Option<Diff> {
        let definition = |Application { metadata, spec, .. }: &Application| -> Value {
            json!({"metadata": metadata, "spec": spec})
        };
        let diff = diff::unified(Some(&definition(self.before?)), Some(&definition(self.after?)));
        (!diff.is_empty()).then(|| Diff {
            subject: "Application".into(),
            action: Action::Changed,
            text: diff,
        })
    }
}

async fn render(app: Option<&Application>, fleet: &Fleet) -> Rendered {
    let (Some(app), scene) = (app, &fleet.scene) else { return Ok(Objects::new()) };
    let cluster = scene.config.cluster_for(&app.spec.destination);
    let server = cluster.as_ref().map_or(&app.spec.destination.server, |cluster| &cluster.server);
    Ok(objects::place(scene.render(app).await?, app, server, &scene.settings))
}

fn cluster_name(app: &Application, fleet: &Fleet) -> String {
    let to = &app.spec.destination;
    let known =
        fleet.scene.config.cluster_for(to).map(|cluster| cluster.name.clone()).unwrap_or_default();
    [&known, &to.name, &to.server]
        .into_iter()
        .find(|name| !name.is_empty())
        .cloned()
        .unwrap_or_default()
}
