//! A map that forgets what was used least recently.

use std::collections::HashMap;
use std::hash::Hash;

pub(crate) struct Lru<K, V> {
    slots: HashMap<K, Slot<V>>,
    clock: u64,
    weight: usize,
    limit: usize,
}

struct Slot<V> {
    value: V,
    weight: usize,
    used: u64,
}

impl<K: Hash + Eq + Copy, V> Lru<K, V> {
    pub fn new(limit: usize) -> Self {
        Self { slots: HashMap::new(), clock: 0, weight: 0, limit }
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        let slot = self.slots.get_mut(key)?;
        self.clock += 1;
        slot.used = self.clock;
        Some(&slot.value)
    }

    /// The newest entry always stays, so that those who wait for it find it.
    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        self.remove(&key);
        if self.weight + weight > self.limit {
            // Making room for many entries at once keeps the sorting rare.
            self.shrink_to((self.limit / 4 * 3).saturating_sub(weight));
        }

        self.clock += 1;
        self.weight += weight;
        self.slots.insert(key, Slot { value, weight, used: self.clock });
    }

    pub fn remove(&mut self, key: &K) {
        self.weight -= self.slots.remove(key).map_or(0, |slot| slot.weight);
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn shrink_to(&mut self, weight: usize) {
        let mut by_age: Vec<_> = self.slots.iter().map(|(key, slot)| (slot.used, *key)).collect();
        by_age.sort_unstable_by_key(|(used, _)| *used);
        for (_, key) in by_age {
            if self.weight <= weight {
                break;
            }
            self.remove(&key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_holds_and_what_is_in_use_stays() {
        let mut lru = Lru::new(100);
        for key in 0..1000 {
            lru.insert(key, (), 10);
            assert!(lru.get(&0).is_some() && lru.weight() <= 100);
        }
        assert!(lru.get(&1).is_none() && lru.get(&999).is_some());
    }
}
