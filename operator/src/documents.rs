//! The objects in the files that a command is given with `-f`, and in what it prints.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use argosy_model::{Config, ConfigMap, Resource, Secret, yaml};
use serde_json::Value;

#[derive(Clone, Default)]
pub struct Documents(Vec<(PathBuf, Value)>);

impl Documents {
    /// `-` is standard input, and a folder is its YAML and JSON files. Lists, such as kubectl's, are flattened.
    pub fn read(files: &[PathBuf]) -> anyhow::Result<Self> {
        let mut all = Self::default();
        for given in files {
            let unread = |path: &Path| format!("could not read {}", path.display());
            for file in files_of(given).with_context(|| unread(given))? {
                let objects = objects(&file).with_context(|| unread(&file))?;
                all.add(file, objects);
            }
        }

        Ok(all)
    }

    pub fn add(&mut self, origin: impl Into<PathBuf>, objects: Vec<Value>) {
        let origin = origin.into();
        self.0.extend(objects.into_iter().map(|object| (origin.clone(), object)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Value)> {
        self.0.iter().map(|(file, object)| (file.as_path(), object))
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|(_, object)| object).filter(move |object| object["kind"] == kind)
    }

    pub fn resources<T: Resource>(&self) -> anyhow::Result<Vec<T>> {
        let parse = |(file, object): &(PathBuf, Value)| {
            let name = object["metadata"]["name"].as_str().unwrap_or_default();
            T::from_value(object.clone())
                .with_context(|| format!("{}: {} {name}", file.display(), T::KIND))
        };
        self.0.iter().filter(|(_, object)| object["kind"] == T::KIND).map(parse).collect()
    }

    /// The ConfigMaps and Secrets, as if they were all in the control namespace.
    pub fn config(&self, namespace: &str) -> Config {
        let config_maps = self.of_kind("ConfigMap").map(ConfigMap::from_value).map(Arc::new);
        Config::new(
            namespace,
            config_maps,
            self.of_kind("Secret").map(Secret::from_value).map(Arc::new),
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Yaml,
    Json,
}

impl Format {
    pub fn value(self, value: &Value) -> String {
        match self {
            Self::Yaml => yaml::write(value),
            Self::Json => format!("{value:#}\n"),
        }
    }

    /// A YAML document for each, or one JSON array.
    pub fn objects(self, objects: Vec<Value>) -> String {
        match self {
            Self::Yaml => objects.iter().map(yaml::write).collect::<Vec<_>>().join("---\n"),
            Self::Json => self.value(&objects.into()),
        }
    }
}

fn files_of(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }

    let entries = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let ending = file.extension().unwrap_or_default();
        file.is_file() && ["yaml", "yml", "json"].iter().any(|it| ending.eq_ignore_ascii_case(it))
    });
    files.sort();
    Ok(files)
}

fn objects(file: &Path) -> anyhow::Result<Vec<Value>> {
    let mut bytes = Vec::new();
    if file == "-" {
        std::io::stdin().read_to_end(&mut bytes)?;
    } else {
        bytes = std::fs::read(file)?;
    }
    objects_in(&bytes)
}

pub fn objects_in(bytes: &[u8]) -> anyhow::Result<Vec<Value>> {
    let objects: Vec<_> = yaml::read_documents(bytes)?.into_iter().flat_map(flattened).collect();
    for (object, number) in objects.iter().zip(1..) {
        ensure!(object["kind"].is_string(), "object {number} has no kind");
    }
    Ok(objects)
}

pub fn flattened(mut document: Value) -> Vec<Value> {
    if document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"))
        && document["items"].is_array()
    {
        document = document["items"].take();
    }
    if let Value::Array(items) = document { items } else { vec![document] }
}
