//! Applications that are another replica's to work on, kept compressed.
//!
//! Packing only saves memory. Every read gives the whole Application, so no answer depends on it.

use std::sync::{Arc, OnceLock};

use argosy_model::names::annotation::DEPENDS_ON;
use argosy_model::{Application, ApplicationDestination, ObjectName, Resource};
use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};

use super::Store;
use super::mirror::Content;

const DICTIONARY_BYTES: usize = 8 << 10;

/// What can be told of an Application without unpacking it.
#[derive(Clone, Copy)]
pub struct Outline<'a> {
    pub namespace: &'a str,
    pub destination: &'a ApplicationDestination,
    /// The ApplicationSet that owns it.
    pub set: Option<&'a str>,
    /// It is hydrated or has dependencies, which any replica may have to ask about.
    pub concerns_all: bool,
}

impl<'a> Outline<'a> {
    fn of(app: &'a Application) -> Self {
        Self {
            namespace: &app.metadata.namespace,
            destination: &app.spec.destination,
            set: app.owning_set().map(|set| set.name.as_str()),
            concerns_all: app.spec.source_hydrator.is_some()
                || app.metadata.annotations.contains_key(DEPENDS_ON),
        }
    }
}

pub(super) struct Packed {
    destination: ApplicationDestination,
    set: Option<Box<str>>,
    dictionary: Arc<[u8]>,
    bytes: Box<[u8]>,
}

impl Packed {
    pub fn unpack<T: Resource>(&self) -> Option<Arc<T>> {
        let json = decompress_size_prepended_with_dict(&self.bytes, &self.dictionary).ok()?;

        T::from_json(&json).ok().map(Arc::new)
    }

    fn outline<'a>(&'a self, name: &'a ObjectName) -> Outline<'a> {
        Outline {
            namespace: &name.namespace,
            destination: &self.destination,
            set: self.set.as_deref(),
            concerns_all: false,
        }
    }
}

/// Gives `None` for an object that stays whole.
pub(super) type Packer<T> = Box<dyn Fn(&T) -> Option<Packed> + Send + Sync>;

/// Whether an Application is this replica's to work on.
pub(crate) type Share = Arc<dyn Fn(Outline<'_>) -> bool + Send + Sync>;

impl Store<Application> {
    /// Those that are wanted, in order of namespace and name. Unlike [`Self::list`], it unpacks no other.
    pub fn list_where(
        &self,
        mut is_wanted: impl FnMut(Outline<'_>) -> bool,
    ) -> Vec<Arc<Application>> {
        self.select(|name, content| outline(name, content).is_some_and(&mut is_wanted))
    }

    /// `visit` must not use the store.
    pub fn for_each_outline(&self, mut visit: impl FnMut(&ObjectName, Outline<'_>)) {
        for (name, content) in self.mirror.read().contents() {
            if let Some(outline) = outline(name, content) {
                visit(name, outline);
            }
        }
    }

    /// Keeps what is in `share` whole and packs the rest, now and as they change.
    pub(crate) fn keep_whole(&self, share: &Share) {
        let is_misplaced = |(name, content): &(&ObjectName, &Content<Application>)| {
            let is_whole = matches!(content, Content::Readable(_));
            outline(name, content).is_some_and(|it| is_whole != (it.concerns_all || share(it)))
        };

        self.mirror.write().packer = Some(packer(share.clone()));
        let misplaced: Vec<_> = self
            .mirror
            .read()
            .contents()
            .filter(is_misplaced)
            .map(|(name, _)| name.clone())
            .collect();

        for name in misplaced {
            self.mirror.write().repack(&name);
        }
    }
}

fn outline<'a>(name: &'a ObjectName, content: &'a Content<Application>) -> Option<Outline<'a>> {
    match content {
        Content::Readable(app) => Some(Outline::of(app)),
        Content::Packed(packed) => Some(packed.outline(name)),
        Content::Unreadable(_) | Content::Gone => None,
    }
}

fn packer(share: Share) -> Packer<Application> {
    // A fleet's Applications are much alike, so the first that has been synced is the dictionary.
    let synced = OnceLock::<Arc<[u8]>>::new();

    Box::new(move |app| {
        let outline = Outline::of(app);
        // Fields that we do not know are not in its JSON.
        if outline.concerns_all || share(outline) || !app.metadata.unknown_fields.is_empty() {
            return None;
        }

        let json = serde_json::to_vec(app).ok()?;
        if !app.status.history.is_empty() {
            synced.get_or_init(|| json[..json.len().min(DICTIONARY_BYTES)].into());
        }

        let dictionary = synced.get().cloned().unwrap_or_default();
        let bytes = compress_prepend_size_with_dict(&json, &dictionary).as_slice().into();
        Some(Packed {
            destination: outline.destination.clone(),
            set: outline.set.map(Box::from),
            dictionary,
            bytes,
        })
    })
}
