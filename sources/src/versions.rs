//! Version ranges in the syntax that Helm uses: `1.*`, `>=1.2 <2`, `~1.2`, `1.0 - 1.4 || ^2`.

use std::cmp::Ordering;

use semver::{Prerelease, Version};

/// Alternatives, each a list of comparisons that must all hold.
pub(crate) struct Range(Vec<Vec<Comparison>>);

struct Comparison {
    operator: &'static str,
    version: Version,
    /// How many of major, minor and patch were given.
    given: usize,
}

/// Longer ones first, since the first prefix that fits is taken.
const OPERATORS: [&str; 12] = [">=", "=>", "<=", "=<", "!=", "~>", ">", "<", "=", "~", "^", ""];

/// Reads a tag as a version. A leading `v` and a missing minor or patch are allowed.
pub(crate) fn version(text: &str) -> Option<Version> {
    let numbers = text.split(['-', '+']).next()?;
    partial(text).filter(|_| !numbers.contains(['x', 'X', '*'])).map(|(version, _)| version)
}

fn partial(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
    let (numbers, pre) = text.split_once('-').unwrap_or((text, ""));
    let (mut parts, mut given) = ([0; 3], 0);
    for (position, part) in numbers.split('.').enumerate() {
        let slot = parts.get_mut(position)?;
        if !matches!(part, "x" | "X" | "*") {
            let number = part.parse().ok()?;
            if given == position {
                (*slot, given) = (number, given + 1);
            }
        }
    }
    let [major, minor, patch] = parts;
    Some((Version { pre: Prerelease::new(pre).ok()?, ..Version::new(major, minor, patch) }, given))
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(comparisons).collect::<Option<_>>().map(Self)
    }

    /// `None` for what names one version, or is no range at all.
    pub fn unless_exact(text: &str) -> Option<Self> {
        if version(text).is_some() { None } else { Self::parse(text) }
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|all| {
            let wants_prereleases = all.iter().any(|each| !each.version.pre.is_empty());
            (wants_prereleases || version.pre.is_empty())
                && all.iter().all(|each| each.holds(version))
        })
    }

    pub fn highest<'a>(&self, tags: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let versions = tags.into_iter().filter_map(|tag| Some((version(tag)?, tag)));
        versions.filter(|(version, _)| self.contains(version)).max().map(|(_, tag)| tag)
    }
}

fn comparisons(text: &str) -> Option<Vec<Comparison>> {
    let mut words = text.split([' ', ',']).filter(|word| !word.is_empty());
    let mut all: Vec<Comparison> = Vec::new();
    while let Some(mut word) = words.next() {
        if word == "-" {
            all.last_mut()?.operator = ">=";
            word = "<=";
        }
        let operator = OPERATORS.into_iter().find(|operator| word.starts_with(operator))?;
        let rest = word.strip_prefix(operator).filter(|rest| !rest.is_empty());
        let (version, given) = partial(rest.or_else(|| words.next())?)?;
        all.push(Comparison { operator, version, given });
    }
    (!all.is_empty()).then_some(all)
}

impl Comparison {
    fn holds(&self, version: &Version) -> bool {
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        let (theirs, ours) = (numbers(version), numbers(&self.version));
        let up_to = |count: usize| theirs[..count].cmp(&ours[..count]);
        let order = if self.given == 3 { version.cmp(&self.version) } else { up_to(self.given) };
        let within =
            |count: usize| *version >= self.version && up_to(count.min(self.given)).is_eq();
        match self.operator {
            ">" => order.is_gt(),
            ">=" | "=>" => *version >= self.version,
            "<" => *version < self.version,
            "<=" | "=<" => order.is_le(),
            "!=" => order.is_ne(),
            "~" | "~>" => within(2),
            "^" => within(ours.iter().position(|number| *number != 0).map_or(3, |at| at + 1)),
            _ => order == Ordering::Equal,
        }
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
