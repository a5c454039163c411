use argosy_sources::Refresh;
use argosy_tests::manifests::config_map;
use argosy_tests::{Content, GitServer, Repo, Value, json};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Renderer, new_repo, source, stamp, write_chart};

const FOLDERS: [&str; 4] = ["east", "west", "plain", "chart"];

fn monorepo() -> Repo {
    let repo = new_repo();
    write_chart(&repo, "chart", "1.0.0");
    let overlay = |name: &str| json!({"resources": ["../base"], "namePrefix": name});
    repo.commit([
        ("base/kustomization.yaml", json!({"resources": ["a.yaml"]})),
        ("base/a.yaml", stamp("1")),
        ("east/kustomization.yaml", overlay("east-")),
        ("west/kustomization.yaml", overlay("west-")),
        ("plain/a.yaml", stamp("1")),
        ("shared.yaml", json!({"a": "shared"})),
    ]);
    repo
}

fn render_all(renderer: &Renderer, repo: &Repo) -> [Option<Vec<Value>>; 4] {
    let helm =
        json!({"valueFiles": ["../shared.yaml", "absent.yaml"], "ignoreMissingValueFiles": true});
    FOLDERS.map(|path| {
        renderer
            .render(&source(
                repo,
                json!({"path": path, "helm": (path == "chart").then_some(&helm)}),
            ))
            .ok()
    })
}

#[test]
fn a_commit_renders_exactly_what_it_touched() {
    let (renderer, repo) = (Renderer::new(&[]), monorepo());
    assert!(render_all(&renderer, &repo).iter().all(Option::is_some));
    for (file, content, renders) in [
        ("README.md", json!("words"), 0),
        ("base/a.yaml", stamp("2"), 2),
        ("base/unused.yaml", stamp("2"), 0),
        ("plain/a.yaml", stamp("3"), 1),
        ("shared.yaml", json!({"a": "other"}), 1),
        ("chart/absent.yaml", json!({"b": "present"}), 1),
    ] {
        let before = renderer.sources.renders();
        repo.commit([(file, content)]);
        render_all(&renderer, &repo);
        assert_eq!(renderer.sources.renders() - before, renders, "{file}");
    }
}

#[test]
fn one_overlay_for_many_clusters_is_fetched_and_rendered_once_until_a_hard_refresh() {
    let (renderer, repo) = (Renderer::new(&[]), monorepo());
    let spec = json!({"source": source(&repo, json!({"path": "east"}))});
    for cluster in 0..50 {
        renderer.render_app(&format!("app-{cluster}"), spec.clone(), Refresh::Cached).unwrap();
    }

    let listings = GitServer::shared()
        .requests_for(&repo)
        .iter()
        .filter(|request| request.path.contains("info/refs"))
        .count();
    assert_eq!((renderer.sources.renders(), listings), (1, 1));

    renderer.render_app("app-0", spec, Refresh::Hard).unwrap();
    assert_eq!(renderer.sources.renders(), 2);
}

#[test]
fn after_any_commits_the_cached_result_is_a_fresh_render() {
    let (cached, repo, mut random) = (Renderer::new(&[]), monorepo(), StdRng::seed_from_u64(3));
    let mut successes = 0;
    for step in 0..30 {
        // Few versions, so that earlier states come back.
        let version = random.random_range(0..2).to_string();
        let edits = [
            ("base/a.yaml", stamp(&version)),
            ("base/b.yaml", config_map("b", &[("version", &version)])),
            (
                "base/kustomization.yaml",
                json!({"resources": if version == "0" { json!(["a.yaml"]) } else { json!(["a.yaml", "b.yaml"]) }}),
            ),
            (
                "east/.argocd-source.yaml",
                json!({"kustomize": {"nameSuffix": format!("-{version}")}}),
            ),
            ("plain/b.yaml", config_map("b", &[("version", &version)])),
            ("shared.yaml", json!({"a": version})),
            ("chart/absent.yaml", json!({"b": version})),
            ("chart/templates/b.yaml", config_map("b", &[("version", &version)])),
        ];
        let (file, content) = edits.choose(&mut random).unwrap().clone();
        let removed = random.random_bool(0.25)
            && repo.directory.join(file).exists()
            && !file.contains("kustomization");
        repo.commit([(file, if removed { Content::Deleted } else { content.into() })]);
        let fresh = render_all(&Renderer::new(&[]), &repo);
        assert_eq!(render_all(&cached, &repo), fresh, "step {step}, {file}");
        successes += fresh.iter().flatten().count();
    }

    assert!(successes > 60);
}
