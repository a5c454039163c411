//! The kinds that a cluster serves.

mod fetch;

use std::collections::BTreeSet;

use argosy_model::compare_names;

use crate::ApiResource;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Discovery {
    /// Sorted by group and kind, and within those by the server's preference of version.
    resources: Vec<ApiResource>,
    unavailable: BTreeSet<String>,
    server_version: String,
}

impl Discovery {
    /// The versions of a group come in order of preference.
    pub fn new(server_version: impl Into<String>, mut resources: Vec<ApiResource>) -> Self {
        resources.sort_by(|a, b| (&a.group, &a.kind).cmp(&(&b.group, &b.kind)));
        resources.shrink_to_fit();
        Self { resources, unavailable: BTreeSet::new(), server_version: server_version.into() }
    }

    pub fn find(&self, group: &str, version: &str, kind: &str) -> Option<&ApiResource> {
        self.versions(group, kind).find(|resource| resource.version == version)
    }

    pub fn preferred(&self, group: &str, kind: &str) -> Option<&ApiResource> {
        self.versions(group, kind).next()
    }

    /// Each kind once, in its preferred version.
    pub fn resources(&self) -> impl Iterator<Item = &ApiResource> {
        self.resources
            .chunk_by(|a, b| a.group == b.group && a.kind == b.kind)
            .filter_map(<[_]>::first)
    }

    /// Whether the group's own server is down, so that a kind's absence proves nothing.
    pub fn is_unavailable(&self, group: &str) -> bool {
        self.unavailable.contains(group)
    }

    pub fn unavailable_groups(&self) -> impl Iterator<Item = &str> {
        self.unavailable.iter().map(String::as_str)
    }

    /// Such as `v1.34.3`.
    pub fn server_version(&self) -> &str {
        &self.server_version
    }

    /// Every `group/version` and `group/version/Kind`, sorted, as Helm's capabilities list them.
    pub fn api_versions(&self) -> Vec<String> {
        let names = self.resources.iter().flat_map(|resource| {
            let api_version = resource.api_version();
            [format!("{api_version}/{}", resource.kind), api_version]
        });
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn versions(&self, group: &str, kind: &str) -> impl Iterator<Item = &ApiResource> + use<'_> {
        let order = |r: &ApiResource| {
            compare_names(&r.group, group).then_with(|| r.kind.as_str().cmp(kind))
        };
        let start = self.resources.partition_point(|resource| order(resource).is_lt());
        let end = self.resources.partition_point(|resource| order(resource).is_le());
        self.resources[start..end].iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_preferred_in_the_first_version_that_serves_it() {
        let kind = |version, kind| ApiResource::new("x.io", version, kind, "things", true);
        let resources =
            vec![kind("v2", "B"), kind("v1", "A"), kind("v1", "B"), ApiResource::pods()];
        let discovery = Discovery::new("v1.34.0", resources);

        assert_eq!(discovery.preferred("x.io", "B"), Some(&kind("v2", "B")));
        assert_eq!(discovery.find("x.io", "v1", "B"), Some(&kind("v1", "B")));
        assert_eq!(discovery.find("x.io", "v2", "A"), None);
        assert_eq!(discovery.resources().count(), 3);
        assert_eq!(
            discovery.api_versions(),
            ["v1", "v1/Pod", "x.io/v1", "x.io/v1/A", "x.io/v1/B", "x.io/v2", "x.io/v2/B"]
        );
    }
}
