use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde_json::json;

use super::*;
use crate::record::{self, RECORD_ANNOTATION};
use crate::testing::{HOSTILE, Life, NOON, app, inputs, set, settings, synced, time, with_commits};

const ALARM: &str = r#"when: app.metadata.labels.alarm == "on""#;

/// A life under one condition, given as lines of YAML.
fn under(condition: &[&str]) -> Life {
    Life::following("t", &[("trigger.t", &format!("send: [name]\n{}", condition.join("\n")))])
}

fn alarm(state: &str) -> Subject {
    release(state, "a")
}

fn release(alarm: &str, release: &str) -> Subject {
    app(json!({"metadata": {"labels": {"alarm": alarm, "release": release}}}))
}

#[test]
fn a_message_is_due_each_time_its_condition_becomes_true() {
    let states = ["off", "on", "on", "off", "on"].map(alarm);
    assert_eq!(under(&[ALARM]).counts(states), [0, 1, 0, 0, 1]);
}

#[test]
fn changes_that_queued_up_each_get_their_message_and_their_own_id() {
    let version = |(n, state): (usize, &str)| {
        app(json!({"metadata": {"resourceVersion": n.to_string(), "labels": {"alarm": state}}}))
    };
    let due = under(&[ALARM]).decide(["on", "off", "on"].into_iter().enumerate().map(version)).due;
    assert_eq!(due.iter().map(|entry| entry.key.is_some()).collect::<Vec<_>>(), [false, true]);
    assert_ne!(due[0].id, due[1].id);
}

#[test]
fn once_per_remembers_every_value_and_once_per_change_only_the_last() {
    let states = || {
        let steps = [("on", "a"), ("off", "a"), ("on", "a"), ("on", "b"), ("on", "a")];
        steps.map(|(alarm, name)| release(alarm, name))
    };
    let counts =
        |key| under(&[ALARM, &format!("{key}: app.metadata.labels.release")]).counts(states());
    assert_eq!(counts("oncePer"), [1, 0, 0, 1, 0]);
    assert_eq!(counts("oncePerChange"), [1, 0, 0, 1, 1]);
}

#[test]
fn a_held_condition_fires_after_its_time_and_a_break_starts_it_anew() {
    let mut life = under(&[ALARM, "for: 5m"]);
    assert_eq!(life.decide([alarm("on")]).wake, Some(time(NOON) + TimeDelta::seconds(301)));
    assert_eq!(life.wait(299).counts(["on", "off", "on"].map(alarm)), [0, 0, 0]);
    assert_eq!(life.wait(299).counts([alarm("on")]), [0]);

    let mut restarted = under(&[ALARM, "for: 5m"]);
    (restarted.record, restarted.now) = (life.record, life.now);
    assert_eq!(restarted.wait(2).counts(["on", "on"].map(alarm)), [1, 0]);
}

