//! GitHub: commit statuses, deployments, pull request comments, check runs and dispatches.

use argosy_model::error_chain;
use argosy_scripts::tera::{Escape, Markup};
use argosy_sources::GitHubAppKey;
use reqwest::Method;
use reqwest::header::{ACCEPT, LINK, USER_AGENT};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http, parse_json};
use crate::fields::{Fields, without_blanks};
use crate::message::shorten;
use crate::repository::{full_name, path_escape, query_escape};

pub(super) const KIND: Kind = Kind {
    name: "github",
    required_settings: &[],
    other_settings: &["appID", "installationID", "privateKey", "token", "enterpriseBaseURL"],
    fields: &[
        "repoURLPath",
        "revisionPath",
        "status",
        "deployment",
        "pullRequestComment",
        "checkRun",
        "repositoryDispatch",
    ],
    rate: 1.0,
    escape: |field| match field {
        "content" => Escape::text(Markup::Chat),
        "client_payload" => Escape::json(Markup::Plain),
        _ => Escape::NONE,
    },
    send: |attempt| Box::pin(send(attempt)),
};

const MAX_COMMENT: usize = 65_000;
const MAX_PAGES: usize = 30;

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let repository = Repository::open(attempt).await?;
    let mut refusal = Ok(());
    for part in ["status", "deployment", "pullRequestComment", "checkRun", "repositoryDispatch"] {
        let fields = attempt.fields().get(part);
        let outcome = match part {
            _ if !fields.is_set() => Ok(()),
            "status" => repository.set_status(fields).await,
            "deployment" => repository.set_deployment_status(fields).await,
            "pullRequestComment" => repository.comment(fields).await,
            "checkRun" => repository.add_check_run(fields).await,
            _ => repository.dispatch(fields).await,
        };
        // That GitHub refuses one part is no reason to hold back the others.
        match outcome {
            Err(Failure::Permanent(reason)) => {
                refusal = Err(Failure::Permanent(format!("{part}: {reason}")));
            }
            other => other?,
        }
    }

    refusal
}

struct Repository<'a> {
    attempt: &'a Attempt<'a>,
    url: String,
    token: SecretString,
    revision: String,
    description: String,
}

impl<'a> Repository<'a> {
    async fn open(attempt: &'a Attempt<'a>) -> Result<Self, Failure> {
        let fields = attempt.fields();
        let full_name = full_name(&fields.text("repoURLPath"));
        let mut segments =
            full_name.split('/').filter(|segment| !matches!(*segment, "" | "." | ".."));
        let (Some(owner), Some(name)) = (segments.next(), segments.next()) else {
            return Err(Failure::Permanent(
                "the template's github section names no repository".into(),
            ));
        };

        let api = api_url(attempt.settings());
        Ok(Self {
            attempt,
            url: format!("{api}/repos/{}/{}", path_escape(owner), path_escape(name)),
            token: token(attempt, api, owner).await?,
            revision: fields.text("revisionPath"),
            description: shorten(attempt.content.message.trim(), 140),
        })
    }

    async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<http::Reply, Failure> {
        let request = self.attempt.request(method, &http::join(&self.url, path))?;
        let request = request
            .bearer_auth(self.token.expose_secret())
            .header(ACCEPT, "application/vnd.github+json")
            .header(USER_AGENT, "argosy");

        http::call(match body {
            Some(body) => request.json(&body),
            None => request,
        })
        .await
    }

    async fn post(&self, path: &str, body: Value) -> Result<Value, Failure> {
        Ok(self.call(Method::POST, path, Some(body)).await?.json)
    }

    /// Counts pages itself, so that the token goes to no address that an answer names.
    async fn list(&self, path: &str) -> Result<Vec<Value>, Failure> {
        let mut items = Vec::new();
        for page in 1..=MAX_PAGES {
            let reply =
                self.call(Method::GET, &format!("{path}?per_page=100&page={page}"), None).await?;
            items.extend(reply.json.as_array().into_iter().flatten().cloned());
            let links = reply.headers.get(LINK).and_then(|links| links.to_str().ok());
            if !links.is_some_and(|links| links.contains("rel=\"next\"")) {
                break;
            }
        }

        Ok(items)
    }

    async fn set_status(&self, fields: Fields<'_>) -> Result<(), Failure> {
        let status = without_blanks(json!({
            "state": fields.text("state"),
            "context": fields.text("label"),
            "target_url": fields.text("targetURL"),
            "description": self.description,
        }));
        self.post(&format!("statuses/{}", path_escape(&self.revision)), status).await.map(drop)
    }

