//! `argocd_cluster_*`, and the requests to each API server.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

use argosy_cluster::{Claim, Connection, ConnectionState, Hub, Usage};
use argosy_model::IN_CLUSTER_SERVER;

use super::Flags;
use super::page::{Labels, Page};

pub fn report(page: &mut Page, hub: &Hub, flags: &Flags) -> fmt::Result {
    let connections = hub.connections();
    let by_server: BTreeMap<&str, &Arc<Connection>> =
        connections.iter().map(|open| (open.cluster().server.as_str(), open)).collect();
    report_traffic(page, hub, &by_server)?;

    let (config, claims) = (hub.config(), HashSet::<Claim>::from_iter(hub.ownership().claims()));
    let mut reported = HashSet::new();
    let owned: Vec<_> = (config.clusters().iter())
        .filter(|cluster| claims.contains(&Claim::Cluster(cluster.server.clone())))
        .filter(|cluster| reported.insert(&cluster.server))
        .filter_map(|cluster| Some((cluster, *by_server.get(cluster.server.as_str())?)))
        .collect();

    let infos = owned.iter().map(|(cluster, open)| versioned(open).with("name", &cluster.name));
    page.info("argocd_cluster_info", "A cluster that Applications deploy to.", infos)?;

    let connected = |open: &Connection| usize::from(open.state() == ConnectionState::Connected);
    let states = owned.iter().map(|(_, open)| (versioned(open), connected(open)));
    page.gauge("argocd_cluster_connection_status", "1 if the last request got through.", states)?;

    let chosen = &flags.cluster_labels;
    let labels = owned.iter().filter(|_| !chosen.is_empty()).map(|(cluster, _)| {
        of_server(&cluster.server).with("name", &cluster.name).with_chosen(chosen, &cluster.labels)
    });
    page.info("argocd_cluster_labels", "The chosen labels of a cluster.", labels)
}

fn report_traffic(
    page: &mut Page,
    hub: &Hub,
    connections: &BTreeMap<&str, &Arc<Connection>>,
) -> fmt::Result {
    let mut usages: BTreeMap<&str, &Usage> =
        connections.iter().map(|(server, open)| (*server, open.client().usage())).collect();
    usages.entry(IN_CLUSTER_SERVER).or_insert(hub.client().usage());

    let requests = usages.iter().flat_map(|(server, usage)| {
        usage.requests().into_iter().map(|(method, status, count)| {
            let code = status.map_or("error".into(), |status| status.as_u16().to_string());
            (of_server(server).with("method", method.to_string()).with("code", code), count)
        })
    });
    page.counter("argosy_kubernetes_requests", "Requests to an API server.", requests)?;

    let events = usages.iter().flat_map(|(server, usage)| {
        usage.events().into_iter().map(|(of, count)| {
            (of_server(server).with("group", of.group).with("kind", of.kind), count)
        })
    });
    page.counter("argocd_cluster_events", "Changes that watches have delivered.", events)
}

fn of_server(server: &str) -> Labels<'_> {
    Labels::default().with("server", server)
}

fn versioned(connection: &Connection) -> Labels<'_> {
    let version = connection.cached_discovery().map(|known| known.server_version().to_owned());
    of_server(&connection.cluster().server).with("k8s_version", version.unwrap_or_default())
}
