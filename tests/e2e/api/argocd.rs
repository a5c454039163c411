//! Argo CD's own command line, over both of its protocols.

use argosy_tests::{Want, World, finish, json, tools};

use crate::sync::colour;

#[test]
fn the_argocd_command_syncs_and_diffs_over_grpc_and_grpc_web() {
    let (case, admin) = (World::shared().case(), World::shared().admin());
    case.manual(json!([colour("a", "red")]), json!({}));
    for (protocol, shade) in [("--grpc-web=false", "green"), ("--grpc-web", "blue")] {
        let argocd = |words: &[&str]| {
            let mut command = tools::command("argocd");
            command.args([
                "--plaintext",
                protocol,
                "--server",
                admin.url.trim_start_matches("http://"),
            ]);
            finish(
                command
                    .env("ARGOCD_AUTH_TOKEN", &admin.token)
                    .arg("app")
                    .args(words)
                    .arg(&case.name),
                "",
            )
        };
        case.wait_for(Want::idle().revision(&case.push(json!([colour("a", shade)]))));
        let diff = argocd(&["diff"]);
        assert!(diff.code == Some(1) && diff.stdout.contains(shade), "{diff:?}");
        argocd(&["sync"]).success();
        assert_eq!(case.live("ConfigMap", "a")["data"]["colour"], shade);
    }
}
