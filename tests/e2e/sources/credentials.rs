use std::fs;
use std::path::Path;
use std::process::Command;

use argosy_sources::Refresh;
use argosy_tests::manifests::config_map;
use argosy_tests::{
    Authority, GitServer, Process, Recorder, Reply, Repo, finish, free_port, json, listening,
    scratch_dir, tools,
};

use super::{Renderer, credential, new_repo, source, stamp};

fn stamped() -> Repo {
    let repo = new_repo();
    repo.commit([("a.yaml", stamp("1"))]);
    repo
}

#[test]
fn a_password_comes_from_a_template_or_from_the_projects_own_secret() {
    let repo = stamped();
    repo.set_password(Some("sesame"));
    let (login, source) = ([("username", "git"), ("password", "sesame")], source(&repo, json!({})));
    let template = credential(
        "repo-creds",
        &[&[("url", &*GitServer::shared().http.url)], &login[..]].concat(),
    );
    assert_eq!(Renderer::new(&[template]).data(&source)["version"], "1");

    let scoped = Renderer::new(&[credential(
        "repository",
        &[&[("url", &*repo.url), ("project", "shop")], &login[..]].concat(),
    )]);
    scoped
        .render_app("app", json!({"project": "shop", "source": source}), Refresh::Cached)
        .unwrap();
    // What another project has rendered is no way in.
    scoped.refuses(&source, "could not fetch");
}

#[test]
fn ssh_needs_the_key_and_a_known_host() {
    let (home, port, repo) = (scratch_dir("sshd"), free_port(), stamped());
    let read = |name: &str| fs::read_to_string(home.join(name)).unwrap();
    for key in ["host", "user"] {
        finish(
            tools::command("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(home.join(key)),
            "",
        )
        .success();
    }
    let settings = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {0}/host\nAuthorizedKeysFile {0}/user.pub\nStrictModes no\nPidFile none\n",
        home.display()
    );
    fs::write(home.join("sshd_config"), settings).unwrap();
    let sshd = Process::spawn(&mut sshd_command(&home), home.join("sshd.log"));
    sshd.wait_until(|| listening(port));

    let user = finish(tools::system_command("id").arg("-un"), "").success();
    let url = format!("ssh://{}@127.0.0.1:{port}{}", user.trim(), repo.directory.display());
    let key = credential(
        "repository",
        &[("url", &url), ("sshPrivateKey", &read("user").replace('\n', "\r\n"))],
    );
    let hosts = |file| {
        config_map(
            "argocd-ssh-known-hosts-cm",
            &[("ssh_known_hosts", &format!("[127.0.0.1]:{port} {}", read(file)))],
        )
    };
    let source = source(&repo, json!({"repoURL": url}));
    Renderer::new(&[key.clone(), hosts("user.pub")])
        .refuses(&source, "Host key verification failed");
    Renderer::new(&[hosts("host.pub")]).refuses(&source, "Permission denied");
    assert_eq!(Renderer::new(&[key, hosts("host.pub")]).data(&source)["version"], "1");
}

fn sshd_command(home: &Path) -> Command {
    let mut sshd = tools::command("sshd");
    sshd.args(["-D", "-e", "-f"]).arg(home.join("sshd_config"));
    // As root it insists on an account and an empty folder to drop its privileges into.
    if rustix::process::geteuid().is_root() {
        let accounts = "root:x:0:0::/:/bin/sh\nsshd:x:65534:65534::/var/empty:/bin/false\n";
        fs::write(home.join("passwd"), accounts).unwrap();
        fs::create_dir_all("/var/empty").unwrap();
        sshd.env("LD_PRELOAD", tools::path("libnss_wrapper.so"))
            .env("NSS_WRAPPER_PASSWD", home.join("passwd"))
            .env("NSS_WRAPPER_GROUP", "/etc/group");
    }

    sshd
}

#[test]
fn tls_needs_the_authority_and_the_client_certificate() {
    let (repo, authority, plain) =
        (stamped(), Authority::generate(), &GitServer::shared().http.url);
    let url = repo.url.replace(plain, &authority.server().serve(plain, Some(&authority)));
    let client = authority.client("argosy", "fleet");
    let certificate = credential(
        "repository",
        &[
            ("url", &url),
            ("tlsClientCertData", &client.certificate),
            ("tlsClientCertKey", &client.key),
        ],
    );

    let settings =
        [certificate, config_map("argocd-tls-certs-cm", &[("127.0.0.1", &authority.certificate)])];
    let source = source(&repo, json!({"repoURL": url}));
    for half in settings.chunks(1) {
        Renderer::new(half).refuses(&source, "could not fetch");
    }

    assert_eq!(Renderer::new(&settings).data(&source)["version"], "1");
}

#[test]
fn a_proxy_is_used() {
    let (repo, server) = (stamped(), &GitServer::shared().http.url);
    let url = repo.url.replace(server, &format!("http://127.0.0.1:{}", free_port()));
    let renderer = Renderer::new(&[credential("repository", &[("url", &url), ("proxy", server)])]);
    assert_eq!(renderer.data(&source(&repo, json!({"repoURL": url})))["version"], "1");
}

#[test]
fn a_github_app_gets_one_token_for_many_fetches() {
    let (repo, github) =
        (stamped(), Recorder::answering(|_| Reply::json(201, json!({"token": "sesame"}))));
    repo.set_password(Some("sesame"));

    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap().serialize_pem();
    let app = [
        ("url", &*repo.url),
        ("githubAppID", "1"),
        ("githubAppInstallationID", "2"),
        ("githubAppPrivateKey", &key),
        ("githubAppEnterpriseBaseUrl", &github.url),
    ];

    let renderer = Renderer::new(&[credential("repository", &app)]);
    for _ in 0..2 {
        assert_eq!(renderer.data(&source(&repo, json!({})))["version"], "1");
    }
    assert_eq!(github.at("/app/installations/2/access_tokens").len(), 1);
}
