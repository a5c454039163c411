//! `argosy plan` on 10,000 Applications.

use argosy_tests::manifests::{merged, secret};
use argosy_tests::{Process, Value, argosy, json, scratch_dir};

use crate::usage::Usage;
use crate::{monorepo, report, scale, seconds};

pub fn run() {
    let repo = monorepo::create(250);
    let cluster = |number| {
        let (name, server) = (format!("c{number}"), format!("https://c{number}.example.com"));
        let labels = json!({"metadata": {"labels": {"argocd.argoproj.io/secret-type": "cluster", "fleet": "yes"}}});
        merged(secret(&name, &[("name", &name), ("server", &server)]), labels)
    };

    let spec = monorepo::set_spec(&repo, &json!({"matchLabels": {"fleet": "yes"}}), json!({}));
    let set = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "fleet"}, "spec": spec});
    repo.commit([("fleet.yaml", set), ("clusters.yaml", (0..40).map(cluster).collect())]);
    for (tool, service) in [("Plain YAML", 0), ("Kustomize", 2), ("Helm", 3)] {
        monorepo::write_service(&repo, service, "v2");
        let mut command = argosy();
        command.current_dir(&repo.directory).args(["plan", "--base=main", "--output=json"]);
        let (process, mut peak) =
            (Process::spawn(&mut command, scratch_dir("plan").join("plan.json")), 0.0_f64);
        let time = seconds(|| {
            scale::poll(50, || {
                peak = peak.max(Usage(vec![process.id()]).megabytes());
                process.exit_status().is_some()
            });
        });
        let plan: Value = serde_json::from_str(&process.log()).expect("the plan is not JSON");
        assert_eq!(plan["applications"].as_array().map(Vec::len), Some(40));
        report(&format!("{tool}: time"), time, "s");
        report(&format!("{tool}: peak memory"), peak, "MB");
        report(&format!("{tool}: renders"), plan["renders"].as_f64().unwrap_or_default(), "");
        repo.git(&["checkout", "."]);
    }
}
