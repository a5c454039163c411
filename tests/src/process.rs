//! A child process with a log file.

use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    time::Duration,
};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use crate::{Outcome, eventually, eventually_within, sandbox};

/// It is killed when dropped, and in any case when the run ends, along with its children.
pub struct Process {
    child: Mutex<Child>,
    log: PathBuf,
}

impl Process {
    /// Appends both output streams to `log`.
    pub fn spawn(command: &mut Command, log: impl AsRef<Path>) -> Self {
        let log = log.as_ref().to_owned();
        let open = || File::options().create(true).append(true).open(&log).expect("no log file");
        command.stdin(Stdio::null()).stdout(open()).stderr(open());
        let child = command.process_group(sandbox::process_group()).spawn();
        let child = child.unwrap_or_else(|error| panic!("could not start {command:?}: {error}"));
        Self { child: Mutex::new(child), log }
    }

    pub fn id(&self) -> u32 {
        self.child.lock().id()
    }

    /// `None` while it runs.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child.lock().try_wait().expect("could not ask for an exit status")
    }

    /// As `eventually`, with time for a slow start, but fails at once if the process exits.
    #[track_caller]
    pub fn wait_until<O: Outcome>(&self, mut check: impl FnMut() -> O) -> O::Value {
        eventually_within(Duration::from_mins(4), || {
            if let Some(status) = self.exit_status() {
                panic!("a process ended early ({status}):\n{}", tail(&self.log(), 40));
            }
            check()
                .into_result()
                .map_err(|last| format!("{last}, waiting on {}", self.log.display()))
        })
    }

    #[track_caller]
    pub fn wait_for_exit(&self) -> ExitStatus {
        eventually(|| self.exit_status())
    }

    /// SIGKILL.
    pub fn kill(&self) {
        let mut child = self.child.lock();
        if child.kill().is_ok() {
            child.wait().ok();
        }
    }

    /// Sends SIGTERM and waits.
    #[track_caller]
    pub fn terminate(&self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait_for_exit()
    }

    /// SIGSTOP: its connections stay open and fall silent.
    pub fn pause(&self) {
        self.signal(Signal::STOP);
    }

    pub fn resume(&self) {
        self.signal(Signal::CONT);
    }

    pub fn log(&self) -> String {
        read_log(&self.log)
    }

    fn signal(&self, signal: Signal) {
        let mut child = self.child.lock();
        // The id of a process that has been waited for may belong to another by now.
        if matches!(child.try_wait(), Ok(None)) {
            kill_process(Pid::from_child(&child), signal).expect("could not send a signal");
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) fn read_log(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

pub(crate) fn tail(text: &str, count: usize) -> String {
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
