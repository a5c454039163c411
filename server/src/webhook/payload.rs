//! What an event is about. The hosts differ only in where they put a repository's addresses.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// An event names a handful of addresses at most.
const MOST_URLS: usize = 16;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Notice {
    pub topic: Topic,
    /// The spellings of one repository's address.
    pub urls: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Topic {
    Push,
    PullRequests,
}

/// Only these fields are kept, however large the event is.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    #[serde(alias = "eventType")]
    object_kind: Option<String>,
    event_name: Option<String>,
    repository: Option<Addresses>,
    project: Option<Addresses>,
    #[serde(alias = "pullRequest", alias = "toRef")]
    resource: Option<Box<Part>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Addresses {
    #[serde(alias = "web_url", alias = "remoteUrl")]
    html_url: Option<String>,
    #[serde(alias = "git_http_url")]
    clone_url: Option<String>,
    #[serde(alias = "sshUrl")]
    ssh_url: Option<String>,
    git_ssh_url: Option<String>,
    links: Option<Links>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Links {
    html: Option<Link>,
    clone: Vec<Link>,
}

#[derive(Deserialize)]
struct Link {
    href: String,
}

/// `event` is the name from the headers, where the host sends one.
pub(super) fn notice(event: Option<&str>, body: &[u8]) -> Result<Option<Notice>, String> {
    if event.is_some_and(|event| topic(event).is_none()) {
        return Ok(None);
    }

    let part: Part = serde_json::from_slice(&json(body))
        .map_err(|error| format!("the body is not an event: {error}"))?;
    let names = [event, part.object_kind.as_deref(), part.event_name.as_deref()];
    let Some(topic) = names.into_iter().flatten().find_map(topic) else { return Ok(None) };

    let mut urls = part.urls();
    urls.retain(|url| !url.is_empty() && url.len() < 2048);
    urls.truncate(MOST_URLS);
    urls.extend(urls.iter().flat_map(|url| azure_spellings(url)).collect::<Vec<_>>());

    if urls.is_empty() {
        Err("the event names no repository".into())
    } else {
        Ok(Some(Notice { topic, urls }))
    }
}

/// GitHub and Gitea can be set to send a form.
fn json(body: &[u8]) -> Cow<'_, [u8]> {
    let form = body.starts_with(b"payload=").then(|| url::form_urlencoded::parse(body).next());
    form.flatten().map_or(body.into(), |(_, json)| json.into_owned().into_bytes().into())
}

fn topic(event: &str) -> Option<Topic> {
    let pushes = [
        "push",
        "create",
        "delete",
        "tag_push",
        "repository_update",
        "Push Hook",
        "Tag Push Hook",
        "repo:push",
        "repo:refs_changed",
        "mirror:repo_synchronized",
        "git.push",
    ];

    let pull_requests = [
        "pull_request",
        "merge_request",
        "Merge Request Hook",
        "pullrequest:",
        "pr:",
        "git.pullrequest.",
    ];

    if pushes.contains(&event) {
        return Some(Topic::Push);
    }

    let is_talk = event.contains("comment") || event.contains("review");
    (!is_talk && pull_requests.iter().any(|start| event.starts_with(start)))
        .then_some(Topic::PullRequests)
}

impl Part {
    fn urls(self) -> Vec<String> {
        let own = [self.repository, self.project].into_iter().flatten().flat_map(Addresses::urls);
        own.chain(self.resource.into_iter().flat_map(|inner| inner.urls())).collect()
    }
}

impl Addresses {
    fn urls(self) -> impl Iterator<Item = String> {
        let links =
            self.links.into_iter().flat_map(|links| links.html.into_iter().chain(links.clone));
        let plain = [self.html_url, self.clone_url, self.ssh_url, self.git_ssh_url];
        plain.into_iter().flatten().chain(links.map(|link| link.href))
    }
}

/// Azure DevOps sends one address of a repository that has several, with different paths.
fn azure_spellings(address: &str) -> Vec<String> {
    let parts = || {
        let url = url::Url::parse(address).ok()?;
        let (project, repository) =
            url.path().trim_start_matches("/DefaultCollection").split_once("/_git/")?;
        let project = match url.host_str()? {
            "dev.azure.com" => project.trim_start_matches('/').into(),
            host => format!("{}{project}", host.strip_suffix(".visualstudio.com")?),
        };
        Some(vec![
            format!("https://dev.azure.com/{project}/_git/{repository}"),
            format!("git@ssh.dev.azure.com:v3/{project}/{repository}"),
            format!("git@vs-ssh.visualstudio.com:v3/{project}/{repository}"),
        ])
    };
    parts().unwrap_or_default()
}
