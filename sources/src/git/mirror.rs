//! One repository's bare mirror, and its refs as of the last fetch.
//!
//! A single `git fetch` both lists the refs and brings their objects, so that a push costs one
//! conversation with the server however many Applications use the repository.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use argosy_model::{Config, RepoKey};
use parking_lot::Mutex;

use super::listing::{Listing, is_ref_name};
use super::mirrors::Common;
use super::objects::Objects;
use super::transport::Session;
use crate::access::{Access, Accesses};
use crate::cache::{BACKOFF, Key};
use crate::error::{Result, blocking};
use crate::{SourceError, SourceEvent};

/// Refs other than branches and tags are fetched only while somebody asks for them.
const WANTED_REFS: usize = 500;
const WANTED_FOR: Duration = Duration::from_hours(24);
const CHANGES_PER_COLLECTION: u32 = 10;

/// What `git` says when the mirror is at fault rather than the server.
const LOCAL_TROUBLE: [&str; 9] = [
    ".lock",
    "cannot lock ref",
    "bad object",
    "corrupt",
    "not a git repository",
    "did not send all necessary objects",
    "unresolved delta",
    "unable to read",
    "is empty",
];

pub(crate) struct Mirror {
    pub repository: RepoKey,
    pub(super) folder: PathBuf,
    common: Arc<Common>,
    state: Mutex<State>,
    /// Held while `git` works in the folder.
    turn: tokio::sync::Mutex<()>,
    hurried: AtomicBool,
}

struct State {
    last: Option<Attempt>,
    /// The last fetch that succeeded, and the credentials that it used.
    good: Option<(Key, Fetched)>,
    wanted: HashMap<String, Instant>,
    used: Instant,
    changes: u32,
}

struct Attempt {
    access: Arc<Access>,
    started: Instant,
    result: Result<Fetched>,
    failures: u32,
    retry_at: Instant,
}

#[derive(Clone)]
pub(crate) struct Fetched {
    pub(super) listing: Arc<Listing>,
    pub(super) objects: Arc<Objects>,
}

impl Mirror {
    pub(super) fn new(common: Arc<Common>, access: &Access, folder: PathBuf) -> Self {
        let state = State {
            last: None,
            good: None,
            wanted: HashMap::new(),
            used: Instant::now(),
            changes: 0,
        };

        Self {
            repository: RepoKey::new(access.url()),
            folder,
            common,
            state: Mutex::new(state),
            turn: tokio::sync::Mutex::default(),
            hurried: AtomicBool::new(false),
        }
    }

    /// The refs, from a fetch with these credentials that started at or after `since`.
    pub async fn listing(
        self: &Arc<Self>,
        access: &Arc<Access>,
        since: Option<Instant>,
    ) -> Result<Fetched> {
        if let Some(known) = self.known(access, since) {
            return known;
        }

        // In a task of its own: a caller who gives up must not kill the fetch that others wait for.
        let (mirror, access) = (self.clone(), access.clone());
        let (answer, answered) = tokio::sync::oneshot::channel();
        tokio::spawn(async move {
            let _turn = mirror.turn.lock().await;
            let result = match mirror.known(&access, since) {
                Some(known) => known,
                None => mirror.update(&access).await,
            };
            let _ = answer.send(result);
            mirror.collect_garbage(&access).await;
        });
        answered.await.map_err(|error| SourceError::tool("git fetch", error))?
    }

    /// Fetches soon. Any number of calls during one fetch make one more.
    pub fn hurry(self: &Arc<Self>, access: Option<Arc<Access>>) {
        if !self.hurried.swap(true, Ordering::AcqRel) {
            let mirror = self.clone();
            tokio::spawn(async move {
                let _turn = mirror.turn.lock().await;
                mirror.hurried.store(false, Ordering::Release);
                if let Some(access) = access.or_else(|| mirror.last_access()) {
                    let _ = mirror.update(&access).await;
                    mirror.collect_garbage(&access).await;
                }
            });
        }
    }

    /// What these credentials fetched last, even if the server is down now.
    pub(super) fn last_good(&self, access: &Access) -> Option<Fetched> {
        let state = self.state.lock();
        let (fingerprint, fetched) = state.good.as_ref()?;
        (*fingerprint == access.fingerprint && !fetched.objects.is_damaged())
            .then(|| fetched.clone())
    }

