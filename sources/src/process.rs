//! Child processes with a deadline, capped output and no survivors.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::limits::{MB, MESSAGE_BYTES, OUTPUT_BYTES};

#[derive(Debug, thiserror::Error)]
pub(crate) enum ProcessError {
    #[error("{0} is not installed: it was not found on PATH")]
    NotInstalled(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it did not finish within {} s", .0.as_secs())]
    Deadline(Duration),
    #[error("it printed more than the limit of {} MB", OUTPUT_BYTES / MB)]
    TooMuchOutput,
    /// The program's own message.
    #[error("{0}")]
    Failed(String),
}

pub(crate) struct Output {
    pub status: std::process::ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn into_stdout(self) -> Result<Vec<u8>, ProcessError> {
        match (self.status.success(), self.stderr.is_empty()) {
            (true, _) => Ok(self.stdout),
            (false, true) => Err(ProcessError::Failed(format!("it ended with {}", self.status))),
            (false, false) => Err(ProcessError::Failed(self.stderr)),
        }
    }
}

pub(crate) fn search_path() -> std::ffi::OsString {
    std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into())
}

/// An absolute path lets the standard library spawn without forking this process's memory.
pub(crate) fn locate(program: &str, path: &OsStr) -> Result<PathBuf, ProcessError> {
    let runs = |file: &Path| {
        file.metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    let found = std::env::split_paths(path).map(|dir| dir.join(program)).find(|file| runs(file));
    Ok(std::path::absolute(found.ok_or_else(|| ProcessError::NotInstalled(program.into()))?)?)
}

/// Runs `command` in a process group of its own, which is killed unless it ends in time.
pub(crate) async fn run(
    command: &mut Command,
    input: &[u8],
    deadline: Duration,
) -> Result<Output, ProcessError> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut group = Group(command.spawn()?);
    let finished = tokio::time::timeout(deadline, converse(&mut group.0, input)).await;
    finished.map_err(|_| ProcessError::Deadline(deadline))?
}

struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // A child that was waited for has no id, so a recycled one is never signalled.
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(pid, Signal::KILL);
        }
    }
}

async fn converse(child: &mut Child, input: &[u8]) -> Result<Output, ProcessError> {
    let stdin = child.stdin.take();
    let feed = async move {
        if let Some(mut stdin) = stdin {
            // A program that stops reading explains itself on stderr.
            let _ = stdin.write_all(input).await;
        }
        Ok(())
    };

    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let ((), stdout, stderr) = tokio::try_join!(feed, read_capped(stdout), read_tail(stderr))?;
    Ok(Output { status: child.wait().await?, stdout, stderr })
}

async fn read_capped(pipe: Option<impl AsyncRead + Unpin>) -> Result<Vec<u8>, ProcessError> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() > OUTPUT_BYTES { Err(ProcessError::TooMuchOutput) } else { Ok(bytes) }
}

/// Programs print the cause last, after any warnings.
async fn read_tail(pipe: Option<impl AsyncRead + Unpin>) -> Result<String, ProcessError> {
    let mut tail = Vec::new();
    if let Some(mut pipe) = pipe {
        while pipe.read_buf(&mut tail).await? > 0 {
            tail.drain(..tail.len().saturating_sub(MESSAGE_BYTES));
        }
    }
    Ok(String::from_utf8_lossy(&tail).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn shell(script: &str, deadline: Duration) -> Result<Vec<u8>, ProcessError> {
        run(Command::new("/bin/sh").args(["-c", script]), b"in", deadline).await?.into_stdout()
    }

    #[tokio::test]
    async fn a_program_ends_in_its_output_its_message_or_a_limit() {
        let long = Duration::from_mins(1);
        assert_eq!(shell("cat", long).await.unwrap(), b"in");
        let failed = shell("echo no luck >&2; exit 3", long).await.unwrap_err();
        assert_eq!(failed.to_string(), "no luck");
        assert!(matches!(shell("yes", long).await, Err(ProcessError::TooMuchOutput)));
        let hung = shell("sleep 600 & wait", Duration::from_millis(50)).await;
        assert!(matches!(hung, Err(ProcessError::Deadline(_))));
    }
}
