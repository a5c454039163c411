//! Durations as Go writes them: `90s`, `1h30m`, `1.5h`.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration such as 90s, 5m or 1h30m")]
pub struct DurationError(String);

/// Go's own limit, about 292 years. Adding that much to a clock's time cannot overflow.
const MAX_NANOSECONDS: u128 = i64::MAX as u128;
const SECOND: u128 = 1_000_000_000;

/// A bare integer is seconds, and `d` is a day of 24 hours. Negative durations are refused.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    let trimmed = text.trim();
    let unsigned = trimmed.strip_prefix('+').unwrap_or(trimmed);
    let nanoseconds = match unsigned.parse::<u64>() {
        Ok(seconds) => Some(u128::from(seconds) * SECOND),
        Err(_) => sum_of_terms(unsigned),
    };

    nanoseconds
        .filter(|total| *total <= MAX_NANOSECONDS)
        .and_then(|total| u64::try_from(total).ok())
        .map(Duration::from_nanos)
        .ok_or_else(|| DurationError(text.to_owned()))
}

fn sum_of_terms(mut text: &str) -> Option<u128> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_u128;
    loop {
        let (number, rest) = text.split_at(text.find(|c| !is_numeric(c))?);
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        total = total.checked_add(scale(number, nanoseconds_in(unit)?)?)?;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}

fn scale(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    Some(digits.checked_mul(unit)? / divisor)
}

fn nanoseconds_in(unit: &str) -> Option<u128> {
    Some(match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3_600 * SECOND,
        "d" => 86_400 * SECOND,
        _ => return None,
    })
}

/// In whole seconds and at most two units, such as `1h30m`.
pub fn format(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let parts = [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let parts = parts.into_iter().skip_while(|(count, unit)| *count == 0 && *unit != 's').take(2);

    parts
        .filter(|(count, _)| *count > 0 || seconds == 0)
        .map(|(count, unit)| format!("{count}{unit}"))
        .collect::<Vec<_>>()
        .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_add_up() {
        for (text, milliseconds) in [
            ("0", 0),
            ("90", 90_000),
            ("1m30s", 90_000),
            ("1.5m", 90_000),
            (" .5s\n", 500),
            ("1d", 86_400_000),
        ] {
            assert_eq!(parse(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in
            ["", "s", "-1s", "1.5", "1m30", "1 m", "1w", "1.2.3s", "9999999h", &"9".repeat(60)]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
