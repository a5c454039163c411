//! Commands never report all clear when something is wrong, and the everyday verbs work.

use argosy_tests::manifests::{app_spec, deployment, merged, open_project_spec};
use argosy_tests::{
    GitServer, Want, World, argosy, eventually, finish, json, scratch_dir, tools, unique_name,
};

use crate::sync::colour;

#[test]
fn generate_refuses_one_name_twice_and_reads_a_folder() {
    let folder = scratch_dir("twins");
    let template = json!({"metadata": {"name": "same"}, "spec": {"project": "default", "destination": {"name": "{{id}}"}}});
    let set = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "twins"},
        "spec": {"generators": [{"list": {"elements": [{"id": "a"}, {"id": "b"}]}}], "template": template},
    });
    std::fs::write(folder.join("set.YAML"), set.to_string()).unwrap();

    let run = finish(argosy().args(["generate", "-f"]).arg(&folder), "");
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.contains("same is generated more than once"), "{}", run.stderr);
}

#[test]
fn notifications_test_fails_with_its_template() {
    let app = scratch_dir("rehearsal").join("app.yaml");
    std::fs::write(
        &app,
        "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}",
    )
    .unwrap();

    let try_out = |field: &str| {
        let data = json!({"service.slack": "token: x", "trigger.t": "[{when: 'true', send: [t]}]", "template.t": format!("message: '{{{{ app.{field} }}}}'")});
        let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argosy-notifications-cm"}, "data": data});
        let words = ["notifications", "test", "-f", "-", "--trigger=t", "--to=slack:ops", "--app"];
        finish(argosy().args(words).arg(&app), &settings.to_string()).code
    };

    assert_eq!([try_out("metadata.name"), try_out("metadata.labels.team")], [Some(0), Some(1)]);
}

#[test]
fn the_everyday_verbs_show_and_change_an_applications_resources() {
    let (world, case) = (World::shared(), World::shared().case());
    case.push_files([
        ("Chart.yaml", json!({"apiVersion": "v2", "name": "shop", "version": "1.0.0"})),
        ("templates/all.yaml", json!([colour("a", "red"), deployment("web", "web:1")])),
    ]);
    world.create("Application", &case.name, app_spec(&case.repo, &case.name));
    world.wait_for(&case.name, Want::synced());
    let run = |words: &[&str]| world.run(&[&["app"], words].concat()).success();

    assert!(run(&["manifests", &case.name]).contains("colour: red"));
    assert!(run(&["manifests", &case.name, "--source=live"]).contains("resourceVersion"));
    assert!(run(&["resources", &case.name]).contains("ReplicaSet"));
    assert!(!run(&["resources", &case.name, "--orphaned"]).contains("ReplicaSet"));
    assert_eq!(run(&["history", &case.name, "-oid"]), "0\n");
    assert!(run(&["get", &case.name, "-otree"]).contains("└──── Pod"));

    let actions = run(&["actions", "list", &case.name]);
    let restart = ["restart", "apps", "Deployment", "web", "false"];
    assert!(actions.lines().any(|row| row.split_whitespace().eq(restart)), "{actions}");

    run(&["actions", "run", &case.name, "restart", "--group=apps"]);
    assert!(case.live("Deployment", "web")["spec"]["template"].to_string().contains("restartedAt"));

    run(&["confirm-deletion", &case.name]);
    assert!(run(&["get", &case.name, "-oyaml"]).contains("deletion-approved"));

    run(&["set", &case.name, "--sync-policy=manual", "-p", "gone=1", "-p", "kept=2"]);
    run(&["unset", &case.name, "-p", "gone"]);
    let stored = world.hub.get("Application", &case.name, &world.namespace);
    assert_eq!(
        stored["spec"]["source"]["helm"]["parameters"],
        json!([{"name": "kept", "value": "2"}])
    );
}

#[test]
fn why_names_a_deny_window_and_diff_compares_with_any_revision() {
    let (world, case) = (World::shared(), World::shared().case());
    case.deployed(json!([colour("a", "red")]), json!({}));
    let window =
        json!({"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]});
    world.create(
        "AppProject",
        &case.name,
        merged(open_project_spec(), json!({"syncWindows": [window]})),
    );
    world.patch_app(&case.name, json!({"spec": {"project": case.name}}));
    world.refresh(&case.name);

    let (first, _) = (case.repo.head(), case.push(json!([colour("a", "blue")])));
    world.wait_for_condition(&case.name, "SyncWaiting", "window");
    let why = world.run(&["app", "why", &case.name]).stdout;
    assert!(why.contains("window") && !why.contains("is due"), "{why}");

    let diff = |revision: &str| world.run(&["app", "diff", &case.name, "--revision", revision]);
    assert_eq!(diff(&first).code, Some(0));
    assert!(diff("main").stdout.contains("+  colour: blue"));
}

#[test]
fn notifications_test_reads_commits_from_a_checkout() {
    let repo = GitServer::shared().repo(&unique_name());
    let (revision, file) =
        (repo.commit_all("Mend the till"), scratch_dir("rehearsal").join("app.yaml"));
    let status = json!({"sync": {"revision": revision}});
    let app = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a"}, "spec": app_spec(&repo, "a"), "status": status});
    std::fs::write(&file, app.to_string()).unwrap();
    repo.set_down(true);

    let template =
        "message: '{{ (call .repo.GetCommitMetadata .app.status.sync.revision).Message }}'";
    let data = json!({"service.slack": "token: x", "trigger.t": "[{when: 'true', send: [t]}]", "template.t": template});
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-notifications-cm"}, "data": data});
    let words = ["notifications", "test", "-f", "-", "--trigger=t", "--to=slack:ops", "--app"];
    let said = finish(
        argosy().args(words).arg(&file).arg("--repo").arg(&repo.directory),
        &settings.to_string(),
    );

    assert!(said.success().contains("Mend the till"));
}

#[test]
fn the_manuals_calls_of_the_api_work_as_written() {
    let (world, case) = (World::shared(), World::shared().case());
    case.manual(json!([]), json!({}));

    let manual = include_str!("../../../docs/api.md");
    let example = manual.split("```sh").nth(1).unwrap().split("```").next().unwrap();
    let script = example
        .replace("https://argosy.example.com", &world.operator.url)
        .replace('…', &world.admin_password());
    let mut shell = tools::system_command("sh");
    shell.env("PATH", tools::search_path(&["curl", "jq"])).args(["-ec", &script]);

    eventually(|| finish(&mut shell, "").success().contains(&case.name));
}
