//! An `argosy run` process.

use std::{
    path::PathBuf,
    process::{Command, ExitStatus},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;
use serde_json::json;

use crate::{
    Process, Repo, argosy, free_port, http,
    process::{read_log, tail},
    scratch_dir,
};

/// Its ports, cache folder and log stay the same across restarts.
pub struct Operator {
    /// The API, webhooks and web pages: `http://127.0.0.1:PORT`
    pub url: String,
    pub metrics_url: String,
    pub cache_dir: PathBuf,
    log: PathBuf,
    flags: Mutex<Vec<String>>,
    variables: Mutex<Vec<(String, String)>>,
    process: Mutex<Option<Arc<Process>>>,
}

impl Operator {
    /// It does not run until it is started.
    pub fn new(namespace: &str, kubeconfig: PathBuf) -> Self {
        let home = scratch_dir(&format!("operator-{namespace}"));
        let [api, metrics] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
        let cache_dir = home.join("cache");
        let flags = vec![
            format!("--namespace={namespace}"),
            format!("--listen={api}"),
            format!("--metrics-listen={metrics}"),
            format!("--cache-dir={}", cache_dir.display()),
            "--insecure".to_owned(),
        ];

        Self {
            url: format!("http://{api}"),
            metrics_url: format!("http://{metrics}"),
            cache_dir,
            log: home.join("argosy.log"),
            flags: Mutex::new(flags),
            variables: Mutex::new(vec![("KUBECONFIG".into(), kubeconfig.display().to_string())]),
            process: Mutex::default(),
        }
    }

    /// Sets `--name` or `--name=value` for later starts, in place of an earlier one of that name.
    pub fn flag(&self, flag: &str) -> &Self {
        self.without_flag(flag_name(flag)).flags.lock().push(flag.to_owned());
        self
    }

    pub fn without_flag(&self, name: &str) -> &Self {
        self.flags.lock().retain(|flag| flag_name(flag) != name);
        self
    }

    /// Sets an environment variable for later starts.
    pub fn env(&self, name: &str, value: impl Into<String>) -> &Self {
        self.variables.lock().push((name.to_owned(), value.into()));
        self
    }

    pub fn command(&self) -> Command {
        let mut command = argosy();
        command.arg("run").args(self.flags.lock().iter()).envs(self.variables.lock().clone());
        command
    }

    /// Starts it, killing an earlier process first, and waits until it is ready.
    #[track_caller]
    pub fn start(&self) {
        let ready = format!("{}/readyz", self.metrics_url);
        self.spawn().wait_until(|| http().get(&ready).send()?.error_for_status().map(drop));
    }

    /// Starts it without waiting, as for a start that is meant to fail.
    pub fn spawn(&self) -> Arc<Process> {
        self.kill();
        let process = Arc::new(Process::spawn(&mut self.command(), &self.log));
        self.process.lock().insert(process).clone()
    }

    /// SIGKILL.
    pub fn kill(&self) {
        if let Some(process) = self.process.lock().take() {
            process.kill();
        }
    }

    /// Sends SIGTERM and waits.
    #[track_caller]
    pub fn terminate(&self) -> ExitStatus {
        self.process().terminate()
    }

    pub fn pause(&self) {
        self.process().pause();
    }

    pub fn resume(&self) {
        self.process().resume();
    }

    #[track_caller]
    pub fn process(&self) -> Arc<Process> {
        self.process.lock().clone().expect("the operator has not been started")
    }

    /// Sends it GitHub's push event for the repository's current branch.
    #[track_caller]
    pub fn announce(&self, repo: &Repo) {
        let page = repo.url.trim_end_matches(".git");
        // Without the parent and the files, the benchmark's Argo CD would render every service.
        let parents = repo.git(&["show", "--no-patch", "--format=%P"]);
        let files = repo.git(&["show", "--name-only", "--format="]);
        let event = json!({
            "ref": repo.git(&["symbolic-ref", "HEAD"]),
            "before": parents.split_whitespace().next(),
            "after": repo.head(),
            "commits": [{"modified": files.lines().collect::<Vec<_>>()}],
            "repository": {"html_url": page, "clone_url": repo.url, "default_branch": "main"},
        });

        let request = http().post(format!("{}/api/webhook", self.url)).json(&event);
        let reply = request.header("x-github-event", "push").send();
        reply.and_then(reqwest::blocking::Response::error_for_status).expect("the webhook failed");
    }

    /// Everything that it has written, in all its runs.
    pub fn logs(&self) -> String {
        read_log(&self.log)
    }

    /// The text of `/metrics`.
    #[track_caller]
    pub fn metrics(&self) -> String {
        let reply = http().get(format!("{}/metrics", self.metrics_url)).send();
        reply
            .and_then(|reply| reply.error_for_status()?.text())
            .expect("could not read the metrics")
    }

    /// The sum of a metric's series that have all these labels, each written as `key="value"`.
    #[track_caller]
    pub fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let metrics = self.metrics();
        let samples = metrics.lines().filter_map(|line| line.rsplit_once(' '));
        samples
            .filter(|(series, _)| series.split('{').next() == Some(name))
            .filter(|(series, _)| labels.iter().all(|label| series.contains(label)))
            .filter_map(|(_, value)| value.parse::<f64>().ok())
            .sum()
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("The operator's log ends:\n{}", tail(&self.logs(), 40));
        }
    }
}

fn flag_name(flag: &str) -> &str {
    flag.split_once('=').map_or(flag, |(name, _)| name)
}
