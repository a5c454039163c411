//! `argosy app create` and `argosy app set`, which share their flags.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use argosy_model::names::finalizer;
use argosy_model::{Application, Resource, patch::merge_diff};
use axum::http::Method;
use serde_json::{Value, json};

use super::Name;
use crate::client::api::{Address, Api};
use crate::client::output::{items, say, text};
use crate::client::pair;
use crate::documents::Documents;

#[derive(clap::Args)]
pub struct Create {
    /// NAME or NAMESPACE/NAME
    #[arg(required_unless_present = "file")]
    name: Option<Name>,
    /// A file of Applications, or - for standard input. Other flags change what it holds
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Replace an Application of that name
    #[arg(long)]
    upsert: bool,
    #[arg(short, long = "label", value_parser = pair, value_name = "KEY=VALUE")]
    labels: Vec<(String, String)>,
    #[arg(long, value_parser = pair, value_name = "KEY=VALUE")]
    annotations: Vec<(String, String)>,
    /// Make deleting the Application delete its resources
    #[arg(long)]
    set_finalizer: bool,
    /// Check that its sources render
    #[arg(long, default_value = "true", default_missing_value = "true", num_args = 0..=1, require_equals = true, action = clap::ArgAction::Set)]
    validate: bool,
    #[command(flatten)]
    spec: SpecFlags,
}

#[derive(clap::Args)]
pub struct Set {
    /// NAME or NAMESPACE/NAME
    pub(super) name: Name,
    #[command(flatten)]
    spec: SpecFlags,
}

#[derive(clap::Args)]
#[command(mut_args = with_implied_true)]
pub struct SpecFlags {
    #[arg(long)]
    project: Option<String>,
    /// The repository's URL
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// The folder in the repository
    #[arg(long)]
    path: Option<String>,
    /// A branch, tag, commit or chart version
    #[arg(long)]
    revision: Option<String>,
    /// Which of several sources to change, from 1
    #[arg(long, value_name = "N")]
    source_position: Option<std::num::NonZeroUsize>,
    #[arg(long, value_name = "URL")]
    dest_server: Option<String>,
    #[arg(long, value_name = "CLUSTER", conflicts_with = "dest_server")]
    dest_name: Option<String>,
    #[arg(long, value_name = "NAMESPACE")]
    dest_namespace: Option<String>,
    #[arg(long, value_parser = ["automated", "auto", "automatic", "manual", "none"])]
    sync_policy: Option<String>,
    #[arg(long)]
    auto_prune: Option<bool>,
    #[arg(long)]
    self_heal: Option<bool>,
    #[arg(long)]
    allow_empty: Option<bool>,
    /// Such as CreateNamespace=true. With ! in front, it is removed
    #[arg(long, value_name = "OPTION")]
    sync_option: Vec<String>,
    #[arg(long, value_name = "N")]
    sync_retry_limit: Option<i64>,
    #[arg(long, value_name = "N")]
    revision_history_limit: Option<i64>,
    #[arg(long)]
    directory_recurse: Option<bool>,
    #[arg(long, value_name = "CHART")]
    helm_chart: Option<String>,
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
    /// Helm value files, in place of the present ones
    #[arg(long, value_name = "FILE")]
    values: Vec<String>,
    #[arg(long, short = 'p', visible_alias = "parameter", value_parser = pair, value_name = "KEY=VALUE")]
    helm_set: Vec<(String, String)>,
    #[arg(long, value_parser = pair, value_name = "KEY=VALUE")]
    helm_set_string: Vec<(String, String)>,
    /// Such as nginx:1.27 or nginx=registry/nginx:1.27
    #[arg(long, value_name = "IMAGE")]
    kustomize_image: Vec<String>,
    #[arg(long, value_name = "PREFIX")]
    nameprefix: Option<String>,
    #[arg(long, value_name = "SUFFIX")]
    namesuffix: Option<String>,
    #[arg(long, value_name = "NAME")]
    config_management_plugin: Option<String>,
}

/// Lets `--self-heal` mean `--self-heal=true`.
fn with_implied_true(arg: clap::Arg) -> clap::Arg {
    let is_switch = ["auto_prune", "self_heal", "allow_empty", "directory_recurse"]
        .contains(&arg.get_id().as_str());
    if is_switch {
        arg.num_args(0..=1).require_equals(true).default_missing_value("true")
    } else {
        arg
    }
}

impl Create {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let applications = match &self.file {
            Some(file) => Documents::read(std::slice::from_ref(file))?.resources()?,
            None => vec![Application::default()],
        };
        ensure!(!applications.is_empty(), "the file holds no Application");
        ensure!(
            applications.len() == 1 || self.name.is_none(),
            "one name cannot be given to several Applications"
        );

        for mut app in applications {
            if let Some(Name { namespace, name }) = self.name.clone() {
                app.metadata.namespace = namespace.unwrap_or(app.metadata.namespace);
                app.metadata.name = name;
            }
            app.metadata.labels.extend(self.labels.clone());
            app.metadata.annotations.extend(self.annotations.clone());
            app.metadata
                .finalizers
                .extend(self.set_finalizer.then(|| finalizer::RESOURCES.to_owned()));
            let mut object = app.to_value();
            self.spec.apply(&mut object["spec"])?;
            let address = Address::new(&["applications"])
                .with("upsert", [self.upsert])
                .with("validate", [self.validate]);
            api.post(address, &object).await?;
            say(format_args!(
                "Application {} {}",
                app.metadata.name,
                if self.upsert { "written" } else { "created" }
            ))?;
        }

