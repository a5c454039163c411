use std::time::Duration;

use argosy_model::{Time, yaml};

use super::operation::{self, Outcome};

#[test]
fn retries_back_off_up_to_their_cap_and_end_at_their_limit() {
    let retry = "retry: {limit: 3, backoff: {duration: 10s, factor: 3, maxDuration: 1m}}";
    let (start, mut pauses) = (Time::default(), Vec::new());
    let mut state = operation::begin(yaml::read(retry).unwrap(), start);
    while !state.phase.is_finished() {
        operation::conclude(&mut state, Outcome::Error("no".into()), start);
        if let Some(due) = operation::next_attempt(&state) {
            pauses.push((due - start.0).to_std().unwrap());
            operation::begin_next_attempt(&mut state);
        }
    }

    assert_eq!(pauses, [10, 30, 60].map(Duration::from_secs));
}
