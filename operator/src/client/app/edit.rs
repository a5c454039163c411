//! `argosy app create` and `argosy app set`, which share their flags.

use std::path::PathBuf;

use anyhow::ensure;
use argosy_model::names::finalizer;
use argosy_model::{Application, Resource, patch::merge_diff};
use axum::http::Method;
use serde_json::{Value, json};

use super::Name;
use super::fields::{Field, Given, OF_SOURCE, OF_SPEC, SourceChoice, any_given, upsert};
use crate::client::api::{Address, Api};
use crate::client::output::{say, text};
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
    #[arg(long, default_value = "true")]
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
#[command(args = OF_SPEC.iter().chain(OF_SOURCE).map(Field::flag_that_sets))]
pub struct SpecFlags {
    #[command(flatten)]
    fields: Given,
    #[command(flatten)]
    source: SourceChoice,
    #[arg(long, value_name = "URL")]
    dest_server: Option<String>,
    #[arg(long, value_name = "CLUSTER", conflicts_with = "dest_server")]
    dest_name: Option<String>,
    #[arg(long, value_parser = ["automated", "auto", "automatic", "manual", "none"])]
    sync_policy: Option<String>,
    /// Such as CreateNamespace=true. With ! in front, it is removed
    #[arg(long, value_name = "OPTION")]
    sync_option: Vec<String>,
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
        let Given(flags) = &self.fields;

        if self.dest_server.is_some() || self.dest_name.is_some() {
            spec["destination"]["server"] = json!(self.dest_server);
            spec["destination"]["name"] = json!(self.dest_name);
        }
        self.apply_to_policy(spec);

        let is_automated = |spec: &Value| spec["syncPolicy"]["automated"].is_object();
        let was_automated = is_automated(spec);
        OF_SPEC.iter().try_for_each(|field| field.set(spec, flags))?;
        ensure!(
            was_automated == is_automated(spec),
            "--auto-prune, --self-heal and --allow-empty need --sync-policy automated"
        );

        if any_given(OF_SOURCE, flags) {
            let source = self.source.find(spec)?;
            OF_SOURCE.iter().try_for_each(|field| field.set(source, flags))?;
        }
        Ok(())
    }

    fn apply_to_policy(&self, spec: &mut Value) {
        match self.sync_policy.as_deref() {
            Some("manual" | "none") => spec["syncPolicy"]["automated"] = Value::Null,
            Some(_) => spec["syncPolicy"]["automated"]["enabled"] = true.into(),
            None => {}
        }

        for option in &self.sync_option {
            let options = &mut spec["syncPolicy"]["syncOptions"];
            upsert(options, json!(option), option_name);
            options
                .as_array_mut()
                .into_iter()
                .for_each(|all| all.retain(|each| !text(each).starts_with('!')));
        }
    }
}

fn option_name(option: &Value) -> &str {
    text(option).trim_start_matches('!').split('=').next().unwrap_or_default()
}
