//! Pins and holds, as every engine asks about them.

use std::collections::HashMap;
use std::sync::Arc;

use argosy_model::names::annotation::ROLLOUT;
use argosy_model::sync::{ActivePin, SyncRecord};
use argosy_model::{Application, Hold, MemberPin, ObjectName, Pin, PinSet, SetRollout, Time};
use parking_lot::RwLock;

use super::Hub;
use crate::{Store, Subscription};

/// The pin sets that list each member. There are two while it moves between them.
type Index = HashMap<ObjectName, Vec<Arc<PinSet>>>;

/// The resources of `argosy.dev`. Where their CRDs are not installed, there are none.
pub struct Gates {
    pub holds: Arc<Store<Hold>>,
    pub pins: Arc<Store<Pin>>,
    pub pin_sets: Arc<Store<PinSet>>,
    pub rollouts: Arc<Store<SetRollout>>,
    index: Arc<RwLock<Index>>,
    _subscription: Subscription,
}

impl Gates {
    /// Subscribes first, so that the index is up to date when others hear of a change.
    pub(super) fn new(
        holds: Arc<Store<Hold>>,
        pins: Arc<Store<Pin>>,
        pin_sets: Arc<Store<PinSet>>,
        rollouts: Arc<Store<SetRollout>>,
    ) -> Self {
        let index = Arc::<RwLock<Index>>::default();
        let written = index.clone();
        let subscription = pin_sets.subscribe(move |change| {
            let mut index = written.write();
            change.old.iter().for_each(|old| unlist(&mut index, old));
            change.new.iter().for_each(|new| list(&mut index, new));
        });

        // The watch is already running.
        let mut known = index.write();
        pin_sets.list().iter().for_each(|pin_set| list(&mut known, pin_set));
        drop(known);

        Self { holds, pins, pin_sets, rollouts, index, _subscription: subscription }
    }

    /// What the rollout of the Application's set has for it.
    pub fn with_member<T>(
        &self,
        app: &Application,
        read: impl FnOnce(&MemberPin) -> T,
    ) -> Option<T> {
        let (owner, index) = (app.owning_set()?, self.index.read());
        let pin_set = index
            .get(&app.metadata.object_name())?
            .iter()
            .filter(|it| it.set == owner.name)
            .max_by_key(|it| it.number)?;

        pin_set.members.get(&app.metadata.name).map(read)
    }

    /// A pin that a person set. One that an earlier Application of this name left does not count.
    pub fn manual_pin(&self, app: &Application) -> Option<Arc<Pin>> {
        let pin = self.pins.get(&app.metadata.object_name())?;
        pin.metadata
            .owner_references
            .iter()
            .all(|owner| owner.uid == app.metadata.uid)
            .then_some(pin)
    }

    pub fn pin_of(&self, app: &Application) -> Option<ActivePin> {
        self.manual_pin(app)
            .map(|pin| pin.active())
            .or_else(|| self.with_member(app, MemberPin::active)?)
    }
}

fn members(pin_set: &PinSet) -> impl Iterator<Item = ObjectName> {
    pin_set.members.keys().map(|name| ObjectName::new(&pin_set.metadata.namespace, name))
}

fn list(index: &mut Index, pin_set: &Arc<PinSet>) {
    for member in members(pin_set) {
        let listed = index.entry(member).or_default();
        listed.retain(|it| it.metadata.name != pin_set.metadata.name);
        listed.reserve_exact(1);
        listed.push(pin_set.clone());
    }
}

fn unlist(index: &mut Index, pin_set: &PinSet) {
    for member in members(pin_set) {
        let Some(listed) = index.get_mut(&member) else { continue };
        listed.retain(|it| it.metadata.name != pin_set.metadata.name);
        if listed.is_empty() {
            index.remove(&member);
        }
    }
}

impl Hub {
    /// Of the holds on the Application, the one that lasts longest.
    pub fn hold_on(&self, app: &Application) -> Option<Arc<Hold>> {
        let holds = self.gates().holds.list().into_iter();
        let covering =
            holds.filter(|hold| hold.is_active(Time::now()) && hold.covers(app, &self.config()));

        covering.max_by_key(|hold| hold.spec.until)
    }

    /// Whether the Application may sync to nothing but a pin.
    pub fn is_gated(&self, app: &Application) -> bool {
        let Some(owner) = app.owning_set() else { return false };

        match self.application_sets().get(&ObjectName::new(&app.metadata.namespace, &owner.name)) {
            Some(set) => set.metadata.annotations.contains_key(ROLLOUT),
            // Its pin may be collected before it is, and it must not fall forward meanwhile.
            None => SyncRecord::of(app).is_some_and(|record| record.pin.is_some()),
        }
    }
}
