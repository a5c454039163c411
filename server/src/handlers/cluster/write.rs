//! Registers, changes and removes clusters, as labelled Secrets.

use std::sync::Arc;

use argosy_cluster::Connection;
use argosy_model::Cluster;
use argosy_model::names::label::SECRET_TYPE;

use tokio::time::timeout;

use super::{LAST_APPLIED, PROBE_DEADLINE, named, object, scoped, show, shown_config};
use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::handlers::edit::needs_upsert;
use crate::json::to_json;
use crate::messages::{self, ClusterCreateRequest, ClusterQuery, ClusterUpdateRequest, Empty};
use crate::names::secret_name;
use crate::rbac::CLUSTERS;
use crate::stored::{Document, Stored};

const FIELDS: [&str; 8] = [
    "name",
    "project",
    "namespaces",
    "clusterResources",
    "shard",
    "labels",
    "annotations",
    "config",
];

/// The cluster in the request, as policies name it.
pub fn requested(_: &Call, request: &ClusterCreateRequest) -> Outcome<String> {
    let server = request.cluster.server.trim_end_matches('/');
    let url = url::Url::parse(server).ok();
    if !url.is_some_and(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    }) {
        return Err(CallError::invalid("server must be an http(s) URL without credentials"));
    }

    Ok(scoped(&request.cluster.project, server))
}

/// The cluster that an update is for.
pub fn updated(request: &ClusterUpdateRequest) -> ClusterQuery {
    let messages::Cluster { server, name, .. } = request.cluster.clone().unwrap_or_default();
    ClusterQuery { server, name, id: request.id.clone() }
}

pub async fn create(call: Call, request: ClusterCreateRequest) -> Outcome<messages::Cluster> {
    let (config, server) = (call.api.config(), request.cluster.server.trim_end_matches('/'));
    let existing = config.clusters().iter().find(|cluster| cluster.server == server);
    let blank = Cluster { server: server.to_owned(), ..Cluster::default() };
    let change = Change::new(
        &call,
        existing.map_or(&blank, |existing| existing),
        &request.cluster,
        FIELDS.into(),
    )?;

    if let Some(existing) = existing {
        if change.after == change.before {
            return Ok(show(&call, server));
        }
        if existing.secret_name.is_some() && !request.upsert {
            return Err(needs_upsert("cluster"));
        }
        call.rights().require(CLUSTERS, "update", &object(existing))?;
    }

    change.store(&call).await
}

pub async fn update(call: Call, request: ClusterUpdateRequest) -> Outcome<messages::Cluster> {
    let (existing, chosen) = (named(&call, &updated(&request))?, request.updated_fields);
    let given = request.cluster.ok_or_else(|| CallError::invalid("cluster is missing"))?;
    if let Some(unknown) = chosen.iter().find(|field| !FIELDS.contains(&field.as_str())) {
        return Err(CallError::invalid(format!(
            "updatedFields: {unknown} is not one of {}",
            FIELDS.join(", ")
        )));
    }

    let mut fields = Vec::from(FIELDS);
    fields.retain(|field| chosen.is_empty() || chosen.iter().any(|name| name == field));
    // A client that read the cluster got no credentials, and must not wipe them by sending it back.
    if [messages::ClusterConfig::default(), shown_config(&existing.config)].contains(&given.config)
    {
        fields.retain(|field| *field != "config");
    }

    let change = Change::new(&call, &existing, &given, fields)?;
    if change.cluster.project != existing.project {
        call.rights().require(CLUSTERS, "update", &object(&change.cluster))?;
    }
    change.store(&call).await
}

pub async fn delete(call: Call, query: ClusterQuery) -> Outcome<Empty> {
    let (cluster, config) = (named(&call, &query)?, call.api.config());
    let Some(secret) = cluster.secret_name.as_ref().and_then(|name| config.secret(name)) else {
        return Err(CallError::invalid(
            "in-cluster has no Secret; set cluster.inClusterEnabled to false in argocd-cm",
        ));
    };

    Stored::Secret(&secret.metadata.name).delete(call.hub(), &secret.metadata.uid).await?;
    Ok(Empty {})
}

