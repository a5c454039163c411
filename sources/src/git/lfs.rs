//! Large files, which `git lfs fetch` stores beside the mirror's objects.

use std::path::Path;

use crate::SourceError;
use crate::error::Result;

pub(super) struct Pointer {
    sha256: String,
    size: usize,
}

impl Pointer {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let rest = bytes.strip_prefix(b"version https://git-lfs.github.com/spec/v1\n")?;
        let text = std::str::from_utf8(rest).ok().filter(|text| text.len() < 1024)?;
        let field = |name| text.lines().find_map(|line: &str| line.strip_prefix(name));
        let sha256 =
            field("oid sha256:").filter(|id| hex::decode(id).is_ok_and(|id| id.len() == 32));
        Some(Self { sha256: sha256?.into(), size: field("size ")?.parse().ok()? })
    }

    pub fn read(&self, git_dir: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
        if self.size > limit {
            return Ok(None);
        }
        let id = &self.sha256;
        let path = git_dir.join("lfs/objects").join(&id[..2]).join(&id[2..4]).join(id);
        let missing = |error| SourceError::Storage(format!("LFS object {id}: {error}"));
        std::fs::read(path).map(Some).map_err(missing)
    }
}
