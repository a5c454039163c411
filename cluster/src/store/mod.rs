//! A typed, shared copy of one kind of resource, kept current by watches and by its own writes.

mod mirror;
mod packed;
mod subscribers;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use argosy_model::{ObjectMeta, ObjectName, Resource, error_chain};
use parking_lot::{Mutex, RwLock};
use serde_json::Value;
use tokio::sync::Notify;

use self::mirror::{Content, Mirror};
pub use self::packed::Outline;
pub(crate) use self::packed::Share;
use self::subscribers::Subscribers;
pub use self::subscribers::Subscription;
use crate::head::{Head, version_number};
use crate::{
    ApiError, ApiResource, Client, DeleteOptions, Namespaces, Patch, WatchEvent, WriteOptions,
};

/// `old` is `None` for a new object. `new` is `None` for one that is deleted or no longer parses.
pub struct Change<T> {
    pub name: ObjectName,
    pub old: Option<Arc<T>>,
    pub new: Option<Arc<T>>,
}

pub struct Store<T: Resource> {
    client: Client,
    resource: ApiResource,
    namespaces: Namespaces,
    mirror: RwLock<Mirror<T>>,
    subscribers: Subscribers<T>,
    /// Held from a change until its subscribers have seen it, which keeps them in order.
    publishing: Mutex<()>,
    pub(crate) found_unreadable: Notify,
}

impl<T: Resource> Store<T> {
    pub(crate) fn new(client: Client, namespaces: Namespaces) -> Self {
        Self {
            client,
            resource: ApiResource::of::<T>(),
            mirror: RwLock::new(Mirror::default()),
            namespaces,
            subscribers: Subscribers::default(),
            publishing: Mutex::default(),
            found_unreadable: Notify::new(),
        }
    }

    pub fn get(&self, name: &ObjectName) -> Option<Arc<T>> {
        let content = self.mirror.read().get(name)?.copy()?;

        content.object()
    }

    /// In order of namespace and name.
    pub fn list(&self) -> Vec<Arc<T>> {
        self.select(|_, _| true)
    }

    fn select(&self, mut is_wanted: impl FnMut(&ObjectName, &Content<T>) -> bool) -> Vec<Arc<T>> {
        let mirror = self.mirror.read();
        let wanted = mirror.contents().filter(|(name, content)| is_wanted(name, content));
        let contents: Vec<_> = wanted.filter_map(|(_, content)| content.copy()).collect();
        drop(mirror);

        contents.iter().filter_map(Content::object).collect()
    }

