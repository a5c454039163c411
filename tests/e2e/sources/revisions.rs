use argosy_tests::{Content, json};
use sha2::{Digest, Sha256};

use super::{Renderer, credential, new_repo, source, stamp};

#[test]
fn every_kind_of_revision_resolves_even_after_a_force_push() {
    let (renderer, repo) = (Renderer::new(&[]), new_repo());
    let commits = ["1", "2", "3", "4"].map(|version| repo.commit([("a.yaml", stamp(version))]));
    repo.git(&["tag", "v1.2.0", &commits[0]]);
    repo.git(&["tag", "--annotate", "--message=Release", "v1.10.0", &commits[1]]);
    repo.git(&["update-ref", "refs/pull/7/head", &commits[2]]);

    let version = |revision: &str| {
        renderer.data(&source(&repo, json!({"targetRevision": revision})))["version"].take()
    };
    for (revision, expected) in [
        ("", "4"),
        ("HEAD", "4"),
        ("v1.2.0", "1"),
        ("v1.10.0", "2"),
        ("1.*", "2"),
        ("refs/pull/7/head", "3"),
        (&commits[0], "1"),
    ] {
        assert_eq!(version(revision), expected, "{revision}");
    }

    repo.git(&["reset", "--hard", &commits[0]]);
    repo.commit([("a.yaml", stamp("rewritten"))]);
    assert_eq!(version("main"), "rewritten");

    renderer.refuses(
        &source(&repo, json!({"targetRevision": "--upload-pack=true"})),
        "unable to resolve",
    );
}

#[test]
fn submodules_and_large_files_are_fetched() {
    let (inner, repo) = (new_repo(), new_repo());
    let pinned = inner.commit([("a.yaml", stamp("inner"))]);
    let large = stamp("large").to_string();
    let id = hex::encode(Sha256::digest(&large));
    repo.write(format!(".git/large/{id}"), large.as_str());
    repo.commit([
        (".gitmodules", format!("[submodule \"s\"]\npath = sub\nurl = {}\n", inner.url)),
        (".gitattributes", "large/* filter=lfs\n".to_owned()),
        (
            "large/a.json",
            format!(
                "version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n",
                large.len()
            ),
        ),
    ]);

    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{pinned},sub")]);
    repo.git(&["commit", "--message=Submodule"]);
    let renderer =
        Renderer::new(&[credential("repository", &[("url", &repo.url), ("enableLfs", "true")])]);
    assert_eq!(
        ["sub", "large"]
            .map(|path| renderer.data(&source(&repo, json!({"path": path})))["version"].take()),
        ["inner", "large"]
    );
}

#[test]
fn nothing_outside_the_repository_is_read() {
    let (renderer, repo) = (Renderer::new(&[]), new_repo());
    super::write_chart(&repo, "chart", "1.0.0");
    repo.commit([("links/a.yaml", Content::Symlink("/etc/hostname".into()))]);
    for more in [
        json!({"path": "links"}),
        json!({"path": "../.."}),
        json!({"path": "chart", "helm": {"valueFiles": ["../../../etc/hostname"]}}),
    ] {
        renderer.refuses(&source(&repo, more), "outside");
    }

    assert!(
        renderer
            .render(&source(
                &repo,
                json!({"repoURL": format!("file://{}", repo.directory.display()), "path": "chart"})
            ))
            .is_err()
    );
}
