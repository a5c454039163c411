//! Semantic versions as Sprig reads them: `v1.2` is a version too.

use std::fmt;
use std::sync::Arc;

use argosy_model::version::{self, Range};

use super::Value;
use super::functions::Arguments;

#[derive(Clone, PartialEq)]
pub struct Version {
    parsed: semver::Version,
    original: String,
}

impl Version {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let parsed = version::parse(text);
        let parsed = parsed.ok_or_else(|| format!("{text:?} is not a semantic version"))?;
        Ok(Self { parsed, original: text.to_owned() })
    }

    pub(super) fn satisfies(&self, constraint: &str) -> Result<bool, String> {
        let range =
            Range::parse(constraint).ok_or_else(|| format!("bad constraint {constraint:?}"))?;
        Ok(range.contains(&self.parsed))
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