    pub fn len(&self) -> usize {
        self.mirror.read().readable
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The namespaces whose objects the store holds.
    pub fn namespaces(&self) -> &Namespaces {
        &self.namespaces
    }

    /// The objects that exist but do not parse, and why.
    pub fn unreadable(&self) -> Vec<(ObjectMeta, String)> {
        self.mirror
            .read()
            .contents()
            .filter_map(|(_, content)| content.unreadable())
            .cloned()
            .collect()
    }

    pub fn why_unreadable(&self, name: &ObjectName) -> Option<String> {
        Some(self.mirror.read().get(name)?.unreadable()?.1.clone())
    }

    /// Calls `subscriber` with each later change, in order. It may read the store, and must not
    /// block.
    pub fn subscribe(
        &self,
        subscriber: impl Fn(&Change<T>) + Send + Sync + 'static,
    ) -> Subscription {
        self.subscribers.add(Arc::new(subscriber))
    }

    pub async fn patch(
        &self,
        name: &ObjectName,
        patch: Patch<'_>,
        options: &WriteOptions,
    ) -> Result<Arc<T>, ApiError> {
        let request =
            self.client.patch_raw(&self.resource, &name.namespace, &name.name, patch, options);
        let reply = request.await?;
        if options.dry_run { parse(&reply.body) } else { self.write_through(&reply.body) }
    }

    pub async fn create(&self, object: &Value) -> Result<Arc<T>, ApiError> {
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
        let options = WriteOptions::default();
        let reply = self.client.create_raw(&self.resource, namespace, object, &options).await?;
        self.write_through(&reply.body)
    }

    pub async fn delete(&self, name: &ObjectName, options: &DeleteOptions) -> Result<(), ApiError> {
        let known = self.mirror.read().uid(name);
        let reply =
            self.client.delete_raw(&self.resource, &name.namespace, &name.name, options).await?;
        if options.dry_run {
            return Ok(());
        }

        // The answer is the object while finalizers hold it, and a `Status` once it is gone.
        match reply.filter(|reply| Head::of(&reply.body).is_ok_and(|head| !head.uid.is_empty())) {
            Some(reply) => drop(self.write_through(&reply.body)),
            None => self.mark_deleted(name, known),
        }
        Ok(())
    }

    /// Reads from the server, for when the watch may be behind.
    pub async fn fetch(&self, name: &ObjectName) -> Result<Option<Arc<T>>, ApiError> {
        let known = self.mirror.read().uid(name);
        let reply = self.client.get_raw(&self.resource, &name.namespace, &name.name).await?;
        if reply.is_none() {
            self.mark_deleted(name, known);
        }
        reply.map(|reply| self.write_through(&reply.body)).transpose()
    }

    /// Takes in an event of the watch on `scope`, which has reached `version`.
    pub(crate) fn absorb(&self, scope: &str, event: &WatchEvent, version: &str) {
        let version = version_number(version);
        match event {
            WatchEvent::Relisting => self.mirror.write().begin_list(scope, version),
            WatchEvent::Listed(raw) | WatchEvent::Applied(raw) => self.observe(scope, raw),
            WatchEvent::Deleted(raw) => {
                if let Ok(head) = Head::of(raw) {
                    self.publish(|mirror| mirror.remove(scope, &head));
                }
            }
            WatchEvent::Synced => self.publish(|mirror| mirror.end_list(scope, version)),
            WatchEvent::Failed(_) | WatchEvent::Resumed => {}
        }
    }

    fn observe(&self, scope: &str, raw: &[u8]) {
        let Ok(head) = Head::of(raw) else { return };
        if self.namespaces.contains(&head.namespace) && self.mirror.write().observe(scope, &head) {
            let content = Self::read(raw, &head);
            self.publish(|mirror| mirror.put(&head, content));
        }
    }

    fn write_through(&self, raw: &[u8]) -> Result<Arc<T>, ApiError> {
        let (head, object) = (Head::of(raw)?, parse::<T>(raw)?);
        if head.is_finalized() {
            self.mark_deleted(&head.object_name(), Some(head.uid));
        } else if self.namespaces.contains(&head.namespace) {
            self.publish(|mirror| mirror.put_reply(&head, object.clone()));
        }
        Ok(object)
    }

    fn mark_deleted(&self, name: &ObjectName, uid: Option<String>) {
        self.publish(|mirror| mirror.mark_deleted(name, &uid?));
    }

    fn read(raw: &[u8], head: &Head) -> Content<T> {
        T::from_json(raw).map_or_else(
            |error| {
                let problem = error_chain(&error);
                tracing::warn!(kind = T::KIND, name = %head.object_name(), problem, "does not parse");
                Content::Unreadable(Box::new((metadata_of(raw, head), problem)))
            },
            |object| Content::Readable(Arc::new(object)),
        )
    }

    fn publish<C>(&self, change: impl FnOnce(&mut Mirror<T>) -> C)
    where
        C: IntoIterator<Item = Change<T>>,
    {
        let _in_order = self.publishing.lock();
        let mut mirror = self.mirror.write();
        let changes = change(&mut mirror);
        if std::mem::take(&mut mirror.found_unreadable) {
            self.found_unreadable.notify_one();
        }

        drop(mirror);
        changes.into_iter().for_each(|change| self.subscribers.notify(&change));
    }
}

fn parse<T: Resource>(raw: &[u8]) -> Result<Arc<T>, ApiError> {
    T::from_json(raw).map(Arc::new).map_err(|error| ApiError::Malformed(error_chain(&error)))
}

fn metadata_of(raw: &[u8], head: &Head) -> ObjectMeta {
    #[derive(serde::Deserialize)]
    struct Object {
        metadata: ObjectMeta,
    }

    let bare = || ObjectMeta {
        name: head.name.clone(),
        namespace: head.namespace.clone(),
        ..ObjectMeta::default()
    };
    serde_json::from_slice(raw).map_or_else(|_| bare(), |object: Object| object.metadata)
}
