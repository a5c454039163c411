//! `argosy plan`: what a change in a Git checkout would do to every cluster.
//!
//! ```text
//!  base ─► definitions ─► fleet ─┐  content keys   ┌─ objects ─► grouped diffs ─┐
//!                                ├───► compare ────┤                            ├─► report
//!  head ─► definitions ─► fleet ─┘  skip the equal └─ warnings ─────────────────┘
//! ```
//!
//! A fleet is generated, not rendered. Only Applications whose inputs differ are rendered, and
//! those that may define more Applications.

mod compare;
mod definitions;
mod fleet;
mod objects;
mod outcome;
mod report;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use argosy_model::RepoKey;
use argosy_sources::{LocalRepos, Sources, SourcesOptions, WorkingCopy};

use self::definitions::Definitions;
use self::fleet::{Fleet, Scene};
use self::outcome::Plan;

#[derive(clap::Args)]
pub struct Args {
    /// The revision that the change is to be merged into
    #[arg(long, value_name = "REV")]
    base: String,
    /// The revision with the change [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// A file of clusters, projects or settings. If these files hold Applications or
    /// ApplicationSets, the checkout is not searched for more
    #[arg(short, long = "file", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,
    /// A URL by which Applications know this repository [default: those of its remotes]
    #[arg(long = "repo-url", value_name = "URL")]
    repo_urls: Vec<String>,
    /// The control namespace
    #[arg(short, long, env = "ARGOSY_NAMESPACE", default_value = "argocd")]
    namespace: String,
    /// Do not read clusters, projects and settings from the kubeconfig's cluster
    #[arg(long)]
    no_kubeconfig: bool,
    /// A folder of plugins' YAML files. Their commands run as you
    #[arg(long, value_name = "DIR")]
    plugin_dir: Option<PathBuf>,
    #[arg(short, long, default_value = "text")]
    output: report::Output,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let plan = Box::pin(plan(&args)).await?;
    std::io::stdout().write_all(args.output.print(&plan).as_bytes())?;
    Ok(plan.exit_code().into())
}

async fn plan(args: &Args) -> anyhow::Result<Plan> {
    let copy =
        WorkingCopy::open(Path::new("."), &args.base).context("run this in a Git checkout")?;
    let revisions = [Some(args.base.as_str()), args.head.as_deref()];
    let [base, head] = revisions.map(|revision| Definitions::read(&copy, revision, &args.files));
    let (mut base, mut head, mut plan) = (base?, head?, Plan::default());
    definitions::require_files(&args.files, [&base, &head])?;

    let mut knows_clusters = base.has_clusters() || head.has_clusters();
    if !knows_clusters && !args.no_kubeconfig && definitions::has_kubeconfig() {
        match definitions::from_cluster(&args.namespace).await {
            Ok(objects) => {
                base.add_beneath(&objects);
                head.add_beneath(&objects);
                knows_clusters = true;
            }
            Err(error) => {
                plan.notes.push(format!("could not read the kubeconfig's cluster: {error:#}"));
            }
        }
    }

    if !base.has_roots() && !head.has_roots() {
        let deployed = if args.no_kubeconfig || !definitions::has_kubeconfig() {
            Vec::new()
        } else {
            definitions::roots_in_cluster(&args.namespace)
                .await
                .context("could not read the cluster's Applications")?
        };
        anyhow::ensure!(
            !deployed.is_empty(),
            "found no Application or ApplicationSet in the checkout or the cluster; give them with -f"
        );

        base.add_beneath(&deployed);
        head.add_beneath(&deployed);
    }

    let urls = own_urls(args, &copy, [&base, &head], &mut plan);
    let options =
        SourcesOptions { plugin_dir: args.plugin_dir.clone(), ..SourcesOptions::default() };
    let sources = Sources::offline_with(options, head.documents.config(&args.namespace))?;
    let scene = |definitions: &Definitions| {
        let local = LocalRepos::of_snapshot(&copy, &definitions.files, &urls);
        let own = urls.iter().map(|url| RepoKey::new(url)).collect();
        Scene::new(sources.with_local(local), definitions, &args.namespace, own, knows_clusters)
    };

    let (base, head) =
        tokio::join!(Fleet::gather(scene(&base), base), Fleet::gather(scene(&head), head));
    compare::fleets(&base, &head, &mut plan).await;
    plan.renders = sources.renders();
    Ok(plan)
}

/// The repositories that the checkout stands for. None means all: a checkout whose remotes no
/// Application names would otherwise be reported as changing nothing.
fn own_urls(
    args: &Args,
    copy: &WorkingCopy,
    sides: [&Definitions; 2],
    plan: &mut Plan,
) -> Vec<String> {
    if !args.repo_urls.is_empty() {
        return args.repo_urls.clone();
    }

    let named: HashSet<_> = sides.iter().flat_map(|side| side.repositories()).collect();
    let remotes = copy.remotes();
    if remotes.iter().any(|url| named.contains(&RepoKey::new(url))) {
        return remotes;
    }

    if named.len() > 1 {
        plan.notes.push("no Application names a remote of this checkout, so it stands for every Git repository; see --repo-url".into());
    }
    Vec::new()
}
