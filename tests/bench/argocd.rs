//! Argo CD's services, all from the one `argocd` binary, and their Redis.

use std::path::Path;
use std::process::Command;

use argosy_tests::{Process, World, free_port, json, listening, scratch_dir, tools};

/// Its API listens where the world's operator would.
pub fn start(world: &World, kubeconfig: &Path) -> Vec<Process> {
    let pins = concat!(env!("CARGO_MANIFEST_DIR"), "/bench/pinned.txt");
    let (home, [redis, renderer, sets]) = (scratch_dir("argocd"), [(); 3].map(|()| free_port()));
    let mut redis_server = Command::new(tools::pinned_in(pins, "redis-server"));
    redis_server.args(["--bind", "127.0.0.1", "--save", "", "--port", &redis.to_string()]);

    let mut processes = vec![Process::spawn(&mut redis_server, home.join("redis.log"))];
    world.configure("argocd-cm", json!({}));
    if !world.hub.exists("Secret", "argocd-secret", &world.namespace) {
        world.secret("argocd-secret", &[]);
    }

    let api = world.operator.url.rsplit(':').next().expect("no port");
    let (cache, to_renderer) =
        (format!("--redis=127.0.0.1:{redis}"), format!("repo-server=127.0.0.1:{renderer}"));
    let (metrics, address) =
        (|| format!("--metrics-port={}", free_port()), || format!("127.0.0.1:{}", free_port()));

    for (name, flags) in [
        (
            "repo-server",
            format!(
                "{cache} --address=127.0.0.1 --port={renderer} --parallelismlimit=4 {}",
                metrics()
            ),
        ),
        (
            "server",
            format!(
                "{cache} --{to_renderer} --insecure --address=127.0.0.1 --port={api} {}",
                metrics()
            ),
        ),
        ("application-controller", format!("{cache} --{to_renderer} {}", metrics())),
        (
            "applicationset-controller",
            format!(
                "--argocd-{to_renderer} --webhook-addr=127.0.0.1:{sets} --metrics-addr={} --probe-addr={}",
                address(),
                address()
            ),
        ),
        ("notifications", format!("--argocd-{to_renderer} {}", metrics())),
    ] {
        let (mut command, own) = (tools::command("argocd"), scratch_dir(name));
        command
            .args(flags.split(' '))
            .env("ARGOCD_BINARY_NAME", format!("argocd-{name}"))
            .env("HOSTNAME", format!("argocd-{name}-0"));
        command.envs(
            ["TMPDIR", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH", "ARGOCD_PLUGINSOCKFILEPATH"]
                .map(|variable| (variable, &own)),
        );
        command.envs([
            ("ARGOCD_FAKE_IN_CLUSTER", "true"),
            ("ARGOCD_GPG_ENABLED", "false"),
            ("NAMESPACE", &world.namespace),
        ]);
        command
            .env("ARGOCD_ASK_PASS_SOCK", own.join("askpass.sock"))
            .env("PATH", tools::search_path(&["helm", "kustomize"]));
        let process = Process::spawn(command.env("KUBECONFIG", kubeconfig), own.join("log"));
        match name {
            "repo-server" => process.wait_until(|| listening(renderer)),
            "server" => process.wait_until(|| listening(api.parse().expect("not a port"))),
            _ => {}
        }
        processes.push(process);
    }

    processes
}
