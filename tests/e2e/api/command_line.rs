//! `argosy app` and its kin, with a login and without.

use std::path::PathBuf;

use argosy_tests::manifests::{deployment, manual_app_spec, merged};
use argosy_tests::{
    Cluster, Finished, World, argosy, eventually, eventually_eq, finish, json, scratch_dir,
};

use crate::sync::{colour, hook};

struct Shell<'a> {
    world: &'a World,
    logins: PathBuf,
}

impl<'a> Shell<'a> {
    fn new(world: &'a World) -> Self {
        Self { world, logins: scratch_dir("logins").join("logins.json") }
    }

    fn run(&self, line: &str) -> Finished {
        self.feed(line, "")
    }

    fn feed(&self, line: &str, input: &str) -> Finished {
        let mut command = argosy();
        command
            .env("KUBECONFIG", &self.world.hub.kubeconfig)
            .env("ARGOSY_NAMESPACE", &self.world.namespace);
        finish(command.env("ARGOSY_CONFIG", &self.logins).args(line.split(' ')), input)
    }

    #[track_caller]
    fn expect(&self, line: &str, code: i32, words: &str) {
        let finished = self.run(line);
        assert!(
            finished.code == Some(code)
                && format!("{}{}", finished.stdout, finished.stderr).contains(words),
            "{line}: {finished:?}"
        );
    }
}

fn release_and_roll_back(shell: &Shell, user: &str) {
    let case = shell.world.case();
    let (name, url) = (&case.name, &case.repo.url);
    case.repo.commit([("all.yaml", json!([colour("a", "red"), colour("b", "red")]))]);
    let create = format!(
        "app create {name} --repo {url} --dest-name in-cluster --dest-namespace {name} -l case={name}"
    );
    shell.expect(&format!("{create} --path absent"), 1, "absent");
    shell.expect(&format!("{create} --path . --sync-option CreateNamespace=true"), 0, "created");
    shell.expect(&format!("app wait {name} --timeout 1"), 1, "timed out");
    shell.expect(&format!("app sync -l case={name}"), 0, "ConfigMap");
    shell.expect(&format!("app wait {name}"), 0, "Synced, Healthy");
    shell.expect(&format!("app why {name}"), 0, "Synced and Healthy");
    assert_eq!(
        shell.run(&format!("app list -l case={name} -o json")).json()[0]["metadata"]["name"],
        **name
    );

    case.repo.commit([("all.yaml", colour("a", "blue"))]);
    shell.expect(&format!("app diff {name} --refresh"), 1, "+  colour: blue");
    shell.expect(
        &format!("app why {name}"),
        1,
        "ConfigMap a differs from the source in data.colour",
    );
    shell.expect(&format!("app sync {name} --server-side --prune=false"), 1, "require pruning");
    let managers = case.live("ConfigMap", "a")["metadata"]["managedFields"].to_string();
    assert!(managers.contains(r#""operation":"Apply""#), "{managers}");
    shell.expect(&format!("app history {name}"), 0, user);
    shell.expect(&format!("app rollback {name}"), 0, "succeeded");
    assert_eq!(case.live("ConfigMap", "a")["data"]["colour"], "red");

    case.repo.commit([(
        "all.yaml",
        json!([hook("check", "PreSync", "job:fail"), deployment("web", "web:1")]),
    )]);
    shell.expect(&format!("app sync {name} --prune"), 1, "Failed");
    shell.expect(
        &format!("app sync {name} --resource apps:Deployment:web --strategy apply"),
        0,
        "succeeded",
    );
    shell.expect(&format!("app actions list {name} --kind Deployment -o name"), 0, "restart");
    shell.expect(&format!("app set {name} --revision-history-limit 3"), 0, "updated");
    shell.expect(&format!("app get {name} -o yaml"), 0, "revisionHistoryLimit: 3");
    shell.expect(&format!("app set {name} --directory-recurse"), 0, "updated");
    shell.expect(&format!("app unset {name} --directory-recurse"), 0, "updated");
    shell.expect(&format!("app unset {name} --directory-recurse"), 0, "unchanged");
    shell.expect(&format!("app logs {name} --kind Pod --name absent"), 0, "");
    shell.expect(&format!("app delete {name} --wait"), 0, "deleted");
    assert_eq!(case.names("ConfigMap"), [""; 0]);
    shell.expect(
        &format!("app diff {name}"),
        2,
        if user == "admin" { "there is no Application" } else { "not found" },
    );
}

#[test]
fn applications_are_managed_after_a_login() {
    let shell = Shell::new(World::shared());
    let login = format!("login {} --username admin", shell.world.operator.url);
    assert_eq!(shell.feed(&login, "wrong\n").code, Some(1));
    shell.feed(&login, &shell.world.admin_password()).success();
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&shell.logins.metadata().unwrap()) & 0o077, 0);
    shell.expect("account get-user-info", 0, "admin");
    shell.expect("account can-i sync applications default/shop", 0, "yes");
    shell.expect("context", 0, "* ");
    shell.expect("context elsewhere", 1, "no login for elsewhere");
    shell.expect("version", 0, env!("CARGO_PKG_VERSION"));

    release_and_roll_back(&shell, "admin");
    shell.expect("logout", 0, "Signed out");
}