    async fn set_deployment_status(&self, fields: Fields<'_>) -> Result<(), Failure> {
        let id = self.deployment(fields).await?;
        let status = without_blanks(json!({
            "state": fields.text("state"),
            "environment": fields.text("environment"),
            "environment_url": fields.text("environmentURL"),
            "log_url": fields.text("logURL"),
            "description": self.description,
        }));
        self.post(&format!("deployments/{id}/statuses"), status).await.map(drop)
    }

    async fn deployment(&self, fields: Fields<'_>) -> Result<u64, Failure> {
        let (reference, environment) =
            (fields.text_or("reference", &self.revision), fields.text("environment"));
        let query = format!(
            "deployments?ref={}&environment={}",
            query_escape(&reference),
            query_escape(&environment)
        );

        // A named ref moves on, and each of its revisions is a deployment of its own.
        let found = self.call(Method::GET, &query, None).await?.json;
        let latest = &found[0];
        let is_current = reference == self.revision
            || [&latest["sha"], &latest["payload"]["revision"]].contains(&&json!(self.revision));
        if let Some(id) = latest["id"].as_u64().filter(|_| is_current) {
            return Ok(id);
        }

        let contexts = fields.get("requiredContexts");
        let mut deployment = json!({
            "ref": reference,
            "environment": environment,
            "required_contexts": contexts.is_set().then(|| contexts.texts()),
            "auto_merge": fields.text("autoMerge") != "false",
            "transient_environment": fields.flag("transientEnvironment"),
        });

        if reference != self.revision {
            deployment["payload"] = json!({"revision": self.revision});
        }

        // GitHub answers without an id when it has merged the default branch into the ref instead.
        let created = self.post("deployments", deployment).await?;
        created["id"].as_u64().ok_or_else(|| {
            Failure::retry(format!("GitHub made no deployment: {}", created["message"]))
        })
    }

    /// Without a tag the message's id marks the comment, so that a repeat adds no second one.
    async fn comment(&self, fields: Fields<'_>) -> Result<(), Failure> {
        let mark = format!(
            "<!-- argocd-notifications {} -->",
            fields.text_or("commentTag", self.attempt.id)
        );
        let body =
            json!({"body": format!("{}\n{mark}", shorten(&fields.text("content"), MAX_COMMENT))});
        let requests = self.list(&format!("commits/{}/pulls", path_escape(&self.revision))).await?;

        for number in requests.iter().filter_map(|request| request["number"].as_u64()) {
            let path = format!("issues/{number}/comments");
            let comments = self.list(&path).await?;
            let ours = comments.iter().find(|comment| Fields(comment).text("body").contains(&mark));
            let (method, path) = match ours.and_then(|comment| comment["id"].as_u64()) {
                Some(id) => (Method::PATCH, format!("issues/comments/{id}")),
                None => (Method::POST, path),
            };
            self.call(method, &path, Some(body.clone())).await?;
        }

        Ok(())
    }

    async fn add_check_run(&self, fields: Fields<'_>) -> Result<(), Failure> {
        let copied = ["name", "details_url", "status", "conclusion", "started_at", "completed_at"];
        let mut run: Value = copied.map(|key| (key, fields.text(key))).into_iter().collect();
        run["head_sha"] = self.revision.as_str().into();
        run["external_id"] = self.attempt.id.into();
        run["output"] = fields.get("output").text_map().into();
        self.post("check-runs", without_blanks(run)).await.map(drop)
    }

    async fn dispatch(&self, fields: Fields<'_>) -> Result<(), Failure> {
        let payload = parse_json("client_payload", fields.get("client_payload"))?;
        let event = json!({"event_type": fields.text("event_type"), "client_payload": payload});
        self.post("dispatches", without_blanks(event)).await.map(drop)
    }
}

fn api_url(settings: Fields) -> String {
    let url = settings.text_or("enterpriseBaseURL", "https://api.github.com");
    let url = url.trim().trim_end_matches('/');
    if url.ends_with("/api/v3") || url.contains("://api.") {
        url.to_owned()
    } else {
        format!("{url}/api/v3")
    }
}

async fn token(
    attempt: &Attempt<'_>,
    api_url: String,
    owner: &str,
) -> Result<SecretString, Failure> {
    let settings = attempt.settings();
    if settings.get("token").is_set() {
        return Ok(settings.text("token").trim().into());
    }

    let (client, _) = attempt.client(&api_url)?;
    let key = GitHubAppKey {
        app_id: settings.text("appID").trim().to_owned(),
        installation_id: Some(settings.text("installationID").trim().to_owned())
            .filter(|id| !id.is_empty()),
        private_key: settings.text("privateKey").into(),
        api_url,
    };

    attempt
        .transport
        .github
        .token(&client, &key, owner)
        .await
        .map_err(|error| Failure::retry(error_chain(&error)))
}
