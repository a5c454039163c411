//! The files that a kustomization refers to, through all its bases.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::remote::Base;
use super::{FILE_NAMES, kustomization_in};
use crate::SourceError;
use crate::error::Result;
use crate::render::overrides::read_map;
use crate::render::renders::Scan;
use crate::tree::{Inputs, Selection, Tree, path};

/// Lists whose entries are files, other kustomizations or URLs.
pub(super) const RESOURCE_LISTS: [&str; 6] =
    ["resources", "bases", "components", "generators", "transformers", "validators"];

/// Where else paths stand. Lists on the way are entered.
const FILE_FIELDS: [&[&str]; 15] = [
    &["crds"],
    &["configurations"],
    &["openapi", "path"],
    &["patches"],
    &["patches", "path"],
    &["patchesStrategicMerge"],
    &["patchesJson6902", "path"],
    &["replacements", "path"],
    &["configMapGenerator", "envs"],
    &["configMapGenerator", "env"],
    &["secretGenerator", "envs"],
    &["secretGenerator", "env"],
    &["helmCharts", "valuesFile"],
    &["helmCharts", "additionalValuesFiles"],
    &["helmGlobals", "configHome"],
];

pub(super) struct Overlay {
    pub tree: Tree,
    pub inputs: Arc<Inputs>,
    /// The kustomizations that are edited or have remote bases, by path.
    pub rewritten: BTreeMap<String, Value>,
    pub traits: Traits,
}

#[derive(Clone, Copy, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(super) struct Traits {
    /// Kustomize fetches something itself.
    pub volatile: bool,
    pub has_charts: bool,
    pub has_generators: bool,
    /// Generators, transformers or validators, any of which may be a program.
    pub has_plugins: bool,
}

impl Traits {
    pub fn add(&mut self, other: Self) {
        self.volatile |= other.volatile;
        self.has_charts |= other.has_charts;
        self.has_generators |= other.has_generators;
        self.has_plugins |= other.has_plugins;
    }
}

impl Scan for Overlay {
    fn bytes(&self) -> usize {
        self.inputs.bytes() + 2000 * self.rewritten.len()
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    selection: Selection<'a>,
    pending: Vec<String>,
    rewritten: BTreeMap<String, Value>,
    traits: Traits,
}

/// `edited` stands in for the kustomization in `folder`.
pub(super) fn select(tree: &Tree, folder: &str, mut edited: Option<Value>) -> Result<Overlay> {
    let (selection, pending) = (Selection::new(tree), vec![folder.to_owned()]);
    let mut walk =
        Walk { tree, selection, pending, rewritten: BTreeMap::new(), traits: Traits::default() };
    let mut seen = BTreeSet::new();
    while let Some(folder) = walk.pending.pop() {
        if seen.insert(folder.clone()) {
            walk.kustomization(&folder, edited.take())?;
        }
    }

    let inputs = Arc::new(walk.selection.finish()?);
    Ok(Overlay { tree: tree.clone(), inputs, rewritten: walk.rewritten, traits: walk.traits })
}

impl Walk<'_> {
    fn kustomization(&mut self, folder: &str, edited: Option<Value>) -> Result<()> {
        // Kustomize refuses a folder that has several, so it must see them all.
        for name in FILE_NAMES {
            self.selection.add(&path::child(folder, name))?;
        }

        let Some(file) = kustomization_in(self.tree, folder)? else { return Ok(()) };
        let mut rewrite = edited.is_some();
        let document = edited.map_or_else(|| read_map(&file), Ok)?;
        let blame = |error| match error {
            SourceError::Outside { .. } => SourceError::file(&file.path, error),
            other => other,
        };

        for reference in RESOURCE_LISTS.iter().flat_map(|list| strings(&document, &[list])) {
            rewrite |= self.resource(folder, reference).map_err(blame)?;
        }

        self.files(folder, &document).map_err(blame)?;
        let has = |list| !strings(&document, &[list]).is_empty();
        self.traits.has_generators |=
            has("generators") || field(&document, "helmChartInflationGenerator").is_some();
        self.traits.has_plugins |= has("generators") || has("transformers") || has("validators");

        if rewrite {
            self.rewritten.insert(file.path, document);
        }
        Ok(())
    }

    /// Returns whether it is a remote base.
    fn resource(&mut self, folder: &str, reference: &str) -> Result<bool> {
        if Base::parse(reference).is_some() {
            return Ok(true);
        }

        match self
            .local(folder, reference)?
            .map(|path| self.selection.reach(&path))
            .transpose()?
            .flatten()
        {
            Some(found) if found.node.is_folder() => self.pending.push(found.path),
            Some(found) => drop(self.selection.add(&found.path)?),
            None => {}
        }

        Ok(false)
    }

    fn files(&mut self, folder: &str, document: &Value) -> Result<()> {
        let mut references: Vec<_> =
            FILE_FIELDS.iter().flat_map(|path| strings(document, path)).collect();
        for generator in ["configMapGenerator", "secretGenerator"] {
            let files = strings(document, &[generator, "files"]).into_iter();
            references
                .extend(files.map(|file| file.split_once('=').map_or(file, |(_, path)| path)));
        }

        let homes = self.chart_homes(document);
        for reference in references.into_iter().chain(homes.iter().map(String::as_str)) {
            if let Some(path) = self.local(folder, reference)? {
                self.selection.add(&path)?;
            }
        }

        Ok(())
    }

    /// A chart that lies there is used in place of the one in its repository.
    fn chart_homes(&mut self, document: &Value) -> Vec<String> {
        let charts = field(document, "helmCharts")
            .and_then(Value::as_array)
            .filter(|charts| !charts.is_empty());
        let Some(charts) = charts else { return Vec::new() };

        let floats = |chart: &Value| {
            chart["repo"].is_string()
                && chart["version"].as_str().and_then(argosy_model::version::parse).is_none()
        };
        self.traits.has_charts = true;
        self.traits.volatile |= charts.iter().any(floats);
        vec![strings(document, &["helmGlobals", "chartHome"]).pop().unwrap_or("charts").into()]
    }

    /// The path that `reference` names, unless it is inline YAML or a URL.
    fn local(&mut self, folder: &str, reference: &str) -> Result<Option<String>> {
        if reference.is_empty() || reference.contains('\n') || reference.starts_with('{') {
            return Ok(None);
        }
        if reference.starts_with("http://") || reference.starts_with("https://") {
            self.traits.volatile = true;
            return Ok(None);
        }
        if reference.contains("://") {
            return Err(SourceError::Outside { path: reference.into() });
        }
        path::join(folder, reference).map(Some)
    }
}

/// Kustomize takes a field's name in any case.
fn field<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    value
        .as_object()?
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, field)| field)
}

fn strings<'a>(value: &'a Value, path: &[&str]) -> Vec<&'a str> {
    match (value, path) {
        (Value::Array(items), _) => items.iter().flat_map(|item| strings(item, path)).collect(),
        (Value::String(text), []) => vec![text],
        (_, [name, rest @ ..]) => {
            field(value, name).map(|inner| strings(inner, rest)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}
