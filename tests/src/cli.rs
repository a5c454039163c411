//! Running `argosy`, and other commands that end by themselves.

use std::{
    env,
    io::Write,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
};

use serde_json::Value;

use crate::{sandbox, scratch_dir, tools};

/// `$ARGOSY`, or else the binary in the target folder that this program was built in.
pub fn argosy_binary() -> PathBuf {
    let built = || {
        let this = env::current_exe().ok()?;
        this.ancestors().skip(1).take(2).map(|dir| dir.join("argosy")).find(|path| path.is_file())
    };
    let found = env::var_os("ARGOSY").map(PathBuf::from).or_else(built);
    found.and_then(|path| path.canonicalize().ok()).expect("argosy is not built: run `make test`")
}

/// The binary with an empty home folder, no cluster, and the programs that it runs on its `PATH`.
pub fn argosy() -> Command {
    let mut command = Command::new(argosy_binary());
    isolate(&mut command);
    command.env("PATH", tools::search_path(&["helm", "kustomize", "gpg"]));
    command
}

/// Keeps the user's clusters, credentials and settings from a command.
pub(crate) fn isolate(command: &mut Command) {
    let home = scratch_dir("home");
    command.env_clear().env("HOME", &home).env("KUBECONFIG", home.join("no-kubeconfig"));
    let kept = ["PATH", "TMPDIR", "RUST_BACKTRACE", "LLVM_PROFILE_FILE"];
    command.envs(kept.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
}

#[derive(Clone, Debug)]
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end, with this text as its input.
pub fn finish(command: &mut Command, input: &str) -> Finished {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.process_group(sandbox::process_group()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("could not start {command:?}: {error}"));
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // A command may end without reading its input.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output().expect("could not read a command's output")
    });

    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Finished {
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Finished {
    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The message of a command that must have failed, without crashing.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(!matches!(self.code, None | Some(0 | 101)), "expected a refusal: {self:?}");
        self.stderr
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.success()).expect("the output is not JSON")
    }
}
