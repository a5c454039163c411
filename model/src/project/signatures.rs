//! Whose signatures a project demands of a repository.

use crate::{AppProject, SourceIntegrityGitPolicy, glob};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureRule<'a> {
    pub keys: Vec<&'a str>,
    /// Every commit since the last seal must be signed, and not only the newest.
    pub covers_history: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("sourceIntegrity: gpg.mode must be none, head or strict, not {0:?}")]
pub struct ModeError(String);

impl AppProject {
    pub fn signature_rule(&self, url: &str) -> Result<Option<SignatureRule<'_>>, ModeError> {
        let Some(integrity) =
            self.spec.source_integrity.as_ref().filter(|it| !it.git.policies.is_empty())
        else {
            let keys: Vec<_> =
                self.spec.signature_keys.iter().map(|key| key.key_id.trim()).collect();
            return Ok((!keys.is_empty()).then_some(SignatureRule { keys, covers_history: false }));
        };
        let Some(policy) = integrity.git.policies.iter().find(|policy| policy.names(url)) else {
            return Ok(None);
        };

        let keys = policy.gpg.keys.iter().map(|key| key.trim()).collect();
        match policy.gpg.mode.as_str() {
            "none" => Ok(None),
            mode @ ("head" | "strict") => {
                Ok(Some(SignatureRule { keys, covers_history: mode == "strict" }))
            }
            other => Err(ModeError(other.to_owned())),
        }
    }

    /// Manifests that come from no repository could then stand in for signed ones.
    pub fn demands_signatures(&self) -> bool {
        let mut policies = self.spec.source_integrity.iter().flat_map(|it| &it.git.policies);
        !self.spec.signature_keys.is_empty() || policies.any(|policy| policy.gpg.mode != "none")
    }
}

impl SourceIntegrityGitPolicy {
    /// Another spelling of an address must not get round its policy.
    fn names(&self, url: &str) -> bool {
        let matches = |pattern: &str| {
            glob::matches(pattern, url) || glob::matches(&plain(pattern), &plain(url))
        };
        let patterns = || self.repos.iter().map(|repo| repo.url.trim());

        patterns().any(|pattern| !pattern.starts_with('!') && matches(pattern))
            && !patterns().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
    }
}

/// Without a user, a default port, `.git` or capitals.
fn plain(url: &str) -> String {
    let url = url.to_lowercase();
    let (scheme, rest) = url.split_once("://").unwrap_or(("", &url));
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));

    let host = authority
        .rsplit('@')
        .next()
        .unwrap_or_default()
        .trim_end_matches(":443")
        .trim_end_matches(":22");
    format!("{scheme}://{host}/{}", path.trim_end_matches('/').trim_end_matches(".git"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{AppProject, Resource};

    #[test]
    fn the_first_policy_that_names_a_repository_is_its_own() {
        let policy = |urls: &[&str], mode: &str| json!({"repos": urls.iter().map(|url| json!({"url": url})).collect::<Vec<_>>(), "gpg": {"mode": mode, "keys": [mode]}});
        let policies = [
            policy(&["https://git.example.com/free.git"], "none"),
            policy(&["https://git.example.com/core/*", "!*/docs"], "strict"),
            policy(&["*/typo"], "Head"),
            policy(&["https://git.example.com/*"], "head"),
        ];
        let project = AppProject::from_value(
            json!({"spec": {"sourceIntegrity": {"git": {"policies": policies}}}}),
        )
        .unwrap();
        let mode = |url| {
            project
                .signature_rule(url)
                .map_or("error", |rule| rule.map_or("none", |rule| rule.keys[0]))
        };

        let urls = [
            "https://git.example.com/free",
            "https://u@GIT.example.com:443/core/a",
            "https://git.example.com/core/docs",
            "https://git.example.com/typo",
            "https://example.org/a",
        ];
        assert_eq!(urls.map(mode), ["none", "strict", "head", "error", "none"]);
    }
}
