//! The clusters and servers that the story plays on.

use std::{fs, path::Path, sync::Arc, thread};

use argosy_tests::{Cluster, GitServer, Recorder, Reply, Repo, World, json, scratch_dir, tools};

use crate::narrator::{chapter, step};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");
const PROGRAMS: &[&str] =
    &["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm", "kustomize", "gpg"];

pub struct Stage {
    pub world: World,
    pub prod: Cluster,
    pub repo: Repo,
    pub alerts: Recorder,
}

impl Stage {
    pub fn set_up() -> Self {
        // The installer reports its own progress.
        tools::search_path(PROGRAMS);
        chapter("Setting up");

        let (hub, prod) =
            step("Two Kubernetes control planes, with simulated pods", start_clusters);
        let repo = step("A Git server, holding examples/repo", publish_examples);
        let world =
            step("Argosy, on the first cluster, with the second registered as prod", || {
                let world = World::on(Arc::new(hub), "argocd");
                world.register(&prod, &[("env", "prod")]);
                // Commits made by hand come without a webhook.
                world.configure("argocd-cm", json!({"timeout.reconciliation": "5s"}));
                world.started()
            });
        Self {
            world,
            prod,
            repo,
            alerts: Recorder::answering(|_| {
                Reply::json(200, json!({"ok": true, "channel": "C1", "ts": "1.1"}))
            }),
        }
    }

    pub fn clusters(&self) -> [&Cluster; 2] {
        [&self.world.hub, &self.prod]
    }

    /// Applies a file of `examples/control`, pointed at the servers here.
    pub fn apply(&self, file: &str) {
        let text = fs::read_to_string(Path::new(EXAMPLES).join("control").join(file));
        let text = text.expect("could not read an example");
        let text = text.replace("https://git.example.com/org/fleet.git", &self.repo.url);
        self.world.hub.apply_yaml(&text.replace("https://alerts.example.com", &self.alerts.url));
    }

    pub fn gate(&self) {
        let patch = format!("--patch-file={EXAMPLES}/control/gates.yaml");
        self.world
            .hub
            .kubectl(&["patch", "applicationset/fleet", "-nargocd", "--type=merge", &patch], "");
    }

    pub fn print_invitation(&self) {
        let kubeconfig = scratch_dir("demo").join("kubeconfig");
        let contexts = Cluster::joint_kubeconfig(&self.clusters());
        fs::write(&kubeconfig, contexts.to_string()).expect("could not write a kubeconfig");

        let kubectl = tools::path("kubectl");
        let [kubeconfig, kubectl, repo] =
            [&kubeconfig, &kubectl, &self.repo.directory].map(|path| path.display());
        chapter("Everything stays up until Ctrl-C. In another terminal:");
        println!("  export KUBECONFIG={kubeconfig}");
        println!("  alias kubectl={kubectl}");
        println!("  kubectl get applications -n argocd");
        println!("  kubectl --context prod delete deployment shop -n fleet-shop   # it comes back");
        println!("  cd {repo}   # edit and commit: it rolls out in seconds");
        println!("\nWeb pages and API: {}", self.world.operator.url);
        println!("Sign in as admin, with the password {}", self.world.admin_password());
        println!("Metrics: {}/metrics", self.world.operator.metrics_url);
    }
}

fn start_clusters() -> (Cluster, Cluster) {
    thread::scope(|scope| {
        let hub = scope.spawn(|| Cluster::start_hub("hub"));
        let prod = Cluster::start("prod");
        prod.start_controllers();
        (hub.join().expect("the first cluster did not start"), prod)
    })
}

fn publish_examples() -> Repo {
    let repo = GitServer::shared().repo("fleet");
    repo.git(&["--work-tree", &format!("{EXAMPLES}/repo"), "add", "--all"]);
    repo.git(&["commit", "--quiet", "--message", "Add cart and shop"]);
    repo.git(&["reset", "--quiet", "--hard"]);
    repo
}
