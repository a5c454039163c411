//! Projects as they take effect, worked out once per change.

use std::collections::HashMap;
use std::sync::Arc;

use argosy_model::{AppProject, Config, ObjectName, ProjectError, Unreadable};
use parking_lot::Mutex;

use crate::{Store, Subscription};

pub(super) struct Projects {
    pub store: Arc<Store<AppProject>>,
    cache: Arc<Mutex<HashMap<String, Effective>>>,
    _subscription: Subscription,
}

struct Effective {
    project: Arc<AppProject>,
    /// What it was worked out from; `None` once any project has changed, as it may be global.
    config: Option<Arc<Config>>,
}

impl Projects {
    /// Subscribes first, so that the cache is up to date when others hear of a change.
    pub fn new(store: Arc<Store<AppProject>>) -> Self {
        let cache = Arc::<Mutex<HashMap<String, Effective>>>::default();
        let outdated = cache.clone();
        let subscription = store.subscribe(move |change| {
            let mut cache = outdated.lock();
            cache.remove(&change.name.name);
            cache.values_mut().for_each(|effective| effective.config = None);
        });
        Self { store, cache, _subscription: subscription }
    }

    pub fn effective(
        &self,
        name: &str,
        config: &Arc<Config>,
    ) -> Result<Arc<AppProject>, ProjectError> {
        let mut cache = self.cache.lock();
        let cached = cache.get(name);
        if let Some(Effective { project, config: Some(from) }) = cached
            && Arc::ptr_eq(from, config)
        {
            return Ok(project.clone());
        }

        let fresh = self.work_out(name, config)?;
        let project = match cached {
            Some(cached) if *cached.project == fresh => cached.project.clone(),
            _ => Arc::new(fresh),
        };
        cache.insert(
            name.into(),
            Effective { project: project.clone(), config: Some(config.clone()) },
        );
        Ok(project)
    }

    fn work_out(&self, name: &str, config: &Config) -> Result<AppProject, ProjectError> {
        let check_readable = |wanted: &str| {
            let Some(why) = self.store.why_unreadable(&ObjectName::new(config.namespace(), wanted))
            else {
                return Ok(());
            };
            let cause = Unreadable::new(format!("AppProject {wanted}"), why);
            Err(ProjectError::Unreadable { project: name.to_owned(), cause })
        };

        check_readable(name)?;
        let written = self.store.get(&ObjectName::new(config.namespace(), name));
        let written = written.ok_or_else(|| ProjectError::Missing(name.to_owned()))?;
        config.global_project_names(&written).try_for_each(check_readable)?;

        config.effective_project(&written, &self.store.list())
    }
}
