//! What became of each message, and a place to try conditions and templates.

use argosy_model::ObjectName;
use argosy_notifiers::{Delivery, SubjectKind};
use serde_json::{Value, json};

use crate::api::Rights;
use crate::error::{CallError, Outcome};
use crate::web::page::Page;
use crate::web::view::{application_path, set_path};
use crate::web::visit::Visit;

const PAGE_SIZE: usize = 50;
const MAX_SUGGESTIONS: usize = 500;

pub async fn deliveries(visit: Visit) -> Outcome<Page> {
    let (notifier, administers) =
        (&visit.api.backend().notifier, visit.administers_notifications());
    let mut deliveries = notifier.deliveries().await?;
    let (rights, query) = (visit.rights(), &visit.query);
    deliveries.retain(|delivery| administers || may_see(&visit, &rights, delivery));
    deliveries.retain(|delivery| {
        query.finds(&[
            &delivery.subject.name,
            &delivery.trigger,
            &delivery.to.to_string(),
            &delivery.reason,
        ])
    });

    let is = |delivery: &Delivery, state: &str| delivery.state.as_str().eq_ignore_ascii_case(state);
    let counts = ["sent", "pending", "failed"]
        .map(|state| (state, deliveries.iter().filter(|delivery| is(delivery, state)).count()));
    deliveries.retain(|delivery| !query.has("state") || is(delivery, query.get("state")));

    let pager = query.keep_page(&mut deliveries, PAGE_SIZE);
    let problems = if administers { notifier.problems() } else { Vec::new() };
    let data = json!({
        "counts": Value::from_iter(counts), "pager": pager, "administers": administers,
        "problems": problems.iter().map(ToString::to_string).collect::<Value>(),
        "rows": deliveries.iter().map(row).collect::<Value>(),
    });
    Ok(Page::new("deliveries", data).stale_after(3))
}

pub async fn playground(visit: Visit) -> Outcome<Page> {
    if !visit.administers_notifications() {
        return Err(CallError::denied());
    }

    let apps = visit.applications().await?;
    let names = apps
        .iter()
        .take(MAX_SUGGESTIONS)
        .map(|app| app.qualified_name(visit.api.hub().namespace()));
    Ok(Page::new("playground", json!({"names": names.collect::<Value>()})))
}

fn subject_of(delivery: &Delivery) -> (bool, ObjectName) {
    let subject = &delivery.subject;
    (subject.kind == SubjectKind::Application, ObjectName::new(&subject.namespace, &subject.name))
}

/// The project of a subject that is gone is not known, so only administrators see its messages.
fn may_see(visit: &Visit, rights: &Rights, delivery: &Delivery) -> bool {
    let hub = visit.api.hub();
    match subject_of(delivery) {
        (true, name) => {
            hub.applications().get(&name).is_some_and(|app| rights.allow_application("get", &app))
        }
        (false, name) => hub
            .application_sets()
            .get(&name)
            .is_some_and(|set| rights.allow_application_set("get", &set)),
    }
}

fn row(delivery: &Delivery) -> Value {
    let (is_application, name) = subject_of(delivery);
    let path = if is_application { application_path(&name) } else { set_path(&name) };
    json!({
        "time": delivery.time, "state": delivery.state.as_str(), "trigger": delivery.trigger,
        "to": delivery.to.to_string(), "attempts": delivery.attempts, "reason": delivery.reason,
        "subject": name.name, "path": (!name.name.is_empty()).then_some(path),
    })
}
