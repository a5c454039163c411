use std::fs;
use std::path::{Path, PathBuf};

use argosy_tests::{
    Process, Recorder, Reply, Value, finish, free_port, http, json, listening, scratch_dir, tools,
};
use sha2::{Digest, Sha256};

use super::{Renderer, credential, new_repo, source, stamp, write_chart};

const VERSIONS: [&str; 3] = ["1.2.0", "1.10.0", "2.0.0"];

fn helm(folder: &Path, arguments: &[&str]) {
    finish(tools::command("helm").current_dir(folder).args(arguments), "").success();
}

/// A folder with the chart `shop` packed in each version.
fn packages() -> PathBuf {
    let repo = new_repo();
    for version in VERSIONS {
        write_chart(&repo, "shop", version);
        helm(&repo.directory, &["package", "shop"]);
    }
    repo.directory
}

/// Directly, and as a dependency of a chart in Git.
fn assert_range_resolves(renderer: &Renderer, url: &str, dependency_url: &str) {
    assert_eq!(
        renderer.data(&json!({"repoURL": url, "chart": "shop", "targetRevision": "^1"}))["version"],
        "1.10.0"
    );

    renderer.refuses(&json!({"repoURL": url, "chart": "shop", "targetRevision": "^3"}), "^3");
    let repo = new_repo();
    let dependency = json!({"name": "shop", "version": "~1.2", "repository": dependency_url});
    repo.commit([("Chart.yaml", json!({"apiVersion": "v2", "name": "umbrella", "version": "1.0.0", "dependencies": [dependency]}))]);
    assert_eq!(renderer.data(&source(&repo, json!({})))["version"], "1.2.0");
}

#[test]
fn charts_come_from_a_helm_repository() {
    let folder = packages();
    helm(&folder, &["repo", "index", "."]);
    let server =
        Recorder::answering(move |request| match fs::read(folder.join(&request.path[1..])) {
            _ if request.header("authorization").is_empty() => Reply::new(401, ""),
            Ok(bytes) => Reply::new(200, bytes),
            Err(_) => Reply::new(404, ""),
        });

    let login = credential(
        "repository",
        &[("url", &server.url), ("type", "helm"), ("username", "helm"), ("password", "sesame")],
    );
    assert_range_resolves(&Renderer::new(&[login]), &server.url, &server.url);
}

fn upload(host: &str, media_type: &str, bytes: Vec<u8>) -> Value {
    let (digest, size) = (format!("sha256:{}", hex::encode(Sha256::digest(&bytes))), bytes.len());
    let begun = http().post(format!("http://{host}/v2/manifests/blobs/uploads/")).send().unwrap();
    let place = format!("{}&digest={digest}", begun.headers()["location"].to_str().unwrap());
    http().put(place).body(bytes).send().unwrap().error_for_status().unwrap();
    json!({"mediaType": media_type, "digest": digest, "size": size})
}

#[test]
fn charts_and_plain_artifacts_come_from_a_registry() {
    const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
    let (home, port, folder) = (scratch_dir("registry"), free_port(), packages());
    let host = format!("127.0.0.1:{port}");
    let settings = json!({"version": "0.1", "http": {"addr": host}, "storage": {"filesystem": {"rootdirectory": home}}});
    fs::write(home.join("config.yml"), settings.to_string()).unwrap();
    let registry = Process::spawn(
        tools::command("docker-registry").arg("serve").arg(home.join("config.yml")),
        home.join("registry.log"),
    );
    registry.wait_until(|| listening(port));
    let renderer = Renderer::new(&[credential(
        "repo-creds",
        &[
            ("url", &format!("oci://{host}")),
            ("insecureOCIForceHttp", "true"),
            ("enableOCI", "true"),
        ],
    )]);

    let charts = format!("oci://{host}/charts");
    for version in VERSIONS {
        helm(&folder, &["push", &format!("shop-{version}.tgz"), &charts, "--plain-http"]);
    }
    assert_range_resolves(&renderer, &format!("{host}/charts"), &charts);

    fs::write(home.join("a.json"), stamp("artifact").to_string()).unwrap();
    finish(tools::system_command("tar").current_dir(&home).args(["-czf", "layer", "a.json"]), "")
        .success();
    let layer = upload(
        &host,
        "application/vnd.oci.image.layer.v1.tar+gzip",
        fs::read(home.join("layer")).unwrap(),
    );
    let config = upload(&host, "application/vnd.oci.image.config.v1+json", b"{}".into());
    let manifest =
        json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]});
    let request = http()
        .put(format!("http://{host}/v2/manifests/manifests/latest"))
        .header("content-type", MANIFEST);
    request.body(manifest.to_string()).send().unwrap().error_for_status().unwrap();
    assert_eq!(renderer.data(&json!({"repoURL": format!("oci://{host}/manifests"), "path": ".", "targetRevision": "latest"}))["version"], "artifact");
}
