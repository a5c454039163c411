//! Bounded memories of finished work, in memory and on disk.

mod disk;
mod gates;
mod key;
mod lru;
mod memo;

pub(crate) use disk::Disk;
pub(crate) use gates::Gates;
pub(crate) use key::Key;
pub(crate) use lru::Lru;
pub(crate) use memo::{BACKOFF, Freshness, Memo};
