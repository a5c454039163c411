//! Versions and ranges in the dialect of Helm and Sprig: `v1.2`, `1.*`, `>=1.2 <2`, `1.0 - 1.4 || ^2`.
//!
//! The `semver` crate orders the versions. Its own ranges are Cargo's, in which `1.2` and `~1`
//! mean something else, and which have no alternatives.

use std::cmp::Ordering;

use semver::{BuildMetadata, Prerelease, Version};

/// Longer spellings come before their prefixes.
const OPERATORS: [&str; 12] = ["!=", ">=", "=>", "<=", "=<", "~>", ">", "<", "=", "~", "^", ""];

/// Alternatives, each a list of comparisons that must all be true.
pub struct Range(Vec<Vec<Comparison>>);

struct Comparison {
    operator: &'static str,
    bound: Written,
}

/// A leading `v` and a missing minor or patch are allowed.
pub fn parse(text: &str) -> Option<Version> {
    Written::read(text)
        .filter(|written| written.numbers.len() == written.parts)
        .map(|written| written.lowest())
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(comparisons).collect::<Option<_>>().map(Self)
    }

    /// `None` for what names one version, or is no range at all.
    pub fn unless_exact(text: &str) -> Option<Self> {
        if parse(text).is_some() { None } else { Self::parse(text) }
    }

    /// As Helm reads a chart's version, where `1.2` is the newest 1.2.x.
    pub fn of_chart(text: &str) -> Option<Self> {
        let is_whole = Written::read(text).is_some_and(|written| written.numbers.len() == 3);
        if is_whole { None } else { Self::parse(text) }
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|all| {
            // A pre-release matches only where the range names one, as `>=1.28-0` does.
            let admitted =
                version.pre.is_empty() || all.iter().any(|one| !one.bound.pre.is_empty());
            admitted && all.iter().all(|one| one.admits(version))
        })
    }

    pub fn highest<'a>(&self, tags: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let versions = tags.into_iter().filter_map(|tag| Some((parse(tag)?, tag)));
        versions.filter(|(version, _)| self.contains(version)).max().map(|(_, tag)| tag)
    }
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
    fn admits(&self, version: &Version) -> bool {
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

/// A version that may stop early or hold wildcards, such as `1.2` or `1.x`.
struct Written {
    /// Those before the first wildcard.
    numbers: Vec<u64>,
    parts: usize,
    pre: Prerelease,
    build: BuildMetadata,
}

impl Written {
    fn read(text: &str) -> Option<Self> {
        if text.ends_with(['-', '+']) {
            return None;
        }

        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text.split_once('+').unwrap_or((text, ""));
        let (core, pre) = text.split_once('-').unwrap_or((text, ""));
        let parts = core.split('.').count();
        let numbers = core.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*"));

        (parts <= 3).then_some(Self {
            numbers: numbers.map(str::parse).collect::<Result<_, _>>().ok()?,
            parts,
            pre: Prerelease::new(pre).ok()?,
            build: BuildMetadata::new(build).ok()?,
        })
    }

    fn lowest(&self) -> Version {
        let number = |index| self.numbers.get(index).copied().unwrap_or(0);
        let (pre, build) = (self.pre.clone(), self.build.clone());
        Version { major: number(0), minor: number(1), patch: number(2), pre, build }
    }

    /// Compares no more than the first `count` of the numbers that were written.
    fn compare_leading(&self, version: &Version, count: usize) -> Ordering {
        let count = count.min(self.numbers.len());
        [version.major, version.minor, version.patch][..count].cmp(&self.numbers[..count])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_picks_the_highest_tag_within_it() {
        let tags = "0.0.3 0.0.4 0.2.3 0.2.9 0.3.0 v1.2.0 1.2.7+build v1.9 1.10.0 1.11.0-rc.1 2.0.0 nightly";
        for (range, expected) in [
            ("*", Some("2.0.0")),
            ("1.*", Some("1.10.0")),
            ("v1.2.x", Some("1.2.7+build")),
            (">=1.0.0 <2.0.0", Some("1.10.0")),
            (">= 1.0, < 1.10", Some("v1.9")),
            (">=1.0.0-0 <2.0.0", Some("1.11.0-rc.1")),
            ("~1.2.1", Some("1.2.7+build")),
            ("~1", Some("1.10.0")),
            ("^1.2", Some("1.10.0")),
            ("^0.2.3", Some("0.2.9")),
            ("^0.0.3", Some("0.0.3")),
            ("^0", Some("0.3.0")),
            ("<=1.2", Some("1.2.7+build")),
            ("0.1 - 1.9", Some("v1.9")),
            ("0.2.x || 3.x", Some("0.2.9")),
            ("!=2.x", Some("1.10.0")),
            (">2", None),
        ] {
            assert_eq!(Range::parse(range).unwrap().highest(tags.split(' ')), expected, "{range}");
        }
    }

    #[test]
    fn names_and_single_versions_are_no_ranges() {
        for text in ["", "main", "v1.2.3", "1.2", "release-1.x", "1.2.3.4", ">=", "- 1", "é"] {
            assert!(Range::unless_exact(text).is_none(), "{text}");
        }
    }
}
