//! The engine that is measured: Argosy at its defaults, or Argo CD at its fastest settings.

use std::path::PathBuf;

use argosy_tests::{Process, Value, World, json};

use crate::argocd;
use crate::usage::Usage;

pub struct Engine {
    is_argocd: bool,
    kubeconfig: PathBuf,
    argocd: Vec<Process>,
}

impl Engine {
    /// Whether each run is Argo CD's. It prints the engine's name as the run begins.
    pub fn each(with_argocd: bool) -> impl Iterator<Item = bool> {
        let runs = [false].into_iter().chain(with_argocd.then_some(true));

        runs.inspect(|is_argocd| println!("\n{}", if *is_argocd { "Argo CD" } else { "Argosy" }))
    }

    pub fn start(world: &World, kubeconfig: PathBuf, is_argocd: bool) -> Self {
        let mut engine = Self { is_argocd, kubeconfig, argocd: Vec::new() };

        engine.launch(world);
        engine
    }

    /// With its caches lost, as when a pod moves.
    pub fn kill(&mut self, world: &World) {
        self.argocd.clear();
        world.operator.kill();
        std::fs::remove_dir_all(&world.operator.cache_dir).ok();
    }

    pub fn launch(&mut self, world: &World) {
        if self.is_argocd {
            self.argocd = argocd::start(world, &self.kubeconfig);
        } else {
            world.operator.env("KUBECONFIG", self.kubeconfig.to_string_lossy()).start();
        }
    }

    pub fn usage(&self, world: &World) -> Usage {
        match &self.argocd[..] {
            [] => Usage(vec![world.operator.process().id()]),
            processes => Usage(processes.iter().map(Process::id).collect()),
        }
    }

    /// What is merged into each Application.
    pub fn tuning(&self) -> Value {
        if !self.is_argocd {
            return json!({});
        }

        let options = [
            "CreateNamespace=true",
            "ApplyOutOfSyncOnly=true",
            "ServerSideApply=true",
            "Validate=false",
        ];
        json!({
            "metadata": {"annotations": {"argocd.argoproj.io/manifest-generate-paths": ".;/base"}},
            "spec": {"syncPolicy": {"syncOptions": options}},
        })
    }
}
