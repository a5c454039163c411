//! Three services on two clusters, and what Git says of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use argosy_tests::manifests::{annotated, app_spec, config_map, deployment, job, merged};
use argosy_tests::{
    Cluster, GitServer, IN_CLUSTER, Operator, Recorder, Repo, Value, Want, World, eventually, http,
    json,
};
use rand::RngExt;
use rand::rngs::StdRng;

use crate::witness::{OperationId, Witness};

pub const SERVICES: [&str; 3] = ["svc0", "svc1", "svc2"];
pub const PLACES: [&str; 2] = ["hub", "spoke"];

pub struct Fleet {
    second: Operator,
    pub world: World,
    pub spoke: Arc<Cluster>,
    pub repo: Repo,
    pub receiver: Recorder,
    pub witness: Witness,
    services: [Service; 3],
    commits: usize,
}

#[derive(Default)]
struct Service {
    /// The number of the last commit that changed it.
    version: usize,
    /// ConfigMaps that come and go.
    extras: Vec<String>,
}

impl Fleet {
    pub fn set_up() -> Self {
        let world = World::on(Cluster::hub(), "argocd");
        let mut fleet = Self {
            second: world.replica().0,
            spoke: world.spoke(),
            repo: GitServer::shared().repo("fleet"),
            receiver: Recorder::start(),
            witness: Witness::start(&world.hub),
            services: Default::default(),
            commits: 0,
            world,
        };

        fleet.configure();
        fleet.commit(0..SERVICES.len());
        for number in 0..2 {
            fleet.replica(number).start();
        }
        fleet.create_set();

        eventually(|| fleet.differences().pop().map_or(Ok(()), Err));
        fleet
    }

    fn configure(&self) {
        let state = "app.status.operationState";
        let fields = [
            "app.metadata.name",
            &format!("{state}.startedAt"),
            &format!("{state}.operation.sync.revision"),
        ];
        let body = json!(fields.map(|field| format!("{{{{ {field} }}}}"))).to_string();
        let when = r#"sync_phase(app) in ["Succeeded", "Failed", "Error"]"#;
        let trigger = json!([{"when": when, "oncePer": "operation_id(app)", "send": ["ended"]}]);
        let template = json!({"webhook": {"sink": {"method": "POST", "body": body}}});

        self.world.configure("argocd-cm", json!({"timeout.reconciliation": "20s"}));
        self.world.configure(
            "argosy-notifications-cm",
            json!({
                "service.webhook.sink": format!("url: {}", self.receiver.url),
                "trigger.ended": trigger.to_string(),
                "template.ended": template.to_string(),
            }),
        );
    }

    fn create_set(&self) {
        let places = json!([
            {"place": "hub", "server": IN_CLUSTER},
            {"place": "spoke", "server": self.spoke.server},
        ]);
        let folders =
            json!({"repoURL": self.repo.url, "revision": "main", "directories": [{"path": "*"}]});
        let matrix = json!({"generators": [{"list": {"elements": places}}, {"git": folders}]});

        let subscription = json!({"notifications.argoproj.io/subscribe.ended.sink": ""});
        let per_element =
            json!({"source": {"path": "{{path}}"}, "destination": {"server": "{{server}}"}});
        let template = json!({
            "metadata": {"name": "{{path}}-{{place}}", "annotations": subscription},
            "spec": merged(app_spec(&self.repo, "{{path}}"), per_element),
        });
        let spec = json!({"generators": [{"matrix": matrix}], "template": template});
        self.world.create("ApplicationSet", "fleet", spec);
    }

    pub fn replica(&self, number: usize) -> &Operator {
        [&self.world.operator, &self.second][number]
    }

    pub fn cluster(&self, number: usize) -> &Cluster {
        [&self.world.hub, &self.spoke][number]
    }

    /// Adds an object to one service or takes one away, and mostly tells one of the replicas.
    pub fn commit_a_change(&mut self, random: &mut StdRng) {
        let number = random.random_range(0..SERVICES.len());
        let extras = &mut self.services[number].extras;
        if !extras.is_empty() && random.random_bool(0.4) {
            self.witness.note_left_git(extras.remove(0));
        } else {
            extras.push(format!("extra-{}", self.commits));
        }
        self.commit(number..number + 1);

        let replica = random.random_range(0..2);
        if random.random_bool(0.8) {
            self.tell(replica, &self.repo);
        }
    }

