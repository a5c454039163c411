//! Git's ids for content that is not in a repository.

use gix::ObjectId;
use gix::objs::Kind as ObjectKind;

use crate::SourceError;
use crate::error::Result;
use crate::tree::Kind;

pub fn blob_id(bytes: &[u8]) -> Result<ObjectId> {
    id(ObjectKind::Blob, bytes)
}

pub fn tree_id(mut entries: Vec<(&str, Kind, ObjectId)>) -> Result<ObjectId> {
    entries.sort_by(|(a, a_kind, _), (b, b_kind, _)| {
        let (a_folder, b_folder) = (*a_kind == Kind::Folder, *b_kind == Kind::Folder);
        gix::objs::tree::name_order(a.as_bytes(), a_folder, b.as_bytes(), b_folder)
    });

    let mut bytes = Vec::new();
    for (name, kind, id) in entries {
        bytes.extend([mode(kind).as_bytes(), b" ", name.as_bytes(), b"\0", id.as_bytes()].concat());
    }
    id(ObjectKind::Tree, &bytes)
}

fn mode(kind: Kind) -> &'static str {
    match kind {
        Kind::File => "100644",
        Kind::Executable => "100755",
        Kind::Link => "120000",
        Kind::Folder => "40000",
        Kind::Submodule => "160000",
    }
}

fn id(kind: ObjectKind, bytes: &[u8]) -> Result<ObjectId> {
    gix::objs::compute_hash(gix::hash::Kind::Sha1, kind, bytes)
        .map_err(|error| SourceError::Invalid(format!("could not hash a file: {error}")))
}
