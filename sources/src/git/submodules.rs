//! Which repositories a commit embeds.

use std::collections::BTreeMap;
use std::sync::Arc;

use gix::ObjectId;

use super::{CommitFiles, Objects};
use crate::error::Result;
use crate::limits::MB;
use crate::tree::{Kind, Store, path};

pub struct Submodule {
    pub path: String,
    url: String,
    pub commit: ObjectId,
}

/// The submodules that `.gitmodules` declares and the tree holds.
pub fn declared(objects: &Arc<Objects>, tree: ObjectId) -> Result<Vec<Submodule>> {
    let files = CommitFiles::plain(objects);
    let Some((Kind::File | Kind::Executable, id)) = entry(&files, tree, ".gitmodules")? else {
        return Ok(Vec::new());
    };

    let text = files.read(id, MB)?.ok_or_else(|| crate::limits::too_large(".gitmodules", MB))?;
    let mut found = Vec::new();
    for mut section in sections(&String::from_utf8_lossy(&text)) {
        if let (Some(path), Some(url)) = (section.remove("path"), section.remove("url"))
            && section.get("update").is_none_or(|update| update != "none")
            && let Some((Kind::Submodule, commit)) = entry(&files, tree, &path)?
        {
            found.push(Submodule { path, url, commit });
        }
    }

    Ok(found)
}

fn entry(files: &CommitFiles, tree: ObjectId, path: &str) -> Result<Option<(Kind, ObjectId)>> {
    let mut here = Some((Kind::Folder, tree));
    for name in path::segments(path) {
        let Some((Kind::Folder, id)) = here else { return Ok(None) };
        let entries = files.list(id)?;
        here =
            entries.iter().find(|entry| *entry.name == *name).map(|entry| (entry.kind, entry.id));
    }

    Ok(here)
}

fn sections(text: &str) -> Vec<BTreeMap<String, String>> {
    let mut sections = Vec::new();
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        if line.starts_with('[') {
            sections.push(BTreeMap::new());
        } else if let (Some(section), Some((key, value))) =
            (sections.last_mut(), line.split_once('='))
        {
            let value = match value.trim().strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => value.split(['#', ';']).next().map(str::trim),
            };
            section.insert(key.trim().to_lowercase(), value.unwrap_or_default().to_owned());
        }
    }

    sections
}

impl Submodule {
    /// A relative URL starts from the parent repository's, as if that were a folder.
    pub fn absolute_url(&self, parent: &str) -> String {
        if !self.url.starts_with("./") && !self.url.starts_with("../") {
            return self.url.clone();
        }

        let mut url = parent.trim_end_matches('/').to_owned();
        for name in path::segments(&self.url) {
            if name != ".." {
                url = if url.ends_with(':') { url + name } else { format!("{url}/{name}") };
            } else if let Some(cut) = url.rfind(['/', ':']) {
                url.truncate(cut + usize::from(url[cut..].starts_with(':')));
            }
        }

        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_urls_start_from_the_parent() {
        for (parent, url, expected) in [
            ("https://h/a/b.git", "../c.git", "https://h/a/c.git"),
            ("https://h/a/b/", "./c", "https://h/a/b/c"),
            ("git@h:a/b.git", "../../x/c.git", "git@h:x/c.git"),
            ("https://h/a/b", "ssh://g/c", "ssh://g/c"),
        ] {
            let commit = ObjectId::null(gix::hash::Kind::Sha1);
            let submodule = Submodule { path: String::new(), url: url.into(), commit };
            assert_eq!(submodule.absolute_url(parent), expected);
        }
    }
}
