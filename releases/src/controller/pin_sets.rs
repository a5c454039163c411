//! Keeps the pins of a set's members in as few resources as they fit in.
//!
//! One resource for each member would double the writes of a release.

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_cluster::{ApiError, DeleteOptions, Hub, Patch, WriteOptions};
use argosy_model::sync::ContentId;
use argosy_model::{
    API_VERSION, ApplicationSet, MemberPin, MemberVersion, ObjectMeta, ObjectName, OwnerReference,
    PinSet, Resource,
};
use serde_json::json;

use crate::machine::Lane;

/// A resource takes new members up to the first size, and gives some up beyond the second.
const FULL_BYTES: usize = 64 << 10;
const OVERFULL_BYTES: usize = 700 << 10;

type Members = BTreeMap<String, MemberPin>;

pub struct Pins {
    set: Arc<ApplicationSet>,
    pub members: Members,
}

/// In the order of their numbers.
pub fn of(hub: &Hub, set: &ObjectName) -> Vec<Arc<PinSet>> {
    let mut all = hub.gates().pin_sets.list();
    all.retain(|it| (&it.metadata.namespace, &it.set) == (&set.namespace, &set.name));
    all.sort_by_key(|it| it.number);
    all
}

pub fn owned_by(set: &ApplicationSet, name: &str) -> ObjectMeta {
    let owner = OwnerReference {
        api_version: API_VERSION.into(),
        kind: ApplicationSet::KIND.into(),
        name: set.metadata.name.clone(),
        uid: set.metadata.uid.clone(),
        ..OwnerReference::default()
    };

    ObjectMeta {
        name: name.into(),
        namespace: set.metadata.namespace.clone(),
        owner_references: vec![owner],
        ..ObjectMeta::default()
    }
}

/// Another lane numbers its releases anew. What the member is pinned to becomes its first.
pub fn restart_in(lane: &str, pin: &mut MemberPin) {
    let running = pin.pinned_version().map(|it| MemberVersion { since: 0, ..it.clone() });
    (pin.lane, pin.pinned, pin.versions) =
        (lane.into(), running.as_ref().map(|_| 0), running.into_iter().collect());
}

impl Pins {
    pub fn read(hub: &Hub, set: &Arc<ApplicationSet>) -> Self {
        let members =
            of(hub, &set.metadata.object_name()).iter().flat_map(|it| it.members.clone()).collect();
        Self { set: set.clone(), members }
    }

    /// Whether any pin has changed.
    pub fn take_from(&mut self, lanes: &[Lane<'_>]) -> bool {
        let mut has_changed = false;
        for member in lanes.iter().flat_map(|lane| &lane.members) {
            if self.members.get(&member.name) != Some(&member.pin) {
                self.members.insert(member.name.clone(), member.pin.clone());
                has_changed = true;
            }
        }
        has_changed
    }

    /// Higher numbers go first, so that a member that moves is never without a pin.
    pub async fn write(&self, hub: &Hub) -> Result<(), ApiError> {
        let (store, stored) = (&hub.gates().pin_sets, of(hub, &self.set.metadata.object_name()));

        for (number, names) in lay_out(&stored, &self.members).into_iter().rev() {
            let members = || names.iter().map(|name| (*name, &self.members[*name]));
            let Some(old) = stored.iter().find(|it| it.number == number) else {
                let members = members().map(|(name, pin)| (name.clone(), pin.clone())).collect();
                let metadata = owned_by(&self.set, &name_of(&self.set.metadata.name, number));
                store
                    .create(
                        &PinSet { metadata, set: self.set.metadata.name.clone(), number, members }
                            .to_value(),
                    )
                    .await?;
                continue;
            };

            let name = old.metadata.object_name();
            if names.is_empty() {
                store.delete(&name, &DeleteOptions::default()).await?;
            } else if members().ne(&old.members) {
                let patch = json!([
                    {"op": "add", "path": "/metadata/resourceVersion", "value": old.metadata.resource_version},
                    {"op": "add", "path": "/members", "value": members().collect::<BTreeMap<_, _>>()},
                ]);
                store.patch(&name, Patch::Json(&patch), &WriteOptions::default()).await?;
            }
        }
        Ok(())
    }
}

fn name_of(set: &str, number: i64) -> String {
    let digest: String = ContentId::of(set).to_string().chars().take(6).collect();
    format!("{}-{digest}-{number}", set[..set.len().min(200)].trim_end_matches(['.', '-']))
}

fn size(name: &str, pin: &MemberPin) -> usize {
    let version = |it: &MemberVersion| it.release.spec.len() * 5 / 4 + 200;
    name.len() + 200 + pin.versions.iter().map(version).sum::<usize>().max(1000)
}

/// The names in each resource, sorted. Members stay where they are for as long as they fit.
fn lay_out<'a>(stored: &[Arc<PinSet>], members: &'a Members) -> BTreeMap<i64, Vec<&'a String>> {
    let homes: BTreeMap<_, _> =
        stored.iter().flat_map(|it| it.members.keys().map(|name| (name, it.number))).collect();
    let mut layout: BTreeMap<i64, (usize, Vec<&String>)> =
        stored.iter().map(|it| (it.number, Default::default())).collect();

    let mut homeless = Vec::new();
    for (name, pin) in members {
        match homes.get(name).and_then(|number| layout.get_mut(number)) {
            Some((bytes, names))
                if names.is_empty() || *bytes + size(name, pin) <= OVERFULL_BYTES =>
            {
                *bytes += size(name, pin);
                names.push(name);
            }
            _ => homeless.push((name, pin)),
        }
    }

    for (name, pin) in homeless {
        let last = layout.last_key_value().map_or(0, |(number, (bytes, _))| {
            number + i64::from(bytes + size(name, pin) > FULL_BYTES)
        });
        let (bytes, names) = layout.entry(last).or_default();
        *bytes += size(name, pin);
        names.insert(names.partition_point(|other| *other < name), name);
    }
    layout.into_iter().map(|(number, (_, names))| (number, names)).collect()
}

#[cfg(test)]
mod tests {
    use argosy_model::Release;

    use super::*;

    fn members(count: usize, spec_bytes: usize) -> Members {
        let release = Release { spec: "x".repeat(spec_bytes), ..Release::default() };
        let pin = MemberPin {
            versions: vec![MemberVersion { release, ..MemberVersion::default() }],
            ..MemberPin::default()
        };
        (0..count).map(|number| (format!("m{number:05}"), pin.clone())).collect()
    }

    #[test]
    fn members_stay_together_until_they_outgrow_their_resource() {
        let small = members(10_000, 300);
        let first = lay_out(&[], &small);
        assert!((100..300).contains(&first.len()), "{}", first.len());

        let pin_set = |(&number, names): (&i64, &Vec<&String>)| {
            let members =
                names.iter().map(|name| ((*name).clone(), MemberPin::default())).collect();
            Arc::new(PinSet { number, members, ..PinSet::default() })
        };
        let stored: Vec<_> = first.iter().map(pin_set).collect();
        assert_eq!(lay_out(&stored, &members(10_000, 3000)), first);

        let large = members(100, 100_000);
        let layout = lay_out(&stored, &large);
        assert_eq!(layout.values().map(Vec::len).sum::<usize>(), 100);
        assert!(layout.values().all(|names| names.len() <= 5));
    }
}
