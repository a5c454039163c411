//! Every Application at one revision: written down, generated, or deployed by another.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use argosy_generators::{Expander, GeneratorsOptions, Stage};
use argosy_model::{
    AppProject, Application, ApplicationSet, ApplicationSource, Config, IN_CLUSTER_NAME,
    IN_CLUSTER_SERVER, ObjectMeta, ObjectName, RepoKey, Resource, error_chain,
};
use argosy_reconciler::Settings;
use argosy_reconciler::health::Customizations;
use argosy_sources::{RenderRequest, SourceError, Sources};
use futures::future::join_all;
use serde_json::Value;

use super::definitions::{Definitions, is_root};

/// Something that defines Applications.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    File(PathBuf),
    Set(ObjectName),
    Parent(ObjectName),
}

/// From a file down to whatever defines an Application directly.
pub(super) type Lineage = Arc<[Origin]>;

/// Why an origin may have Applications that the fleet lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Gap {
    Failed(String),
    Offline(String),
}

pub(super) struct Loaded<T> {
    pub resource: Arc<T>,
    pub lineage: Lineage,
}

/// What generating and rendering need at one revision.
pub(super) struct Scene {
    pub config: Config,
    pub settings: Settings,
    pub options: GeneratorsOptions,
    pub knows_clusters: bool,
    sources: Sources,
    /// The repositories that the checkout stands for. Empty: all.
    own: HashSet<RepoKey>,
    defining_folders: BTreeSet<String>,
}

pub(super) struct Fleet {
    pub scene: Scene,
    pub applications: BTreeMap<ObjectName, Loaded<Application>>,
    pub sets: BTreeMap<ObjectName, Loaded<ApplicationSet>>,
    pub projects: BTreeMap<String, Arc<AppProject>>,
    pub gaps: BTreeMap<Origin, Vec<Gap>>,
    /// Sets and Applications whose present definition has not been followed yet.
    pending: BTreeSet<Origin>,
}

impl Scene {
    pub fn new(
        sources: Sources,
        definitions: &Definitions,
        namespace: &str,
        own: HashSet<RepoKey>,
        knows_clusters: bool,
    ) -> Self {
        let config = definitions.documents.config(namespace);
        Self {
            settings: Settings::new(&config, &Customizations::default()),
            options: GeneratorsOptions::offline(&config, false),
            defining_folders: definitions.defining_folders.clone(),
            config,
            knows_clusters,
            sources,
            own,
        }
    }

    pub fn is_local(&self, source: &ApplicationSource) -> bool {
        source.chart.is_empty()
            && (self.own.is_empty() || self.own.contains(&RepoKey::new(&source.repo_url)))
    }

    pub async fn content_key(&self, app: &Application) -> Result<[u8; 32], SourceError> {
        let (name, sources) = (app.instance_name(self.config.namespace()), app.spec.dry_sources());
        self.sources
            .content_key(RenderRequest {
                instance_name: &name,
                sources: &sources,
                ..RenderRequest::of(app)
            })
            .await
    }

    pub async fn render(&self, app: &Application) -> Result<Vec<Value>, SourceError> {
        let (name, sources) = (app.instance_name(self.config.namespace()), app.spec.dry_sources());
        let rendered = self
            .sources
            .render(RenderRequest {
                instance_name: &name,
                sources: &sources,
                ..RenderRequest::of(app)
            })
            .await?;
        Ok(rendered.sources.iter().flat_map(|source| source.manifests.objects()).collect())
    }

    /// Rendering every Application to find out would cost what a plan is meant to save.
    fn may_be_parent(&self, app: &Application, generated: bool) -> bool {
        let to = &app.spec.destination;
        let defines = |source: &ApplicationSource| {
            let folder = source.path.trim_start_matches("./").trim_matches('/');
            self.is_local(source)
                && (!generated
                    || self.defining_folders.contains(if folder == "." { "" } else { folder }))
        };

        (to.server == IN_CLUSTER_SERVER || to.name == IN_CLUSTER_NAME)
            && (to.namespace == self.config.namespace()
                || app.spec.dry_sources().iter().any(defines))
    }
}

impl Fleet {
    pub async fn gather(scene: Scene, definitions: Definitions) -> Self {
        const DEEPEST: usize = 20;
        let mut fleet = Self {
            scene,
            applications: BTreeMap::new(),
            sets: BTreeMap::new(),
            projects: BTreeMap::new(),
            gaps: BTreeMap::new(),
            pending: BTreeSet::new(),
        };

        for (file, problem) in definitions.unreadable {
            fleet.add_gap(Origin::File(file), Gap::Failed(problem));
        }

        for (file, object) in definitions.documents.iter() {
            fleet.define(object, "", &Lineage::from([Origin::File(file.to_owned())]));
        }

        for _ in 0..DEEPEST {
            let (sets, parents): (Vec<_>, Vec<_>) = std::mem::take(&mut fleet.pending)
                .into_iter()
                .partition(|origin| matches!(origin, Origin::Set(_)));
            fleet.follow_parents(parents).await;
            for origin in sets {
                fleet.follow_set(origin).await;
            }
        }

        for origin in std::mem::take(&mut fleet.pending) {
            fleet.add_gap(
                origin,
                Gap::Failed(format!("it is nested more than {DEEPEST} levels deep")),
            );
        }

        fleet
    }

