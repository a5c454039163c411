//! Runs `git` against a server. Credentials travel in its environment or in private files, never on
//! a command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use argosy_network::{ClientCertificate, Proxy};
use base64::Engine;
use secrecy::{ExposeSecret, SecretString};
use tempfile::TempDir;
use tokio::process::Command;

use crate::access::{Access, Login};
use crate::address::{Scheme, is_plain_host};
use crate::cache::Disk;
use crate::error::Result;
use crate::limits::{FETCH_TIME, STALL_TIME};
use crate::process::{self, ProcessError};
use crate::{GitHubApp, SourceError};

/// Passed on from the operator's environment.
const INHERITED: [&str; 10] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "TMPDIR",
];

const CREDENTIAL_HELPER: &str = r#"!f() { test "$1" = get && printf 'username=%s\npassword=%s\n' "$ARGOSY_GIT_USERNAME" "$ARGOSY_GIT_PASSWORD"; }; f"#;

pub(super) struct Transport {
    pub disk: Arc<Disk>,
    pub github_app: GitHubApp,
    pub search_path: OsString,
    pub as_user: bool,
}

/// The environment for talking to one repository, which `git` knows as `origin`.
pub(super) struct Session<'a> {
    transport: &'a Transport,
    settings: Vec<(String, String)>,
    variables: Vec<(&'static str, String)>,
    files: Option<TempDir>,
}

impl Transport {
    pub async fn open(&self, access: &Access) -> Result<Session<'_>> {
        let mut session =
            Session { transport: self, settings: vec![], variables: vec![], files: None };
        session.set("remote.origin.url", access.url());

        // The mirror is a cache: after a crash it is fetched again.
        session.set("core.fsync", "none");
        match access.address.scheme {
            Scheme::Http => {
                session.use_tls_and_proxy(access)?;
                session.log_in(access, access.login(&self.github_app).await?);
            }
            Scheme::Ssh => session.use_ssh(access)?,
            Scheme::Git => {}
            Scheme::Oci => {
                let url = access.url();
                return Err(SourceError::Invalid(format!(
                    "{url} is not a Git URL; a source in a Helm registry needs `chart`"
                )));
            }
        }

        Ok(session)
    }
}

