//! The pause after a run of failures.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// By then every pause that grows at all is at its longest.
const MAX_STEPS: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backoff {
    pub first: Duration,
    pub factor: f32,
    pub longest: Duration,
}

impl Backoff {
    pub const fn doubling(first: Duration, longest: Duration) -> Self {
        Self { first, factor: 2.0, longest }
    }

    /// With a factor from a setting.
    pub fn new(first: Duration, factor: i64, longest: Duration) -> Self {
        Self { first, factor: u8::try_from(factor.max(1)).unwrap_or(u8::MAX).into(), longest }
    }

    /// No failure calls for no pause.
    pub fn after(self, failures: u32) -> Duration {
        let pauses = ExponentialBuilder::new()
            .with_min_delay(self.first.min(self.longest))
            .with_factor(self.factor);
        let pauses =
            pauses.with_max_delay(self.longest).with_max_times(failures.min(MAX_STEPS) as usize);
        pauses.build().last().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_up_to_the_longest() {
        let backoff = Backoff::new(Duration::from_secs(2), 3, Duration::from_mins(1));
        let pauses = [0, 1, 2, 4, 5, u32::MAX].map(|failures| backoff.after(failures).as_secs());
        assert_eq!(pauses, [0, 2, 6, 54, 60, 60]);
    }
}
