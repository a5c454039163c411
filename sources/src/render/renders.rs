//! The render cache, and the limits on the work behind it.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use argosy_model::yaml;
use parking_lot::Mutex;

use super::SourceType;
use super::context::Context;
use super::plugins::Plugins;
use crate::cache::{Disk, Freshness, Gates, Key, Lru, Memo};
use crate::error::{Result, blocking};
use crate::lanes::Lanes;
use crate::limits::MB;
use crate::manifests::Collector;
use crate::metrics::Counters;
use crate::tools::{Job, Mount, Runner, Toolbox, Workspace};
use crate::tree::{Inputs, Tree};
use crate::{Manifests, SourceError, SourcesOptions};

pub(crate) struct Renders {
    manifests: Memo<Arc<Manifests>>,
    /// What was worked out from a tree, by its identity: once per commit, not per Application.
    scans: Memo<(Arc<dyn Any + Send + Sync>, usize)>,
    versions: Memo<Key>,
    /// The last Application that rendered a chart, and the digest of what it got.
    pub(super) witnesses: Mutex<Lru<Key, (Key, [u8; 32])>>,
    pub(super) trials: Gates,
    pub(super) plugins: Plugins,
    pub(super) runner: Runner,
    pub(super) manifest_bytes: usize,
    /// Apart from `tools`, so that plain YAML never waits for Helm.
    reading: Lanes,
    tools: Lanes,
    disk: Arc<Disk>,
    counters: Counters,
}

/// Roughly the memory that a scan holds.
pub(super) trait Scan: Send + Sync + 'static {
    fn bytes(&self) -> usize {
        0
    }
}

impl Scan for Inputs {
    fn bytes(&self) -> usize {
        Inputs::bytes(self)
    }
}

/// Where a render is kept, and for how long.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub key: Key,
    /// The tool reads from the network, so the result expires with the poll.
    pub volatile: bool,
}

impl Renders {
    pub fn new(options: &SourcesOptions, disk: &Arc<Disk>, counters: &Counters) -> Self {
        let toolbox = Toolbox {
            search_path: options.search_path.clone(),
            executable: options.executable.clone(),
            timeout: options.tool_timeout,
            plugin: None,
            shares_environment: options.as_user,
        };

        let runner = match options.renderer_socket.clone() {
            Some(socket) => Runner::Sidecar { socket, timeout: options.tool_timeout },
            None => Runner::Here(Arc::new(toolbox.clone()), disk.clone()),
        };
        Self {
            manifests: Memo::new(options.memory_bytes, |manifests| manifests.bytes()),
            scans: Memo::new(options.memory_bytes / 8, |(_, bytes)| *bytes),
            versions: Memo::new(MB, |_| 0),
            witnesses: Mutex::new(Lru::new(4096)),
            trials: Gates::new(2),
            plugins: Plugins::new(options.plugin_dir.clone(), toolbox, disk.clone()),
            runner,
            manifest_bytes: options.manifest_bytes,
            reading: Lanes::new(options.parallelism),
            tools: Lanes::new(options.parallelism),
            disk: disk.clone(),
            counters: counters.clone(),
        }
    }

    pub async fn plugin_names(&self) -> Result<Vec<String>> {
        Ok(self.plugins.all().await?.iter().map(|(name, _)| name.clone()).collect())
    }

    /// Scans hold handles to mirrors, which may have been replaced.
    pub fn forget_scans(&self) {
        self.scans.clear();
    }
}

