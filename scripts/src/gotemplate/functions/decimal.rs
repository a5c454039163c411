//! Sprig's float arithmetic is decimal, so that `addf 0.1 0.2` is `0.3`.

use crate::gotemplate::float;

const DIVISION_PLACES: i64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

pub(super) fn apply(operation: Operation, first: f64, others: &[f64]) -> Result<f64, String> {
    if operation == Operation::Divide && others.contains(&0.0) {
        return Err("division by zero".into());
    }

    // Beyond the 38 digits that fit, binary arithmetic is as close as a float can show.
    Ok(exactly(operation, first, others).unwrap_or_else(|| {
        others.iter().fold(first, |left, right| match operation {
            Operation::Add => left + right,
            Operation::Subtract => left - right,
            Operation::Multiply => left * right,
            Operation::Divide => left / right,
        })
    }))
}

fn exactly(operation: Operation, first: f64, others: &[f64]) -> Option<f64> {
    let result = others.iter().try_fold(Decimal::new(first)?, |left, right| match operation {
        Operation::Add => left.add(Decimal::new(*right)?),
        Operation::Subtract => left.add(Decimal::new(-right)?),
        Operation::Multiply => left.multiply(Decimal::new(*right)?),
        Operation::Divide => left.divide(Decimal::new(*right)?),
    })?;
    format!("{}e{}", result.digits, result.exponent).parse().ok()
}

/// `digits` times ten to the `exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i64,
}

impl Decimal {
    fn new(number: f64) -> Option<Self> {
        let (mantissa, exponent) = float::scientific(number, None);
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let digits = mantissa.replace('.', "").parse().ok()?;
        Some(Self { digits, exponent: exponent - i64::try_from(places).ok()? })
    }

    /// The digits that give the same number under a lower exponent.
    fn digits_at(self, exponent: i64) -> Option<i128> {
        self.digits.checked_mul(10_i128.checked_pow((self.exponent - exponent).try_into().ok()?)?)
    }

    fn add(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.min(other.exponent);
        Some(Self {
            digits: self.digits_at(exponent)?.checked_add(other.digits_at(exponent)?)?,
            exponent,
        })
    }

    fn multiply(self, other: Self) -> Option<Self> {
        Some(Self {
            digits: self.digits.checked_mul(other.digits)?,
            exponent: self.exponent + other.exponent,
        })
    }

    /// Rounds half away from zero.
    fn divide(self, divisor: Self) -> Option<Self> {
        let dividend = Self { exponent: self.exponent + DIVISION_PLACES, ..self };
        let exponent = dividend.exponent.min(divisor.exponent);
        let doubled = dividend
            .digits_at(exponent)?
            .checked_mul(2)?
            .checked_div(divisor.digits_at(exponent)?)?;
        Some(Self { digits: doubled / 2 + doubled % 2, exponent: -DIVISION_PLACES })
    }
}
