use chrono::TimeDelta;
use serde_json::Value;
use serde_json::value::RawValue;

use super::*;
use crate::message::{Content, SubjectKind};

fn shop() -> SubjectId {
    let (namespace, name, uid) = ("argocd".into(), "shop".into(), "1".into());
    SubjectId { kind: SubjectKind::Application, namespace, name, uid }
}

fn message(id: &str, to: &str) -> Entry {
    Entry {
        id: id.into(),
        sequence: 0,
        created: DateTime::UNIX_EPOCH,
        trigger: "alarm".into(),
        to: Destination::parse(to),
        subject: shop(),
        key: Some(format!("key-{id}")),
        body: Body::Message(Content::default()),
    }
}

fn part(id: &str, closes: i64) -> Entry {
    let closes = DateTime::UNIX_EPOCH + TimeDelta::seconds(closes);
    let (object, kind) = (RawValue::NULL.to_owned(), SubjectKind::Application);
    let part = Part { group: "g".into(), by: Value::Null, closes, send: vec![], kind, object };
    Entry { body: Body::Part(part), ..message(id, "hook") }
}

fn outbox(entries: impl IntoIterator<Item = Entry>) -> Outbox {
    let outbox = Outbox::new(SecretStore::new(Outbox::LAYOUT));
    for entry in entries {
        outbox.add(entry).unwrap();
    }
    outbox
}

fn restarted(outbox: &Outbox) -> Outbox {
    Outbox::new(outbox.secret_store.reloaded())
}

fn drain(outbox: &Outbox, to: &str) -> Vec<String> {
    let to = Destination::parse(to);
    let next = || outbox.head(&to).inspect(|(entry, _)| outbox.finish(entry));
    std::iter::from_fn(next).map(|(entry, _)| entry.id.clone()).collect()
}

#[test]
fn each_destination_keeps_its_own_order_across_a_restart() {
    let entries = [("z", "slack:a"), ("y", "slack:b"), ("x", "slack:a"), ("z", "slack:a")];
    let outbox = restarted(&outbox(entries.map(|(id, to)| message(id, to))));
    outbox.add(message("w", "slack:a")).unwrap();
    assert_eq!(drain(&outbox, "slack:a"), ["z", "x", "w"]);
    assert_eq!(drain(&outbox, "slack:b"), ["y"]);
}

#[test]
fn a_sent_message_stays_until_it_is_recorded() {
    let outbox = outbox([message("a", "hook")]);
    drain(&outbox, "hook");
    assert_eq!(restarted(&outbox).unrecorded(&shop()), [("key-a".to_owned(), 0)]);
    outbox.unblock(&shop());
    assert!(outbox.secret_store.keys().is_empty() && outbox.subjects().is_empty());
}

#[test]
fn a_waiting_message_does_not_stand_for_the_next_time_its_condition_holds() {
    let outbox = outbox([message("a", "hook")]);
    outbox.untie(&shop(), |key| key == "key-a");
    let outbox = restarted(&outbox);
    assert!(outbox.unrecorded(&shop()).is_empty());
    assert_eq!(drain(&outbox, "hook"), ["a"]);
}

#[test]
fn a_dead_destination_leaves_room_for_the_others() {
    let content = Content { message: "x".repeat(QUEUE_BYTES / 40), fields: Value::Null };
    let large =
        |n: u32, to| Entry { body: Body::Message(content.clone()), ..message(&n.to_string(), to) };
    let outbox = outbox((0..40).map(|n| large(n, "dead")));
    assert_eq!(outbox.add(large(40, "dead")), Err(NoRoom::Full));
    assert_eq!(outbox.add(large(40, "alive")), Ok(()));
}

#[test]
fn a_digest_closes_with_its_first_part_and_is_not_made_twice() {
    let outbox = outbox([part("a", 30), part("b", 50)]);
    let at = |seconds| DateTime::UNIX_EPOCH + TimeDelta::seconds(seconds);
    assert!(outbox.take_closed(at(29)).is_empty());
    assert_eq!(outbox.take_closed(at(30)).concat().len(), 2);

    let body = Body::Digest { content: Content::default(), group: "g".into(), through: 2 };
    outbox.add(Entry { body, ..message("digest", "hook") }).unwrap();
    outbox.add(part("c", 70)).unwrap();
    let left = restarted(&outbox).take_closed(at(99)).concat();
    assert_eq!(left.iter().map(|part| &part.id).collect::<Vec<_>>(), ["c"]);
}

#[test]
fn only_the_oldest_message_of_another_subject_may_pass_the_head() {
    let about = |id: &str| Entry {
        subject: SubjectId { name: id[..1].into(), ..shop() },
        ..message(id, "hook")
    };
    let outbox = outbox(["a1", "a2", "b1", "b2", "c1"].map(about));
    let passing = |tried: &[&str]| {
        let attempts = |id: &str| u32::from(tried.contains(&id));
        outbox.overtaker(&Destination::parse("hook"), attempts).unwrap().0.id.clone()
    };

    assert_eq!([passing(&[]), passing(&["b1"]), passing(&["b1", "c1"])], ["b1", "c1", "b1"]);
}
