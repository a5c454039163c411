//! The parameters of an address or of a form, and the paging that they ask for.

use std::fmt;

use serde::Serialize;
use serde_json::Value;
use url::form_urlencoded;

const PAGE: &str = "page";

#[derive(Clone, Debug, Default)]
pub(super) struct Query(Vec<(String, String)>);

/// Where one page lies in a list. Positions count from 1.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Pager {
    first: usize,
    last: usize,
    total: usize,
    previous: Option<String>,
    next: Option<String>,
}

impl Query {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn get(&self, key: &str) -> &str {
        self.0.iter().find(|(name, _)| name == key).map_or("", |(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_empty()
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Whether each word of the search box, `q`, is in one of the texts.
    pub fn finds(&self, texts: &[&str]) -> bool {
        let holds = |text: &str, word: &str| {
            text.as_bytes()
                .windows(word.len())
                .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
        };
        self.get("q").split_whitespace().all(|word| texts.iter().any(|text| holds(text, word)))
    }

    /// An empty value removes the parameter. Any change leads back to the first page.
    pub fn with(&self, key: &str, value: &str) -> Self {
        let kept = self.pairs().filter(|(name, _)| *name != key && *name != PAGE);
        let pairs = kept.chain([(key, value)]).filter(|(_, value)| !value.is_empty());
        Self(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
    }

    pub fn to_value(&self) -> Value {
        self.0.iter().rev().cloned().collect()
    }

    /// Keeps the page that is asked for, or the last one if the list has become shorter.
    pub fn keep_page<T>(&self, items: &mut Vec<T>, size: usize) -> Pager {
        let total = items.len();
        let pages = total.div_ceil(size).max(1);
        let number = self.get(PAGE).parse().unwrap_or(1).clamp(1, pages);
        let skipped = (number - 1) * size;
        items.truncate(skipped + size);
        items.drain(..skipped);

        let link = |number: usize| self.with(PAGE, &number.to_string()).to_string();
        Pager {
            first: (skipped + 1).min(total),
            last: skipped + items.len(),
            total,
            previous: (number > 1).then(|| link(number - 1)),
            next: (number < pages).then(|| link(number + 1)),
        }
    }
}

/// Begins with `?`, so that it is a link even when empty.
impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut encoder = form_urlencoded::Serializer::new(String::new());
        write!(formatter, "?{}", encoder.extend_pairs(&self.0).finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_filter_keeps_the_others_and_leaves_the_page() {
        let query = Query::parse(b"q=a%26b&page=3&sort=name");
        assert_eq!(query.with("sort", "-name").to_string(), "?q=a%26b&sort=-name");
        assert_eq!(query.with("q", "").to_string(), "?sort=name");
    }

    #[test]
    fn any_page_number_gives_a_page_of_the_list() {
        for (page, expected) in [("", 0..3), ("0", 0..3), ("2", 3..6), ("99", 6..7), ("-1", 0..3)] {
            let mut items: Vec<_> = (0..7).collect();
            let pager = Query::default().with(PAGE, page).keep_page(&mut items, 3);
            assert_eq!((pager.first, pager.last), (expected.start + 1, expected.end));
            assert_eq!(
                (pager.previous.is_some(), pager.next.is_some()),
                (expected.start > 0, expected.end < 7)
            );
            assert_eq!(items, expected.collect::<Vec<_>>());
        }

        assert_eq!(Query::default().keep_page(&mut Vec::<u8>::new(), 3).first, 0);
    }
}