struct Change {
    secret: String,
    before: Document,
    after: Document,
    cluster: Arc<Cluster>,
}

impl Change {
    fn new(
        call: &Call,
        existing: &Cluster,
        given: &messages::Cluster,
        fields: Vec<&str>,
    ) -> Outcome<Self> {
        let secret = existing
            .secret_name
            .clone()
            .unwrap_or_else(|| secret_name("cluster", &existing.server));
        let before = call
            .api
            .config()
            .secret(&secret)
            .map(|secret| Document::of(secret))
            .unwrap_or_default();

        let mut after = before.clone();
        after.set("server", &existing.server);
        if before.data.is_empty() {
            after.set("name", &existing.name);
        }

        for field in fields {
            write_field(&mut after, field, given);
        }

        after.labels.insert(SECRET_TYPE.to_owned(), "cluster".to_owned());
        let cluster = Arc::new(Cluster::from_secret(&after.to_secret(&secret)));
        match &cluster.problem {
            Some(problem) => Err(CallError::invalid(problem.to_string())),
            None => Ok(Self { secret, before, after, cluster }),
        }
    }

    async fn store(self, call: &Call) -> Outcome<messages::Cluster> {
        let (config, Cluster { name, server, .. }) = (call.api.config(), &*self.cluster);
        let renamed = self.before.get("name") != name;
        if renamed
            && !name.is_empty()
            && config.clusters().iter().any(|other| other.name == *name && other.server != *server)
        {
            return Err(Code::AlreadyExists.because(format!("another cluster is named {name:?}")));
        }

        if self.before.data.is_empty() || self.before.get("config") != self.after.get("config") {
            self.probe(call).await?;
        }

        Stored::Secret(&self.secret).replace(call.hub(), &self.before, &self.after).await?;
        Ok(show(call, server))
    }

    async fn probe(&self, call: &Call) -> Outcome<()> {
        let access = &self.cluster.config;
        // These run a program in the operator, or use its cloud identity: not a tenant's to ask.
        if access.exec_provider_config.is_some() || access.aws_auth_config.is_some() {
            call.rights().require(CLUSTERS, "create", "*").map_err(|error| {
                error.during("exec and AWS credentials need `clusters, create, *`")
            })?;
        }

        let unreachable = |problem: &str| {
            Code::FailedPrecondition.because(format!("could not connect to the cluster: {problem}"))
        };
        let connection = Connection::open(Arc::clone(&self.cluster), call.hub().client());
        let connection =
            connection.map_err(|error| unreachable(&argosy_model::error_chain(&error)))?;
        let answer = timeout(PROBE_DEADLINE, connection.discovery())
            .await
            .map_err(|_| unreachable("it did not answer in time"))?;
        answer.map(drop).map_err(|error| unreachable(&argosy_model::error_chain(&error)))
    }
}

fn write_field(secret: &mut Document, field: &str, given: &messages::Cluster) {
    match field {
        "labels" => secret.labels.clone_from(&given.labels),
        "annotations" => {
            secret.annotations.retain(|name, _| name == LAST_APPLIED);
            secret.annotations.extend(given.annotations.clone());
        }
        "name" => secret.set(field, &given.name),
        "project" => secret.set(field, &given.project),
        "namespaces" => secret.set(field, given.namespaces.join(",")),
        "clusterResources" if given.cluster_resources => secret.set(field, "true"),
        "shard" => {
            secret.set(field, given.shard.map(|shard| shard.to_string()).unwrap_or_default());
        }
        "config" if given.config != messages::ClusterConfig::default() => {
            secret.set(field, to_json(&given.config).to_string());
        }
        _ => secret.set(field, ""),
    }
}
