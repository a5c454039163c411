//! A folder laid out as `<group>/<Kind>/`, in which `_` stands for `*`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::{Customization, Customizations, Definition, LuaActions};

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("could not read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} has no <group>/<Kind>/health.lua, health.rhai or actions/discovery.lua", .0.display())]
    Empty(PathBuf),
}

impl Customizations {
    pub fn load(folder: &Path) -> Result<Self, LoadError> {
        let mut entries = BTreeMap::new();
        for (group, group_folder) in subfolders(folder)? {
            // The kinds of the core group have no folder around them.
            entries.extend(read_kind(&group_folder)?.map(|entry| (group.replace('_', "*"), entry)));
            for (kind, kind_folder) in subfolders(&group_folder)? {
                let name = format!("{group}/{kind}").replace('_', "*");
                entries.extend(read_kind(&kind_folder)?.map(|entry| (name, entry)));
            }
        }

        if entries.is_empty() {
            return Err(LoadError::Empty(folder.to_owned()));
        }
        Ok(Self { by_kind: Arc::new(entries), ..Self::default() })
    }
}

fn read_kind(folder: &Path) -> Result<Option<Customization>, LoadError> {
    let entry = Customization {
        lua_health: read(&folder.join("health.lua"))?,
        rhai_health: read(&folder.join("health.rhai"))?,
        open_libraries: true,
        actions: read_actions(&folder.join("actions"))?,
    };

    let has_script =
        entry.lua_health.is_some() || entry.rhai_health.is_some() || entry.actions.is_some();
    Ok(has_script.then_some(entry))
}

fn read_actions(folder: &Path) -> Result<Option<LuaActions>, LoadError> {
    let Some(discovery) = read(&folder.join("discovery.lua"))? else { return Ok(None) };
    let mut definitions = Vec::new();
    for (name, action) in subfolders(folder)? {
        definitions
            .extend(read(&action.join("action.lua"))?.map(|script| Definition { name, script }));
    }
    Ok(Some(LuaActions { discovery, definitions, merge_builtin_actions: false }))
}

/// Leaves out hidden ones, such as the `..data` of a mounted ConfigMap.
fn subfolders(folder: &Path) -> Result<Vec<(String, PathBuf)>, LoadError> {
    let entries: Vec<_> = fs::read_dir(folder)
        .and_then(Iterator::collect)
        .map_err(|source| LoadError::Read { path: folder.to_owned(), source })?;
    let named = entries.iter().map(|entry: &fs::DirEntry| {
        (entry.file_name().to_string_lossy().into_owned(), entry.path())
    });
    Ok(named.filter(|(name, path)| !name.starts_with('.') && path.is_dir()).collect())
}

fn read(path: &Path) -> Result<Option<String>, LoadError> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(source) => Err(LoadError::Read { path: path.to_owned(), source }),
    }
}
