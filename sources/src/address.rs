//! Which URLs may be fetched at all.

use percent_encoding::percent_decode_str;
use secrecy::SecretString;
use url::Url;

use crate::SourceError;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    Http,
    Ssh,
    Git,
    /// `oci://host/path`, or a bare `host/path`.
    Oci,
}

#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub scheme: Scheme,
    /// Safe to print and to pass to a program.
    pub url: String,
    /// `scheme://host[:port]`
    pub origin: String,
    /// Without slashes at either end.
    pub path: String,
    pub username: String,
    pub password: Option<SecretString>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        Self::check(text).map_err(|why| {
            SourceError::Invalid(format!("repository URL {:?} is refused: {why}", printable(text)))
        })
    }

    fn check(text: &str) -> Result<Self, &'static str> {
        // Programs disagree on what these mean, so a rule could be read one way and fetched another.
        let decoded = percent_decode_str(text).decode_utf8_lossy();
        if text.starts_with(['-', '/', '.', '~'])
            || decoded.contains(|c: char| c.is_control() || c == '\\')
        {
            return Err("it is not the address of a server");
        }

        if decoded.split(['/', ':']).any(|name| matches!(name, "." | "..")) {
            return Err("its path has `.` or `..` in it");
        }

        let scp =
            text.split_once(':').filter(|(host, _)| host.contains('@') && !host.contains('/'));
        let whole = match scp {
            _ if text.contains("://") => text.into(),
            Some((host, path)) => format!("ssh://{host}/{path}"),
            None => format!("oci://{text}"),
        };

        let url = Url::parse(&whole).map_err(|_| "it is not a URL")?;
        let mut address = Self::from_url(url)?;
        if scp.is_some() {
            address.url = text.into();
        }
        Ok(address)
    }

    fn from_url(mut url: Url) -> Result<Self, &'static str> {
        let scheme = match url.scheme() {
            "http" | "https" => Scheme::Http,
            "ssh" => Scheme::Ssh,
            "git" => Scheme::Git,
            "oci" => Scheme::Oci,
            _ => return Err("only http, https, ssh, git and oci are fetched"),
        };

        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (username, password) = (decode(url.username()), url.password().map(decode));
        let host = url.host_str().filter(|host| is_plain_host(host)).ok_or("it names no host")?;
        if username.starts_with('-') && scheme == Scheme::Ssh {
            return Err("its user would be read as an option");
        }

        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let origin = format!("{}://{}{port}", url.scheme(), host.to_lowercase());
        let _ = url.set_password(None);
        if scheme != Scheme::Ssh {
            let _ = url.set_username("");
        }

        let path = url.path().trim_matches('/').into();
        Ok(Self {
            scheme,
            url: url.into(),
            origin,
            path,
            username,
            password: password.map(Into::into),
        })
    }

    /// The organisation or user that a hosted repository belongs to.
    pub fn owner(&self) -> &str {
        self.path.rsplit('/').nth(1).unwrap_or_default()
    }
}

pub(crate) fn is_plain_host(host: &str) -> bool {
    !host.is_empty()
        && !host.starts_with('-')
        && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c))
}

/// Any text that was given as a URL, without the credentials in it.
pub(crate) fn printable(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.into() };
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rfind('@') {
        Some(at) if scheme != "ssh" || authority[..at].contains(':') => {
            format!("{scheme}://{}", &rest[at + 1..])
        }
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_of_servers_are_taken_without_their_passwords() {
        for (text, scheme, url, origin) in [
            ("https://Host/a/b.git", Scheme::Http, "https://host/a/b.git", "https://host"),
            ("http://u:p%40ss@h:81/a", Scheme::Http, "http://h:81/a", "http://h:81"),
            ("git@h:a/b.git", Scheme::Ssh, "git@h:a/b.git", "ssh://h"),
            ("ssh://git@h:2222/a", Scheme::Ssh, "ssh://git@h:2222/a", "ssh://h:2222"),
            ("h:5000/charts", Scheme::Oci, "oci://h:5000/charts", "oci://h:5000"),
        ] {
            let address = Address::parse(text).unwrap();
            assert_eq!((address.scheme, &*address.url, &*address.origin), (scheme, url, origin));
        }
    }

    #[test]
    fn options_helpers_and_local_files_are_refused() {
        for text in [
            "",
            "--upload-pack=x",
            "ext::sh -c x",
            "ext::x",
            "file:///srv/a",
            "/srv/a",
            "../a",
            "ssh://-oProxyCommand=x/a",
            "ssh://-x@h/a",
            "git@-x:a",
            "https://h/a/../b",
            "https://h/a/%2e%2e/b",
            "https://h\\@g/a",
            "https://h/a\nb",
            "ftp://u:secret@h/a",
        ] {
            let message = Address::parse(text).unwrap_err().to_string();
            assert!(message.contains("is refused") && !message.contains("secret"), "{text}");
        }
    }
}
