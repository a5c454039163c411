//! Constraints such as `>=1.2, <2 || ~3.1`.

use super::{Version, Written};

/// Longer spellings come before their prefixes.
const OPERATORS: [&str; 12] = ["!=", ">=", "=>", "<=", "=<", "~>", ">", "<", "=", "~", "^", ""];

struct Comparison {
    operator: &'static str,
    bound: Written,
}

pub(in crate::gotemplate) fn satisfies(
    constraint: &str,
    version: &Version,
) -> Result<bool, String> {
    let alternatives: Option<Vec<_>> = constraint.split("||").map(comparisons).collect();
    let alternatives = alternatives.ok_or_else(|| format!("bad constraint {constraint:?}"))?;
    let version = &version.parsed;
    Ok(alternatives.iter().any(|all| {
        // A pre-release matches only where the constraint names one, as `>=1.28-0` does.
        let admitted = version.pre.is_empty() || all.iter().any(|one| !one.bound.pre.is_empty());
        admitted && all.iter().all(|one| one.holds(version))
    }))
}

fn comparisons(text: &str) -> Option<Vec<Comparison>> {
    let is_separator = |character: char| character == ',' || character.is_whitespace();
    let mut comparisons: Vec<Comparison> = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let mut operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator))?;
        rest = rest[operator.len()..].trim_start();
        if let Some(upper) = rest.strip_prefix("- ") {
            comparisons.last_mut()?.operator = ">=";
            (operator, rest) = ("<=", upper.trim_start());
        }
        let (bound, after) = rest.split_once(is_separator).unwrap_or((rest, ""));
        comparisons.push(Comparison { operator, bound: Written::read(bound)? });
        rest = after.trim_start_matches(is_separator);
    }
    (!comparisons.is_empty()).then_some(comparisons)
}

impl Comparison {
    fn holds(&self, version: &semver::Version) -> bool {
        let numbers = &self.bound.numbers;
        let exact = version.cmp_precedence(&self.bound.lowest());
        let as_written =
            if numbers.len() == 3 { exact } else { self.bound.compare_leading(version, 3) };
        let within = |count| exact.is_ge() && self.bound.compare_leading(version, count).is_eq();
        match self.operator {
            "!=" => as_written.is_ne(),
            ">" if numbers.is_empty() => exact.is_gt(),
            ">" => as_written.is_gt(),
            "<=" | "=<" => as_written.is_le(),
            "<" => exact.is_lt(),
            ">=" | "=>" => exact.is_ge(),
            "~" | "~>" => within(if numbers == &[0, 0, 0] { 0 } else { 2 }),
            "^" => within(numbers.iter().position(|number| *number > 0).map_or(3, |at| at + 1)),
            _ => exact.is_ge() && as_written.is_eq(),
        }
    }
}
