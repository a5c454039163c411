use std::{fs, path::Path, process::Command};

use argosy_tests::{Process, eventually, finish, listening, scratch_dir};

fn demo(temporary_folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_demo"));
    command.env("TMPDIR", temporary_folder).env_remove("KEEP_LOGS");
    command
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

#[test]
fn the_demo_tells_its_story_and_leaves_the_users_kubeconfig_alone() {
    let (folder, kubeconfig) = (scratch_dir("tmp"), scratch_dir("user").join("kubeconfig"));
    fs::write(&kubeconfig, "not to be read or written").unwrap();
    let story = finish(demo(&folder).arg("--once").env("KUBECONFIG", &kubeconfig), "").success();
    assert_eq!(story.matches("is healthy at").count(), 8, "{story}");
    assert!(story.contains("was rolled back in dev"), "{story}");
    assert_eq!(fs::read_to_string(kubeconfig).unwrap(), "not to be read or written");
    eventually(|| is_empty(&folder));
}

#[test]
fn a_killed_run_leaves_no_server_or_file_behind() {
    let folder = scratch_dir("tmp");
    let process = Process::spawn(&mut demo(&folder), scratch_dir("demo").join("demo.log"));
    let port = process.wait_until(|| api_server_port(&folder).filter(|port| listening(*port)));
    process.kill();
    eventually(|| !listening(port) && is_empty(&folder));
}

/// From the first kubeconfig that a run has written in this temporary folder.
fn api_server_port(folder: &Path) -> Option<u16> {
    let run = fs::read_dir(folder).ok()?.next()?.ok()?.path();
    let mut homes = fs::read_dir(run).ok()?.flatten();
    let config = homes.find_map(|home| fs::read(home.path().join("admin.kubeconfig")).ok())?;
    let config: serde_json::Value = serde_json::from_slice(&config).ok()?;
    config["clusters"][0]["cluster"]["server"].as_str()?.rsplit_once(':')?.1.parse().ok()
}
