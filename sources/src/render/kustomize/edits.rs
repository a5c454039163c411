//! An Application's overrides, applied to its kustomization as `kustomize edit` would apply them,
//! without a process for each.

use std::collections::BTreeMap;

use argosy_model::{ApplicationSourceKustomize, KustomizeReplica};
use serde_json::{Value, json};

use crate::render::context::Context;
use crate::tree::{Tree, path};

type Options = ApplicationSourceKustomize;
type Edited = Result<(), String>;

/// The source's options, with the build environment filled in.
pub(super) fn resolved(context: &Context) -> Options {
    let mut options = context.source.kustomize.as_deref().cloned().unwrap_or_default();
    let annotations =
        options.common_annotations.values_mut().filter(|_| options.common_annotations_envsubst);
    for text in
        options.images.iter_mut().chain(options.common_labels.values_mut()).chain(annotations)
    {
        *text = context.substitute(text);
    }

    options
}

pub(super) fn change_anything(options: &Options) -> bool {
    let Options { version, kube_version, api_versions, .. } = options.clone();
    *options != Options { version, kube_version, api_versions, ..Options::default() }
}

/// `document` is a map.
pub(super) fn apply(document: &mut Value, options: &Options, tree: &Tree, folder: &str) -> Edited {
    let names = [
        ("namePrefix", &options.name_prefix),
        ("nameSuffix", &options.name_suffix),
        ("namespace", &options.namespace),
    ];

    for (name, value) in names.into_iter().filter(|(_, value)| !value.is_empty()) {
        *field(document, name) = value.as_str().into();
    }

    for image in &options.images {
        set_image(list(document, "images")?, image)?;
    }

    for replica in &options.replicas {
        set_replicas(list(document, "replicas")?, replica)?;
    }

    add_labels(document, options)?;
    add_entries(
        document,
        "commonAnnotations",
        &options.common_annotations,
        options.force_common_annotations,
    )?;

    for patch in &options.patches {
        list(document, "patches")?.push(json!(patch));
    }

    for component in &options.components {
        let exists = || {
            path::join(folder, component)
                .and_then(|path| tree.find(&path))
                .map(|found| found.is_some())
        };
        let skipped =
            options.ignore_missing_components && !exists().map_err(|error| error.to_string())?;
        let components = list(document, "components")?;
        if !skipped && !components.iter().any(|known| known == component) {
            components.push(component.as_str().into());
        }
    }

    Ok(())
}

/// The field of that name in any case, made if it is missing.
fn field<'a>(map: &'a mut Value, name: &str) -> &'a mut Value {
    let spelled =
        map.as_object().and_then(|map| map.keys().find(|key| key.eq_ignore_ascii_case(name)));
    let key = spelled.map_or(name, String::as_str).to_owned();
    &mut map[key]
}

fn list<'a>(document: &'a mut Value, name: &str) -> Result<&'a mut Vec<Value>, String> {
    let list = field(document, name);
    if list.is_null() {
        *list = json!([]);
    }
    list.as_array_mut().ok_or(format!("{name} must be a list"))
}

/// Replaces the entry of the same name, and sorts by name.
fn replace(entries: &mut Vec<Value>, entry: Value) {
    entries.retain(|known| known["name"] != entry["name"]);
    entries.push(entry);
    entries.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
}

/// `[old=]name[:tag][@digest]`, where `*` keeps that part of the kustomization's entry.
fn set_image(images: &mut Vec<Value>, text: &str) -> Edited {
    let (old, new) = text.split_once('=').map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) =
        new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    if name.is_empty() || old.is_none() && tag.is_empty() && digest.is_empty() {
        return Err(format!(
            "image override {text:?} must have the form [old=]name[:tag][@digest]"
        ));
    }

    let mut entry = json!({"name": old.unwrap_or(name)});
    let known = images.iter().rfind(|known| known["name"] == entry["name"]).unwrap_or(&Value::Null);
    for (key, value) in [("newName", old.map_or("", |_| name)), ("newTag", tag), ("digest", digest)]
    {
        match value {
            "*" if !known[key].is_null() => entry[key] = known[key].clone(),
            "*" | "" => {}
            value => entry[key] = value.into(),
        }
    }

    replace(images, entry);
    Ok(())
}

fn set_replicas(
    replicas: &mut Vec<Value>,
    KustomizeReplica { name, count }: &KustomizeReplica,
) -> Edited {
    let count: u32 = count
        .to_string()
        .parse()
        .map_err(|_| format!("replicas of {name}: {count} is not a count"))?;
    replace(replicas, json!({"name": name, "count": count}));
    Ok(())
}

fn add_labels(document: &mut Value, options: &Options) -> Edited {
    let (labels, force) = (&options.common_labels, options.force_common_labels);
    if labels.is_empty() || !options.label_without_selector {
        return add_entries(document, "commonLabels", labels, force);
    }

    let templates = options.label_include_templates;
    let groups = list(document, "labels")?;
    let fits = |group: &Value| {
        group.is_object()
            && group["includeSelectors"] != true
            && (group["includeTemplates"] == true) == templates
    };

    let position = groups.iter().position(fits).unwrap_or_else(|| {
        groups.push(json!({"includeTemplates": templates}));
        groups.len() - 1
    });
    add_entries(&mut groups[position], "pairs", labels, force)
}

fn add_entries(
    parent: &mut Value,
    name: &str,
    entries: &BTreeMap<String, String>,
    force: bool,
) -> Edited {
    for (key, value) in entries {
        let map = field(parent, name);
        if !map.is_null() && !map.is_object() {
            return Err(format!("{name} must be a map"));
        }
        if !force && map.get(key).is_some() {
            return Err(format!(
                "{name} already has {key}; forceCommonLabels or forceCommonAnnotations overwrites it"
            ));
        }
        map[key] = value.as_str().into();
    }

    Ok(())
}
