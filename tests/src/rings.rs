//! A set with a member `NAME-RING` in each ring, which can be gated.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::manifests::{app_spec, config_map, deployment, merged};
use crate::{
    Case, Cluster, Finished, IN_CLUSTER, Want, World, argosy, eventually, eventually_eq, finish,
};

pub struct Rings<'a> {
    pub case: Case<'a>,
    /// The generator's elements, each with a `ring` and perhaps an `id` and a `server`.
    pub elements: Vec<Value>,
    pub annotations: Value,
    /// Merged into the template's spec.
    pub spec: Value,
    /// Where the members with a `server` are.
    pub remote: Option<Arc<Cluster>>,
}

/// A ConfigMap with this version, and a Deployment. The image `web:hang` never becomes ready.
pub fn versioned(version: usize, image: &str) -> Value {
    json!([config_map("version", &[("number", &version.to_string())]), deployment("web", image)])
}

impl World {
    /// Not applied yet.
    pub fn rings(&self) -> Rings<'_> {
        let elements = vec![json!({"ring": "dev"}), json!({"ring": "prod"})];
        Rings { case: self.case(), elements, annotations: json!({}), spec: json!({}), remote: None }
    }

    /// The command line, through the kubeconfig.
    pub fn run(&self, words: &[&str]) -> Finished {
        finish(argosy().env("KUBECONFIG", self.kubeconfig()).args(words), "")
    }
}

impl Rings<'_> {
    /// With every member at version 1.
    #[must_use]
    pub fn deployed(self) -> Self {
        let revision = self.case.push(versioned(1, "web:1"));
        self.apply();
        for element in &self.elements {
            let id = element.get("id").unwrap_or(&element["ring"]).as_str().unwrap_or_default();
            self.case
                .world
                .wait_for(&self.member(id), Want::synced_to(&revision).phase("Succeeded"));
        }

        self
    }

    pub fn member(&self, id: &str) -> String {
        format!("{}-{id}", self.case.name)
    }

    pub fn apply(&self) {
        let complete =
            |it: &Value| merged(json!({"id": it["ring"], "server": IN_CLUSTER}), it.clone());
        let elements: Value = self.elements.iter().map(complete).collect();
        let spec = merged(
            app_spec(&self.case.repo, &self.member("{{id}}")),
            json!({"destination": {"server": "{{server}}"}}),
        );
        let template = json!({"metadata": {"name": self.member("{{id}}"), "labels": {"ring": "{{ring}}"}}, "spec": merged(spec, self.spec.clone())});

        let spec = json!({"generators": [{"list": {"elements": elements}}], "template": template});
        self.case.world.create_with(
            "ApplicationSet",
            &self.case.name,
            spec,
            json!({"annotations": self.annotations}),
        );
    }

    /// The steps `dev` and `prod`, with these rules. It returns once they are taken up.
    pub fn gate(&mut self, dev: Value, prod: Value) {
        let step =
            |name, rules| merged(json!({"name": name, "selector": format!("ring={name}")}), rules);
        self.annotations["argosy.dev/rollout"] =
            json!({"steps": [step("dev", dev), step("prod", prod)]}).to_string().into();
        self.apply();

        eventually(|| self.step(0).is_object());
    }

    /// A step's stored status.
    pub fn step(&self, position: usize) -> Value {
        let world = self.case.world;
        world.hub.get("SetRollout", &self.case.name, &world.namespace)["status"]["lanes"][0]["steps"][position].clone()
    }

    #[track_caller]
    pub fn wait_for_phase(&self, position: usize, phase: &str) {
        eventually_eq(|| self.step(position)["phase"].clone(), phase);
    }

    /// The version that a member runs, or 0.
    pub fn runs(&self, id: &str) -> usize {
        let is_remote =
            self.elements.iter().any(|it| it["ring"] == id && it.get("server").is_some());
        let cluster = self.remote.as_ref().filter(|_| is_remote).unwrap_or(&self.case.world.hub);

        let live = cluster.get("ConfigMap", "version", &self.member(id));
        live["data"]["number"].as_str().and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    pub fn ask(&self, verb: &str) {
        self.case.world.run(&["rollout", verb, &self.case.name]).success();
    }
}
