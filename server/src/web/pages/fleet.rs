//! The fleet: which clusters are behind, and a grid for each ApplicationSet.

use std::collections::HashMap;
use std::sync::Arc;

use argosy_model::names::annotation::ROLLOUT;
use argosy_model::{ApplicationSet, HealthStatusCode};
use serde_json::{Value, json};

use super::editor::may_create;
use crate::error::Outcome;
use crate::messages::{ApplicationSetQuery, Empty, HeldDeletions, HoldInfoList, RolloutReport};
use crate::web::page::Page;
use crate::web::query::Query;
use crate::web::view::grid::{self, Size};
use crate::web::view::lanes::Lanes;
use crate::web::view::rollout::Rollout;
use crate::web::view::{FleetCell, Group, Tally, conditions, events, set_path};
use crate::web::visit::Visit;

const SETS_PER_PAGE: usize = 20;
const CLUSTERS_BEHIND: usize = 6;
const GLANCE: Size = Size { rows: 12, columns: 40 };
const WHOLE: Size = Size { rows: 100, columns: 100 };

/// A set and its Applications. Without a set: those that no visible set owns.
#[derive(Default)]
struct Section<'a> {
    set: Option<&'a ApplicationSet>,
    members: Vec<FleetCell<'a>>,
    lanes: Lanes,
}

pub async fn overview(visit: Visit) -> Outcome<Page> {
    let (apps, sets) = (visit.applications().await?, visit.application_sets());
    let names = visit.cluster_names(&apps);
    let members: Vec<_> = apps.iter().map(|app| FleetCell::new(app, &names)).collect();

    let mut sections = sections(&sets, &members);
    for section in &mut sections {
        if let Some(set) = section.set {
            section.lanes = lanes_of(&visit, set).await;
        }
    }

    sections.retain_mut(|section| section.narrow(section.name().0, &visit.query));
    sections
        .sort_by_key(|section| (!section.needs_a_person(), section.set.is_none(), section.name()));

    let pager = visit.query.keep_page(&mut sections, SETS_PER_PAGE);
    let mut shown = Vec::new();
    for section in &sections {
        shown.push(section.show(&visit, GLANCE).await);
    }

    let summary = |member: &FleetCell| {
        let set = sets
            .iter()
            .find(|set| member.owner().is_some_and(|owner| owner.uid == set.metadata.uid));
        set.map(|set| Rollout::of(set)).unwrap_or_default().summary_of(member)
    };

    let mut data = json!({
        "tally": members.iter().map(|member| member.state).collect::<Tally>(),
        "clusters": grid::clusters_behind(&members, &summary, CLUSTERS_BEHIND),
        "set_count": sets.len(), "pager": pager, "may_create": may_create(&visit),
    });
    data["holds"] =
        json!(visit.call::<HoldInfoList>("argosy.HoldService/List", &Empty {}).await?.items);
    data["sections"] = shown.into();
    Ok(Page::new("fleet", data))
}

pub async fn one_set(visit: Visit) -> Outcome<Page> {
    let name = visit.subject();
    let set: ApplicationSet = visit.call_set("Get", &name).await?;
    let apps = visit.applications().await?;
    let names = visit.cluster_names(&apps);
    let members = apps.iter().map(|app| FleetCell::new(app, &names));
    let members =
        members.filter(|member| member.owner().is_some_and(|owner| owner.uid == set.metadata.uid));

    let lanes = lanes_of(&visit, &set).await;
    let mut section = Section { set: Some(&set), members: members.collect(), lanes };
    section.narrow("", &visit.query);

    let events =
        async { Ok(events::newest_first(&visit.call_set("ListResourceEvents", &name).await?)) };
    let mut data = json!({"events": visit.part(events).await});
    data["section"] = section.show(&visit, WHOLE).await;
    Ok(Page::new("set", data))
}

fn sections<'a>(sets: &'a [Arc<ApplicationSet>], members: &[FleetCell<'a>]) -> Vec<Section<'a>> {
    let mut by_uid: HashMap<_, _> = sets
        .iter()
        .map(|set| (set.metadata.uid.as_str(), Section { set: Some(set), ..Section::default() }))
        .collect();
    let mut others = Section::default();
    for member in members {
        let section = member.owner().and_then(|owner| by_uid.get_mut(owner.uid.as_str()));
        section.unwrap_or(&mut others).members.push(*member);
    }

    by_uid.into_values().chain((!others.members.is_empty()).then_some(others)).collect()
}

impl<'a> Section<'a> {
    fn name(&self) -> (&'a str, &'a str) {
        self.set.map_or(("", ""), |set| (&set.metadata.name, &set.metadata.namespace))
    }

    fn needs_a_person(&self) -> bool {
        self.set.is_some_and(|set| {
            conditions::holds_deletions(set)
                || !conditions::of_set(set).is_empty()
                || set.status.health.status == HealthStatusCode::Degraded
                || self.lanes.need_a_person()
        })
    }

    /// Keeps what the filters ask for, and says whether the section is still wanted.
    /// A search for `name` finds all of it.
    fn narrow(&mut self, name: &str, query: &Query) -> bool {
        self.members.retain(|member| query.finds(&[name, member.name(), member.cluster]));
        self.lanes.narrow(query, name, !self.members.is_empty());
        if query.has("unsettled") {
            self.members.retain(|member| member.state.group() != Group::Settled);
        }

        let wanted_itself = self.set.is_some()
            && query.finds(&[name])
            && (!query.has("unsettled") || self.needs_a_person());
        wanted_itself || !self.members.is_empty() || !self.lanes.is_empty()
    }

    async fn show(&self, visit: &Visit, size: Size) -> Value {
        let mut shown = match self.set {
            Some(set) => describe_set(visit, set).await,
            None => json!({"id": "others", "name": "Other Applications"}),
        };
        let rollout = self.set.map(Rollout::of).unwrap_or_default();
        shown["tally"] = json!(self.members.iter().map(|member| member.state).collect::<Tally>());
        shown["gate"] = self.lanes.show(size.rows);
        shown["steps"] = rollout.steps();
        shown["grid"] = grid::lay_out(&self.members, &rollout, size);
        shown
    }
}

async fn describe_set(visit: &Visit, set: &ApplicationSet) -> Value {
    let name = set.metadata.object_name();
    let held = if conditions::holds_deletions(set) {
        visit.part(visit.call_set::<HeldDeletions>("GetHeldDeletions", &name)).await
    } else {
        Value::Null
    };

    let is_local = name.namespace == visit.api.hub().namespace();
    json!({
        "id": set.metadata.uid, "name": name.name, "namespace": (!is_local).then_some(&name.namespace),
        "path": set_path(&name), "conditions": conditions::of_set(set), "held": held,
        "may_approve": visit.rights().allow_application_set("update", set),
    })
}

async fn lanes_of(visit: &Visit, set: &ApplicationSet) -> Lanes {
    if !set.metadata.annotations.contains_key(ROLLOUT) {
        return Lanes::default();
    }

    let query = ApplicationSetQuery {
        name: set.metadata.name.clone(),
        appset_namespace: set.metadata.namespace.clone(),
    };

    // This reads memory, and fails only if the set or its annotation has just gone.
    let report = visit.call::<RolloutReport>("argosy.RolloutService/Get", &query).await;
    Lanes(report.unwrap_or_default().lanes)
}
