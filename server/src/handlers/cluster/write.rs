//! Registers, changes and removes clusters, as labelled Secrets.

use std::sync::Arc;

use argosy_cluster::Connection;
use argosy_model::{Cluster, SECRET_TYPE_LABEL};
use serde_json::Value;
use tokio::time::timeout;

use super::{LAST_APPLIED, PROBE_DEADLINE, named, object, scoped, show, shown_config};
use crate::api::{Call, Reply};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::edit::needs_upsert;
use crate::json::{Fields, compact};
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
pub fn requested(call: &Call) -> Outcome<String> {
    let server = call.text("cluster.server").trim_end_matches('/');
    let url = url::Url::parse(server).ok();
    if !url.is_some_and(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    }) {
        return Err(CallError::invalid("server must be an http(s) URL without credentials"));
    }
    Ok(scoped(call.text("cluster.project"), server))
}

pub async fn create(call: Call) -> Outcome<Reply> {
    let (config, server) = (call.api.config(), call.text("cluster.server").trim_end_matches('/'));
    let existing = config.clusters().iter().find(|cluster| cluster.server == server);
    let blank = Cluster { server: server.to_owned(), ..Cluster::default() };
    let change = Change::new(&call, existing.map_or(&blank, |existing| existing), FIELDS.into())?;
    if let Some(existing) = existing {
        if change.after == change.before {
            return Ok(show(&call, server));
        }
        if existing.secret_name.is_some() && !call.flag("upsert") {
            return Err(needs_upsert("cluster"));
        }
        call.rights().require(CLUSTERS, "update", &object(existing))?;
    }
    change.store(&call).await
}

pub async fn update(call: Call) -> Outcome<Reply> {
    let (existing, chosen) = (named(&call)?, call.texts("updatedFields"));
    if call.at("cluster").is_null() {
        return Err(CallError::invalid("cluster is missing"));
    }
    if let Some(unknown) = chosen.iter().find(|field| !FIELDS.contains(&field.as_str())) {
        return Err(CallError::invalid(format!(
            "updatedFields: {unknown} is not one of {}",
            FIELDS.join(", ")
        )));
    }
    let mut fields = Vec::from(FIELDS);
    fields.retain(|field| chosen.is_empty() || chosen.iter().any(|name| name == field));
    // A client that read the cluster got no credentials, and must not wipe them by sending it back.
    if is_as_shown(call.at("cluster.config"), &existing) {
        fields.retain(|field| *field != "config");
    }
    let change = Change::new(&call, &existing, fields)?;
    if change.cluster.project != existing.project {
        call.rights().require(CLUSTERS, "update", &object(&change.cluster))?;
    }
    change.store(&call).await
}

fn is_as_shown(given: &Value, existing: &Cluster) -> bool {
    let essence = |config: &Value| {
        let mut config = if config.is_object() { config.clone() } else { return None };
        config["tlsClientConfig"] = compact(config["tlsClientConfig"].take());
        Some(compact(config)).filter(|config| !crate::json::is_zero(config))
    };
    essence(given).is_none_or(|given| Some(given) == essence(&shown_config(&existing.config)))
}

pub async fn delete(call: Call) -> Outcome<Reply> {
    let (cluster, config) = (named(&call)?, call.api.config());
    let Some(secret) = cluster.secret_name.as_ref().and_then(|name| config.secret(name)) else {
        return Err(CallError::invalid(
            "in-cluster has no Secret; set cluster.inClusterEnabled to false in argocd-cm",
        ));
    };
    Stored::Secret(&secret.metadata.name).delete(call.hub(), &secret.metadata.uid).await?;
    Ok(Reply::empty())
}

struct Change {
    secret: String,
    before: Document,
    after: Document,
    cluster: Arc<Cluster>,
}

impl Change {
    fn new(call: &Call, existing: &Cluster, fields: Vec<&str>) -> Outcome<Self> {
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
            write_field(&mut after, field, call.at("cluster"));
        }
        after.labels.insert(SECRET_TYPE_LABEL.to_owned(), "cluster".to_owned());
        let cluster = Arc::new(Cluster::from_secret(&after.to_secret(&secret)));
        match &cluster.problem {
            Some(problem) => Err(CallError::invalid(problem.to_string())),
            None => Ok(Self { secret, before, after, cluster }),
        }
    }

    async fn store(self, call: &Call) -> Outcome<Reply> {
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

fn write_field(secret: &mut Document, field: &str, given: &Value) {
    match field {
        "labels" => secret.labels = given.text_map(field),
        "annotations" => {
            secret.annotations.retain(|name, _| name == LAST_APPLIED);
            secret.annotations.extend(given.text_map(field));
        }
        "namespaces" => secret.set(field, given.texts(field).join(",")),
        "name" | "project" => secret.set(field, given.text(field)),
        _ if given[field].is_null() => secret.set(field, ""),
        _ => secret.set(field, given[field].to_string()),
    }
}