impl Session<'_> {
    pub async fn git(
        &self,
        git_dir: &Path,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
    ) -> Result<Vec<u8>, ProcessError> {
        let mut command = Command::new(process::locate("git", &self.transport.search_path)?);
        if !self.transport.as_user {
            let inherited =
                INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            command.env_clear().envs(inherited).env("HOME", git_dir);
        }

        command.args(arguments).current_dir(git_dir).env("GIT_DIR", git_dir);
        command.env("PATH", &self.transport.search_path).env("LC_ALL", "C");
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ALLOW_PROTOCOL", "http:https:ssh:git");
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        command.env("GIT_CONFIG_COUNT", self.settings.len().to_string());

        for (number, (key, value)) in self.settings.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{number}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        process::run(&mut command, input, FETCH_TIME).await?.into_stdout()
    }

    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.settings.push((key.into(), value.into()));
    }

    fn use_tls_and_proxy(&mut self, access: &Access) -> Result<()> {
        let http = &access.http;
        self.set("http.lowSpeedLimit", "1");
        self.set("http.lowSpeedTime", STALL_TIME.as_secs().to_string());
        if http.trust.insecure {
            self.set("http.sslVerify", "false");
        }

        if !http.trust.listed().is_empty() {
            let path = self.file("ca", http.trust.listed())?;
            self.variables.push(("GIT_SSL_CAINFO", path));
        }

        if let Some(ClientCertificate { chain, key }) = &http.client_certificate {
            let (certificate, key) =
                (self.file("cert", chain)?, self.file("key", key.expose_secret())?);
            self.variables.extend([("GIT_SSL_CERT", certificate), ("GIT_SSL_KEY", key)]);
        }

        if let Proxy::Through { url, no_proxy } = &http.proxy {
            self.set("http.proxy", url);
            self.variables.extend(["no_proxy", "NO_PROXY"].map(|name| (name, no_proxy.clone())));
        }
        Ok(())
    }

    fn log_in(&mut self, access: &Access, login: Login) {
        match login {
            Login::Anonymous => {}
            Login::Bearer(token) => {
                self.authorize(access, &format!("Bearer {}", token.expose_secret()));
            }
            Login::Basic(username, password) if access.repository.force_http_basic_auth => {
                let pair = format!("{username}:{}", password.expose_secret());
                self.authorize(
                    access,
                    &format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(pair)),
                );
            }
            Login::Basic(username, password) => self.answer_challenges(access, username, &password),
        }
    }

    /// The helper answers for this server alone, wherever a redirect leads.
    fn answer_challenges(&mut self, access: &Access, username: String, password: &SecretString) {
        self.set(format!("credential.{}.helper", access.address.origin), CREDENTIAL_HELPER);
        self.variables.push(("ARGOSY_GIT_USERNAME", username));
        self.variables.push(("ARGOSY_GIT_PASSWORD", password.expose_secret().into()));
    }

    /// Git would send the header on to wherever a redirect leads.
    fn authorize(&mut self, access: &Access, value: &str) {
        self.set(
            format!("http.{}.extraHeader", access.address.origin),
            format!("Authorization: {value}"),
        );
        self.set("http.followRedirects", "false");
    }

    fn use_ssh(&mut self, access: &Access) -> Result<()> {
        let key = &access.repository.ssh_private_key;
        if self.transport.as_user && key.is_empty() {
            return Ok(());
        }
        let checking = if access.http.trust.insecure { "no" } else { "yes" };
        let known = if access.http.trust.insecure { "" } else { &access.known_hosts };
        let mut words = vec![format!(
            "ssh -o BatchMode=yes -o ConnectTimeout=15 -o ServerAliveInterval=10 -o LogLevel=ERROR \
             -o IdentitiesOnly=yes -o StrictHostKeyChecking={checking} -o UserKnownHostsFile={}",
            quoted(&format!("\"{}\"", self.file("known_hosts", known)?))
        )];
        if !key.is_empty() {
            words.push(format!("-i {}", quoted(&self.file("identity", key.expose_secret())?)));
        }
        if let Some(proxy) = socks_address(&access.repository.proxy) {
            self.variables.extend(socks_login(&access.repository.proxy));
            words.push(format!(
                "-o {}",
                quoted(&format!("ProxyCommand=connect-proxy -5 -S {proxy} %h %p"))
            ));
        }
        self.variables
            .extend([("GIT_SSH_COMMAND", words.join(" ")), ("GIT_SSH_VARIANT", "ssh".into())]);
        Ok(())
    }

    /// OpenSSH refuses a key with CRLF, or without a last line end.
    fn file(&mut self, name: &str, content: &str) -> Result<String> {
        let folder = match &mut self.files {
            Some(folder) => folder,
            none => none.insert(self.transport.disk.scratch_folder()?),
        };
        let path = folder.path().join(name);
        let content = format!("{}\n", content.replace("\r\n", "\n").trim());
        let file = std::fs::File::options().write(true).create_new(true).mode(0o600).open(&path);
        file.and_then(|mut file| std::io::Write::write_all(&mut file, content.as_bytes()))
            .map_err(SourceError::storage)?;
        Ok(path.to_string_lossy().into_owned())
    }
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn socks_address(proxy: &str) -> Option<String> {
    let url = url::Url::parse(proxy).ok().filter(|url| url.scheme().starts_with("socks5"))?;
    let host = url.host_str().filter(|host| is_plain_host(host))?;
    Some(format!("{host}:{}", url.port().unwrap_or(1080)))
}

/// In the variables that `connect-proxy` reads.
fn socks_login(proxy: &str) -> Vec<(&'static str, String)> {
    let Some(url) = url::Url::parse(proxy).ok().filter(|url| !url.username().is_empty()) else {
        return Vec::new();
    };

    let decoded =
        |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    vec![
        ("SOCKS5_USER", decoded(url.username())),
        ("SOCKS5_PASSWD", decoded(url.password().unwrap_or_default())),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socks_proxy_keeps_its_login_off_the_command_line() {
        let proxy = "socks5://cd:p%40ss@proxy.example.com";

        assert_eq!(socks_address(proxy).unwrap(), "proxy.example.com:1080");
        assert_eq!(
            socks_login(proxy),
            [("SOCKS5_USER", "cd".to_owned()), ("SOCKS5_PASSWD", "p@ss".to_owned())]
        );
    }
}
