//! The programs pinned in `tools/pinned.txt`, installed on first use.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    path::PathBuf,
    process::{Command, Stdio},
};

use parking_lot::Mutex;

const INSTALLER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/install.py");

pub fn path(program: &str) -> PathBuf {
    folder_of(program).join(program)
}

/// A command for a pinned program, kept away from the user's own clusters.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(path(program));
    crate::cli::isolate(&mut command);
    command
}

/// The same for a program that every system has, such as `tar`.
pub fn system_command(program: &str) -> Command {
    let mut command = Command::new(program);
    crate::cli::isolate(&mut command);
    command
}

/// This process's `PATH`, after the folders of these programs.
pub fn search_path(programs: &[&str]) -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let pinned = programs.iter().map(|program| folder_of(program));
    env::join_paths(pinned.chain(env::split_paths(&inherited)))
        .expect("a folder's name has a colon")
}

fn folder_of(program: &str) -> PathBuf {
    static FOLDERS: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    FOLDERS.lock().entry(program.to_owned()).or_insert_with(|| install(program, &[])).clone()
}

/// A program from another list of pins.
pub fn pinned_in(pins: &str, program: &str) -> PathBuf {
    install(program, &["--pins", pins]).join(program)
}

fn install(program: &str, flags: &[&str]) -> PathBuf {
    let output = Command::new("python3")
        .args([INSTALLER, program])
        .args(flags)
        .stderr(Stdio::inherit())
        .output();
    let output = output.expect("could not run python3, which installs the pinned tools");
    assert!(output.status.success(), "could not install {program}");
    String::from_utf8_lossy(&output.stdout).trim_end().into()
}
