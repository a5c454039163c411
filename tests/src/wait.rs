//! Waiting for a condition, in place of sleeping.

use std::{
    fmt::{Debug, Display},
    thread,
    time::{Duration, Instant},
};

/// Long enough for a busy machine. Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// What a check returns: `true`, `Some` or `Ok` ends the wait.
pub trait Outcome {
    type Value;

    fn into_result(self) -> Result<Self::Value, String>;
}

impl Outcome for bool {
    type Value = ();

    fn into_result(self) -> Result<(), String> {
        self.then_some(()).ok_or_else(|| "false".to_owned())
    }
}

impl<T> Outcome for Option<T> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.ok_or_else(|| "None".to_owned())
    }
}

impl<T, E: Display> Outcome for Result<T, E> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.map_err(|error| format!("{error:#}"))
    }
}

/// Repeats the check until it succeeds, and returns what it found.
#[track_caller]
pub fn eventually<O: Outcome>(check: impl FnMut() -> O) -> O::Value {
    eventually_within(PATIENCE, check)
}

#[track_caller]
pub fn eventually_within<O: Outcome>(limit: Duration, mut check: impl FnMut() -> O) -> O::Value {
    let start = Instant::now();
    loop {
        match check().into_result() {
            Ok(value) => return value,
            Err(last) => assert!(start.elapsed() < limit, "not true after {limit:?}: {last}"),
        }
        // Quick at first, then sparing with the processor that the awaited work needs.
        thread::sleep(
            (start.elapsed() / 8).clamp(Duration::from_millis(20), Duration::from_millis(400)),
        );
    }
}

/// Waits for a value, and shows the last one seen if it does not come.
#[track_caller]
pub fn eventually_eq<T: PartialEq<U> + Debug, U: Debug>(mut read: impl FnMut() -> T, expected: U) {
    eventually(|| match read() {
        found if found == expected => Ok(()),
        found => Err(format!("expected {expected:?}, found {found:?}")),
    });
}

/// Checks that something goes on being true for a while.
#[track_caller]
pub fn stays(seconds: u64, mut check: impl FnMut() -> bool) {
    let start = Instant::now();
    loop {
        assert!(check(), "stopped being true after {:?}", start.elapsed());
        if start.elapsed().as_secs() >= seconds {
            return;
        }
        thread::sleep(Duration::from_millis(200));
    }
}
