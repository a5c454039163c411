use std::fs;
use std::path::{Path, PathBuf};

use argosy_tests::{
    Process, Recorder, Reply, Value, finish, free_port, http, json, listening, scratch_dir, tools,
};
use sha2::{Digest, Sha256};

use super::{Renderer, credential, new_repo, source, stamp, write_chart};

const VERSIONS: [&str; 4] = ["1.2.0", "1.2.7", "1.10.0", "2.0.0"];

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
    let dependency = json!({"name": "shop", "version": "1.2", "repository": dependency_url});
    repo.commit([("Chart.yaml", json!({"apiVersion": "v2", "name": "umbrella", "version": "1.0.0", "dependencies": [dependency]}))]);
    assert_eq!(renderer.data(&source(&repo, json!({})))["version"], "1.2.7");
}

#[test]
fn charts_come_from_a_helm_repository() {
    let folder = packages();
    helm(&folder, &["repo", "index", "."]);
    finish(
        tools::system_command("sh")
            .current_dir(&folder)
            .args(["-c", "gzip index.yaml && mv index.yaml.gz index.yaml"]),
        "",
    )
    .success();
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

    let own = credential(
        "repository",
        &[("url", &host), ("insecureOCIForceHttp", "true"), ("enableOCI", "true")],
    );
    assert_range_resolves(&Renderer::new(&[own]), &format!("{host}/charts"), &charts);

    let index = json!({"entries": {"shop": [{"version": "2.0.0", "urls": [format!("{charts}/shop:2.0.0")]}]}});
    let index = Recorder::answering(move |_| Reply::json(200, index.clone()));
    assert_eq!(
        renderer.data(&json!({"repoURL": index.url, "chart": "shop", "targetRevision": "*"}))["version"],
        "2.0.0"
    );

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

    // <https://docs.docker.com/docker-hub/usage/pulls/>: a HEAD is no pull.
    renderer.data(&json!({"repoURL": format!("oci://{host}/manifests"), "path": ".", "targetRevision": "latest"}));
    assert_eq!(registry.log().matches("\"GET /v2/manifests/manifests/").count(), 1);
}

/// <https://cloud.google.com/artifact-registry/docs/helm/authentication#token>
#[test]
fn a_google_key_is_traded_once_for_a_token() {
    let folder = packages();
    helm(&folder, &["repo", "index", "."]);
    let server = Recorder::answering(move |request| match request.header("authorization") {
        _ if request.path == "/oauth" => Reply::json(
            200,
            json!({"access_token": "issued", "token_type": "Bearer", "expires_in": 3600}),
        ),
        // oauth2accesstoken:issued
        "Basic b2F1dGgyYWNjZXNzdG9rZW46aXNzdWVk" => {
            Reply::new(200, fs::read(folder.join(&request.path[1..])).unwrap())
        }
        _ => Reply::new(401, ""),
    });

    let private_key =
        rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap().serialize_pem();
    let key = json!({"type": "service_account", "client_email": "argosy@example.com", "private_key": private_key, "token_uri": format!("{}/oauth", server.url)});
    let login = credential(
        "repository",
        &[("url", &server.url), ("type", "helm"), ("gcpServiceAccountKey", &key.to_string())],
    );

    assert_range_resolves(&Renderer::new(&[login]), &server.url, &server.url);
    assert_eq!(server.at("/oauth").len(), 1);
}

/// <https://helm.sh/docs/topics/plugins/#downloader-plugins>
#[test]
fn a_dependency_comes_through_a_downloader_plugin_that_the_renderer_has() {
    let (bucket, plugins, repo) = (packages(), scratch_dir("plugins"), new_repo());
    helm(&bucket, &["repo", "index", ".", "--url=bucket://charts"]);
    let plugin = json!({"name": "bucket", "version": "1.0.0", "downloaders": [{"command": "get", "protocols": ["bucket"]}]});
    fs::create_dir(plugins.join("bucket")).unwrap();
    fs::write(plugins.join("bucket/plugin.yaml"), plugin.to_string()).unwrap();
    super::write_program(&plugins.join("bucket/get"), r#"cat "$BUCKET/${4##*/}""#);

    let socket = plugins.join("renderer.sock");
    let mut command = argosy_tests::argosy();
    command
        .arg("renderer")
        .arg("--socket")
        .arg(&socket)
        .env("HELM_PLUGINS", &plugins)
        .env("BUCKET", &bucket);
    let sidecar =
        Process::spawn(command.env("PATH", tools::search_path(&["helm"])), plugins.join("log"));
    sidecar.wait_until(|| sidecar.log().contains("rendering on"));

    let dependency = json!({"name": "shop", "version": "^1", "repository": "bucket://charts"});
    repo.commit([("Chart.yaml", json!({"apiVersion": "v2", "name": "umbrella", "version": "1.0.0", "dependencies": [dependency]}))]);
    let options =
        argosy_sources::SourcesOptions { renderer_socket: Some(socket), ..Default::default() };
    assert_eq!(Renderer::with(&[], options).data(&source(&repo, json!({})))["version"], "1.10.0");
}

#[test]
fn helm_4_renders_a_chart_with_its_values() {
    let helm = tools::pinned_in(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/helm-4.txt"), "helm");
    let (socket, repo) = (scratch_dir("helm-4").join("renderer.sock"), new_repo());
    let mut command = argosy_tests::argosy();
    command.arg("renderer").arg("--socket").arg(&socket).env("PATH", helm.parent().unwrap());
    let sidecar = Process::spawn(&mut command, socket.with_extension("log"));
    sidecar.wait_until(|| sidecar.log().contains("rendering on"));

    write_chart(&repo, "shop", "1.0.0");
    let dependency = json!({"name": "shop", "version": "1.0.0", "repository": "file://../shop"});
    repo.commit([("app/Chart.yaml", json!({"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": [dependency]}))]);

    let helm = json!({"version": "v4", "kubeVersion": "1.34.0", "apiVersions": ["a/v1"], "skipTests": true, "parameters": [{"name": "shop.a", "value": "set"}]});
    let options =
        argosy_sources::SourcesOptions { renderer_socket: Some(socket), ..Default::default() };
    assert_eq!(
        Renderer::with(&[], options).data(&source(&repo, json!({"path": "app", "helm": helm})))["values"]
            ["a"],
        "set"
    );
}
