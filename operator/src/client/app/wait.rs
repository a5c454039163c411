//! Following an Application until it reaches a state, with its progress on standard error.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, bail};
use argosy_model::{Application, HealthStatusCode, Resource, SyncStatusCode};
use futures::TryStreamExt;
use futures::future::join_all;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish};

use super::{Name, Selection, describe};
use crate::client::api::{Address, Api, Refused};
use crate::client::output::say;

const RECONNECTIONS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub(super) selection: Selection,
    #[command(flatten)]
    goal: Goal,
    #[command(flatten)]
    timeout: Timeout,
}

#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "flags")]
pub struct Goal {
    /// Until it is Synced
    #[arg(long)]
    sync: bool,
    /// Until it is Healthy
    #[arg(long)]
    health: bool,
    /// Until it is Suspended, or in another health state that is asked for
    #[arg(long)]
    suspended: bool,
    /// Until it is Degraded, or in another health state that is asked for
    #[arg(long)]
    degraded: bool,
    /// Until no operation is pending
    #[arg(long)]
    operation: bool,
    /// Until it is gone
    #[arg(long)]
    delete: bool,
}

#[derive(clap::Args)]
pub struct Timeout {
    /// Give up after this many seconds; 0 means never
    #[arg(long, default_value = "0", value_name = "SECONDS")]
    timeout: u64,
}

impl Args {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let usual = Goal { sync: true, health: true, ..Goal::idle() };
        let goal = if self.goal == Goal::default() { usual } else { self.goal };
        let wait = async |name: &Name| {
            let app = self.timeout.on(until(api, name, goal, 0)).await?;
            say(format_args!(
                "{name}: {}",
                if goal.delete { "deleted".to_owned() } else { headline(&app) }
            ))
        };

        let names = self.selection.resolve(api).await?;
        all_succeeded(&names, join_all(names.iter().map(wait)).await)
    }
}

pub fn all_succeeded(names: &[Name], outcomes: Vec<anyhow::Result<()>>) -> anyhow::Result<()> {
    let failures = names
        .iter()
        .zip(outcomes)
        .filter_map(|(name, outcome)| Some(format!("{name}: {:#}", outcome.err()?)));
    let failures: Vec<_> = failures.collect();
    anyhow::ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

impl Timeout {
    pub async fn on<T>(&self, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let limit =
            if self.timeout == 0 { Duration::MAX } else { Duration::from_secs(self.timeout) };
        let outcome = tokio::time::timeout(limit, work).await;
        outcome.ok().with_context(|| {
            format!("timed out after {} s; `argosy app why` says what it waits for", self.timeout)
        })?
    }
}

impl Goal {
    pub fn idle() -> Self {
        Self { operation: true, ..Self::default() }
    }

    pub fn gone() -> Self {
        Self { delete: true, ..Self::default() }
    }

    fn is_met_by(self, app: &Application) -> bool {
        let healths = [
            (self.health, HealthStatusCode::Healthy),
            (self.suspended, HealthStatusCode::Suspended),
            (self.degraded, HealthStatusCode::Degraded),
        ];
        let mut wanted = healths.into_iter().filter(|(asked, _)| *asked).peekable();
        let busy = app.operation.is_some()
            || app.status.operation_state.as_ref().is_some_and(|state| !state.phase.is_finished());

        (wanted.peek().is_none() || wanted.any(|(_, health)| health == app.status.health.status))
            && (!self.sync || app.status.sync.status == SyncStatusCode::Synced)
            && !(self.operation && busy)
            && !self.delete
    }
}

/// Versions before `since` do not count: another replica's watch may be behind.
pub async fn until(api: &Api, name: &Name, goal: Goal, since: u64) -> anyhow::Result<Application> {
    let mut progress = Progress::new(name);
    for _ in 0..RECONNECTIONS {
        match follow(api, name, goal, since, &mut progress).await {
            Ok(Some(app)) => return Ok(app),
            Err(error)
                if progress.shown.is_empty() || error.is::<Refused>() || error.is::<GaveUp>() =>
            {
                return Err(error);
            }
            _ => tokio::time::sleep(Duration::from_secs(2)).await,
        }
    }

    bail!("the connection to the server keeps breaking")
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct GaveUp(&'static str);

/// `None` if the stream ends first.
async fn follow(
    api: &Api,
    name: &Name,
    goal: Goal,
    since: u64,
    progress: &mut Progress<'_>,
) -> anyhow::Result<Option<Application>> {
    let address = Address::new(&["stream", "applications"])
        .with("name", [&name.name])
        .with("appNamespace", &name.namespace);
    let mut events = api.stream(address).await?;
    let mut was_degraded = match name.get(api).await {
        Err(error) if goal.delete && error.is::<Refused>() => {
            return Ok(Some(Application::default()));
        }
        found => found?.status.health.status == HealthStatusCode::Degraded,
    };

    while let Some(mut event) = events.try_next().await? {
        let app = Application::from_value(event["application"].take())?;
        if event["type"] == "DELETED" {
            return if goal.delete {
                Ok(Some(app))
            } else {
                Err(GaveUp("it has been deleted").into())
            };
        }
        if app.metadata.resource_version.parse().is_ok_and(|version: u64| version < since) {
            continue;
        }
        progress.show(&app);
        let degraded = app.status.health.status == HealthStatusCode::Degraded;
        if goal.is_met_by(&app) {
            return Ok(Some(app));
        } else if goal.health && degraded && !was_degraded {
            return Err(GaveUp("it has become Degraded").into());
        }
        was_degraded = degraded;
    }

    Ok(None)
}

fn headline(app: &Application) -> String {
    let running = app.status.operation_state.as_ref().filter(|state| !state.phase.is_finished());
    let step = running
        .filter(|state| !state.message.is_empty())
        .map(|state| format!(", {}", state.message))
        .unwrap_or_default();
    format!("{}, {}{step}", app.status.sync.status, app.status.health.status)
        .replace(char::is_control, " ")
}

/// A line for each change of a resource and, on a terminal, a spinner below them.
struct Progress<'a> {
    name: &'a Name,
    spinner: ProgressBar,
    shown: HashSet<String>,
}

impl<'a> Progress<'a> {
    fn new(name: &'a Name) -> Self {
        static SPINNERS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
        let spinner =
            SPINNERS.add(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
        spinner.enable_steady_tick(Duration::from_millis(100));
        Self { name, spinner, shown: HashSet::new() }
    }

    fn show(&mut self, app: &Application) {
        let words = |cells: &[String]| {
            cells.iter().filter(|cell| !cell.is_empty()).cloned().collect::<Vec<_>>().join(" ")
        };
        let mut lines: Vec<_> = app
            .status
            .resources
            .iter()
            .map(|resource| words(&describe::resource(resource)))
            .collect();

        lines.push(headline(app));
        for line in lines.iter().filter(|line| !self.shown.contains(*line)) {
            let (time, line) =
                (chrono::Local::now().format("%T"), line.replace(char::is_control, " "));
            self.spinner.suspend(|| eprintln!("{time} {}: {line}", self.name));
        }

        self.spinner.set_message(format!("{}: {}", self.name, headline(app)));
        self.shown = lines.into_iter().collect();
    }
}
