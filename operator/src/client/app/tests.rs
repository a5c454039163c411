use argosy_model::yaml;
use clap::Parser;
use serde_json::{Value, json};

use super::edit::SpecFlags;
use super::why::{Evidence, reasons};
use super::*;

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

#[test]
fn why_names_the_cause_and_what_would_mend_it() {
    let drifted = "sync: {status: OutOfSync, revision: a}, resources: [{kind: Service, name: web, status: OutOfSync}]";
    let synced = |phase| {
        format!(
            "{drifted}, operationState: {{phase: {phase}, message: denied, syncResult: {{revision: a}}}}"
        )
    };

    let crashing = "sync: {status: Synced}, health: {status: Degraded}, resources: [{kind: Job, name: j, health: {status: Degraded, message: out}}]";
    let resources = json!({"items": [{"kind": "Service", "name": "web", "differences": ["spec.type (last written by someone)"]}]});
    let tree = json!({"nodes": [{"kind": "Deployment", "name": "web", "health": {"message": "0 of 1 ready"}}]});
    let evidence = Evidence { resources, tree };
    let hooked = |phase| {
        format!(
            "sync: {{status: Synced}}, health: {{status: Healthy}}, operationState: {{phase: {phase}, message: m, \
         syncResult: {{resources: [{{kind: Job, name: smoke, hookType: PostSync, hookPhase: {phase}}}]}}}}"
        )
    };
    let starting = "health: {status: Progressing}, resources: [{kind: Deployment, name: web, health: {status: Progressing}}]";
    for (policy, status, expected) in [
        (
            "{}",
            drifted.to_owned(),
            "Service web differs from the source in spec.type (last written by someone). It is synced only by hand",
        ),
        (
            "{automated: {}}",
            format!("{drifted}, conditions: [{{type: SyncWaiting, message: why}}]"),
            "Its automated sync waits: why.",
        ),
        ("{}", synced("Failed"), "The last sync failed: denied"),
        ("{}", hooked("Failed"), "The last sync failed: m (PostSync hook Job smoke)"),
        ("{}", hooked("Running"), "Syncing: m (PostSync hook Job smoke)"),
        ("{}", starting.to_owned(), "Deployment web is Progressing: 0 of 1 ready"),
        ("{}", crashing.to_owned(), "Job j is Degraded: out"),
        (
            "{}",
            "conditions: [{type: ComparisonError, message: gone}]".to_owned(),
            "ComparisonError: gone",
        ),
    ] {
        let app: Application =
            yaml::read(&format!("{{spec: {{syncPolicy: {policy}}}, status: {{{status}}}}}"))
                .unwrap();
        let said = reasons(&app, &evidence).join(" ");
        assert!(said.contains(expected), "{said}");
    }
}
