//! What is wrong with an Application, and what it waits for. The pages, `app why` and the API all
//! say what this says, and work out nothing of their own.

mod reasons;
mod state;
#[cfg(test)]
mod tests;

pub(crate) use self::reasons::{Evidence, awaited_dependency, reasons};
pub(crate) use self::state::{Group, State, Tally, is_operating};
