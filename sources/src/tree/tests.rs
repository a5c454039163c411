use std::io::Seek;

use tar::{Builder, EntryType, Header};

use super::archive::{Archive, inflate};
use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;

/// Entries are files, or links written as `name -> target`.
fn archive(entries: &[&str]) -> Result<Archive> {
    let mut builder = Builder::new(tempfile::tempfile().unwrap());
    for entry in entries {
        let (name, target) = entry.split_once(" -> ").unwrap_or((entry, ""));
        let mut header = Header::new_old();
        // The builder's own setters refuse the names that are to be tried.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(if target.is_empty() {
            EntryType::Regular
        } else {
            EntryType::Symlink
        });
        header.set_size(0);
        header.set_mode(0o644);
        header.set_cksum();
        builder.append(&header, &[][..]).unwrap();
    }

    let mut file = builder.into_inner().unwrap();
    file.rewind().unwrap();
    Archive::open("test.tar", file, false, Key::of("test"))
}

#[test]
fn an_entry_cannot_leave_its_archive() {
    assert!(archive(&["a/b"]).is_ok());
    for name in ["../b", "a/../../b"] {
        assert!(archive(&[name]).is_err(), "{name}");
    }
}

#[test]
fn a_link_is_followed_only_within_its_tree() {
    let links = [
        "a/file",
        "near -> a/file",
        "a/up -> ../..",
        "absolute -> /etc/hostname",
        "round -> round",
    ];

    let tree = archive(&links).unwrap().tree;
    assert!(tree.file("near").unwrap().is_some());
    for path in ["a/up/file", "absolute"] {
        assert!(matches!(tree.file(path), Err(SourceError::Outside { .. })), "{path}");
    }
    assert!(tree.file("round").is_err());
}

#[test]
fn unpacking_stops_at_its_limit() {
    let mut plain = Vec::new();
    assert!(matches!(
        inflate("bomb", std::io::repeat(0), &mut plain, 1000),
        Err(SourceError::Limit(_))
    ));
    assert_eq!(plain.len(), 1001);
}
