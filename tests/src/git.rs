//! Repositories, served over Git's smart HTTP protocol.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Seek, Write},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, LazyLock},
};

use argosy_model::yaml;
use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use serde_json::Value;

use crate::{Recorder, Reply, Request, finish, scratch_dir};

/// What a commit puts at a path. Text, bytes, a manifest and a list of manifests convert to it.
#[derive(Clone, Debug)]
pub enum Content {
    File(Vec<u8>),
    Symlink(PathBuf),
    Deleted,
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::File(text.into())
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::File(text.into())
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self::File(bytes)
    }
}

/// An array becomes one YAML document for each element.
impl From<Value> for Content {
    fn from(value: Value) -> Self {
        let documents = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        documents.iter().map(yaml::write).collect::<Vec<_>>().join("---\n").into()
    }
}

#[derive(Clone, Default)]
struct Access {
    password: Option<String>,
    down: bool,
}

type AccessByName = Arc<Mutex<BTreeMap<String, Access>>>;

pub struct GitServer {
    /// Its address, and the requests that it has answered.
    pub http: Recorder,
    root: PathBuf,
    access: AccessByName,
}

impl GitServer {
    pub fn shared() -> &'static Self {
        static SERVER: LazyLock<GitServer> = LazyLock::new(GitServer::start);
        &SERVER
    }

    pub fn start() -> Self {
        let (root, access) = (scratch_dir("git"), AccessByName::default());
        let (served, rules) = (root.clone(), access.clone());
        let http = Recorder::answering(move |request| {
            refusal(request, &rules)
                .or_else(|| large_file(&served, request))
                .unwrap_or_else(|| run_backend(&served, request))
        });
        Self { http, root, access }
    }

    /// An empty repository at `/org/NAME.git`, on the branch `main`.
    pub fn repo(&self, name: &str) -> Repo {
        let repo = Repo {
            url: format!("{}/org/{name}.git", self.http.url),
            directory: self.root.join(format!("org/{name}.git")),
            name: name.to_owned(),
            access: self.access.clone(),
        };

        fs::create_dir_all(&repo.directory).expect("could not make the repository's folder");
        repo.git(&["init", "--quiet", "--template=", "--initial-branch=main"]);
        let config = File::options().append(true).open(repo.directory.join(".git/config"));
        config.and_then(|mut file| file.write_all(REPO_CONFIG)).expect("could not configure");
        self.access.lock().insert(name.to_owned(), Access::default());
        repo
    }

    /// The requests that one repository has answered.
    pub fn requests_for(&self, repo: &Repo) -> Vec<Request> {
        self.http.at(&format!("/org/{}.git", repo.name))
    }
}

const REPO_CONFIG: &[u8] = b"
[user]
name = Tester
email = tester@example.com
[http]
receivepack = true
[receive]
denyCurrentBranch = updateInstead
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
[gc]
auto = 0
[maintenance]
auto = false
";

/// The folder is both a working tree and what the server serves.
#[derive(Clone)]
pub struct Repo {
    pub url: String,
    pub directory: PathBuf,
    name: String,
    access: AccessByName,
}

impl Repo {
    /// Runs git in the repository, and returns its trimmed output.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        finish(git().args(arguments).current_dir(&self.directory), "").success().trim().to_owned()
    }

    /// Commits these changes to the current branch, and returns the commit's id.
    pub fn commit<P: AsRef<Path>, C: Into<Content>>(
        &self,
        files: impl IntoIterator<Item = (P, C)>,
    ) -> String {
        for (path, content) in files {
            self.write(path, content);
        }
        self.commit_all("Change")
    }

    /// Changes the working tree only.
    pub fn write(&self, path: impl AsRef<Path>, content: impl Into<Content>) {
        let path = self.directory.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&path)).expect("could not make a folder");
        let removed = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        let written = match content.into() {
            Content::File(bytes) => fs::write(&path, bytes),
            Content::Symlink(target) => symlink(target, &path),
            Content::Deleted => removed,
        };
        written.unwrap_or_else(|error| panic!("could not change {}: {error}", path.display()));
    }

    pub fn commit_all(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.head()
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }

    /// With a password, only `git` and `x-access-token` are served, if they present it.
    pub fn set_password(&self, password: Option<&str>) {
        self.access.lock().entry(self.name.clone()).or_default().password =
            password.map(Into::into);
    }

    /// While it is down, every request gets 503.
    pub fn set_down(&self, down: bool) {
        self.access.lock().entry(self.name.clone()).or_default().down = down;
    }
}

/// Git without the user's configuration, hooks or signing keys.
fn git() -> Command {
    let mut command = Command::new("git");
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

fn refusal(request: &Request, rules: &AccessByName) -> Option<Reply> {
    let name = request.path.strip_prefix("/org/").and_then(|rest| rest.split_once(".git"));
    let Some(access) = name.and_then(|(name, _)| rules.lock().get(name).cloned()) else {
        return Some(Reply::new(404, "no such repository"));
    };
    if access.down {
        return Some(Reply::new(503, "down for maintenance"));
    }

    let password = access.password?;
    let expected = ["git", "x-access-token"]
        .map(|user| format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))));
    let challenge = Reply::new(401, "").header("www-authenticate", r#"Basic realm="git""#);
    expected.iter().all(|valid| valid != request.header("authorization")).then_some(challenge)
}

/// Git LFS's batch API, for the objects in a repository's `.git/large`.
fn large_file(root: &Path, request: &Request) -> Option<Reply> {
    let (repository, object) = request.path.split_once("/info/lfs/objects/")?;
    if object != "batch" {
        return Some(Reply::new(
            200,
            fs::read(root.join(&repository[1..]).join(".git/large").join(object)).ok()?,
        ));
    }

    let mut batch = request.json();
    for object in batch["objects"].as_array_mut()? {
        let address = format!(
            "http://{}{repository}/info/lfs/objects/{}",
            request.header("host"),
            object["oid"].as_str()?
        );
        object["actions"]["download"]["href"] = address.into();
    }

    Some(Reply::new(200, batch.to_string()).header("content-type", "application/vnd.git-lfs+json"))
}

/// Hands the request to `git http-backend`, a CGI program.
fn run_backend(root: &Path, request: &Request) -> Reply {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let mut input = tempfile::tempfile().expect("could not make a temporary file");
    input.write_all(&request.body).and_then(|()| input.rewind()).expect("could not keep a body");

    let mut backend = git();
    backend.arg("http-backend").stdin(input).env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("REQUEST_METHOD", &request.method),
        ("CONTENT_TYPE", request.header("content-type")),
        ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
        ("GIT_PROTOCOL", request.header("git-protocol")),
    ]);
    cgi_reply(&backend.output().expect("could not run git http-backend").stdout)
}

fn cgi_reply(output: &[u8]) -> Reply {
    let Some(end) = output.windows(4).position(|bytes| bytes == b"\r\n\r\n") else {
        return Reply::new(500, "git http-backend gave no answer");
    };

    let head = String::from_utf8_lossy(&output[..end]);
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    headers.fold(Reply::new(200, &output[end + 4..]), |reply, (name, value)| match name {
        "Status" => Reply { status: value[..3].parse().expect("an invalid status"), ..reply },
        _ => reply.header(name, value),
    })
}
