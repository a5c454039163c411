//! The clusters that another controller chose, as listed in the status of its own resource.

use argosy_cluster::{ApiResource, ListOptions};
use argosy_model::{ConfigMap, DuckTypeGenerator, LabelSelector, split_api_version};
use serde_json::Value;

use super::{Input, Reading, clusters::registrations};
use crate::{
    element::{Elements, check_selector},
    error::GeneratorError,
    params::{Params, Shape},
};

pub(super) async fn generate(
    reading: &mut Reading<'_>,
    spec: &DuckTypeGenerator,
) -> Result<Elements, GeneratorError> {
    reading.hub("a cluster decision resource")?;
    reading.depend_on(Input::Clusters);
    let layout = reading.control_config_map(&spec.config_map_ref)?;
    let list_key = setting(&layout, "statusListKey").unwrap_or("clusters");
    let match_key = setting(&layout, "matchKey")?;
    let clusters = registrations(reading.evaluation.config);
    let mut elements = Elements::default();
    for resource in resources(reading, spec, &layout).await? {
        for decision in decisions(&resource, list_key)? {
            let chosen = decision.get(match_key).and_then(Value::as_str);
            if let Some(cluster) =
                clusters.iter().find(|cluster| Some(cluster.name.as_str()) == chosen)
            {
                let mut params = Params::default();
                params.set("name", cluster.name.as_str());
                params.set("server", cluster.server.as_str());
                let params = params.overridden_by(&Params::shaped(Shape::Flat, decision.clone()));
                elements.push(format!("decision for cluster {}", cluster.name), Ok(params));
            }
        }
    }

    Ok(elements)
}

fn setting<'a>(layout: &'a ConfigMap, key: &str) -> Result<&'a str, GeneratorError> {
    let value = layout.data.get(key).map(|value| value.trim()).filter(|value| !value.is_empty());
    value.ok_or_else(|| {
        GeneratorError::invalid(format!("ConfigMap {} has no {key}", layout.metadata.name))
    })
}

async fn resources(
    reading: &Reading<'_>,
    spec: &DuckTypeGenerator,
    layout: &ConfigMap,
) -> Result<Vec<Value>, GeneratorError> {
    check_selector(&spec.label_selector)?;
    if spec.name.is_empty() == (spec.label_selector == LabelSelector::default()) {
        return Err(GeneratorError::invalid("it needs either name or labelSelector"));
    }

    let (group, version) = split_api_version(setting(layout, "apiVersion")?);
    let plural = setting(layout, "kind")?;
    let resource = ApiResource::new(group, version, plural, plural, true);
    let hub = reading.hub("a cluster decision resource")?;
    let mut found = hub.client().list(&resource, hub.namespace(), &ListOptions::default()).await?;
    found.retain(|object| {
        let metadata = &object["metadata"];
        let labels = serde_json::from_value(metadata["labels"].clone()).unwrap_or_default();
        (spec.name.is_empty() || metadata["name"] == spec.name)
            && spec.label_selector.matches(&labels)
    });

    if found.is_empty() {
        let namespace = hub.namespace();
        return Err(GeneratorError::invalid(format!(
            "none of the {plural} in {namespace} matches"
        )));
    }

    Ok(found)
}

fn decisions<'a>(resource: &'a Value, key: &str) -> Result<&'a [Value], GeneratorError> {
    let name = resource["metadata"]["name"].as_str().unwrap_or_default();
    match resource.get("status").map(|status| &status[key]) {
        Some(Value::Array(decisions)) => Ok(decisions),
        Some(Value::Null) => Ok(&[]),
        Some(_) => Err(GeneratorError::invalid(format!("status.{key} of {name} is not a list"))),
        None => Err(GeneratorError::invalid(format!("{name} has no status yet"))),
    }
}
