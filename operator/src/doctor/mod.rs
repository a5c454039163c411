//! `argosy doctor`: what would keep Argosy from working here, and what it would treat differently
//! from Argo CD. It writes nothing.

mod differences;
mod readiness;

use std::io::Write;
use std::process::ExitCode;

use argosy_cluster::{Client, Hub, Role, StartError};
use console::style;
use serde::Serialize;

use crate::documents::Format;
use crate::run::{backend, params};

#[derive(clap::Args)]
pub struct Args {
    /// The control namespace [default: the pod's or the kubeconfig's, else argocd]
    #[arg(long, short, env = "ARGOSY_NAMESPACE")]
    namespace: Option<String>,
    /// Check the rights of this user, such as system:serviceaccount:argocd:argosy
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// [default: text]
    #[arg(short, long)]
    output: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    Difference,
    Warning,
    Error,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    level: Level,
    message: String,
}

#[derive(Default)]
struct Report(Vec<Finding>);

impl Report {
    fn add(&mut self, check: &'static str, level: Level, message: impl Into<String>) {
        self.0.push(Finding { check, level, message: message.into() });
    }

    /// Adds the problems, or else says that all is well.
    fn add_all(
        &mut self,
        check: &'static str,
        level: Level,
        problems: Vec<String>,
        otherwise: &str,
    ) {
        if problems.is_empty() {
            self.add(check, Level::Ok, otherwise);
        }
        self.0.extend(problems.into_iter().map(|message| Finding { check, level, message }));
    }

    fn text(&self) -> String {
        let line = |Finding { check, level, message }: &Finding| {
            let label = match level {
                Level::Ok => style("ok     ").green(),
                Level::Difference => style("differs").cyan(),
                Level::Warning => style("warning").yellow(),
                Level::Error => style("error  ").red(),
            };
            format!("{label}  {check:13}  {}\n", message.replace(char::is_control, " "))
        };
        self.0.iter().map(line).collect::<Vec<_>>().concat()
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut report = Report::default();
    if let Err(error) = Box::pin(examine(&args, &mut report)).await {
        report.add("connection", Level::Error, format!("{error:#}"));
    }

    let text = args
        .output
        .map_or_else(|| report.text(), |format| format.value(&serde_json::json!(report.0)));
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(u8::from(report.0.iter().any(|finding| finding.level == Level::Error)).into())
}

async fn examine(args: &Args, report: &mut Report) -> anyhow::Result<()> {
    readiness::tools(report);
    let client = Client::from_environment().await.map_err(StartError::from)?;
    let namespace = args.namespace.as_deref();
    let checked =
        args.user.as_ref().map_or_else(|| client.clone(), |user| client.impersonating(user));
    let stored = params::stored(&client, namespace).await;
    let control = stored
        .as_ref()
        .map_or(namespace.unwrap_or("argocd"), |(run, _)| run.hub.namespace(&client));
    readiness::rights(&checked, control, report).await?;
    readiness::definitions(&client, control, report).await;

    let ((mut run, parameters), cache) = (stored?, tempfile::tempdir()?);
    run.cache_dir = Some(cache.path().to_owned());
    let options = run.hub.options(&client, Role::ReadOnly);
    let backend = backend(&Hub::connect_with(client, options).await?, &run)?;
    readiness::settings(&backend.hub, &run.reconciler.customizations()?, report);
    readiness::repositories(&backend, report).await;
    readiness::clusters(&backend.hub, report).await;

    let differences = differences::all(&backend, &parameters).await;
    report.add_all(
        "Argo CD",
        Level::Difference,
        differences,
        "nothing here is treated differently",
    );
    Ok(())
}
