//! A real Gitea, whose pages hold three items so that paging matters.

use std::{fs, path::PathBuf, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{Process, finish, free_port, http, scratch_dir, tools};

pub struct Gitea {
    pub url: String,
    /// The token of its administrator, `tester`.
    pub token: String,
    pub home: PathBuf,
    _process: Process,
}

impl Gitea {
    pub fn start() -> Self {
        let (home, port) = (scratch_dir("gitea"), free_port());
        let url = format!("http://127.0.0.1:{port}");
        fs::write(home.join("app.ini"), settings(&home.to_string_lossy(), port))
            .expect("could not write app.ini");

        let gitea = |arguments: &str| -> Command {
            let mut command = tools::command("gitea");
            command.arg("--config").arg(home.join("app.ini")).args(arguments.split(' '));
            command.env("HOME", &home).env("GITEA_WORK_DIR", &home);
            command.env("GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT", "true");
            command
        };

        let process = Process::spawn(&mut gitea("web"), home.join("gitea.log"));
        process
            .wait_until(|| http().get(format!("{url}/api/v1/version")).send()?.error_for_status());

        let user = "--admin --username=tester --email=tester@example.com --random-password";
        finish(&mut gitea(&format!("admin user create {user} --must-change-password=false")), "")
            .success();

        let token = finish(
            &mut gitea("admin user generate-access-token --username=tester --scopes=all --raw"),
            "",
        );
        let token = token.success().lines().last().expect("Gitea printed no token").to_owned();
        Self { url, token, home, _process: process }
    }

    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let request = http()
            .request(method.parse().expect("not a method"), format!("{}/api/v1{path}", self.url));
        let reply =
            request.bearer_auth(&self.token).json(&body).send().expect("Gitea did not answer");
        let (status, text) = (reply.status(), reply.text().unwrap_or_default());
        assert!(status.is_success(), "{method} {path}: {status} {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// A private repository whose branch `main` has a README.
    #[track_caller]
    pub fn add_repo(&self, organization: &str, name: &str) {
        let repo =
            json!({"name": name, "auto_init": true, "default_branch": "main", "private": true});
        self.api("POST", &format!("/orgs/{organization}/repos"), repo);
    }

    /// Commits a file to `main` of `owner/name`, or to a new branch off it. Returns the commit.
    #[track_caller]
    pub fn add_file(&self, repo: &str, path: &str, new_branch: &str) -> String {
        let file = json!({"branch": "main", "new_branch": new_branch, "content": BASE64_STANDARD.encode("{}")});
        let added = self.api("POST", &format!("/repos/{repo}/contents/{path}"), file);
        added["commit"]["sha"].as_str().expect("no commit").to_owned()
    }
}

fn settings(home: &str, port: u16) -> String {
    format!(
        "WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {home}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[api]
MAX_RESPONSE_ITEMS = 3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"
    )
}
