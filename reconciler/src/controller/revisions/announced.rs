//! Tells the other replicas of revisions that are not stored yet, so that any of them can answer.
//!
//! Thousands of Applications move between the same few commits, so an announcement lists the moves
//! and the Applications that did not make them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use argosy_cluster::Claim;
use argosy_model::{Application, ObjectName};
use serde::{Deserialize, Serialize};

use super::{Revisions, stored};

/// An announcement is an annotation of a Lease. Moves beyond this are seen once they are stored.
const MOST_NAMES: usize = 500;
const MOST_MOVES: usize = 100;

#[derive(Debug, Serialize, Deserialize)]
pub struct Announcement {
    /// Whose Applications it is about.
    claims: BTreeSet<String>,
    /// It says nothing of an Application that was written after this resourceVersion.
    as_of: u64,
    moves: Vec<Move>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Move {
    from: Revisions,
    to: Revisions,
    except: BTreeSet<String>,
}

/// The latest announcement about each claim.
#[derive(Default)]
pub struct Announced(HashMap<String, Arc<Announcement>>);

impl Announcement {
    /// `apps` are all that the claims cover, and `true_revision` gives what is not stored yet.
    pub fn new(
        claims: &[Claim],
        apps: &[Arc<Application>],
        true_revision: impl Fn(&Application) -> Option<Revisions>,
    ) -> Self {
        let mut by_stored = BTreeMap::<_, BTreeMap<_, Vec<ObjectName>>>::new();
        for app in apps {
            by_stored
                .entry(stored(app))
                .or_default()
                .entry(true_revision(app))
                .or_default()
                .push(app.metadata.object_name());
        }

        let moves = by_stored.into_iter().filter_map(|(from, mut by_target)| {
            let commonest = by_target
                .iter()
                .filter(|(to, _)| to.is_some())
                .max_by_key(|(_, names)| names.len());
            let to = commonest?.0.clone();

            by_target.remove(&to);
            Some(Move {
                from,
                to: to?,
                except: by_target.values().flatten().map(ToString::to_string).collect(),
            })
        });
        let mut names = 0;
        let fitting = moves.filter(|it| {
            let fits = names + it.except.len() <= MOST_NAMES;
            names += if fits { it.except.len() } else { 0 };
            fits
        });

        Self {
            claims: claims.iter().map(ToString::to_string).collect(),
            as_of: apps.iter().map(|app| version(app)).max().unwrap_or_default(),
            moves: fitting.take(MOST_MOVES).collect(),
        }
    }
}

impl Announced {
    pub fn take_in(&mut self, announcement: Announcement) {
        let announcement = Arc::new(announcement);

        self.0
            .extend(announcement.claims.iter().map(|claim| (claim.clone(), announcement.clone())));
    }

    pub fn true_revision(&self, claim: &Claim, app: &Application) -> Option<Revisions> {
        let announcement = self.0.get(&claim.to_string()).filter(|it| version(app) <= it.as_of)?;

        let (from, name) = (stored(app), app.metadata.object_name().to_string());
        let made =
            announcement.moves.iter().find(|it| it.from == from && !it.except.contains(&name))?;
        Some(made.to.clone())
    }
}

fn version(app: &Application) -> u64 {
    app.metadata.resource_version.parse().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn app(name: &str, version: u64, revision: &str) -> Arc<Application> {
        let mut app = Application::default();
        (app.metadata.name, app.metadata.resource_version) = (name.into(), version.to_string());
        app.status.sync.revision = revision.into();
        Arc::new(app)
    }

    #[test]
    fn only_an_application_that_made_a_move_and_is_unchanged_since_shows_it() {
        let [ours, other] = ["east", "west"].map(|server| Claim::Cluster(server.into()));
        let apps = [
            app("idle", 1, "a"),
            app("also-idle", 2, "a"),
            app("pinned", 3, "a"),
            app("synced", 4, "b"),
        ];
        let deferred = |app: &Application| {
            app.metadata.name.ends_with("idle").then(|| ("b".to_owned(), Vec::new()))
        };

        let mut announced = Announced::default();
        announced.take_in(Announcement::new(std::slice::from_ref(&ours), &apps, deferred));
        let shown = |claim, app: &Application| announced.true_revision(claim, app).map(|it| it.0);

        assert_eq!(
            apps.each_ref().map(|app| shown(&ours, app).is_some()),
            [true, true, false, false]
        );
        assert_eq!(shown(&ours, &apps[0]).as_deref(), Some("b"));
        assert_eq!(shown(&other, &apps[0]), None);
        assert_eq!(shown(&ours, &app("idle", 5, "a")), None);
    }
}
