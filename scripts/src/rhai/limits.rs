//! What one run of a Rhai script may use.

use std::cell::RefCell;
use std::time::Duration;

use rhai::Engine;

use crate::budget::Budget;

pub(super) const OPERATIONS: u64 = 1_000_000;
pub(super) const TEXT_BYTES: usize = 4 << 20;
const COLLECTION_ITEMS: usize = 100_000;
const CALL_DEPTH: usize = 48;
const EXPRESSION_DEPTH: usize = 128;
const VARIABLES: usize = 512;
/// A backstop for scripts whose few operations are each expensive.
const TIME: Duration = Duration::from_secs(5);
/// Of all variables together.
const MEBIBYTES: u64 = 64;
/// Rhai clones and drops values recursively and does not limit their nesting. This is address
/// space: only the pages that a script touches take memory.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static BUDGET: RefCell<Option<Budget>> = const { RefCell::new(None) };
}

pub(super) fn impose(engine: &mut Engine) {
    engine
        .set_max_operations(OPERATIONS)
        .set_max_string_size(TEXT_BYTES)
        .set_max_array_size(COLLECTION_ITEMS)
        .set_max_map_size(COLLECTION_ITEMS)
        .set_max_call_levels(CALL_DEPTH)
        .set_max_expr_depths(EXPRESSION_DEPTH, EXPRESSION_DEPTH)
        .set_max_variables(VARIABLES)
        .on_progress(|operations| {
            let check = if operations % 32 == 0 { Budget::check } else { Budget::check_memory };
            let exhausted = BUDGET.with_borrow(|budget| check(budget.as_ref()?).err())?;
            Some(format!("the script {exhausted}").into())
        });
}

/// Runs the engine within a budget, on a stack that no script can exhaust.
pub(super) fn guarded<T>(run: impl FnOnce() -> T) -> T {
    let outer = BUDGET.replace(Some(Budget::start(TIME, MEBIBYTES)));
    let result = stacker::grow(STACK_BYTES, run);
    BUDGET.set(outer);
    result
}
