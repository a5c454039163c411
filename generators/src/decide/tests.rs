use argosy_model::names::annotation::MAX_DELETIONS;
use std::sync::Arc;

use argosy_model::{
    Application, ApplicationSet, ApplicationSetStatus, ObjectMeta, Resource, Time, yaml,
};
use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{
    HeldDeletions, Policy,
    guard::{DeletionRecord, Limit, Request, ShortId, Verdict},
    status::{Observed, next_status},
    update::{Update, Updater, concerns_set, fingerprint},
};
use crate::{Failure, GeneratorsOptions, Stage, testing::set};

fn application(text: &str) -> Application {
    let mut application = Application::from_value(yaml::read_value(text).unwrap()).unwrap();
    application.metadata.name = "shop".into();
    application
}

/// The patch that a set with `spec` sends for one of its own Applications, without the UID.
fn patch(spec: &str, live: &str, generated: &str) -> Option<Value> {
    let options =
        GeneratorsOptions { preserved_labels: vec!["global".into()], ..Default::default() };
    let updater = Updater::new(&set(spec), &options).unwrap();
    let live = Application::from_value(updater.creation(&application(live))).unwrap();
    Some(match updater.update(&live, &application(generated)).unwrap()? {
        Update::Json(patch) => patch,
        Update::Merge(mut patch) => {
            assert!(patch["metadata"].as_object_mut().unwrap().remove("uid").is_some());
            patch
        }
    })
}

#[test]
fn what_others_may_add_and_empty_sections_cause_no_write() {
    let live = "metadata:
  labels: {global: a, own: b}
  annotations: {ticket: c, argocd.argoproj.io/refresh: hard, notified.notifications.argoproj.io: '{}'}
  finalizers: [post-delete-finalizer.argocd.argoproj.io/cleanup, f]
spec: {source: {repoURL: r}}";
    let generated = "{metadata: {finalizers: [f], labels: {own: other}}, spec: {source: {repoURL: r, helm: {}}, syncPolicy: {}}}";
    assert_eq!(
        patch("preservedFields: {labels: [own], annotations: [ticket]}", live, generated),
        None
    );
}

#[test]
fn strays_are_removed_key_by_key() {
    let live = "{metadata: {labels: {stray: x}}, spec: {project: a, revisionHistoryLimit: 1}}";
    let expected =
        json!({"metadata": {"labels": {"stray": null}}, "spec": {"revisionHistoryLimit": null}});
    assert_eq!(patch("", live, "spec: {project: a}"), Some(expected));
}

#[test]
fn adopting_an_application_needs_the_version_that_was_seen() {
    let updater = Updater::new(&set(""), &GeneratorsOptions::default()).unwrap();
    let live = application("metadata: {resourceVersion: '7'}");
    let Ok(Some(Update::Merge(patch))) = updater.update(&live, &application("{}")) else {
        panic!("no patch")
    };
    assert_eq!(patch["metadata"]["resourceVersion"], "7");
    assert_eq!(patch["metadata"]["ownerReferences"][0]["uid"], "set-uid");
}

#[test]
fn a_null_in_helm_values_is_written_as_a_value() {
    let patch =
        patch("", "spec: {}", "spec: {source: {helm: {valuesObject: {probe: null}}}}").unwrap();
    assert_eq!(patch[0]["value"]["source"]["helm"]["valuesObject"], json!({"probe": null}));
}

#[test]
fn ignored_fields_stay_for_the_named_application_only() {
    let rule = |name| {
        format!(
            "ignoreApplicationDifferences: [{{name: {name}, jsonPointers: [/spec/syncPolicy/automated, /spec/source/helm/values]}}]"
        )
    };
    let (live, generated) = (
        "spec: {source: {helm: {values: mine}}}",
        "spec: {source: {}, syncPolicy: {automated: {}}}",
    );
    assert_eq!(patch(&rule("shop"), live, generated), None);
    assert!(patch(&rule("other"), live, generated).is_some());
}

#[test]
fn ignored_fields_inside_a_list_survive_a_change_beside_them() {
    let rule = r#"ignoreApplicationDifferences: [{jqPathExpressions: ['.spec.sources[] | select(.repoURL == "a").targetRevision']}]"#;
    let sources = |a, b| {
        format!(
            "spec: {{sources: [{{repoURL: a, targetRevision: {a}}}, {{repoURL: b, targetRevision: {b}}}]}}"
        )
    };

    assert_eq!(patch(rule, &sources("fix", "v1"), &sources("main", "v1")), None);
    let patch = patch(rule, &sources("fix", "v1"), &sources("main", "v2")).unwrap();
    assert_eq!(patch["spec"], yaml::read_value(&sources("fix", "v2")).unwrap()["spec"]);
}

