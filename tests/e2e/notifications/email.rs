use argosy_tests::manifests::app_spec;
use argosy_tests::{
    Authority, Process, Value, World, eventually, free_port, http, json, listening, scratch_dir,
    tools,
};

use super::CONFIG;
use crate::sync::colour;

#[test]
fn the_catalog_sends_mail_over_tls_and_a_commit_message_stays_text() {
    let (home, [smtp, api], own) =
        (scratch_dir("mailpit"), [free_port(), free_port()], Authority::generate().server());
    for (file, content) in
        [("cert", &*own.certificate), ("key", &own.key), ("users", "argosy:sesame")]
    {
        std::fs::write(home.join(file), content).unwrap();
    }
    let mut mailpit = tools::command("mailpit");
    mailpit
        .current_dir(&home)
        .args([format!("--smtp=127.0.0.1:{smtp}"), format!("--listen=127.0.0.1:{api}")]);
    mailpit.args("--smtp-tls-cert=cert --smtp-tls-key=key --smtp-require-starttls --smtp-auth-file=users --disable-version-check --smtp-disable-rdns --database=mail.db".split(' '));
    let mailpit = Process::spawn(&mut mailpit, home.join("mailpit.log"));
    mailpit.wait_until(|| listening(smtp) && listening(api));

    let world = World::private();
    world.secret("argocd-notifications-secret", &[("password", "sesame")]);
    let service = json!({"host": "127.0.0.1", "port": smtp, "from": "argosy@example.com", "username": "argosy", "password": "$password", "insecure_skip_verify": true});
    world.configure(CONFIG, json!({"service.email": service.to_string()}));
    let world = world.started();
    let case = world.case();
    case.repo.write("a.yaml", colour("a", "red"));
    case.repo.commit_all("<b>Bold</b> move\r\nBcc: other@example.com");
    let subscription = json!({"annotations": {"notifications.argoproj.io/subscribe.on-deployed.email": "on-call@example.com"}});
    world.create_with("Application", &case.name, app_spec(&case.repo, &case.name), subscription);

    let latest = || {
        http()
            .get(format!("http://127.0.0.1:{api}/api/v1/message/latest"))
            .send()?
            .error_for_status()?
            .json::<Value>()
    };
    let mail = eventually(latest);
    let [subject, text, html] =
        ["Subject", "Text", "HTML"].map(|field| mail[field].as_str().unwrap());
    assert!(
        subject.contains(&case.name)
            && text.contains("<b>Bold</b>")
            && html.contains("&lt;b&gt;Bold"),
        "{mail:#}"
    );
    assert_eq!(
        (&mail["To"][0]["Address"], &mail["Bcc"]),
        (&json!("on-call@example.com"), &json!([]))
    );
}
