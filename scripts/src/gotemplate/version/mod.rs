//! Semantic versions as Sprig reads them: `v1.2` is a version too.

mod constraint;

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

pub(super) use constraint::satisfies;
use semver::{BuildMetadata, Prerelease};

use super::Value;
use super::functions::Arguments;

#[derive(Clone, PartialEq)]
pub struct Version {
    parsed: semver::Version,
    original: String,
}

impl Version {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let parsed = Written::read(text).and_then(|written| {
            let complete = written.numbers.len() == written.parts;
            complete.then(|| written.lowest())
        });
        let parsed = parsed.ok_or_else(|| format!("{text:?} is not a semantic version"))?;
        Ok(Self { parsed, original: text.to_owned() })
    }

    pub(super) fn method(&self, name: &str, arguments: &Arguments) -> Result<Value, String> {
        let semver::Version { major, minor, patch, pre, build } = &self.parsed;
        let number = |number: u64| Value::Int64(number.try_into().unwrap_or(i64::MAX));
        let order = || match arguments.value(0) {
            Value::Version(other) => Ok(self.parsed.cmp_precedence(&other.parsed)),
            other => Err(format!("{name} takes a version, not a {}", other.type_name())),
        };
        Ok(match name {
            "Major" => number(*major),
            "Minor" => number(*minor),
            "Patch" => number(*patch),
            "Prerelease" => pre.as_str().into(),
            "Metadata" => build.as_str().into(),
            "Original" => self.original.as_str().into(),
            "String" => self.to_string().into(),
            "Compare" => Value::Int(order()? as i64),
            "Equal" => order()?.is_eq().into(),
            "LessThan" => order()?.is_lt().into(),
            "LessThanEqual" => order()?.is_le().into(),
            "GreaterThan" => order()?.is_gt().into(),
            "GreaterThanEqual" => order()?.is_ge().into(),
            "IncMajor" => self.next(major.saturating_add(1), 0, 0),
            "IncMinor" => self.next(*major, minor.saturating_add(1), 0),
            "IncPatch" => self.next(*major, *minor, patch.saturating_add(pre.is_empty().into())),
            _ => return Err(format!("a version has no .{name}")),
        })
    }

    fn next(&self, major: u64, minor: u64, patch: u64) -> Value {
        let parsed = semver::Version::new(major, minor, patch);
        let prefix = if self.original.starts_with('v') { "v" } else { "" };
        Value::Version(Arc::new(Self { original: format!("{prefix}{parsed}"), parsed }))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parsed.fmt(out)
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

    fn lowest(&self) -> semver::Version {
        let number = |index| self.numbers.get(index).copied().unwrap_or(0);
        let (pre, build) = (self.pre.clone(), self.build.clone());
        semver::Version { major: number(0), minor: number(1), patch: number(2), pre, build }
    }

    /// Compares no more than the first `count` of the numbers that were written.
    fn compare_leading(&self, version: &semver::Version, count: usize) -> Ordering {
        let count = count.min(self.numbers.len());
        [version.major, version.minor, version.patch][..count].cmp(&self.numbers[..count])
    }
}