#[test]
fn an_ignored_value_never_lands_in_another_item_and_a_new_item_starts_whole() {
    let live = "spec: {sources: [{repoURL: a, targetRevision: fix}]}";
    let (a, b) = ("{repoURL: a, targetRevision: main}", "{repoURL: b, targetRevision: v1}");
    let revisions = |expression: &str, sources: String| {
        let rule =
            format!("ignoreApplicationDifferences: [{{jqPathExpressions: ['{expression}']}}]");
        let patch = patch(&rule, live, &format!("spec: {{sources: [{sources}]}}")).unwrap();
        [0, 1].map(|at| patch["spec"]["sources"][at]["targetRevision"].clone())
    };

    let of_a = r#".spec.sources[] | select(.repoURL == "a").targetRevision"#;
    assert_eq!(revisions(of_a, format!("{b}, {a}")), ["v1", "fix"]);
    assert_eq!(revisions(".spec.sources[].targetRevision", format!("{a}, {b}")), ["fix", "v1"]);
}

#[test]
fn only_edits_concern_the_set() {
    let plain = application("{}");
    for (text, concerns) in [
        ("status: {sync: {status: Synced}}", false),
        ("operation: {sync: {}}", false),
        ("metadata: {annotations: {notified.notifications.argoproj.io: x}}", false),
        ("metadata: {annotations: {note: x}}", true),
        ("metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", true),
        ("spec: {project: other}", true),
    ] {
        assert_eq!(concerns_set(&plain, &application(text)), concerns, "{text}");
        assert_eq!(fingerprint(&plain) != fingerprint(&application(text)), concerns, "{text}");
    }
}

#[test]
fn the_administrators_policy_wins_unless_overrides_are_allowed() {
    let own = set("syncPolicy: {applicationsSync: create-update}");
    for (set, policy, policy_override, expected) in [
        (&set(""), None, false, Policy::Sync),
        (&own, None, false, Policy::CreateUpdate),
        (&own, Some(Policy::CreateOnly), false, Policy::CreateOnly),
        (&own, Some(Policy::CreateOnly), true, Policy::CreateUpdate),
    ] {
        let options = GeneratorsOptions { policy, policy_override, ..Default::default() };
        assert_eq!(Policy::of(set, &options).unwrap(), expected);
    }
}

fn objects(count: usize) -> Vec<ObjectMeta> {
    (0..count)
        .map(|n| ObjectMeta {
            name: format!("app-{n}"),
            uid: format!("uid-{n}"),
            ..Default::default()
        })
        .collect()
}

/// What a pass finds: the Applications that go, by number, among `size`.
struct Change {
    unwanted: std::ops::Range<usize>,
    size: usize,
    /// How many Applications in a row share a cluster.
    per_cluster: usize,
    limit: Limit,
    creates: bool,
    complete: bool,
    approval: Option<&'static str>,
}

/// Judges with a ledger that has been through its annotation, as after a restart.
fn judge(
    deletion_record: &mut DeletionRecord,
    unwanted: usize,
    minute: i64,
    adjust: impl FnOnce(&mut Change),
) -> Verdict {
    let mut change = Change {
        unwanted: 0..unwanted,
        size: unwanted.max(6),
        per_cluster: usize::MAX,
        limit: Limit::Standard,
        creates: false,
        complete: true,
        approval: None,
    };
    adjust(&mut change);

    let Change { unwanted, size, per_cluster, limit, creates, complete, approval } = change;
    let (objects, cluster) =
        (objects(size), |n: usize| ShortId::of(&(n / per_cluster).to_string()));
    let staying = &(0..size).filter(|n| !unwanted.contains(n)).map(cluster).collect::<Vec<_>>();
    let unwanted = &unwanted.map(|n| (&objects[n], cluster(n))).collect::<Vec<_>>();

    *deletion_record = deletion_record
        .to_annotation()
        .map(|text| serde_json::from_str(&text).unwrap())
        .unwrap_or_default();
    let request = Request { limit, unwanted, staying, creates, complete, approval };
    deletion_record.judge(&request, (Time::default().0 + TimeDelta::minutes(minute)).into())
}

#[test]
fn what_was_held_stays_held_until_it_is_generated_again_or_the_limit_changes() {
    for (unwanted, limit, still_held) in [
        (0..1, Limit::Standard, true),
        (5..6, Limit::Standard, false),
        (0..5, Limit::Count(5), false),
    ] {
        let mut deletion_record = DeletionRecord::default();
        assert!(matches!(judge(&mut deletion_record, 5, 0, |_| {}), Verdict::AwaitApproval(_)));

        let later = judge(&mut deletion_record, 0, 60, |it| {
            (it.unwanted, it.limit) = (unwanted.clone(), limit);
        });
        assert_eq!(later != Verdict::Delete, still_held, "{unwanted:?} {limit:?}");
    }
}

#[test]
fn the_limit_holds_for_each_cluster_alone_also_bit_by_bit() {
    let fleet = |change: &mut Change| (change.size, change.per_cluster) = (40, 4);
    assert!(matches!(
        judge(&mut DeletionRecord::default(), 3, 0, fleet),
        Verdict::AwaitApproval(_)
    ));

    let mut deletion_record = DeletionRecord::default();
    assert_eq!(judge(&mut deletion_record, 2, 0, fleet), Verdict::Delete);
    let the_rest = |change: &mut Change| (change.size, change.per_cluster) = (38, 2);
    assert!(matches!(judge(&mut deletion_record, 2, 1, the_rest), Verdict::AwaitApproval(_)));
}

