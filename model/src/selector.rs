//! Label selectors, in their object form and as text.

use std::{collections::BTreeMap, fmt};

api_types! {
    /// Matches labels that meet every entry. An empty selector matches all.
    pub struct LabelSelector {
        match_labels: BTreeMap<String, String>,
        match_expressions: Vec<LabelSelectorRequirement>,
    }

    pub struct LabelSelectorRequirement {
        key: String [Required],
        /// In, NotIn, Exists or DoesNotExist.
        operator: String [Required],
        values: Vec<String>,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid label selector {term:?}: {reason}")]
pub struct SelectorError {
    term: String,
    reason: &'static str,
}

impl LabelSelector {
    /// Reads kubectl's syntax: `a=b,c!=d,e in (f,g),h notin (i),j,!k,l>1`.
    pub fn parse(text: &str) -> Result<Self, SelectorError> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }

        let mut in_list = false;
        let terms = text.split(|c| {
            in_list = c == '(' || (in_list && c != ')');
            c == ',' && !in_list
        });
        let match_expressions = terms.map(parse_term).collect::<Result<_, _>>()?;
        let selector = Self { match_labels: BTreeMap::new(), match_expressions };
        selector.validate().map(|()| selector)
    }

    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    /// An invalid expression matches nothing. Call this first wherever no match would delete.
    pub fn validate(&self) -> Result<(), SelectorError> {
        self.match_expressions.iter().try_for_each(|expression| match expression.fault() {
            Some(reason) => Err(SelectorError { term: expression.to_string(), reason }),
            None => Ok(()),
        })
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|each| each.matches(labels.get(&each.key)))
    }
}

impl LabelSelectorRequirement {
    fn matches(&self, label: Option<&String>) -> bool {
        let listed = label.is_some_and(|label| self.values.contains(label));
        let numbers = || label?.parse::<i64>().ok().zip(self.bound());
        match self.operator.as_str() {
            _ if self.fault().is_some() => false,
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            "Gt" => numbers().is_some_and(|(label, bound)| label > bound),
            _ => numbers().is_some_and(|(label, bound)| label < bound),
        }
    }

    fn bound(&self) -> Option<i64> {
        let [only] = self.values.as_slice() else { return None };
        only.parse().ok()
    }

    fn fault(&self) -> Option<&'static str> {
        match self.operator.as_str() {
            _ if self.key.is_empty() => Some("it has no key"),
            "In" | "NotIn" => self.values.is_empty().then_some("it needs values"),
            "Exists" | "DoesNotExist" => (!self.values.is_empty()).then_some("it takes no values"),
            "Gt" | "Lt" => self.bound().is_none().then_some("it needs one integer"),
            _ => Some("the operator must be In, NotIn, Exists or DoesNotExist"),
        }
    }
}

fn parse_term(term: &str) -> Result<LabelSelectorRequirement, SelectorError> {
    let term = term.trim();
    let is_word = |word: &str| word.chars().all(is_word_char);
    split_term(term)
        .filter(|(key, _, values)| is_word(key) && values.iter().all(|value| is_word(value)))
        .map(|(key, operator, values)| LabelSelectorRequirement {
            key: key.to_owned(),
            operator: operator.to_owned(),
            values: values.into_iter().map(str::to_owned).collect(),
        })
        .ok_or_else(|| SelectorError {
            term: term.to_owned(),
            reason: "expected a term such as a=b, a!=b, a in (b,c), a or !a",
        })
}

fn split_term(term: &str) -> Option<(&str, &'static str, Vec<&str>)> {
    if let Some(key) = term.strip_prefix('!') {
        return Some((key.trim(), "DoesNotExist", Vec::new()));
    }
    let Some(end) = term.find(|c| !is_word_char(c)) else {
        return Some((term, "Exists", Vec::new()));
    };

    let (key, rest) = term.split_at(end);
    let after = |symbol| rest.trim_start().strip_prefix(symbol).map(str::trim);
    let single = [("==", "In"), ("=", "In"), ("!=", "NotIn"), (">", "Gt"), ("<", "Lt")];
    let single =
        single.into_iter().find_map(|(symbol, name)| Some((key, name, vec![after(symbol)?])));

    single.or_else(|| {
        [("in", "In"), ("notin", "NotIn")].into_iter().find_map(|(word, name)| {
            let list = after(word)?.strip_prefix('(')?.strip_suffix(')')?;
            Some((key, name, list.split(',').map(str::trim).collect()))
        })
    })
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_./".contains(c)
}

/// The text form, as the API server takes it.
impl fmt::Display for LabelSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let expressions = self.match_expressions.iter().map(ToString::to_string);
        formatter.write_str(&labels.chain(expressions).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Display for LabelSelectorRequirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match self.operator.as_str() {
            "Exists" => write!(formatter, "{key}"),
            "DoesNotExist" => write!(formatter, "!{key}"),
            "Gt" => write!(formatter, "{key}>{values}"),
            "Lt" => write!(formatter, "{key}<{values}"),
            other => write!(formatter, "{key} {} ({values})", other.to_lowercase()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_matches_and_survives_printing() {
        let labels =
            [("env", "prod"), ("size", "3")].map(|(key, value)| (key.into(), value.into())).into();
        for (text, matched) in [
            ("", true),
            ("env=prod, size == 3", true),
            ("env=prod,size=4", false),
            ("env!=prod", false),
            ("absent!=x", true),
            ("env in (dev, prod),size", true),
            ("env notin (dev,prod)", false),
            ("absent", false),
            ("!absent", true),
            ("size>2,size<4", true),
            ("env>2", false),
        ] {
            let selector = LabelSelector::parse(text).unwrap();
            assert_eq!(selector.matches(&labels), matched, "{text}");
            assert_eq!(LabelSelector::parse(&selector.to_string()), Ok(selector));
        }
    }

    #[test]
    fn malformed_selectors_are_refused() {
        for text in ["a=b,", "=b", "a in b", "a in (b", "a b", "a>b", "a=b=c", "!a=b"] {
            assert!(LabelSelector::parse(text).is_err(), "{text}");
        }
        let typo: LabelSelector =
            crate::yaml::read("matchExpressions: [{key: a, operator: notin}]").unwrap();
        assert!(typo.validate().is_err() && !typo.matches(&BTreeMap::new()));
    }
}