    /// Whether an Application of this lineage may exist here without being listed.
    pub fn is_blind_to(&self, lineage: &Lineage) -> bool {
        lineage.iter().any(|origin| self.gaps.contains_key(origin))
    }

    fn add_gap(&mut self, origin: Origin, gap: Gap) {
        self.gaps.entry(origin).or_default().push(gap);
    }

    fn define(&mut self, object: &Value, namespace: &str, lineage: &Lineage) {
        let defined = match object["kind"].as_str() {
            Some("Application") if is_root(object) => {
                Application::from_value(object.clone()).map(|mut app| {
                    self.place(&mut app.metadata, namespace);
                    self.add_application(app, lineage);
                })
            }
            Some("ApplicationSet") if is_root(object) => ApplicationSet::from_value(object.clone())
                .map(|mut set| {
                    self.place(&mut set.metadata, namespace);
                    let name = set.metadata.object_name();
                    if replace(&mut self.sets, name.clone(), set, lineage) {
                        self.pending.insert(Origin::Set(name));
                    }
                }),
            Some("AppProject") => AppProject::from_value(object.clone()).map(|project| {
                self.projects.insert(project.metadata.name.clone(), project.into());
            }),
            _ => Ok(()),
        };

        if let (Err(error), Some(origin)) = (defined, lineage.last()) {
            let name = object["metadata"]["name"].as_str().unwrap_or_default();
            self.add_gap(origin.clone(), Gap::Failed(format!("{name}: {}", error_chain(&error))));
        }
    }

    fn place(&self, metadata: &mut ObjectMeta, default: &str) {
        if metadata.namespace.is_empty() {
            let namespace =
                if default.is_empty() { self.scene.config.namespace() } else { default };
            namespace.clone_into(&mut metadata.namespace);
        }
    }

    fn add_application(&mut self, app: Application, lineage: &Lineage) {
        let name = app.metadata.object_name();
        let is_parent =
            self.scene.may_be_parent(&app, matches!(lineage.last(), Some(Origin::Set(_))));
        if replace(&mut self.applications, name.clone(), app, lineage) && is_parent {
            self.pending.insert(Origin::Parent(name));
        }
    }

    /// Forgets what an earlier definition of `origin` gave, and returns its children's lineage.
    fn restart(&mut self, origin: &Origin, above: &Lineage) -> Lineage {
        self.gaps.remove(origin);
        self.applications.retain(|_, member| !member.lineage.contains(origin));
        above.iter().chain([origin]).cloned().collect()
    }

    async fn follow_set(&mut self, origin: Origin) {
        let Origin::Set(name) = &origin else { return };
        let Some(Loaded { resource, lineage }) = self.sets.get(name) else { return };
        let (set, above) = (resource.clone(), lineage.clone());
        let lineage = self.restart(&origin, &above);
        let expander = Expander::new(self.scene.sources.clone(), self.scene.options.clone());
        let generated = expander.without_services().generate(&set, &self.scene.config).await;

        for failure in generated.failures {
            let gap = if failure.stage == Stage::Unavailable { Gap::Offline } else { Gap::Failed };
            self.add_gap(origin.clone(), gap(failure.to_string()));
        }

        let reads_clusters =
            || serde_json::json!(set.spec.generators).to_string().contains(r#""clusters":"#);
        if !self.scene.knows_clusters && reads_clusters() {
            self.add_gap(
                origin,
                Gap::Offline("no cluster Secret is known; give them with -f".into()),
            );
        }

        for app in generated.applications {
            self.add_application(app, &lineage);
        }
    }

    async fn follow_parents(&mut self, origins: Vec<Origin>) {
        let member = |origin: Origin| {
            let Origin::Parent(name) = &origin else { return None };
            let Loaded { resource, lineage } = self.applications.get(name)?;
            Some((resource.clone(), lineage.clone(), origin))
        };

        let parents: Vec<_> = origins.into_iter().filter_map(member).collect();
        let renders = join_all(parents.iter().map(|(app, ..)| self.scene.render(app))).await;
        for ((app, above, origin), rendered) in parents.into_iter().zip(renders) {
            let lineage = self.restart(&origin, &above);
            match rendered {
                Ok(objects) => objects.iter().for_each(|object| {
                    self.define(object, &app.spec.destination.namespace, &lineage);
                }),
                Err(error) => self.add_gap(origin, Gap::Failed(error.to_string())),
            }
        }
    }
}

/// The later definition wins, as a parent's render does over the file that it was made from.
/// Returns whether the definition is news. One that deploys itself keeps its own lineage.
fn replace<T: PartialEq>(
    members: &mut BTreeMap<ObjectName, Loaded<T>>,
    name: ObjectName,
    resource: T,
    lineage: &Lineage,
) -> bool {
    let known = members.get(&name);
    let is_news = known.is_none_or(|known| *known.resource != resource);
    let own_ancestor = known.filter(|_| lineage.contains(&Origin::Parent(name.clone())));
    let lineage = own_ancestor.map_or(lineage, |known| &known.lineage).clone();
    members.insert(name, Loaded { resource: resource.into(), lineage });
    is_news
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(out),
            Self::Set(name) => write!(out, "ApplicationSet {}", name.name),
            Self::Parent(name) => write!(out, "Application {}", name.name),
        }
    }
}
