use serde_json::json;

use super::*;
use crate::testing::{
    Keys, Life, NOON, app, app_value, inputs, merged, settings, synced, time, with_commits,
};

const GRAFANA: (&str, &str) = ("service.grafana", "{apiUrl: x, apiKey: $token}");
const EVERYONE: (&str, &str) = ("subscriptions", "[{recipients: ['grafana:ops'], triggers: [t]}]");

fn configuration(argosy: Keys, argo_cd: Keys) -> Configuration {
    Configuration(inputs(argosy, argo_cd))
}

fn migrated(argo_cd: Keys) -> (Life, Vec<Leftover>) {
    let Migration { config_map, leftovers } = configuration(&[], argo_cd).migrate().unwrap();
    let data = ConfigMap::from_value(&config_map).data;
    let keys: Vec<_> = data.iter().map(|(key, text)| (key.as_str(), text.as_str())).collect();
    (Life::new(settings(&keys, &[])), leftovers)
}

#[test]
fn the_catalog_has_no_mistake() {
    let triggers =
        argosy_scripts::catalog::triggers().map(|(name, text)| (format!("trigger.{name}"), text));
    let templates =
        argosy_scripts::catalog::templates().map(|(name, text)| (format!("template.{name}"), text));
    let all: Vec<_> = triggers.chain(templates).collect();
    let keys: Vec<_> = all.iter().map(|(key, text)| (key.as_str(), *text)).collect();
    assert_eq!(configuration(&keys, &[]).check(), []);
}

#[test]
fn misspelt_fields_are_found_in_all_four_languages() {
    let trigger = ("trigger.t", "- send: [t]\n  when: app.status.helth.status == \"Degraded\"");
    let found = configuration(
        &[trigger, ("template.t", "message: app.x {{ app.spec.projct }}")],
        &[trigger, ("template.t", "message: .app.x {{.app.spec.projct}}")],
    );
    let found: Vec<_> = found.check().iter().map(ToString::to_string).collect();
    let in_trigger =
        "trigger.t, line 2, column 20: there is no field `helth` here; did you mean `health`?";
    let in_template = |column| {
        format!(
            "template.t, line 1, column {column}: there is no field `projct` here; did you mean `project`?"
        )
    };
    assert_eq!(found, [&in_template(29), in_trigger, &in_template(28), in_trigger]);
}

#[test]
fn a_migrated_template_prints_what_the_old_one_did() {
    let labels = json!({"metadata": {"labels": {"tier": "gold", "example.com/team": "a"}}});
    let subject = || app(merged(synced("abcdef123", "Healthy"), labels.clone()));
    for text in [
        "{{.app.metadata.name}} {# {% {{.app.status.absent}} {{.context.argocdUrl}} {{.recipient}}",
        r#"{{if eq .serviceType "slack"}}a{{else if and .app.spec.project (not .app.operation)}}b{{else}}c{{end}}"#,
        "{{range $i, $r := .app.status.resources}}{{if $i}},{{end}}{{$r.kind}}/{{.name}}{{end}}",
        "{{range .app.status.conditions}}{{.type}}{{else}}none{{end}}",
        "{{range $key, $value := .app.metadata.labels}}{{$key}}={{$value}} {{end}}",
        r#"{{with .app.spec.source}}{{.path}}{{end}} {{index .app.metadata.labels "example.com/team"}}"#,
        r#"{{.app.status.sync.revision | trunc 7 | upper}} {{.app.spec.source.chart | default "none"}}"#,
        r#"{{$c := call .repo.GetCommitMetadata .app.status.sync.revision}}{{$c.Author}} {{join "," $c.Tags}}"#,
        r#"{{printf "%s in %s" .app.metadata.name .app.spec.project}} {{.app.spec.destination | toJson}}"#,
        r#"{{(call .time.Parse .app.status.reconciledAt).Format "2006/01/02"}} {{.app.spec.project | quote}}"#,
        r#"{{call .repo.FullNameByRepoURL .app.spec.source.repoURL | replace "/" "-" | trimPrefix "acme"}}"#,
        r#"{"a": {{- len .app.status.resources -}} }"#,
    ] {
        let template = json!({"message": text}).to_string();
        let keys = [
            GRAFANA,
            EVERYONE,
            ("trigger.t", "[{when: 'true', send: [t]}]"),
            ("template.t", &template),
        ];
        let (mut new, leftovers) = migrated(&keys);
        assert_eq!(leftovers, [], "{text}");
        assert_eq!(
            new.contents(subject()),
            Life::new(settings(&[], &keys)).contents(subject()),
            "{text}"
        );
    }
}

