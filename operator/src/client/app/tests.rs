use argosy_model::yaml;
use clap::Parser;
use serde_json::Value;

use super::edit::SpecFlags;
use super::fields::{OF_SOURCE, OF_SPEC};
use super::unset::Unset;

#[derive(Parser)]
struct Line<T: clap::Args> {
    #[command(flatten)]
    flags: T,
}

fn edited(spec: &str, words: &str) -> anyhow::Result<Value> {
    let mut spec = yaml::read_value(spec).unwrap();
    Line::<SpecFlags>::parse_from(["set"].into_iter().chain(words.split(' ')))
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
        (
            "sources: [{name: a}, {name: b, helm: {valueFiles: [old.yaml]}}]",
            "--source-name b --values x.yaml --values y.yaml --helm-skip-crds=false --helm-set-string n=1",
            "sources: [{name: a}, {name: b, helm: {valueFiles: [x.yaml, y.yaml], skipCrds: false, parameters: [{name: 'n', value: '1', forceString: true}]}}]",
        ),
        (
            "source: {kustomize: {replicas: [{name: web, count: 1}], commonLabels: {a: b}}}",
            "--kustomize-replica web=2 --kustomize-common-label c=d",
            "source: {kustomize: {replicas: [{name: web, count: 2}], commonLabels: {a: b, c: d}}}",
        ),
    ] {
        assert_eq!(edited(spec, words).unwrap(), yaml::read_value(expected).unwrap(), "{words}");
    }
}

#[test]
fn flags_that_cannot_apply_are_refused() {
    for (words, cause) in [
        ("--path b", "--source-position"),
        ("--source-position 3 --path b", "only 2"),
        ("--source-name c --path b", "no source named c"),
        ("--sync-retry-limit many", "--sync-retry-limit many"),
        ("--self-heal", "automated"),
    ] {
        assert!(
            edited("sources: [{}, {}]", words).unwrap_err().to_string().contains(cause),
            "{words}"
        );
    }
}

#[test]
fn unset_removes_a_field_or_only_the_named_entries() {
    let mut spec = yaml::read_value(
        "source: {path: x, helm: {parameters: [{name: a}, {name: b}], valuesObject: {c: d}}, kustomize: {namePrefix: p, images: ['r:5000/a:1', 'b:1']}}",
    )
    .unwrap();
    let words = "unset shop -p a --values-literal --nameprefix --kustomize-image r:5000/a --ref";

    Line::<Unset>::parse_from(words.split(' ')).flags.apply(&mut spec).unwrap();

    let left = "source: {path: x, helm: {parameters: [{name: b}], valuesObject: null}, kustomize: {namePrefix: null, images: ['b:1']}}";
    assert_eq!(spec, yaml::read_value(left).unwrap());
}

#[test]
fn every_flag_sets_a_field_that_a_spec_has() {
    for flag in OF_SPEC.iter().chain(OF_SOURCE).map(super::fields::Field::flag_that_sets) {
        let value = match flag.get_value_names().unwrap()[0].as_str() {
            "BOOL" => "true",
            "FILE" => "Cargo.toml",
            "KEY=VALUE" => "a=1",
            _ => "1",
        };
        let words = format!("--sync-policy=auto --{}={value}", flag.get_id());

        let spec = edited("{}", &words).unwrap();

        let known: argosy_model::ApplicationSpec = argosy_model::parse_value(spec.clone()).unwrap();
        assert!(holds_all_of(&serde_json::json!(known), &spec), "{words}");
    }
}

fn holds_all_of(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(name, it)| holds_all_of(&whole[name], it)),
        _ => whole == part,
    }
}