    pub(super) fn last_listing(&self) -> Option<Arc<Listing>> {
        self.state.lock().good.as_ref().map(|(_, fetched)| fetched.listing.clone())
    }

    /// Asks for a revision that may be neither branch nor tag. True if nobody had asked before.
    pub(super) fn want(&self, revision: &str) -> bool {
        let wanted = &mut self.state.lock().wanted;
        if let Some(asked) = wanted.get_mut(revision) {
            *asked = Instant::now();
            return false;
        }

        wanted.retain(|_, asked| asked.elapsed() < WANTED_FOR);
        if wanted.len() >= WANTED_REFS {
            let oldest =
                wanted.iter().min_by_key(|(_, asked)| **asked).map(|(name, _)| name.clone());
            wanted.remove(&oldest.unwrap_or_default());
        }

        wanted.insert(revision.into(), Instant::now());
        true
    }

    /// Runs another `git` command that talks to the server.
    pub(super) async fn git(&self, access: &Access, arguments: &[&str]) -> Result<()> {
        let _turn = self.turn.lock().await;
        let session = self.common.transport.open(access).await?;
        let run = session.git(&self.folder, arguments, &[]);
        self.common.lanes.run(access, run).await.map(drop).map_err(|error| access.failed(&error))
    }

    pub(super) fn touch(&self) {
        self.state.lock().used = Instant::now();
    }

    pub(super) fn unused_for(&self) -> Duration {
        self.state.lock().used.elapsed()
    }

    pub(super) fn last_access(&self) -> Option<Arc<Access>> {
        self.state.lock().last.as_ref().map(|last| last.access.clone())
    }

    /// The credentials to poll with. `None` for a mirror that only serves another repository.
    pub fn current_access(&self, accesses: &Accesses, config: &Arc<Config>) -> Option<Arc<Access>> {
        let last = self.last_access()?;
        let (url, project) = last.looked_up_as.as_ref()?;
        accesses.get(config, url, project).ok().filter(|current| current.scope == last.scope)
    }

    pub fn was_listed_with(&self, access: &Access) -> bool {
        self.last_access().is_some_and(|last| last.fingerprint == access.fingerprint)
    }

    pub fn is_due_for_retry(&self) -> bool {
        let due = |last: &Attempt| last.failures > 0 && last.retry_at <= Instant::now();
        self.state.lock().last.as_ref().is_some_and(due) && self.turn.try_lock().is_ok()
    }

    fn known(&self, access: &Access, since: Option<Instant>) -> Option<Result<Fetched>> {
        let state = self.state.lock();
        let last =
            state.last.as_ref().filter(|last| last.access.fingerprint == access.fingerprint)?;
        let usable = match &last.result {
            Ok(fetched) => !fetched.objects.is_damaged(),
            // The poller retries those that it knows the credentials of.
            Err(_) => access.looked_up_as.is_some() || Instant::now() < last.retry_at,
        };
        (usable && since.is_none_or(|since| last.started >= since)).then(|| last.result.clone())
    }

    async fn update(&self, access: &Arc<Access>) -> Result<Fetched> {
        let fetch = async { (Instant::now(), self.fetch(access).await) };
        let (started, result) = self.common.lanes.run(access, fetch).await;
        self.common.counters.fetched(access.url(), started.elapsed(), result.is_ok());
        if self.record(access, started, result.clone()) {
            if let Err(error) = &result {
                tracing::warn!(%error, "a repository is unavailable");
            }
            self.common.events.send(&SourceEvent::Changed(self.repository.clone()));
        }

        result
    }

    /// Returns whether callers would now get another answer than before.
    fn record(&self, access: &Arc<Access>, started: Instant, result: Result<Fetched>) -> bool {
        let mut state = self.state.lock();
        let changed = state.last.as_ref().is_some_and(|last| match (&last.result, &result) {
            (Ok(before), Ok(after)) => before.listing != after.listing,
            (Err(_), Err(_)) => last.access.fingerprint != access.fingerprint,
            _ => true,
        });

        let earlier = state.last.as_ref().map_or(0, |last| last.failures);
        let failures = if result.is_ok() { 0 } else { earlier.saturating_add(1) };
        if let Ok(fetched) = &result {
            state.good = Some((access.fingerprint, fetched.clone()));
            state.changes += u32::from(changed);
        }

        let retry_at = Instant::now() + BACKOFF.after(failures);
        state.last = Some(Attempt { access: access.clone(), started, result, failures, retry_at });
        changed
    }

