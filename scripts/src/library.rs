//! Built-in Rhai scripts, each compiled when an object first needs it.
//!
//! A file names its kinds in its leading comment, on any number of lines:
//!
//! ```text
//! // kinds: cert-manager.io/{Certificate,Issuer} *.upbound.io/*
//! // advisory: cert-manager.io/CertificateRequest
//! ```

use std::sync::{Arc, OnceLock};

use include_dir::Dir;

use crate::ScriptError;
use crate::kinds::ByKind;
use crate::rhai::{Sandbox, Script};

pub(crate) struct Library(ByKind<Entry>);

pub(crate) struct Entry {
    /// Argo CD has nothing for this kind.
    pub advisory: bool,
    text: &'static str,
    compiled: Arc<OnceLock<Result<Script, ScriptError>>>,
}

impl Library {
    pub fn new(folder: &Dir<'static>) -> Self {
        let scripts =
            folder.files().filter(|file| file.path().extension() == Some("rhai".as_ref()));
        let texts = scripts.filter_map(include_dir::File::contents_utf8);
        Self(texts.flat_map(entries).collect())
    }

    pub fn get(&self, kind: &str) -> Option<&Entry> {
        self.0.get(kind)
    }
}

impl Entry {
    pub fn script(&self, sandbox: &Sandbox) -> Result<&Script, ScriptError> {
        self.compiled.get_or_init(|| sandbox.compile(self.text)).as_ref().map_err(Clone::clone)
    }
}

fn entries(text: &'static str) -> Vec<(String, Entry)> {
    let compiled = Arc::default();
    let mut entries = Vec::new();
    for line in text.lines().map_while(|line| line.strip_prefix("//")) {
        let Some((label @ (" kinds" | " advisory"), kinds)) = line.split_once(':') else {
            continue;
        };
        for kind in kinds.split_whitespace().flat_map(expand) {
            entries.push((
                kind,
                Entry { advisory: label == " advisory", text, compiled: Arc::clone(&compiled) },
            ));
        }
    }

    entries
}

/// Spells out `group/{A,B}`, so that those are found by name rather than by pattern.
fn expand(kinds: &str) -> Vec<String> {
    match kinds.strip_suffix('}').and_then(|kinds| kinds.split_once('{')) {
        Some((group, names)) => names.split(',').map(|name| format!("{group}{name}")).collect(),
        None => vec![kinds.to_owned()],
    }
}