#[test]
fn migrating_repeats_no_message() {
    let trigger = "[{when: \"app.status?.health.status in ['Healthy']\", oncePer: app.status.sync.revision, send: [t]}]";
    let keys = [GRAFANA, EVERYONE, ("trigger.t", trigger), ("template.t", "message: m")];
    let (mut old, (mut new, _)) = (Life::new(settings(&[], &keys)), migrated(&keys));
    let at = |revision| app(synced(revision, "Healthy"));
    assert_eq!(old.counts([at("a")]), [1]);
    new.record = old.record;
    assert_eq!(new.counts([at("a"), at("b")]), [0, 1]);
}

#[test]
fn what_cannot_be_migrated_is_listed() {
    let (_, leftovers) = migrated(&[
        ("service.pigeon", "url: x"),
        ("template.a", "message: '{{sha1sum .app.metadata.name}}'"),
        ("template.b", "{message: kept, teams: {title: x}}"),
        ("trigger.t", "[{when: 'bitand(1, 2) == 0', send: [b]}]"),
    ]);

    let expected = [
        ("template.a", "`sha1sum` has no counterpart"),
        ("trigger.t", "`bitand` is not supported"),
        ("service.pigeon", "unsupported"),
    ];

    assert_eq!(leftovers.len(), expected.len(), "{leftovers:?}");
    for (leftover, (key, reason)) in leftovers.iter().zip(expected) {
        assert!(leftover.key == key && leftover.reason.contains(reason), "{leftover:?}");
    }
}

#[tokio::test]
async fn a_rehearsal_shows_messages_and_no_secret() {
    let keys = [
        GRAFANA,
        ("trigger.t", "{when: 'true', send: [t]}"),
        ("template.t", "message: '{{ secrets.token }}'"),
    ];
    let rehearsal = Rehearsal { documents: vec![app_value(json!({}))], ..Rehearsal::default() };
    let outcome = configuration(&keys, &[]).rehearse(&rehearsal).await.unwrap();
    let message =
        json!({"trigger": "t", "service": "grafana", "recipient": "", "message": "$token"});
    assert_eq!(json!(outcome), json!({"fired": ["on-created", "t"], "messages": [message]}));
}

#[test]
fn a_trial_sees_the_application_and_no_secret() {
    let (settings, app) = (settings(&[], &[]), app_value(synced("a", "Healthy")));
    let project = serde_json::json!({"metadata": {"name": "shop"}});
    let try_out =
        |when, text| with_commits(time(NOON), |_| trial(&settings, &app, &project, when, text));
    assert_eq!(try_out(r#"appProject.metadata.name == "shop""#, "").fired, Ok(true));
    assert!(try_out("app.statos == ()", "").fired.unwrap_err().contains("no field `statos`"));
    let good = try_out(
        r#"sync_phase(app) == "Succeeded""#,
        "{{ app.metadata.name }} {{ commit.tags[0] }}",
    );
    assert_eq!(good, Trial { fired: Ok(true), message: Ok("shop v2".into()) });

    let bad = try_out("app ==", "{{ secrets.token }}");
    assert!(bad.fired.is_err() && bad.message.is_err(), "{bad:?}");
}
