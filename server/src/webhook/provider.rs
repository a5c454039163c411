//! Which Git host sent an event, and whether it proved that.

use argosy_model::Config;
use aws_lc_rs::{constant_time, hmac};
use axum::http::HeaderMap;
use base64::Engine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provider {
    /// And Gogs and Forgejo.
    Gitea,
    GitHub,
    GitLab,
    BitbucketCloud,
    BitbucketDataCenter,
    AzureDevOps,
}

impl Provider {
    /// Gitea also sends GitHub's headers, and Bitbucket Cloud those of Data Center.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let marks = [
            ("x-vss-activityid", Self::AzureDevOps),
            ("x-gitea-event", Self::Gitea),
            ("x-gogs-event", Self::Gitea),
            ("x-github-event", Self::GitHub),
            ("x-gitlab-event", Self::GitLab),
            ("x-hook-uuid", Self::BitbucketCloud),
            ("x-event-key", Self::BitbucketDataCenter),
        ];

        marks
            .into_iter()
            .find(|(name, _)| headers.contains_key(*name))
            .map(|(_, provider)| provider)
    }

    /// The event's name, unless it is only in the body.
    pub fn event(self, headers: &HeaderMap) -> Option<&str> {
        let names: &[&str] = match self {
            Self::Gitea => &["x-gitea-event", "x-gogs-event"],
            Self::GitHub => &["x-github-event"],
            Self::GitLab => &["x-gitlab-event"],
            Self::BitbucketCloud | Self::BitbucketDataCenter => &["x-event-key"],
            Self::AzureDevOps => &[],
        };
        names.iter().find_map(|name| header(headers, name)).filter(|name| *name != "System Hook")
    }

    pub fn secret_keys(self) -> &'static [&'static str] {
        match self {
            Self::Gitea => &["webhook.gogs.secret", "webhook.github.secret"],
            Self::GitHub => &["webhook.github.secret"],
            Self::GitLab => &["webhook.gitlab.secret"],
            Self::BitbucketCloud => &["webhook.bitbucket.uuid"],
            Self::BitbucketDataCenter => &["webhook.bitbucketserver.secret"],
            Self::AzureDevOps => &["webhook.azuredevops.password", "webhook.azuredevops.username"],
        }
    }

    /// Any event is, while none of the provider's keys is set.
    pub fn is_authentic(self, config: &Config, headers: &HeaderMap, body: &[u8]) -> bool {
        let secrets: Vec<_> = self.secret_keys().iter().map(|key| secret(config, key)).collect();
        let mut set = secrets.iter().filter(|secret| !secret.is_empty()).peekable();
        if set.peek().is_none() {
            return true;
        }

        let given = |name| header(headers, name).unwrap_or_default();
        match self {
            Self::GitLab => set.any(|token| same(given("x-gitlab-token").as_bytes(), token)),
            Self::BitbucketCloud => {
                let bare = |uuid: &str| uuid.trim_matches(['{', '}']).to_owned();
                set.any(|uuid| same(bare(given("x-hook-uuid")).as_bytes(), &bare(uuid)))
            }
            Self::AzureDevOps => {
                let encoded = given("authorization").strip_prefix("Basic ").unwrap_or_default();
                let pair = base64::prelude::BASE64_STANDARD.decode(encoded).unwrap_or_default();
                same(&pair, &format!("{}:{}", secrets[1], secrets[0]))
            }
            _ => set.any(|secret| is_signed(headers, body, secret)),
        }
    }
}

fn secret(config: &Config, key: &str) -> String {
    let stored = config.secret("argocd-secret").and_then(|secret| secret.get(key));
    config.expand_secret(stored.unwrap_or_default().trim_end_matches(['\r', '\n']))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn same(given: &[u8], expected: &str) -> bool {
    constant_time::verify_slices_are_equal(given, expected.as_bytes()).is_ok()
}

/// Only the strongest signature that is present counts.
fn is_signed(headers: &HeaderMap, body: &[u8], secret: &str) -> bool {
    let names = ["x-hub-signature-256", "x-gitea-signature", "x-gogs-signature", "x-hub-signature"];
    let signature = names.into_iter().find_map(|name| header(headers, name)).unwrap_or_default();
    let (algorithm, digits) = match signature.strip_prefix("sha1=") {
        Some(digits) => (hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, digits),
        None => (hmac::HMAC_SHA256, signature.trim_start_matches("sha256=")),
    };
    let key = hmac::Key::new(algorithm, secret.as_bytes());
    hex::decode(digits).is_ok_and(|tag| hmac::verify(&key, body, &tag).is_ok())
}
