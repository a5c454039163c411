//! Marks what Argosy goes on using as something that `helm uninstall` leaves.
//!
//! Helm reads that mark in its own record of a release, and not on the live object.

use std::io::{Read, Write};

use anyhow::Context;
use argosy_cluster::{ApiResource, Client, ListOptions, Patch, WriteOptions};
use argosy_model::yaml;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

const SEPARATOR: &str = "\n---\n";

/// Returns what it has done.
pub async fn run(client: &Client, namespace: &str) -> anyhow::Result<Vec<String>> {
    let (secrets, mut lines) = (ApiResource::secrets(), Vec::new());

    for record in client
        .list(&secrets, namespace, &ListOptions::labelled("owner=helm,status!=superseded"))
        .await?
    {
        let name = record["metadata"]["name"].as_str().unwrap_or_default();
        let mut release =
            decode(&record).with_context(|| format!("Secret {name} is not a Helm release"))?;
        let manifest = release["manifest"].as_str().unwrap_or_default().to_owned();
        if !manifest.contains("argocd-application-controller")
            || release["chart"]["metadata"]["name"] == "argosy"
        {
            continue;
        }

        let title = format!("Helm release {}", release["name"].as_str().unwrap_or_default());
        let mark = |document: &str| match kept(document) {
            Some(object) => {
                let [kind, name] = [&object["kind"], &object["metadata"]["name"]]
                    .map(|it| it.as_str().unwrap_or_default());
                lines.push(format!("{kind} {name} outlasts {title}"));
                yaml::write(&object)
            }
            None => document.to_owned(),
        };
        release["manifest"] =
            manifest.split(SEPARATOR).map(mark).collect::<Vec<_>>().join(SEPARATOR).into();

        let patch = json!({"metadata": {"resourceVersion": record["metadata"]["resourceVersion"]}, "data": {"release": encode(&release)?}});
        client
            .patch(&secrets, namespace, name, Patch::Merge(&patch), &WriteOptions::default())
            .await?;
    }

    anyhow::ensure!(
        !lines.is_empty(),
        "namespace {namespace} has no Helm release of Argo CD; without one, delete only its workloads"
    );
    Ok(lines)
}

/// The object with its mark, if it is one that holds state.
fn kept(document: &str) -> Option<Value> {
    let mut object = yaml::read_value(document).ok()?;
    let kinds = [
        "AppProject",
        "Application",
        "ApplicationSet",
        "ConfigMap",
        "CustomResourceDefinition",
        "Namespace",
        "Secret",
    ];
    if !kinds.contains(&object["kind"].as_str()?)
        || object["metadata"]["name"].as_str()?.contains("redis")
    {
        return None;
    }

    object["metadata"]["annotations"][argosy_model::names::annotation::HELM_RESOURCE_POLICY] =
        "keep".into();
    Some(object)
}

/// Helm encodes a release once itself, and the Secret does so again.
fn decode(record: &Value) -> anyhow::Result<Value> {
    let packed = BASE64_STANDARD
        .decode(BASE64_STANDARD.decode(record["data"]["release"].as_str().unwrap_or_default())?)?;
    let mut json = Vec::new();
    GzDecoder::new(&*packed).read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

fn encode(release: &Value) -> anyhow::Result<String> {
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(release.to_string().as_bytes())?;
    Ok(BASE64_STANDARD.encode(BASE64_STANDARD.encode(packer.finish()?)))
}
