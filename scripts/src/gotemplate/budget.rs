//! What one render may spend.
//!
//! Values are weighed before anything walks them. That one check is what lets printing, copying
//! and comparing recurse freely over values that a template built.

use super::Value;

const STEPS: usize = 1_000_000;
/// Of one value, and of the output.
pub(super) const SIZE: usize = 4 << 20;
/// Of all values that pass through functions.
const TRAFFIC: usize = 256 << 20;
pub(super) const DEPTH: usize = 100;
const ITEM_SIZE: usize = 16;

#[derive(Default)]
pub(super) struct Budget {
    steps: usize,
    traffic: usize,
}

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Result<(), String> {
        self.steps += steps;
        if self.steps > STEPS {
            return Err(format!("the template was stopped after {STEPS} steps"));
        }
        Ok(())
    }

    pub fn weigh(&mut self, value: &Value) -> Result<(), String> {
        let mut size = 0;
        add_size(value, 0, &mut size)?;
        self.traffic += size;
        if self.traffic > TRAFFIC {
            return Err(format!("the template handled more than {} MiB", TRAFFIC >> 20));
        }
        Ok(())
    }
}

fn add_size(value: &Value, depth: usize, size: &mut usize) -> Result<(), String> {
    if depth > DEPTH {
        return Err(format!("a value is nested more than {DEPTH} deep"));
    }

    *size += ITEM_SIZE + value.as_str().map_or(0, str::len);
    check_size(*size)?;
    match value {
        Value::List(list) => {
            list.items().iter().try_for_each(|item| add_size(item, depth + 1, size))
        }
        Value::Map(map) => map.entries().iter().try_for_each(|(key, item)| {
            *size += key.len();
            add_size(item, depth + 1, size)
        }),
        _ => Ok(()),
    }
}

/// For functions whose result can be far larger than their arguments, before they build it.
pub(super) fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > SIZE {
        return Err(format!("the result is larger than {} MiB", SIZE >> 20));
    }
    Ok(())
}

pub(super) fn check_items(count: usize) -> Result<(), String> {
    check_size(count.saturating_mul(ITEM_SIZE))
}

/// Runs one level of a recursion with room for the functions that it may call.
pub(super) fn with_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, run)
}
