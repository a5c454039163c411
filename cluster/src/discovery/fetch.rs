//! Aggregated discovery takes three requests. Servers before 1.30 need one more per group version.

use std::time::Duration;

use futures::stream::{self, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Discovery;
use crate::client::{Call, JSON, Query};
use crate::{ApiError, ApiResource, Client};

const AGGREGATED: &str =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
const GROUP_DEADLINE: Duration = Duration::from_secs(10);

/// The resources of one version of a group; `None` if its server is down.
type Served = (String, Option<Vec<ApiResource>>);

/// What `/api` or `/apis` answers, in either format.
#[derive(Deserialize)]
struct Index {
    items: Option<Vec<Group>>,
    groups: Option<Vec<LegacyGroup>>,
    versions: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Group {
    #[serde(default)]
    metadata: GroupName,
    #[serde(default)]
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupName {
    name: String,
}

#[derive(Deserialize)]
struct LegacyGroup {
    name: String,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    #[serde(rename = "version")]
    name: String,
    resources: Option<Vec<Entry>>,
    freshness: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(alias = "name")]
    resource: String,
    kind: String,
    response_kind: Option<ResponseKind>,
    namespaced: bool,
    scope: String,
    verbs: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResponseKind {
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServerVersion {
    git_version: String,
}

impl Discovery {
    pub async fn fetch(client: &Client) -> Result<Self, ApiError> {
        // Alone at first, so that the others share its connection.
        let version: ServerVersion = read(client, "/version", JSON).await?;
        let (core, named) = tokio::try_join!(served(client, "/api"), served(client, "/apis"))?;
        let (mut resources, mut unavailable) = (Vec::new(), std::collections::BTreeSet::new());

        for (group, served) in core.into_iter().chain(named) {
            match served {
                Some(served) => resources.extend(served),
                None => drop(unavailable.insert(group)),
            }
        }

        Ok(Self { unavailable, ..Self::new(version.git_version, resources) })
    }
}

async fn served(client: &Client, root: &'static str) -> Result<Vec<Served>, ApiError> {
    let index: Index = read(client, root, AGGREGATED).await?;
    if let Some(groups) = index.items {
        return Ok(groups.into_iter().flat_map(from_aggregated).collect());
    }

    let core = index.versions.into_iter().flatten().map(|version| (String::new(), version));
    let named = index.groups.into_iter().flatten().flat_map(|group| {
        group.versions.into_iter().map(move |version| (group.name.clone(), version.name))
    });
    let requests: Vec<_> = core
        .chain(named)
        .map(|(group, version)| from_legacy(client, root, group, version))
        .collect();
    Ok(stream::iter(requests).buffered(8).collect().await)
}

fn from_aggregated(group: Group) -> impl Iterator<Item = Served> {
    let name = group.metadata.name;
    group.versions.into_iter().map(move |version| {
        let current = version.freshness != "Stale";
        (name.clone(), current.then(|| resources(&name, &version.name, version.resources)))
    })
}

async fn from_legacy(client: &Client, root: &str, group: String, version: String) -> Served {
    let path = format!("{root}/{group}/{version}").replace("//", "/");
    let answer = tokio::time::timeout(GROUP_DEADLINE, read::<Version>(client, &path, JSON)).await;
    let list = answer.ok().and_then(Result::ok);
    let served = list.map(|list| resources(&group, &version, list.resources));
    (group, served)
}

fn resources(group: &str, version: &str, entries: Option<Vec<Entry>>) -> Vec<ApiResource> {
    let convert = |entry: Entry| ApiResource {
        group: group.into(),
        version: version.into(),
        kind: entry.response_kind.map_or(entry.kind, |response| response.kind),
        plural: entry.resource,
        namespaced: entry.namespaced || entry.scope == "Namespaced",
        verbs: entry.verbs.into_iter().flatten().collect(),
    };

    let is_kind = |found: &ApiResource| !found.kind.is_empty() && !found.plural.contains('/');
    entries.into_iter().flatten().map(convert).filter(is_kind).collect()
}

async fn read<T: DeserializeOwned>(
    client: &Client,
    path: &str,
    accept: &'static str,
) -> Result<T, ApiError> {
    client.call(Call::read(Query::new(path), accept)).await?.parse()
}
