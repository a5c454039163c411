//! One element for each registered cluster.

use std::collections::BTreeMap;

use argosy_model::names::annotation;
use argosy_model::names::label::SECRET_TYPE;
use argosy_model::{ClusterGenerator, Config, LabelSelector, Secret};
use argosy_scripts::gotemplate::normalize;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Input, Reading};
use crate::{
    element::{Element, Elements, check_selector},
    error::GeneratorError,
    params::{Params, Shape},
};

/// What generators may know about a cluster: no credentials.
#[derive(Default, PartialEq, Serialize)]
pub(crate) struct Registration {
    pub(super) name: String,
    pub(super) server: String,
    project: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    #[serde(skip)]
    has_secret: bool,
}

/// Every cluster, by name. A Secret with broken credentials still counts: dropping it would delete
/// the cluster's Applications.
pub(crate) fn registrations(config: &Config) -> Vec<Registration> {
    let secrets = config.secrets().filter(|s| s.metadata.label(SECRET_TYPE) == Some("cluster"));
    let mut all: Vec<_> = secrets.map(|secret| Registration::of(secret)).collect();
    for implicit in config.clusters().iter().filter(|cluster| cluster.secret_name.is_none()) {
        let (name, server) = (implicit.name.clone(), implicit.server.clone());
        if all.iter().all(|cluster| cluster.server != server) {
            all.push(Registration { name, server, ..Registration::default() });
        }
    }

    all.sort_by(|a, b| (&a.name, &a.server).cmp(&(&b.name, &b.server)));
    all
}

impl Registration {
    fn of(secret: &Secret) -> Self {
        let field = |key| secret.data.get(key).map_or("", |value| value.expose_secret()).to_owned();
        let mut annotations = secret.metadata.annotations.clone();
        // It holds a copy of the whole Secret.
        annotations.remove(annotation::LAST_APPLIED);
        Self {
            name: field("name"),
            server: field("server"),
            project: field("project"),
            labels: secret.metadata.labels.clone(),
            annotations,
            has_secret: true,
        }
    }

    fn params(&self, shape: Shape) -> Params {
        let mut object = json!({
            "name": self.name,
            "nameNormalized": normalize(&self.name),
            "server": self.server,
            "project": self.project,
        });

        for (part, entries) in [("labels", &self.labels), ("annotations", &self.annotations)] {
            if !entries.is_empty() {
                object["metadata"][part] = json!(entries);
            }
        }
        Params { cluster_metadata: true, ..Params::shaped(shape, object) }
    }
}

pub(super) fn generate(
    reading: &mut Reading,
    spec: &ClusterGenerator,
) -> Result<Elements, GeneratorError> {
    check_selector(&spec.selector)?;
    reading.depend_on(Input::Clusters);
    let takes_all = spec.selector == LabelSelector::default();
    Ok(registrations(reading.evaluation.config)
        .iter()
        .filter(|cluster| {
            takes_all || (cluster.has_secret && spec.selector.matches(&cluster.labels))
        })
        .map(|cluster| (format!("cluster {}", cluster.name), cluster.params(reading.shape())))
        .collect())
}

/// One element that lists all clusters, or none if the list would have a gap.
pub(super) fn flat_list(mut elements: Elements) -> Elements {
    let clusters: Vec<Value> = elements.good.drain(..).map(|each| each.params.map.into()).collect();
    if elements.failures.is_empty() {
        let mut params =
            Params { cluster_metadata: true, generator_values: true, ..Params::default() };
        params.set("clusters", clusters);
        elements.good.push(Element { name: "the list of clusters".to_owned(), params });
    }

    elements
}