#[test]
fn applications_are_managed_through_the_kubeconfig() {
    release_and_roll_back(&Shell::new(World::shared()), "kubeconfig");
}

#[test]
fn clusters_repositories_projects_and_sets_are_managed() {
    let (world, spoke) = (World::private().started(), Cluster::spoke());
    let (shell, case) = (Shell::new(&world), world.case());
    let (name, url) = (&case.name, &case.repo.url);
    case.repo.commit([("a.yaml", colour("a", "red"))]);
    case.repo.set_password(Some("sesame"));
    shell.expect(
        &format!("repo add {url} --username git --password wrong"),
        1,
        "unable to connect",
    );
    shell.expect(&format!("repo add {url} --username git --password sesame"), 0, "added");
    shell.expect("repo list", 0, "Successful");
    shell.expect(
        &format!("cluster add spoke --kubeconfig {} --label env=prod", spoke.kubeconfig.display()),
        0,
        "added",
    );
    shell.expect("cluster list -o name", 0, "spoke");
    shell.expect(
        &format!("proj create team --src {url} --deny-cluster-resource /Node"),
        0,
        "written",
    );
    shell.expect("proj get team -o yaml", 0, "kind: Node");
    shell.expect("proj add-destination team spoke * --name", 0, "updated");
    shell.expect("proj allow-cluster-resource team * Namespace", 0, "updated");
    shell.expect("proj get team", 0, "spoke,*");
    // Two spaces give the core group, whose name is empty.
    shell.expect("proj deny-namespace-resource team  Secret", 0, "updated");
    shell.expect("proj get team -o yaml", 0, "namespaceResourceBlacklist");
    shell.expect("proj allow-namespace-resource team  Secret", 0, "updated");

    let write_set = |ids: &[&str]| {
        let spec = merged(
            manual_app_spec(&case.repo, name),
            json!({"project": "team", "destination": {"server": spoke.server}}),
        );
        let elements: Vec<_> = ids.iter().map(|id| json!({"id": id})).collect();
        let spec = json!({"generators": [{"list": {"elements": elements}}], "template": {"metadata": {"name": "{{id}}"}, "spec": spec}});
        shell
            .feed(
                "appset create - --upsert",
                &json!({"kind": "ApplicationSet", "metadata": {"name": name}, "spec": spec})
                    .to_string(),
            )
            .success();
    };
    let applications = || world.hub.names("Application", &world.namespace, "");
    write_set(&["a", "b", "c", "d"]);
    eventually_eq(applications, ["a", "b", "c", "d"]);
    shell.expect("app sync a", 0, "succeeded");
    assert!(spoke.exists("ConfigMap", "a", name));
    write_set(&["a"]);
    eventually(|| shell.run("appset list").stdout.contains("DeletionHeld"));
    shell.expect(&format!("appset approve {name} --token stale"), 1, "changed");
    shell.expect(&format!("appset approve {name}"), 0, "b\nc\nd");
    eventually_eq(applications, ["a"]);
    shell.expect(&format!("appset delete {name}"), 0, "deleted");
    eventually(|| applications().is_empty());
    for line in
        [format!("repo rm {url}"), "cluster rm spoke".to_owned(), "proj delete team".to_owned()]
    {
        shell.run(&line).success();
    }
    assert_eq!(
        world.hub.names("Secret", &world.namespace, "argocd.argoproj.io/secret-type"),
        [""; 0]
    );
}
