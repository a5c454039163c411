//! `argosy render`.

use argosy_tests::{Finished, argosy, finish, json, scratch_dir};

const APP: &str = "{kind: Application, metadata: {name: shop}, spec: {source: {repoURL: 'https://example.com/r.git', path: .}}}";
const CLEAN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  word: é\n";

fn render(file: &str, content: &[u8], more: &[&str]) -> Finished {
    let folder = scratch_dir("repo");
    std::fs::create_dir_all(folder.join("templates")).unwrap();
    std::fs::write(folder.join(file), content).unwrap();
    if file.starts_with("templates") {
        std::fs::write(folder.join("Chart.yaml"), "{apiVersion: v2, name: a, version: 1.0.0}")
            .unwrap();
    }

    finish(argosy().args(["render", "-f-", "-ojson", "--repo"]).arg(folder).args(more), APP)
}

#[test]
fn a_manifest_renders_alike_however_it_was_saved() {
    let expected = json!([{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"word": "é"}}]);
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect()
    };
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        format!("---\n---\n{CLEAN}...\n"),
        CLEAN.replace("  ", "      "),
        CLEAN.replace('é', "\"é\""),
    ];

    for saved in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert_eq!(render("a.yaml", &saved, &[]).json(), expected);
    }

    let message = render("a.yaml", CLEAN.replace("  word", "\tword").as_bytes(), &[]).failure();
    assert!(message.contains("a.yaml") && message.contains("line 6"), "{message}");
}

#[test]
fn a_chart_sees_the_capabilities_that_it_is_given() {
    let template = CLEAN.replace(
        'é',
        r#"{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "x.io/v1" }}"#,
    );
    let rendered = render(
        "templates/a.yaml",
        template.as_bytes(),
        &["--kube-version=v1.31.2-eks", "--api-versions=x.io/v1"],
    );
    assert_eq!(rendered.json()[0]["data"]["word"], "31-true");
}