    async fn fetch(&self, access: &Access) -> Result<Fetched> {
        let session = self.common.transport.open(access).await?;
        let objects = self.state.lock().good.as_ref().map(|(_, fetched)| fetched.objects.clone());
        let damaged = objects.as_ref().is_some_and(|objects| objects.is_damaged());
        if !damaged && self.folder.join("HEAD").exists() {
            match self.fetch_into(&session, access, objects).await {
                Err(error) if self.is_at_fault(&error) => {
                    tracing::warn!(%error, "a mirror is damaged, and is fetched anew");
                }
                result => return result,
            }
        }

        let folder = self.folder.clone();
        self.common.transport.disk.folder("git")?;
        blocking(move || create_bare(&folder).map_err(SourceError::storage)).await?;
        if let Some((_, stale)) = self.state.lock().good.take() {
            stale.objects.retire();
        }

        self.fetch_into(&session, access, None).await
    }

    fn is_at_fault(&self, error: &SourceError) -> bool {
        let message = error.to_string();
        error.is_storage()
            || !self.folder.join("objects").exists()
            || LOCAL_TROUBLE.iter().any(|sign| message.contains(sign))
    }

    async fn fetch_into(
        &self,
        session: &Session<'_>,
        access: &Access,
        objects: Option<Arc<Objects>>,
    ) -> Result<Fetched> {
        let mut arguments = self.fetch_arguments();
        arguments.splice(1..1, self.depth_flag(access));
        session.git(&self.folder, &arguments, &[]).await.map_err(|error| access.failed(&error))?;

        let seen = fs::read(self.folder.join("FETCH_HEAD")).map_err(SourceError::storage)?;
        let listing = Arc::new(Listing::from_fetch_head(&String::from_utf8_lossy(&seen)));
        let objects = match objects {
            Some(objects) => objects,
            None => Arc::new(Objects::open(&self.folder, self.common.listings.clone())?),
        };
        Ok(Fetched { listing, objects })
    }

    pub(super) fn depth_flag(&self, access: &Access) -> Option<String> {
        match access.repository.depth {
            ..=0 => self.folder.join("shallow").exists().then(|| "--unshallow".to_owned()),
            depth => Some(format!("--depth={depth}")),
        }
    }

    /// Every refspec is a pattern, because a ref that is named outright must exist.
    fn fetch_arguments(&self) -> Vec<String> {
        let fixed = "fetch --quiet --prune --no-tags --no-auto-gc --no-recurse-submodules origin \
            +HEAD*:refs/mirror/HEAD* +refs/heads/*:refs/mirror/heads/* +refs/tags/*:refs/mirror/tags/*";
        let state = self.state.lock();
        let names = state.wanted.keys().map(|name| name.strip_prefix("refs/").unwrap_or(name));
        let others = names.filter(|name| {
            let covered = ["heads/", "tags/", "HEAD"].iter().any(|kind| name.starts_with(kind));
            is_ref_name(name) && !covered
        });
        let others = others.map(|name| format!("+refs/{name}*:refs/mirror/{name}*"));
        fixed.split_whitespace().map(String::from).chain(others).collect()
    }

    async fn collect_garbage(&self, access: &Access) {
        if self.state.lock().changes < CHANGES_PER_COLLECTION {
            return;
        }

        self.state.lock().changes = 0;
        if let Ok(mut session) = self.common.transport.open(access).await {
            session.set("gc.autoDetach", "false");
            session.set("gc.autoPackLimit", "10");
            session.set("pack.threads", "1");
            session.set("pack.windowMemory", "32m");
            if let Err(error) = session.git(&self.folder, &["gc", "--auto", "--quiet"], &[]).await {
                tracing::warn!(%error, repository = access.url(), "could not compact a mirror");
            }
        }
    }
}

/// Replaces whatever is at `folder` by the least that Git takes for a repository.
pub(crate) fn create_bare(folder: &Path) -> std::io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder.join("objects/info"))?;
    fs::create_dir_all(folder.join("refs"))?;
    fs::write(folder.join("config"), "[core]\n\trepositoryformatversion = 0\n\tbare = true\n")?;
    fs::write(folder.join("HEAD"), "ref: refs/heads/none\n")
}
