//! Rate limits and back-off, as arithmetic.

use std::time::Duration;

use argosy_model::backoff::Backoff;
use tokio::time::Instant;

/// A receiver that fails now and then is tried again soon, and one that is down about 160 times a day.
pub(crate) const RETRY: Backoff =
    Backoff { first: Duration::from_millis(50), factor: 1.5, longest: Duration::from_mins(10) };

/// Lets a burst through at once, and then one turn per interval.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pace {
    /// When the turns taken so far would have ended, had there been no burst.
    caught_up: Instant,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Self { caught_up: now }
    }

    /// Takes a turn, and says when it starts.
    pub fn take(&mut self, now: Instant, interval: Duration, burst: u32) -> Instant {
        let due = self.caught_up.max(now);
        self.caught_up = due + interval;
        due.checked_sub(interval * burst.saturating_sub(1)).map_or(now, |start| start.max(now))
    }

    pub fn is_rested(self, now: Instant) -> bool {
        self.caught_up <= now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_even_spacing() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        let starts = [(); 5].map(|()| (pace.take(now, Duration::from_secs(1), 3) - now).as_secs());
        assert_eq!(starts, [0, 0, 0, 1, 2]);
        assert!(pace.is_rested(now + Duration::from_secs(5)));
    }
}
