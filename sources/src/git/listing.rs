//! The refs of a repository at one moment, and what a revision means among them.

use std::collections::BTreeMap;

use gix::ObjectId;

use argosy_model::version::Range;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Listing(BTreeMap<String, ObjectId>);

/// A repository's branches and tags, by their short names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refs {
    pub branches: Vec<String>,
    pub tags: Vec<String>,
}

impl Listing {
    /// Reads `FETCH_HEAD`, where a fetch records every ref that it saw, moved or not.
    pub fn from_fetch_head(text: &str) -> Self {
        let entry = |line: &str| {
            let mut fields = line.splitn(3, '\t');
            let id = ObjectId::from_hex(fields.next()?.as_bytes()).ok()?;
            Some((described_ref(fields.nth(1)?), id))
        };
        Self(text.lines().filter_map(entry).collect())
    }

    pub fn get(&self, name: &str) -> Option<ObjectId> {
        self.0.get(name).copied()
    }

    /// Whether a branch and a tag have this name, and not the same object. To prefer either would
    /// let whoever creates the other change what is deployed, or keep it from changing.
    pub fn is_ambiguous(&self, revision: &str) -> bool {
        let named = |prefix| self.get(&format!("{prefix}{revision}"));
        named("refs/heads/").zip(named("refs/tags/")).is_some_and(|(branch, tag)| branch != tag)
    }

    /// A range of versions wins over a branch of the same spelling.
    pub fn resolve(&self, revision: &str) -> Option<ObjectId> {
        let revision = if revision.is_empty() { "HEAD" } else { revision };
        let tag = Range::unless_exact(revision)
            .and_then(|range| range.highest(self.tags().map(|(name, _)| name)));
        if let Some(tag) = tag {
            return self.get(&format!("refs/tags/{tag}"));
        }

        let prefixes = ["", "refs/heads/", "refs/tags/", "refs/"];
        prefixes.into_iter().find_map(|prefix| self.get(&format!("{prefix}{revision}")))
    }

    /// Whether every fetch keeps `revision` current, without being asked for it.
    pub fn has_branch_or_tag(&self, revision: &str) -> bool {
        let named = |prefix| self.0.contains_key(&format!("{prefix}{revision}"));
        matches!(revision, "" | "HEAD") || named("refs/heads/") || named("refs/tags/")
    }

    pub fn contains(&self, id: ObjectId) -> bool {
        self.0.values().any(|each| *each == id)
    }

    pub fn tags(&self) -> impl Iterator<Item = (&str, ObjectId)> {
        self.below("refs/tags/")
    }

    pub fn names(&self) -> Refs {
        let names = |prefix| self.below(prefix).map(|(name, _)| name.to_owned()).collect();
        Refs { branches: names("refs/heads/"), tags: names("refs/tags/") }
    }

    fn below(&self, prefix: &'static str) -> impl Iterator<Item = (&str, ObjectId)> {
        let from = self.0.range(prefix.to_owned()..);
        from.map_while(move |(name, id)| Some((name.strip_prefix(prefix)?, *id)))
    }
}

fn described_ref(description: &str) -> String {
    let kinds = [
        ("branch '", "refs/heads/"),
        ("tag '", "refs/tags/"),
        ("remote-tracking branch '", "refs/remotes/"),
        ("'", ""),
    ];

    let named = kinds.into_iter().find_map(|(kind, prefix)| {
        let (name, _url) = description.strip_prefix(kind)?.split_once("' of ")?;
        Some(format!("{prefix}{name}"))
    });
    named.unwrap_or_else(|| "HEAD".into())
}

/// Whether `name` can stand in a refspec and mean only itself.
pub(crate) fn is_ref_name(name: &str) -> bool {
    !name.starts_with('-')
        && name.len() < 250
        && gix::validate::reference::name(format!("refs/{name}").as_str().into()).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn revisions_name_branches_tags_ranges_and_other_refs() {
        let described = [
            "https://h/r",
            "branch 'both' of https://h/r",
            "tag 'both' of https://h/r",
            "tag 'v1.10.0' of https://h/r",
            "tag 'v1.9.0' of https://h/r",
            "'refs/pull/7/head' of https://h/r",
            "branch '2.x' of https://h/r",
            "branch 'it's' of https://h/r",
        ];

        let id = |number: usize| number.to_string().repeat(40);
        let lines = described.iter().enumerate().map(|(n, text)| format!("{}\t\t{text}\n", id(n)));
        let listing = Listing::from_fetch_head(&lines.collect::<Vec<_>>().concat());
        for (revision, expected) in [
            ("", Some(0)),
            ("HEAD", Some(0)),
            ("refs/heads/both", Some(1)),
            ("refs/tags/both", Some(2)),
            ("1.*", Some(3)),
            ("v1.9.0", Some(4)),
            ("refs/pull/7/head", Some(5)),
            ("pull/7/head", Some(5)),
            ("2.x", Some(6)),
            ("it's", Some(7)),
            ("3.*", None),
        ] {
            let resolved = listing.resolve(revision).map(|id| id.to_string());
            assert_eq!(resolved, expected.map(id), "{revision}");
            assert!(!listing.is_ambiguous(revision));
        }

        assert!(listing.is_ambiguous("both"));
    }

    #[test]
    fn options_and_refspecs_are_no_ref_names() {
        assert!(is_ref_name("pull/7/head"));
        for name in ["--upload-pack=x", "a:b", "a*", "a b", "../a", "a^", "", "a\n"] {
            assert!(!is_ref_name(name), "{name}");
        }
    }
}
