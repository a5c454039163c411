//! The many spellings of a repository's address.

use std::fmt;

use percent_encoding::percent_decode_str;

/// One key for a repository's HTTPS and SSH addresses, whatever their case, port, user, `.git`
/// and trailing slash.
///
/// It is loose on purpose, to find what a webhook may concern. Never grant access by it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoKey(String);

impl RepoKey {
    pub fn new(url: &str) -> Self {
        let RepoUrl { host, path, .. } = RepoUrl::parse(url);
        // Hosting services offer SSH on port 443 under a host name of its own.
        let host = ["ssh.", "altssh."].iter().find_map(|p| host.strip_prefix(p)).unwrap_or(&host);
        Self(format!("{host}/{path}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RepoKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The parts of an address that decide which repository a client reaches, in lower case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RepoUrl {
    /// Empty for a bare `host/path`, as Helm's OCI repositories are written.
    scheme: String,
    host: String,
    /// `None` for the scheme's usual port.
    port: Option<u16>,
    /// Without `.`, `..`, `.git` and slashes at either end.
    path: String,
}

impl RepoUrl {
    pub(crate) fn parse(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        let (scheme, rest) = match text.split_once("://") {
            Some(("ssh", rest)) if !has_port(rest) => ("ssh", rest.replacen(':', "/", 1)),
            Some((scheme, rest)) => (scheme, rest.to_owned()),
            None if is_scp_like(&text) => ("ssh", text.replacen(':', "/", 1)),
            None => ("", text.clone()),
        };

        // A made-up scheme gives all the same treatment. Clients disagree on where a host ends when
        // there is a backslash, so such an address has no host here, and gets no credentials.
        let parsed = url::Url::parse(&format!("any://{rest}")).ok();
        let Some(url) = parsed.filter(|_| !rest.contains('\\')) else {
            return Self { scheme: scheme.to_owned(), path: rest, ..Self::default() };
        };

        let usual_port = match scheme {
            "http" => 80,
            "ssh" => 22,
            "git" => 9418,
            _ => 443,
        };

        let path = percent_decode_str(url.path()).decode_utf8_lossy().to_lowercase();
        let path = without_detours(&path);
        Self {
            scheme: scheme.to_owned(),
            host: url.host_str().unwrap_or_default().trim_end_matches('.').to_owned(),
            port: url.port().filter(|port| *port != usual_port),
            path: path.strip_suffix(".git").unwrap_or(&path).to_owned(),
        }
    }

    /// How closely this address, as a prefix, covers another: `None` if it does not.
    ///
    /// `/org` covers `/org/repo` and `/org-two`; as a `folder`, it covers only the first.
    pub(crate) fn covers(&self, other: &Self, folder: bool) -> Option<usize> {
        let origin = (&self.scheme, &self.host, self.port);
        let rest = other.path.strip_prefix(&self.path)?;
        let at_boundary =
            rest.is_empty() || rest.starts_with('/') || self.path.is_empty() || !folder;
        let same_origin =
            !self.host.is_empty() && origin == (&other.scheme, &other.host, other.port);
        (same_origin && at_boundary).then_some(self.path.len())
    }

    /// The address with everything removed that does not change where it leads.
    pub(crate) fn canonical(&self) -> String {
        let Self { scheme, host, path, .. } = self;
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        match scheme.as_str() {
            "" => format!("{host}{port}/{path}"),
            "ssh" => format!("git@{host}{port}/{path}"),
            _ => format!("{scheme}://{host}{port}/{path}"),
        }
    }
}

fn without_detours(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => segments.truncate(segments.len().saturating_sub(1)),
            _ => segments.push(segment),
        }
    }

    segments.join("/")
}

/// `user@host:path`
fn is_scp_like(text: &str) -> bool {
    text.split_once(':').is_some_and(|(before, _)| before.contains('@') && !before.contains('/'))
}

/// The spelling in which project rules compare addresses. It leaves glob characters alone.
pub(crate) fn rule_spelling(text: &str) -> String {
    let text = text.trim().to_lowercase();
    let text = match text.strip_prefix("ssh://") {
        Some(rest) if has_port(rest) => rest.to_owned(),
        Some(rest) => rest.replacen(':', "/", 1),
        None if is_scp_like(&text) => text.replacen(':', "/", 1),
        None => text,
    };

    let text = text.trim_end_matches('/');
    text.strip_suffix(".git").unwrap_or(text).to_owned()
}

fn has_port(address: &str) -> bool {
    let authority = address.split('/').next().unwrap_or_default();
    authority.rsplit_once(':').is_some_and(|(_, port)| port == "*" || port.parse::<u16>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::RepoKey;

    #[test]
    fn a_repositorys_spellings_share_one_key() {
        for url in [
            "https://example.com/org/repo",
            "https://user:secret@Example.com:443/Org/repo.git/",
            "git@example.com:org/repo.git",
            "ssh://git@example.com:2222/org/repo",
            "ssh://git@example.com:org/repo",
            "ssh://git@ssh.example.com:443/org/repo.git",
        ] {
            assert_eq!(RepoKey::new(url).as_str(), "example.com/org/repo", "{url}");
        }

        assert_ne!(RepoKey::new("https://example.com/a"), RepoKey::new("https://example.org/a"));
    }
}
