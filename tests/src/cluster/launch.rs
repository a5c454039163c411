//! The command lines of the control plane.

use std::{fs, path::Path, sync::LazyLock};

use super::{accounts, audit};
use crate::{Authority, Process, free_port, listening, scratch_dir, tls, tools};

/// One etcd holds every cluster, each under a prefix of its own.
pub(super) static ETCD: LazyLock<(String, Process)> = LazyLock::new(|| {
    let (home, port) = (scratch_dir("etcd"), free_port());
    let [url, peer] = [port, free_port()].map(|port| format!("http://127.0.0.1:{port}"));
    let mut etcd = tools::command("etcd");
    etcd.current_dir(&home).args(["--data-dir=data", "--unsafe-no-fsync"]).args([
        format!("--listen-client-urls={url}"),
        format!("--advertise-client-urls={url}"),
        format!("--listen-peer-urls={peer}"),
        format!("--initial-advertise-peer-urls={peer}"),
        format!("--initial-cluster=default={peer}"),
    ]);
    if cfg!(target_arch = "aarch64") {
        etcd.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    let process = Process::spawn(&mut etcd, home.join("etcd.log"));
    process.wait_until(|| listening(port));
    (url, process)
});

pub(super) fn write_files(home: &Path, authority: &Authority) {
    let (identity, token_key) = (authority.server(), tls::new_key());
    let files = [
        ("ca.crt", authority.certificate.clone()),
        ("server.crt", identity.certificate),
        ("server.key", identity.key),
        ("tokens.key", token_key.serialize_pem()),
        ("tokens.pub", token_key.public_key_pem()),
        ("tokens.csv", accounts::token_file()),
        ("audit-policy.json", audit::policy().to_string()),
    ];

    for (name, content) in files {
        fs::write(home.join(name), content).expect("could not write a control plane's file");
    }
}

pub(super) fn apiserver(home: &Path, port: u16, etcd_prefix: &str) -> Process {
    let mut apiserver = tools::command("kube-apiserver");
    apiserver.current_dir(home).env("GOGC", "200").args([
        &format!("--etcd-servers={}", ETCD.0),
        &format!("--etcd-prefix={etcd_prefix}"),
        &format!("--secure-port={port}"),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--tls-cert-file=server.crt",
        "--tls-private-key-file=server.key",
        "--client-ca-file=ca.crt",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=tokens.pub",
        "--service-account-signing-key-file=tokens.key",
        "--disable-admission-plugins=ServiceAccount",
        "--audit-policy-file=audit-policy.json",
        "--audit-log-path=audit.log",
        // In megabytes. With 0 the log is rotated at 100, and counts of requests go down.
        "--audit-log-maxsize=1000000",
    ]);
    Process::spawn(&mut apiserver, home.join("apiserver.log"))
}

pub(super) fn controller_manager(home: &Path, kubeconfig: &Path) -> Process {
    let mut manager = tools::command("kube-controller-manager");
    manager.current_dir(home).arg("--kubeconfig").arg(kubeconfig).args([
        "--leader-elect=false",
        "--secure-port=0",
        "--kube-api-qps=200",
        "--kube-api-burst=400",
        "--flex-volume-plugin-dir=volume-plugins",
        "--controllers=namespace,garbagecollector,deployment,replicaset,statefulset,job,\
         pvc-protection,ttl-after-finished",
    ]);
    Process::spawn(&mut manager, home.join("controller-manager.log"))
}
