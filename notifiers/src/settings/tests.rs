use serde_json::json;

use super::*;
use crate::message::SubjectKind;
use crate::testing::{HOSTILE, NOON, app_value, inputs, settings, synced, time, with_commits};

fn render(settings: &Settings, send: &[&str], to: &str) -> Content {
    let (app, nothing) = (app_value(synced("a", "Healthy")), || Value::Null);
    let send: Vec<_> = send.iter().map(ToString::to_string).collect();
    let render = |_: &_| {
        let scope = Scope::of_one(settings, SubjectKind::Application, &app, &nothing, &nothing);
        settings.render(&send, &Destination::parse(to), &scope)
    };
    with_commits(time(NOON), render).unwrap()
}

#[test]
fn each_mistake_is_named_with_its_line_and_column() {
    for (key, text, position, message) in [
        ("trigger.t", "- send: [app-created]\n  when: 1 + * 2", (2, 13), "Unexpected '*'"),
        (
            "trigger.t",
            "- when: 'true'\n  send: [app-craeted]",
            (2, 10),
            "did you mean `app-created`",
        ),
        ("trigger.t", "- when: 'true'\n  oncePre: x", (2, 3), "did you mean `oncePer`"),
        ("trigger.t", "- when: 'true'\n  for: soon", (2, 8), "not a duration"),
        ("trigger.t", "- when: 'true'\n  digest: {by: '1'}", (2, 3), "needs a `window`"),
        ("trigger.t", "- when: 'true'\n  subject: Pod", (2, 12), "Application or ApplicationSet"),
        (
            "trigger.t",
            "- when: 'true'\n  for: 1m\n  schedule: 0 9 * * *",
            (2, 3),
            "do not go together",
        ),
        ("trigger.t", "- send: [app-created]", (1, 1), "needs `when`"),
        ("template.t", "message: |\n  fine\n  {{ app | nope }}", (3, 12), "nope"),
        ("template.t", "webhook:\n  absent: {body: x}", (2, 3), "service `absent` is not defined"),
        ("template.t", "slack:\n  atachments: x", (2, 3), "did you mean `attachments`"),
        ("service.pigeon", "url: x", (1, 1), "`pigeon` is unsupported"),
        ("service.slack", "username: x", (1, 1), "`token` is missing"),
        ("service.slack", "token: $absent", (1, 8), "has no key `absent`"),
        ("service.slack", "token: x\nrateLimit: 0", (2, 1), "messages a second"),
        ("script.s", "fn a() {}\nfn b( {}", (2, 7), "Expecting ')'"),
        ("subscriptions", "- recipients: [pigeon:ops]", (1, 16), "service `pigeon` is not defined"),
        ("defaultTriggers", "[on-deploy]", (1, 2), "did you mean `on-deployed`"),
        ("trigers.t", "", (1, 1), "did you mean `trigger`"),
    ] {
        let problems = Settings::load(&inputs(&[(key, text)], &[])).problems;
        let is_it = |one: &Problem| {
            one.key == key && (one.line, one.column) == position && one.message.contains(message)
        };
        assert!(problems.iter().any(is_it), "{text}: {problems:?}");
    }
}

#[test]
fn our_config_map_wins_over_argo_cds_and_that_over_the_catalog() {
    let slack = ("service.slack", "token: $token");
    let (ours, theirs) =
        ("message: '{{ app.spec.project }} in Tera'", "message: '{{.app.spec.project}} in Go'");
    let settings = settings(
        &[("template.app-created", ours)],
        &[slack, ("template.app-created", theirs), ("template.app-deleted", theirs)],
    );
    let messages = ["app-created", "app-deleted", "app-recovered"]
        .map(|name| render(&settings, &[name], "slack:ops").message);
    assert_eq!(messages, ["default in Tera", "default in Go", "shop has recovered"]);
}

#[test]
fn secrets_are_filled_in_and_kept_out_of_reports() {
    let hook =
        "{url: 'https://example.com/$token/x', basicAuth: {username: u, password: in-place}}";
    let settings = settings(&[("service.webhook.hook", hook)], &[]);
    assert_eq!(
        settings.service("hook").unwrap().settings["url"],
        "https://example.com/s3cr3t-token/x"
    );
    assert_eq!(settings.without_secrets("s3cr3t-token, in-place".into()), "******, ******");
}

#[test]
fn a_hostile_commit_message_stays_text() {
    let template = r#"
        message: '<!here> {{ commit.message }}'
        slack: {blocks: '[{"text": "{{ commit.message }}"}]'}
        email: {html: '<p>{{ commit.message }}</p>'}
        webhook: {hook: {body: '{"text": {{ commit.message | json_encode }}}'}}"#;
    let services = [
        ("service.slack", "token: $token"),
        ("service.email", "{host: h, from: f}"),
        ("service.webhook.hook", "url: u"),
    ];
    let settings = settings(&[&services[..], &[("template.t", template)]].concat(), &[]);
    let parsed = |text: &Value| serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap();
    let escaped =
        "Say \"hi\" &lt;!channel&gt; &amp; &lt;b&gt;bye&lt;/b&gt;\r\nBcc: all@example.com";

    let slack = render(&settings, &["t"], "slack:ops");
    assert_eq!(slack.message, format!("<!here> {escaped}"));
    assert_eq!(parsed(&slack.fields["blocks"]), json!([{"text": escaped}]));
    let html = format!("<p>{}</p>", escaped.replace('"', "&quot;"));
    assert_eq!(render(&settings, &["t"], "email:a").fields["html"], html);
    assert_eq!(parsed(&render(&settings, &["t"], "hook").fields["body"]), json!({"text": HOSTILE}));

    let catalog = parsed(&render(&settings, &["app-deployed"], "slack:ops").fields["attachments"]);
    assert!(catalog[0]["text"].as_str().unwrap().contains("\"hi\" &lt;!channel&gt;"), "{catalog}");
    let catalog = render(&settings, &["app-deployed"], "email:a").fields["html"].to_string();
    assert!(catalog.contains("&lt;b&gt;bye") && !catalog.contains("<b>bye"), "{catalog}");
}

#[test]
fn go_templates_have_argo_cds_helpers_and_escape_nothing() {
    let message = [
        "{{(call .repo.GetCommitMetadata .app.status.sync.revision).Message}}",
        r#"{{(call .time.Parse .app.status.reconciledAt).Format "15:04"}}"#,
        "{{call .repo.FullNameByRepoURL .app.spec.source.repoURL | call .strings.ToUpper}}",
        "{{.serviceType}} {{.recipient}} {{.context.argocdUrl}} {{.secrets.token}} {{.app.absent}}",
    ];

    let template = json!({"message": message.join("|")}).to_string();
    let settings = settings(&[], &[("service.slack", "token: $token"), ("template.t", &template)]);
    let expected = format!(
        "{HOSTILE}|12:00|ACME/SHOP|slack ops https://cd.example.com s3cr3t-token <no value>"
    );
    assert_eq!(render(&settings, &["t"], "slack:ops").message, expected);
}

#[test]
fn later_templates_add_to_earlier_ones() {
    let settings = settings(
        &[
            ("service.email", "{host: h, from: f}"),
            ("template.a", "{message: first, email: {subject: first, body: first}}"),
            ("template.b", "email: {subject: second}"),
        ],
        &[],
    );

    let expected = json!({"message": "first", "fields": {"subject": "second", "body": "first"}});
    assert_eq!(json!(render(&settings, &["a", "b"], "email:a")), expected);
}
