//! Floats, converted and printed as Go does.

#[expect(clippy::cast_precision_loss, reason = "Go's conversion rounds too")]
pub(super) fn from_integer(number: i64) -> f64 {
    number as f64
}

#[expect(clippy::cast_possible_truncation, reason = "Go's conversion truncates too")]
pub(super) fn truncate(number: f64) -> i64 {
    number as i64
}

/// The integer that `number` equals, if there is one.
pub(super) fn exact_integer(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < from_integer(i64::MAX)).then(|| truncate(number))
}

/// `%e`, `%f` or `%g`. Without a precision, with the fewest digits that identify the number.
pub(super) fn format(number: f64, verb: char, precision: Option<usize>) -> String {
    match (verb, precision) {
        _ if number.is_nan() => "NaN".into(),
        _ if number.is_infinite() => if number > 0.0 { "+Inf" } else { "-Inf" }.into(),
        ('f', Some(precision)) => format!("{number:.precision$}"),
        ('f', None) => number.to_string(),
        ('e', _) => {
            let (mantissa, exponent) = scientific(number, precision);
            format!("{mantissa}e{exponent:+03}")
        }
        _ => general(number, precision.map(|precision| precision.max(1))),
    }
}

fn general(number: f64, digits: Option<usize>) -> String {
    let (mantissa, exponent) = scientific(number, digits.map(|digits| digits - 1));
    let limit = digits.map_or(6, |digits| i64::try_from(digits).unwrap_or(i64::MAX));
    if exponent < -4 || exponent >= limit {
        return format!("{}e{exponent:+03}", without_trailing_zeros(&mantissa));
    }
    let decimals = digits.and_then(|_| usize::try_from(limit - 1 - exponent).ok());
    without_trailing_zeros(&format(number, 'f', decimals)).to_owned()
}

/// As `encoding/json` writes a finite number.
pub(super) fn json(number: f64) -> String {
    if number == 0.0 || (1e-6..1e21).contains(&number.abs()) {
        return number.to_string();
    }
    let (mantissa, exponent) = scientific(number, None);
    format!("{mantissa}e{exponent:+}")
}

/// The mantissa, such as `-1.25`, and the power of ten.
pub(super) fn scientific(number: f64, decimals: Option<usize>) -> (String, i64) {
    let text = match decimals {
        Some(decimals) => format!("{number:.decimals$e}"),
        None => format!("{number:e}"),
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or_default())
}

pub(super) fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}
