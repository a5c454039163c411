//! Stops an expression that takes too many steps, or too much memory.
//!
//! jaq has no limits, but it asks for its table of terms before each step. The meter counts there.
//! The call cannot return an error, so the meter unwinds to [`metered`] instead.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use jaq_core::Lut;
use jaq_core::data::{DataT, HasLut};
use jaq_json::Val;

use crate::budget::Budget;

const STEPS: u32 = 1_000_000;
const TIME: Duration = Duration::from_secs(5);
const MEBIBYTES: u64 = 64;

pub(super) struct Metered;

impl DataT for Metered {
    type V<'a> = Val;
    type Data<'a> = &'a Meter<'a>;
}

pub(super) struct Meter<'a> {
    terms: &'a Lut<Metered>,
    steps: Cell<u32>,
    budget: Budget,
}

struct Stopped(String);

impl<'a> HasLut<'a, Metered> for &'a Meter<'a> {
    fn lut(&self) -> &'a Lut<Metered> {
        let steps = self.steps.replace(self.steps.get() + 1);
        let outcome = match steps {
            STEPS => Err(format!("was stopped after {STEPS} steps")),
            _ => self.budget.check().map_err(|exhausted| exhausted.to_string()),
        };

        if let Err(reason) = outcome {
            resume_unwind(Box::new(Stopped(reason)));
        }
        self.terms
    }
}

pub(super) fn metered<T>(
    terms: &Lut<Metered>,
    run: impl for<'a> FnOnce(&'a Meter<'a>) -> T,
) -> Result<T, String> {
    let meter = Meter { terms, steps: Cell::new(0), budget: Budget::start(TIME, MEBIBYTES) };

    catch_unwind(AssertUnwindSafe(|| run(&meter))).map_err(|cause| match cause.downcast() {
        Ok(stopped) => {
            let Stopped(reason) = *stopped;
            reason
        }
        Err(_) => "could not be evaluated".to_owned(),
    })
}
