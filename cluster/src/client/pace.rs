//! How many requests one caller should have in flight, going by how the server answers.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const NEARBY: usize = 8;
/// The streams that HTTP/2 asks every server to allow.
const MOST: usize = 100;
const THROTTLED: usize = 4;
const THROTTLE_MEMORY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Pace(Mutex<Answers>);

#[derive(Default)]
struct Answers {
    /// The quickest answer measures the distance. The others measure the server's load too.
    quickest: Option<Duration>,
    throttled_at: Option<Instant>,
}

impl Pace {
    pub fn note(&self, took: Duration, throttled: bool) {
        let mut answers = self.0.lock();
        answers.quickest = Some(answers.quickest.map_or(took, |quickest| quickest.min(took)));
        if throttled {
            answers.throttled_at = Some(Instant::now());
        }
    }

    pub fn parallel_requests(&self) -> usize {
        let answers = self.0.lock();
        if answers.throttled_at.is_some_and(|at| at.elapsed() < THROTTLE_MEMORY) {
            return THROTTLED;
        }

        let on_the_wire = answers.quickest.unwrap_or_default().as_millis();
        usize::try_from(on_the_wire).map_or(MOST, |more| more.saturating_add(NEARBY).min(MOST))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_raises_the_pace_and_throttling_lowers_it() {
        let pace = Pace::default();
        assert_eq!(pace.parallel_requests(), NEARBY);

        for (millis, throttled, expected) in
            [(500, false, MOST), (40, false, 48), (900, false, 48), (40, true, THROTTLED)]
        {
            pace.note(Duration::from_millis(millis), throttled);
            assert_eq!(pace.parallel_requests(), expected, "{millis} ms");
        }
    }
}
