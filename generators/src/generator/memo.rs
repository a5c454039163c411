//! What a set's leaf generators last read, and what would make each read again.
//!
//! A commit therefore asks Git but no code host, and when every leaf that is read again gives what
//! it gave before, the set is not generated at all.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use argosy_model::{ApplicationSetGenerator, RepoKey};
use futures::{StreamExt, stream};
use parking_lot::Mutex;

use super::{Evaluation, Kind, Outside, Reading, reading::Reason, scan::Scanned};
use crate::{BACKOFF, element::Elements, error::GeneratorError};

/// The most distinct leaves of one set, after a matrix has filled in their templates.
const MAX_LEAVES: usize = 10_000;
/// How many leaves of one set are read at a time.
pub(super) const CONCURRENT_READS: usize = 8;

/// Something outside a set that its elements depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Clusters,
    ConfigMap(String),
    Secret(String),
    Repository(RepoKey),
    /// By the repository's last path segment: APIs and webhooks spell the rest differently.
    /// `None` stands for every repository.
    PullRequests(Option<String>),
}

#[derive(Default)]
pub(crate) struct Memo {
    leaves: Mutex<HashMap<String, SharedLeaf>>,
}

type SharedLeaf = Arc<tokio::sync::Mutex<Leaf>>;

#[derive(Default)]
struct Leaf {
    entry: ApplicationSetGenerator,
    elements: Elements,
    trace: Trace,
    /// Why it must be read before its next use.
    stale: Option<Reason>,
    due: Option<Instant>,
    failures_in_a_row: u32,
    used: bool,
}

/// What one reading leaves for the next.
#[derive(Clone, Default)]
pub(super) struct Trace {
    pub(super) inputs: HashSet<Input>,
    /// The commit that the elements came from.
    pub(super) revision: String,
    /// What the last scan of a code host found. `None` before the first.
    pub(super) scanned: Option<Scanned>,
}

impl Memo {
    /// Marks the leaves that depend on one of `changed`, or whose time has come.
    pub(crate) fn expire(&mut self, changed: &HashSet<Input>, now: Instant) {
        self.each(|leaf| {
            let announced = !leaf.trace.inputs.is_disjoint(changed);
            let due = leaf.due.is_some_and(|due| due <= now);
            let reason = match (announced, due) {
                (_, true) if leaf.failures_in_a_row > 0 => Some(Reason::Asked),
                (true, _) => Some(Reason::Announced),
                (_, true) => Some(Reason::Due),
                _ => None,
            };
            leaf.stale = leaf.stale.max(reason);
        });
    }

    pub(crate) fn expire_all(&mut self) {
        self.each(|leaf| leaf.stale = Some(Reason::Asked));
    }

    /// Forgets the leaves that no evaluation has used since the last call.
    pub(crate) fn forget_unused(&mut self) {
        let used = |leaf: &SharedLeaf| {
            leaf.try_lock().is_ok_and(|mut leaf| std::mem::take(&mut leaf.used))
        };
        self.leaves.get_mut().retain(|_, leaf| used(leaf));
    }

    pub(crate) fn next_due(&mut self) -> Option<Instant> {
        self.leaves.get_mut().values().filter_map(|leaf| leaf.try_lock().ok()?.due).min()
    }

    fn each(&mut self, mut visit: impl FnMut(&mut Leaf)) {
        // `&mut self` proves that no evaluation holds a lock.
        for mut leaf in self.leaves.get_mut().values().filter_map(|leaf| leaf.try_lock().ok()) {
            visit(&mut leaf);
        }
    }

    /// Reads the stale leaves again, and tells whether any of them changed.
    pub(crate) async fn catch_up(&self, evaluation: &Evaluation<'_>) -> bool {
        let leaves: Vec<_> = self.leaves.lock().values().cloned().collect();
        stream::iter(leaves)
            .map(|leaf| async move { leaf.lock().await.catch_up(evaluation).await })
            .buffer_unordered(CONCURRENT_READS)
            .fold(false, |any, changed| async move { any || changed })
            .await
    }

    pub(super) async fn elements(
        &self,
        evaluation: &Evaluation<'_>,
        generator: Outside<'_>,
    ) -> Result<Elements, GeneratorError> {
        let leaf = self.leaf(generator.to_entry())?;
        let mut leaf = leaf.lock().await;
        leaf.used = true;
        leaf.catch_up(evaluation).await;
        Ok(leaf.elements.clone())
    }

    fn leaf(&self, entry: ApplicationSetGenerator) -> Result<SharedLeaf, GeneratorError> {
        let key = serde_json::to_string(&entry).map_err(GeneratorError::invalid)?;
        let mut leaves = self.leaves.lock();
        if leaves.len() >= MAX_LEAVES && !leaves.contains_key(&key) {
            let message = format!("the set expands to more than {MAX_LEAVES} different generators");
            return Err(GeneratorError::invalid(message));
        }

        let unread = || Leaf { entry, stale: Some(Reason::Asked), ..Leaf::default() };
        Ok(leaves.entry(key).or_insert_with(|| Arc::new(unread().into())).clone())
    }
}

impl Leaf {
    async fn catch_up(&mut self, evaluation: &Evaluation<'_>) -> bool {
        let (Some(reason), Ok(kind @ Kind::Outside(generator))) =
            (self.stale, Kind::only(&self.entry))
        else {
            return false;
        };

        let interval = interval(generator, evaluation.expander.options.requeue_after);
        let mut reading = Reading::new(evaluation, reason, interval, &self.trace);
        let outcome = reading.read(generator).await;
        self.trace = reading.trace;
        self.failures_in_a_row = if outcome.is_ok() { 0 } else { self.failures_in_a_row + 1 };

        let retry = outcome.is_err().then(|| BACKOFF.after(self.failures_in_a_row));
        self.due = retry.into_iter().chain(interval).min().map(|wait| Instant::now() + wait);
        self.stale = None;

        let elements = match outcome {
            Ok(None) => return false,
            Ok(Some(elements)) => elements,
            Err(error) => {
                self.trace.revision.clear();
                Elements::failed(&format!("{} generator", kind.name()), &error)
            }
        };
        std::mem::replace(&mut self.elements, elements) != self.elements
    }
}

/// How often a generator is read when nothing announces a change.
fn interval(generator: Outside, default: Duration) -> Option<Duration> {
    const REMOTE: Duration = Duration::from_mins(30);
    const LONGEST: Duration = Duration::from_hours(24 * 365);
    let interval = match (generator.common().2, generator) {
        (Some(seconds), _) => Duration::from_secs(seconds.try_into().ok()?),
        (None, Outside::Clusters(_)) => return None,
        (None, Outside::Git(_) | Outside::Decisions(_)) => default,
        (None, _) => REMOTE,
    };
    Some(interval.min(LONGEST)).filter(|interval| !interval.is_zero())
}