#[test]
fn after_needs_its_own_condition_first_each_time() {
    let mut life = under(&[ALARM, r#"after: app.metadata.labels.alarm == "set""#]);
    let states = ["on", "set", "off", "on", "off", "on"].map(alarm);
    assert_eq!(life.counts(states), [0, 0, 0, 1, 0, 0]);
}

#[test]
fn a_condition_on_previous_fires_for_changes_in_a_row() {
    let mut life =
        under(&["when: previous.metadata.labels.release != app.metadata.labels.release"]);
    let states = ["a", "b", "c", "c"].map(|name| release("", name));
    assert_eq!(life.counts(states), [0, 1, 1, 0]);
}

#[test]
fn only_a_condition_that_reads_the_clock_is_looked_at_again() {
    assert_eq!(under(&[ALARM]).decide([alarm("off")]).wake, None);
    let mut life = under(&[&format!("when: seconds_since(\"{NOON}\") > 60")]);
    assert!(life.decide([alarm("")]).wake.is_some());
    assert_eq!(life.wait(61).see(alarm("")), ["shop"]);
}

#[test]
fn scripts_and_templates_see_context_recipient_commit_and_shared_functions() {
    let when = r#"is_eu(context) && recipient == "ops" && commit.tags == ["v2"]"#;
    let message = "{{ recipient }} {{ context.region }} {{ commit.author }} {{ link }}";
    let mut life = Life::following(
        "t",
        &[
            ("context", "region: eu"),
            ("script.regions", r#"fn is_eu(context) { context.region == "eu" }"#),
            ("subscriptions", "[{recipients: ['grafana:ops', 'grafana:dev'], triggers: [t]}]"),
            ("trigger.t", &json!({"when": when, "send": ["t"]}).to_string()),
            ("template.t", &json!({"message": message}).to_string()),
        ],
    );

    let expected = "ops eu Dev <dev@example.com> https://cd.example.com/applications/argocd/shop";
    assert_eq!(life.see(app(synced("a", "Healthy"))), [expected]);
}

#[test]
fn argo_cds_record_is_honoured_and_kept_in_its_form() {
    let when = "app.status?.sync?.status == 'Synced'";
    let trigger = json!([{"when": when, "oncePer": "app.status.sync.revision", "send": ["t"]}]);
    let mut life = Life::new(settings(
        &[],
        &[
            ("service.slack", "token: $token"),
            ("subscriptions", "[{recipients: ['slack:ops'], triggers: [t]}]"),
            ("trigger.t", &trigger.to_string()),
            (
                "template.t",
                "message: '{{(call .repo.GetCommitMetadata .app.status.sync.revision).Message}}'",
            ),
        ],
    ));
    let key = |revision| format!("{revision}:t:[0].{}:slack:ops", record::hash(when));
    let theirs = json!({key("a"): 7, "another:[0].x:slack:ops": 8}).to_string();
    life.record = Record::read(&BTreeMap::from([(RECORD_ANNOTATION.to_owned(), theirs)]));

    assert_eq!(life.contents(app(synced("a", "Healthy"))), []);
    assert_eq!(life.contents(app(synced("b", "Healthy")))[0].message, HOSTILE);
    let ours = json!({key("a"): 7, "another:[0].x:slack:ops": 8, key("b"): life.now.timestamp()});
    assert_eq!(life.record.to_annotation(), ours.to_string());
}

#[test]
fn what_is_broken_is_told_and_spoils_nothing_else() {
    let all =
        "[{recipients: [grafana], triggers: [absent, endless, fine, syntax, throws, untold]}]";
    let keys = [
        ("service.grafana", "{apiUrl: x, apiKey: $token}"),
        ("subscriptions", all),
        ("template.fine", "message: fine"),
        ("template.untold", "message: '{{ app.status.absent }}'"),
        ("trigger.endless", "{when: 'loop {}', send: [fine]}"),
        ("trigger.fine", "{when: 'true', send: [fine]}"),
        ("trigger.syntax", "{when: 'app ==', send: [fine]}"),
        ("trigger.throws", r#"{when: 'throw "s3cr3t-token"', send: [fine]}"#),
        ("trigger.untold", "{when: 'true', send: [untold]}"),
    ];
    let mut life = Life::new(Settings::load(&inputs(&keys, &[])));
    let decision = life.decide([alarm("")]);
    assert_eq!(
        decision.due.iter().map(|entry| &entry.trigger).collect::<Vec<_>>(),
        ["fine", "untold"]
    );
    for (trigger, reason) in [
        ("absent", "not defined"),
        ("endless", "stopped"),
        ("syntax", "line 1"),
        ("throws", "******"),
        ("untold", "template untold"),
    ] {
        let told = |one: &Trouble| one.trigger == trigger && one.reason.contains(reason);
        assert!(decision.troubles.iter().any(told), "{trigger}: {:?}", decision.troubles);
    }

    let mended = [keys[0], keys[8], ("template.untold", "message: mended")];
    life.settings = Life::following("untold", &mended).settings;
    assert_eq!(life.see(alarm("")), [""; 0], "the plain message has told it already");
}

#[test]
fn a_digest_groups_its_parts_by_their_value() {
    let group = |name| {
        let mut life = under(&[ALARM, "digest: {window: 30s, by: app.metadata.labels.release}"]);
        let part = life.decide([release("on", name)]).due[0].part().unwrap().clone();
        assert_eq!((part.by, part.closes), (json!(name), life.wait(30).now));
        part.group
    };
    assert!(group("a") == group("a") && group("a") != group("b"));
}

#[test]
fn a_report_lists_what_matches_and_is_never_due_by_a_change() {
    let mut life = under(&[ALARM, "schedule: 0 9 * * 1-5"]);
    assert_eq!(life.counts([alarm("on")]), [0]);
    let (condition, _) = life.settings.scheduled().next().unwrap();
    let subjects = ["on", "off", "on"].map(|state| (alarm(state), None));
    let found =
        with_commits(life.now, |facts| matching(&life.settings, condition, &subjects, facts));
    assert_eq!(found[&Destination::parse("grafana")].len(), 2);
}

#[test]
fn a_condition_sees_only_its_own_kind_of_subject() {
    assert_eq!(under(&["when: 'true'"]).counts([set(json!({}))]), [0]);
    assert_eq!(under(&["when: 'true'", "subject: ApplicationSet"]).counts([alarm("")]), [0]);
}

#[test]
fn a_template_that_fails_sends_a_plain_message_once() {
    let keys = [
        ("trigger.t", "[{when: 'true', send: [bad]}]"),
        ("template.bad", "message: '{{ 1 / 0 }}'"),
    ];
    let mut life = Life::following("t", &keys);

    let decision = life.decide([app(json!({}))]);
    let message = &decision.due[0].content().unwrap().message;
    assert!(
        message.starts_with("t fired for shop, but its template failed: template bad"),
        "{message}"
    );
    assert_eq!((decision.troubles.len(), life.decide([app(json!({}))]).due.len()), (1, 0));
}

#[test]
fn a_quote_in_data_breaks_no_json_in_either_language() {
    for (is_go, value) in [
        (true, "{{.app.metadata.annotations.note}}"),
        (false, "{{ app.metadata.annotations.note }}"),
    ] {
        let template =
            json!({"webhook": {"ci": {"body": format!(r#"{{"note": "{value}"}}"#)}}}).to_string();
        let keys = [
            ("service.webhook.ci", "url: https://ci.example.com"),
            ("subscriptions", "[{recipients: [ci], triggers: [t]}]"),
            ("trigger.t", "[{when: 'true', send: [t]}]"),
            ("template.t", &template),
        ];
        let (argosy, argo_cd) = if is_go { (&[][..], &keys[..]) } else { (&keys[..], &[][..]) };

        let state = app(json!({"metadata": {"annotations": {"note": crate::testing::HOSTILE}}}));
        let content =
            Life::new(crate::testing::settings(argosy, argo_cd)).contents(state).remove(0);
        let body: serde_json::Value =
            serde_json::from_str(content.fields["body"].as_str().unwrap()).unwrap();
        assert_eq!(body["note"], crate::testing::HOSTILE);
    }
}
