//! Helm charts.

mod chart;
mod chart_reads;
mod dependencies;
mod sharing;
mod values;

use argosy_model::{ApplicationSourceHelm, HelmParameter, yaml};

use self::chart_reads::ChartReads;
use super::content::Output;
use super::context::Context;
use super::renders::Slot;
use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;
use crate::tools::{Job, Tool, Workspace};
use crate::tree::path;

const INLINE_VALUES: &str = "inline-values.yaml";

pub(super) async fn render(context: &Context<'_>) -> Result<Output> {
    let none = ApplicationSourceHelm::default();
    let helm = context.source.helm.as_deref().unwrap_or(&none);
    if !matches!(&*helm.version, "" | "v3" | "v4") {
        return Err(SourceError::Invalid(format!(
            "helm.version {} is not supported: use v3 or v4",
            helm.version
        )));
    }
    let chart = chart::scan(context, helm).await?;
    let mut workspace = chart.workspace.clone();
    let pulls =
        dependencies::fetch(context, &chart.missing, helm.pass_credentials, &mut workspace).await?;
    let chart_reads = if chart.values.volatile || !pulls.commands.is_empty() {
        ChartReads::ALL
    } else {
        chart_reads::of(context, &workspace).await?
    };
    let mut arguments = ["template", "."].map(String::from).to_vec();
    arguments.extend_from_slice(&chart.values.flags);
    arguments.extend(inline_values(context, helm, &mut workspace));
    arguments.extend(helm.parameters.iter().map(|parameter| set_flag(context, parameter)));
    arguments.extend(switches(helm));

    let folder = context.working_folder();
    let (release, target) =
        (HelmRelease::of(context, helm), context.target(&helm.kube_version, &helm.api_versions));
    let key = context.tools_version().await?.with(workspace.key()).with_json(&(
        &folder,
        &arguments,
        &pulls.commands,
        target.kube_version,
    ));
    let key = if chart_reads.capabilities { key.with(target.api_digest) } else { key };
    let key = if chart_reads.release || !release.is_valid() { release.add_to(key) } else { key };

    let inputs = workspace.content();
    let render = || async {
        arguments.extend(release.flags().chain(target.flags("")));
        let job = Job {
            tool: Tool::Helm { arguments, pulls: pulls.commands },
            folder,
            environment: context.proxy_variables(),
        };
        context.generate(&context.renders().runner, job, workspace).await
    };
    let slot = Slot { key, volatile: chart.values.volatile || pulls.volatile };
    Ok(Output { manifests: sharing::render(context, slot, render).await?, inputs })
}

struct HelmRelease<'a> {
    name: &'a str,
    namespace: &'a str,
}

impl<'a> HelmRelease<'a> {
    fn of(context: &'a Context, helm: &'a ApplicationSourceHelm) -> Self {
        let or = |own: &'a String, default| if own.is_empty() { default } else { own };
        let app = context.request.app;
        Self {
            name: or(&helm.release_name, &app.metadata.name),
            namespace: or(&helm.namespace, &app.spec.destination.namespace),
        }
    }

    /// Whether Helm is sure to accept the name.
    fn is_valid(&self) -> bool {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        self.name.len() <= 53
            && self.name.starts_with(is_plain)
            && self.name.ends_with(is_plain)
            && self.name.chars().all(|c| is_plain(c) || c == '-')
    }

    fn add_to(&self, key: Key) -> Key {
        key.with(self.name).with(self.namespace)
    }

    fn flags(&self) -> impl Iterator<Item = String> {
        let flags = [("name-template", self.name), ("namespace", self.namespace)].into_iter();
        flags
            .filter(|(_, value)| !value.is_empty())
            .map(|(flag, value)| format!("--{flag}={value}"))
    }
}

fn inline_values(
    context: &Context,
    helm: &ApplicationSourceHelm,
    workspace: &mut Workspace,
) -> Option<String> {
    let text = match helm.values_object.as_ref().filter(|object| !object.is_null()) {
        Some(object) => yaml::write(object),
        None if helm.values.is_empty() => return None,
        None => helm.values.clone(),
    };
    workspace.files.insert(INLINE_VALUES.into(), text.into());
    Some(values::values_flag(&path::relative(&context.working_folder(), INLINE_VALUES)))
}

fn set_flag(context: &Context, parameter: &HelmParameter) -> String {
    let flag = if parameter.force_string { "set-string" } else { "set" };
    format!("--{flag}={}={}", parameter.name, escape_commas(&context.substitute(&parameter.value)))
}

/// To Helm a comma starts the next parameter, except within `{a,list}`.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.into();
    }
    value.split(r"\,").map(|part| part.replace(',', r"\,")).collect::<Vec<_>>().join(r"\,")
}

fn switches(helm: &ApplicationSourceHelm) -> impl Iterator<Item = String> {
    let switches = [
        (!helm.skip_crds, "--include-crds"),
        (helm.skip_tests, "--skip-tests"),
        (helm.skip_schema_validation, "--skip-schema-validation"),
    ];
    switches.into_iter().filter(|(on, _)| *on).map(|(_, flag)| flag.into())
}