impl Context<'_> {
    /// Remembers the outcome of `prepare()()`, which must follow from `key`.
    pub async fn scan<T: Scan, W>(&self, key: Key, prepare: impl FnOnce() -> W) -> Result<Arc<T>>
    where
        W: FnOnce() -> Result<T> + Send + 'static,
    {
        let work = || async {
            let scan = self.read(prepare()).await?;
            let bytes = scan.bytes();
            Ok((Arc::new(scan) as Arc<dyn Any + Send + Sync>, bytes))
        };
        let key = key.with(std::any::type_name::<T>());
        let (scan, _) = self.renders().scans.get(key, self.fetcher.ages.content, work).await?;
        scan.downcast().map_err(|_| SourceError::storage("two kinds of scan share a key"))
    }

    pub async fn whole(&self, at: &str, tree: &Tree) -> Result<Mount> {
        let prepare = || {
            let tree = tree.clone();
            move || Inputs::whole(&tree)
        };
        Ok(Mount {
            at: at.into(),
            tree: tree.clone(),
            inputs: self.scan(tree.identity, prepare).await?,
        })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.renders().reading.run(self.tree().scope, blocking(work)).await
    }

    pub async fn run(&self, runner: &Runner, job: Job, workspace: Workspace) -> Result<Vec<u8>> {
        self.renders().tools.run(self.tree().scope, runner.run(job, workspace)).await
    }

    /// Runs a tool that prints manifests.
    pub async fn generate(
        &self,
        runner: &Runner,
        job: Job,
        workspace: Workspace,
    ) -> Result<Manifests> {
        const ORIGIN: &str = "the tool's output";
        let output = self.run(runner, job, workspace).await?;
        self.read(move || {
            let documents =
                yaml::read_documents(&output).map_err(|error| SourceError::file(ORIGIN, error))?;
            let mut collector = Collector::default();
            collector.add(ORIGIN, documents).map(|()| collector.finish())
        })
        .await
    }

    pub async fn tools_version(&self) -> Result<Key> {
        let Renders { versions, runner, .. } = self.renders();
        let ask = || async { Ok(Key::of(runner.describe().await?.version)) };
        versions.get(Key([0; 32]), self.fetcher.ages.expiring, ask).await
    }

    /// The manifests in `slot`, from memory, from disk, or else from `render`.
    pub async fn cached<F>(
        &self,
        slot: Slot,
        tool: SourceType,
        render: impl FnOnce() -> F,
    ) -> Result<Arc<Manifests>>
    where
        F: Future<Output = Result<Manifests>>,
    {
        let renders = self.renders();
        if let Some(known) = self.peek(slot) {
            return known;
        }

        let miss = || async {
            if let Some(stored) = self.load(slot).await {
                return Ok(stored);
            }
            renders.counters.looked_up(false);
            let started = Instant::now();
            let rendered = render().await;
            renders.counters.rendered(tool, started.elapsed());
            renders.counters.cache_bytes.set(i64::try_from(renders.manifests.bytes()).unwrap_or(0));
            let manifests = Arc::new(rendered.inspect_err(|_| renders.disk.remove(slot.key))?);
            // Parsing files again costs about as much as loading them.
            if tool != SourceType::Directory {
                self.save(slot, &manifests);
            }
            Ok(manifests)
        };
        renders.manifests.get(slot.key, self.freshness(slot), miss).await
    }

    /// What memory holds for `slot`.
    pub fn peek(&self, slot: Slot) -> Option<Result<Arc<Manifests>>> {
        if self.fetcher.keys_only {
            return Some(Ok(Manifests::placeholder(slot.key).into()));
        }
        let Renders { manifests, counters, .. } = self.renders();
        manifests.peek(slot.key, self.freshness(slot)).inspect(|_| counters.looked_up(true))
    }

    /// Brings what the disk holds for `slot` into memory.
    pub async fn restore(&self, slot: Slot) -> Option<Arc<Manifests>> {
        let stored = self.load(slot).await?;
        self.renders().manifests.insert(slot.key, stored.clone());
        Some(stored)
    }

    pub fn publish(&self, slot: Slot, manifests: &Arc<Manifests>) {
        self.renders().manifests.insert(slot.key, manifests.clone());
        self.save(slot, manifests);
    }

    pub fn withdraw(&self, slot: Slot) {
        self.renders().manifests.forget(slot.key);
        self.renders().disk.remove(slot.key);
    }

    fn freshness(&self, slot: Slot) -> Freshness {
        if slot.volatile { self.fetcher.ages.expiring } else { self.fetcher.ages.content }
    }

    async fn load(&self, slot: Slot) -> Option<Arc<Manifests>> {
        let usable = self.freshness(slot).values.is_none();
        let mut file = usable.then(|| self.renders().disk.get(slot.key)).flatten()?;
        self.read(move || Ok(Manifests::load(&mut file))).await.ok().flatten().map(Arc::new)
    }

    /// A full disk costs only speed.
    fn save(&self, slot: Slot, manifests: &Manifests) {
        let disk = &self.renders().disk;
        let write = || {
            let mut file = disk.scratch_file()?;
            manifests.save(&mut file).map_err(SourceError::storage)?;
            disk.put(slot.key, file)
        };

        if !slot.volatile
            && let Err(error) = write()
        {
            tracing::warn!(%error, "a render was not kept on disk");
        }
    }
}