    /// The replica may be dead or frozen.
    pub fn tell(&self, replica: usize, repo: &Repo) {
        let event = json!({"ref": "refs/heads/main", "repository": {"clone_url": repo.url}});
        let request =
            http().post(format!("{}/api/webhook", self.replica(replica).url)).json(&event);

        request
            .header("x-github-event", "push")
            .timeout(std::time::Duration::from_millis(300))
            .send()
            .ok();
    }

    /// Replaces the newest commit, so that what an operation has resolved is on no branch.
    pub fn force_push(&mut self) {
        self.write(0..SERVICES.len());
        self.repo.git(&["commit", "--all", "--amend", "--message=Rewritten"]);
        self.witness.note_commit(&self.repo.head(), self.commits);
    }

    fn commit(&mut self, services: std::ops::Range<usize>) {
        self.write(services);
        self.witness.note_commit(&self.repo.commit_all("Change"), self.commits);
    }

    fn write(&mut self, services: std::ops::Range<usize>) {
        self.commits += 1;
        for number in services {
            self.services[number].version = self.commits;
            self.repo
                .write(format!("{}/all.yaml", SERVICES[number]), self.services[number].manifests());
        }
    }

    pub fn differences(&self) -> Vec<String> {
        let (want, mut found) = (Want::synced_to(&self.repo.head()), Vec::new());
        for (number, place) in PLACES.into_iter().enumerate() {
            for (name, service) in SERVICES.into_iter().zip(&self.services) {
                let app = self.world.app(&format!("{name}-{place}"));
                let live = data_by_name(&self.cluster(number).list("ConfigMap", name, ""));

                if !want.is_met_by(&app) || live != data_by_name(&service.config_maps()) {
                    let status = &app["status"];
                    let (message, conditions) =
                        (&status["operationState"]["message"], &status["conditions"]);
                    found.push(format!(
                        "{name}-{place} is not as in Git: {message} {conditions} {live:?}"
                    ));
                }
            }
        }
        found
    }

    fn alerts(&self) -> Vec<OperationId> {
        let delivered =
            self.receiver.requests().into_iter().filter(|request| request.status == 200);
        delivered.filter_map(|request| serde_json::from_slice(&request.body).ok()).collect()
    }

    pub fn lost_alerts(&self) -> Vec<String> {
        let (ended, alerts) = (self.witness.ended_operations(), BTreeSet::from_iter(self.alerts()));
        ended.difference(&alerts).map(|lost| format!("no alert told of {lost:?}")).collect()
    }

    pub fn crashes(&self) -> Vec<String> {
        let logs = [0, 1].map(|number| self.replica(number).logs()).concat();
        logs.lines().filter(|line| line.contains("panicked")).map(str::to_owned).collect()
    }

    pub fn counts(&self) -> String {
        let (operations, hooks) = (self.witness.ended_operations().len(), self.witness.hook_runs());
        format!(
            "commits={} operations={operations} hooks={hooks} alerts={}",
            self.commits,
            self.alerts().len()
        )
    }
}

impl Service {
    fn config_maps(&self) -> Vec<Value> {
        let version = config_map("version", &[("number", &self.version.to_string())]);
        let others = self.extras.iter().map(String::as_str).chain(["keep"]);
        others.map(|name| config_map(name, &[("key", "value")])).chain([version]).collect()
    }

    fn manifests(&self) -> Value {
        let hook =
            |name, phase| annotated(job(name, "job:1"), &[("argocd.argoproj.io/hook", phase)]);
        let web = annotated(deployment("web", "web:1"), &[("argocd.argoproj.io/sync-wave", "1")]);
        [hook("before", "PreSync"), hook("after", "PostSync"), web]
            .into_iter()
            .chain(self.config_maps())
            .collect()
    }
}

fn data_by_name(config_maps: &[Value]) -> BTreeMap<String, String> {
    let entry = |each: &Value| (each["metadata"]["name"].to_string(), each["data"].to_string());
    config_maps.iter().map(entry).collect()
}