        Ok(())
    }
}

impl Set {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        change_spec(api, &self.name, |spec| self.spec.apply(spec)).await
    }
}

/// Sends only what changes, so that what others change meanwhile is kept.
pub(super) async fn change_spec(
    api: &Api,
    name: &Name,
    edit: impl FnOnce(&mut Value) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let before = json!(name.get(api).await?.spec);
    let mut after = before.clone();
    edit(&mut after)?;

    let Some(change) = merge_diff(&before, &after) else {
        return say(format_args!("Application {name} unchanged"));
    };

    let request = json!({"patchType": "merge", "patch": json!({"spec": change}).to_string()});
    api.send(Method::PATCH, name.address(&[]), &request).await?;
    say(format_args!("Application {name} updated"))
}

impl SpecFlags {
    pub(super) fn apply(&self, spec: &mut Value) -> anyhow::Result<()> {
        put(spec, "project", self.project.as_ref());
        put(spec, "revisionHistoryLimit", self.revision_history_limit);
        if self.dest_server.is_some() || self.dest_name.is_some() {
            spec["destination"]["server"] = json!(self.dest_server);
            spec["destination"]["name"] = json!(self.dest_name);
        }

        put(spec, "destination.namespace", self.dest_namespace.as_ref());
        self.apply_to_policy(spec)?;
        let count = items(&spec["sources"]).len();
        if count == 0 {
            self.apply_to_source(&mut spec["source"]);
        } else if let Some(position) = self.source_position {
            let source = spec["sources"].get_mut(position.get() - 1);
            self.apply_to_source(
                source.with_context(|| format!("there are only {count} sources"))?,
            );
        } else {
            let mut untouched = Value::Null;
            self.apply_to_source(&mut untouched);
            ensure!(
                untouched.is_null(),
                "there are {count} sources; choose one with --source-position"
            );
        }

        Ok(())
    }

    fn apply_to_policy(&self, spec: &mut Value) -> anyhow::Result<()> {
        match self.sync_policy.as_deref() {
            Some("manual" | "none") => spec["syncPolicy"]["automated"] = Value::Null,
            Some(_) => spec["syncPolicy"]["automated"]["enabled"] = true.into(),
            None => {}
        }

        for (field, value) in [
            ("prune", self.auto_prune),
            ("selfHeal", self.self_heal),
            ("allowEmpty", self.allow_empty),
        ] {
            let automated = spec.pointer("/syncPolicy/automated").is_some_and(Value::is_object);
            ensure!(
                automated || value.is_none(),
                "--auto-prune, --self-heal and --allow-empty need --sync-policy automated"
            );
            put(spec, &format!("syncPolicy.automated.{field}"), value);
        }

        put(spec, "syncPolicy.retry.limit", self.sync_retry_limit);
        for option in &self.sync_option {
            let name = |option: &Value| {
                text(option).trim_start_matches('!').split('=').next().map(String::from)
            };
            let options = &mut spec["syncPolicy"]["syncOptions"];
            upsert(options, json!(option), name);
            options
                .as_array_mut()
                .into_iter()
                .for_each(|all| all.retain(|each| !text(each).starts_with('!')));
        }

        Ok(())
    }

    fn apply_to_source(&self, source: &mut Value) {
        for (path, value) in [
            ("repoURL", &self.repo),
            ("path", &self.path),
            ("targetRevision", &self.revision),
            ("chart", &self.helm_chart),
            ("helm.releaseName", &self.release_name),
            ("kustomize.namePrefix", &self.nameprefix),
            ("kustomize.nameSuffix", &self.namesuffix),
            ("plugin.name", &self.config_management_plugin),
        ] {
            put(source, path, value.as_ref());
        }

        put(source, "directory.recurse", self.directory_recurse);
        put(source, "helm.valueFiles", Some(&self.values).filter(|files| !files.is_empty()));
        for (pairs, as_string) in [(&self.helm_set, None), (&self.helm_set_string, Some(true))] {
            for (name, value) in pairs {
                let mut parameter = json!({"name": name, "value": value});
                put(&mut parameter, "forceString", as_string);
                upsert(&mut source["helm"]["parameters"], parameter, |each| each["name"].clone());
            }
        }

        for image in &self.kustomize_image {
            upsert(&mut source["kustomize"]["images"], json!(image), |each| {
                image_name(text(each)).to_owned()
            });
        }
    }
}

fn put(object: &mut Value, path: &str, value: Option<impl serde::Serialize>) {
    if let Some(value) = value {
        *path.split('.').fold(object, |inner, field| &mut inner[field]) = json!(value);
    }
}

/// Replaces the item with the same key where it stands, or else appends.
fn upsert<K: PartialEq>(list: &mut Value, item: Value, key: impl Fn(&Value) -> K) {
    let mut all = items(list).to_vec();
    match all.iter_mut().find(|each| key(each) == key(&item)) {
        Some(known) => *known = item,
        None => all.push(item),
    }
    *list = all.into();
}

/// A colon before the last slash belongs to a registry's port.
pub(super) fn image_name(rule: &str) -> &str {
    let name = rule.split(['=', '@']).next().unwrap_or(rule);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}
