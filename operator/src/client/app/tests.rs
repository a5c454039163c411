use argosy_model::yaml;
use clap::Parser;
use serde_json::Value;

use super::edit::SpecFlags;

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    flags: SpecFlags,
}

fn edited(spec: &str, words: &str) -> anyhow::Result<Value> {
    let mut spec = yaml::read_value(spec).unwrap();
    Line::parse_from(["set"].into_iter().chain(words.split(' ')))
        .flags
        .apply(&mut spec)
        .map(|()| spec)
}

#[test]
fn flags_replace_what_they_name_and_keep_the_rest() {
    for (spec, words, expected) in [
        (
            "source: {kustomize: {images: ['r:5000/a:1', 'b:1']}}",
            "--kustomize-image r:5000/a:2 --kustomize-image c=d:1",
            "source: {kustomize: {images: ['r:5000/a:2', 'b:1', 'c=d:1']}}",
        ),
        (
            "sources: [{path: a}, {helm: {parameters: [{name: x, value: '1'}]}}]",
            "--source-position 2 -p x=a=b",
            "sources: [{path: a}, {helm: {parameters: [{name: x, value: a=b}]}}]",
        ),
        (
            "{source: {}, syncPolicy: {syncOptions: [A=true, B=true]}}",
            "--sync-option !A=true --sync-option B=false --sync-policy auto --self-heal",
            "{source: {}, syncPolicy: {syncOptions: [B=false], automated: {enabled: true, selfHeal: true}}}",
        ),
    ] {
        assert_eq!(edited(spec, words).unwrap(), yaml::read_value(expected).unwrap(), "{words}");
    }
}

#[test]
fn flags_that_cannot_apply_are_refused() {
    for (words, cause) in [
        ("--path b", "--source-position"),
        ("--source-position 3", "only 2"),
        ("--self-heal", "automated"),
    ] {
        assert!(
            edited("sources: [{}, {}]", words).unwrap_err().to_string().contains(cause),
            "{words}"
        );
    }
}
