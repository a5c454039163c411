//! The file in which logins are kept. Only its owner can read it.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context;
use argosy_network::{HttpOptions, Redirects, Trust};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Logins {
    pub current: Option<String>,
    /// By the server's name as it was typed.
    pub servers: BTreeMap<String, Login>,
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Login {
    pub url: String,
    pub root_path: String,
    pub token: String,
    pub insecure: bool,
    /// PEM.
    pub certificates: String,
}

impl Logins {
    pub fn read(file: Option<PathBuf>) -> anyhow::Result<Self> {
        let settings = std::env::var_os("XDG_CONFIG_HOME")
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from);
        let settings =
            settings.or_else(|| Some(std::env::home_dir()?.join(".config"))).unwrap_or_default();
        let file = file.unwrap_or_else(|| settings.join("argosy/logins.json"));
        let logins = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        let logins = logins.with_context(|| format!("could not read {}", file.display()))?;
        Ok(Self { file, ..logins })
    }

    pub fn save(&self) -> anyhow::Result<()> {
        let write = || -> std::io::Result<()> {
            let folder = std::path::absolute(&self.file)?.with_file_name("");
            std::fs::create_dir_all(&folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(&serde_json::to_vec_pretty(self)?)?;
            Ok(draft.persist(&self.file).map(drop)?)
        };
        write().with_context(|| format!("could not write {}", self.file.display()))
    }
}

impl Login {
    pub fn new(server: &str) -> Self {
        let scheme = if server.contains("://") { "" } else { "https://" };
        Self { url: format!("{scheme}{}", server.trim_end_matches('/')), ..Self::default() }
    }

    pub fn base(&self) -> String {
        format!("{}{}", self.url, self.root_path.trim_end_matches('/'))
    }

    pub fn client(&self) -> anyhow::Result<reqwest::Client> {
        let trust = Trust::system().and(&self.certificates).or_any(self.insecure);
        let options = HttpOptions { trust, redirects: Redirects::Never, ..HttpOptions::default() };
        // Logs and watches have no end.
        Ok(options.client_with(|builder| builder)?)
    }
}