#[test]
fn a_ledger_of_the_first_format_still_counts() {
    let mut deletion_record =
        serde_json::from_str(r#"{"deleted":[["1970-01-01T00:00:00Z",2]],"size":6}"#).unwrap();
    assert!(matches!(
        judge(&mut deletion_record, 2, 1, |change| change.size = 4),
        Verdict::AwaitApproval(_)
    ));
}

#[test]
fn the_guard_holds_what_exceeds_its_limit() {
    for (annotation, deletions, size, held) in [
        (None, 2, 2, false),
        (None, 3, 6, false),
        (None, 3, 5, true),
        (None, 4, 7, true),
        (Some("0"), 1, 100, true),
        (Some("5"), 5, 5, false),
        (Some("10%"), 10, 100, false),
        (Some("10%"), 11, 100, true),
        (Some("unlimited"), 9, 9, false),
        (Some("plenty"), 1, 9, true),
    ] {
        let mut set = set("");
        set.metadata
            .annotations
            .extend(annotation.map(|limit| (MAX_DELETIONS.into(), limit.into())));
        assert_eq!(
            super::would_hold(&set, deletions, size),
            held,
            "{annotation:?}: {deletions} of {size}"
        );
    }

    let previews = set("generators: [{matrix: {generators: [{clusters: {}}, {pullRequest: {}}]}}]");
    assert!(!super::would_hold(&previews, 9, 9));
}

#[test]
fn deletions_count_for_ten_minutes() {
    let mut deletion_record = DeletionRecord::default();
    assert_eq!(judge(&mut deletion_record, 2, 0, |_| {}), Verdict::Delete);
    assert!(matches!(
        judge(&mut deletion_record.clone(), 2, 9, |request| request.size = 4),
        Verdict::AwaitApproval(_)
    ));
    assert_eq!(judge(&mut deletion_record, 2, 10, |request| request.size = 4), Verdict::Delete);
}

#[test]
fn renaming_everything_stays_held_though_the_set_has_doubled() {
    for complete in [true, false] {
        let mut deletion_record = DeletionRecord::default();
        let first = judge(&mut deletion_record, 6, 0, |request| {
            (request.creates, request.complete) = (true, complete);
        });
        assert_ne!(first, Verdict::Delete);

        assert!(matches!(
            judge(&mut deletion_record, 6, 60, |request| request.size = 12),
            Verdict::AwaitApproval(_)
        ));
    }
}

#[test]
fn an_approval_releases_exactly_its_list() {
    let Verdict::AwaitApproval(held) = judge(&mut DeletionRecord::default(), 5, 0, |_| {}) else {
        panic!("not held")
    };
    let token: &'static str = held.token.leak();
    let approved = |count| {
        judge(&mut DeletionRecord::default(), count, 0, |request| request.approval = Some(token))
    };
    assert_eq!(approved(5), Verdict::Delete);

    assert!(matches!(
        (approved(4), approved(6)),
        (Verdict::AwaitApproval(_), Verdict::AwaitApproval(_))
    ));
}

fn observed(members: &[Arc<Application>]) -> Observed<'_> {
    Observed {
        gate: Vec::new(),
        failures: &[],
        held: None,
        rollout: None,
        warning: None,
        generator_warnings: &[],
        members,
        max_entries: 1000,
    }
}

#[test]
fn what_is_held_can_be_read_back_from_the_status() {
    for count in [5, 600] {
        let Verdict::AwaitApproval(held) = judge(&mut DeletionRecord::default(), count, 0, |_| {})
        else {
            panic!("not held")
        };
        let observed = Observed { held: Some(&held), ..observed(&[]) };
        let status = next_status(&ApplicationSetStatus::default(), observed, Time::now());
        assert_eq!(HeldDeletions::of(&ApplicationSet { status, ..set("") }), Some(held));
    }
}

#[test]
fn a_status_changes_only_with_what_it_reports_and_stays_small() {
    let member = Arc::new(application("{}"));
    let members = vec![member; 10_000];
    let first = next_status(&ApplicationSetStatus::default(), observed(&members), Time::default());
    assert_eq!(next_status(&first, observed(&members), Time::now()), first);
    assert_eq!((first.resources.len(), first.resources_count), (1000, 10_000));

    let failures = vec![Failure::new(Stage::Validating, "x".repeat(5000), "bad"); 10_000];
    let failed =
        next_status(&first, Observed { failures: &failures, ..observed(&members) }, Time::now());
    let states: Vec<_> = failed
        .conditions
        .iter()
        .map(|c| (c.status.as_str(), c.last_transition_time == Some(Time::default())))
        .collect();
    assert_eq!(states, [("True", false), ("True", true), ("False", false)]);
    assert!(json!(failed).to_string().len() < 250_000);
}
