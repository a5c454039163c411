//! A gated set beside the fleet, half of whose commits are bad.

use std::collections::{BTreeMap, BTreeSet};

use argosy_tests::manifests::{app_spec, config_map, deployment, merged};
use argosy_tests::{GitServer, IN_CLUSTER, Repo, Value, eventually, json};

use crate::fleet::Fleet;

/// In every object of a bad commit. The witness looks for it in the last step's namespace.
pub const BAD: &str = "bad-commit";
pub const LAST_STEP: &str = "ring-prod";
const STEPS: &str =
    "steps: [{name: dev, selector: ring=dev, deadline: 3s, soak: 1s}, {name: prod}]";

pub struct Gated {
    repo: Repo,
    commits: usize,
    bad_commits: BTreeSet<String>,
}

impl Gated {
    pub fn set_up(fleet: &Fleet) -> Self {
        let mut gated = Self {
            repo: GitServer::shared().repo("gated"),
            commits: 0,
            bad_commits: BTreeSet::new(),
        };
        gated.commit(fleet, false);

        let rings = json!([{"ring": "dev", "server": fleet.spoke.server}, {"ring": "prod", "server": IN_CLUSTER}]);
        let spec = merged(
            app_spec(&gated.repo, "ring-{{ring}}"),
            json!({"destination": {"server": "{{server}}"}}),
        );
        let template = json!({"metadata": {"name": "ring-{{ring}}", "labels": {"ring": "{{ring}}"}}, "spec": spec});
        let subscribe =
            |trigger| format!("notifications.argoproj.io/subscribe.on-release-{trigger}.sink");
        let annotations = json!({"argosy.dev/rollout": STEPS, subscribe("rolled-back"): "", subscribe("halted"): ""});

        let spec = json!({"generators": [{"list": {"elements": rings}}], "template": template});
        fleet.world.create_with(
            "ApplicationSet",
            "gated",
            spec,
            json!({"annotations": annotations}),
        );
        eventually(|| gated.unfinished(fleet).is_empty());
        gated
    }

    pub fn commit(&mut self, fleet: &Fleet, is_bad: bool) {
        self.commits += 1;
        let (mark, image) =
            if is_bad { (BAD, format!("{BAD}:hang")) } else { ("good", "web:1".to_owned()) };
        let version =
            config_map("version", &[("number", &self.commits.to_string()), ("mark", mark)]);

        let revision =
            self.repo.commit([("all.yaml", json!([version, deployment("web", &image)]))]);
        self.bad_commits.extend(is_bad.then(|| revision[..7].to_owned()));
        (0..2).for_each(|number| fleet.tell(number, &self.repo));
    }

    /// For each failed release, the distinct messages about it. A repeated delivery has the same key.
    fn messages(fleet: &Fleet) -> BTreeMap<String, BTreeSet<String>> {
        let mut told: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for request in fleet.receiver.requests().into_iter().filter(|it| it.status == 200) {
            if let Some((_, rest)) = request.text().split_once("gated ") {
                told.entry(rest.chars().take(7).collect())
                    .or_default()
                    .insert(request.header("idempotency-key").to_owned());
            }
        }

        told
    }

    fn failures(fleet: &Fleet) -> Vec<String> {
        let rollout = fleet.world.hub.get("SetRollout", "gated", &fleet.world.namespace);
        let events = rollout["status"]["events"].as_array().into_iter().flatten();
        let revision = |event: &Value| event["revision"].as_str().unwrap_or_default().to_owned();

        events.filter(|event| event["outcome"] != "Finished").map(revision).collect()
    }

    /// What is still to come, after a good commit.
    pub fn unfinished(&self, fleet: &Fleet) -> Vec<String> {
        let runs = fleet.world.hub.get("ConfigMap", "version", LAST_STEP)["data"]["number"].take();
        let newest = json!(self.commits.to_string());
        let behind = (runs != newest).then(|| format!("prod runs {runs}, not {}", self.commits));

        let told = Self::messages(fleet);
        let untold = Self::failures(fleet).into_iter().filter(|it| !told.contains_key(it));
        behind
            .into_iter()
            .chain(untold.map(|it| format!("no message told of the failure of {it}")))
            .collect()
    }

    pub fn violations(fleet: &Fleet) -> Vec<String> {
        let repeated = Self::messages(fleet).into_iter().filter(|(_, keys)| keys.len() > 1);
        repeated
            .map(|(revision, keys)| format!("{} messages told of {revision}", keys.len()))
            .collect()
    }

    pub fn counts(&self, fleet: &Fleet) -> String {
        let failures = Self::failures(fleet);
        let caught = failures.iter().filter(|it| self.bad_commits.contains(*it)).count();
        format!(
            "gated_commits={} bad={} failed_releases={} of_them_bad={caught} messages={}",
            self.commits,
            self.bad_commits.len(),
            failures.len(),
            Self::messages(fleet).len()
        )
    }
}
