use argosy_tests::{Recorder, Reply, World, eventually, eventually_eq, json};

use super::{bodies, define, idle_app};

#[test]
fn a_namespace_notifies_by_its_own_settings_and_sees_only_its_own_secrets() {
    let (world, hook) = (World::private(), Recorder::start());
    let team = format!("{}-team", world.namespace);
    let own = |kind: &str, name: &str| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": team}});
    world.hub.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": team}}));
    world.secret("argocd-notifications-secret", &[("word", "operator")]);
    world.configure("argocd-cmd-params-cm", json!({"application.namespaces": team, "notificationscontroller.selfservice.enabled": "true"}));

    let (mut settings, mut secret) =
        (own("ConfigMap", "argocd-notifications-cm"), own("Secret", "argocd-notifications-secret"));
    secret["stringData"] = json!({"word": "tenant"});
    settings["data"] = json!({
        "service.webhook.hook": format!("url: {}", hook.url),
        "subscriptions": "[{recipients: [hook], triggers: [always]}]",
        "trigger.always": "[{when: 'true', send: [word]}]",
        "template.word": "webhook: {hook: {method: POST, body: '{{.app.metadata.name}} {{.secrets.word}}'}}",
    });
    world.hub.apply(secret);
    world.hub.apply(settings);

    let mut app = own("Application", "theirs");
    app["apiVersion"] = "argoproj.io/v1alpha1".into();
    app["spec"] = json!({"project": "absent", "destination": {"name": "in-cluster"}});
    world.hub.apply(app);
    idle_app(&world, "ours", &[], &json!({}));

    world.operator.start();
    eventually_eq(|| bodies(&hook), ["theirs tenant"]);
}

#[test]
fn retry_max_ends_the_retries_and_the_message_shows_as_failed() {
    let (world, hook) = (World::private(), Recorder::answering(|_| Reply::new(404, "")));
    define(&world, &hook, json!({"when": "true"}), "news");
    world.configure(
        super::CONFIG,
        json!({"service.webhook.hook": json!({"url": hook.url, "retryMax": 2}).to_string()}),
    );
    idle_app(&world, "shop", &["news.hook"], &json!({}));
    world.operator.start();

    eventually(|| world.operator.metric("argosy_notifications_failed_total", &[]) > 0.0);
    assert_eq!(hook.requests().len(), 3);
}
