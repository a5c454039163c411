use argosy_model::Application;
use bytes::Bytes;
use serde_json::json;

use super::*;
use crate::fence::Guard;
use crate::transport::{Endpoint, Transport};

struct Fixture {
    store: Store<Application>,
    heard: Arc<Mutex<Vec<String>>>,
    _subscription: Subscription,
}

impl Fixture {
    /// Synced, empty, at version 10.
    fn new() -> Self {
        let endpoint = Endpoint::through("https://cluster.invalid", "").unwrap();
        let client = Client::new(Transport::new(endpoint), Guard::ReadOnly);
        let store = Store::<Application>::new(client, Namespaces::default().and("argocd"));
        let heard = Arc::<Mutex<Vec<String>>>::default();
        let sink = heard.clone();
        let subscription = store.subscribe(move |change| {
            let version = change.new.as_ref().map_or("gone", |app| &app.metadata.resource_version);
            sink.lock().push(format!("{}@{version}", change.name.name));
        });
        let fixture = Self { store, heard, _subscription: subscription };
        fixture.list(10, &[]);
        fixture
    }

    fn watch(&self, event: fn(Bytes) -> WatchEvent, object: Bytes) {
        self.store.absorb("argocd", &event(object), "");
    }

    fn list(&self, version: u64, objects: &[Bytes]) {
        let listed = objects.iter().cloned().map(WatchEvent::Listed);
        for event in [WatchEvent::Relisting].into_iter().chain(listed).chain([WatchEvent::Synced]) {
            self.store.absorb("argocd", &event, &version.to_string());
        }
    }

    fn reply(&self, object: &[u8]) {
        self.store.write_through(object).unwrap();
    }

    fn heard(&self) -> String {
        self.heard.lock().join(" ")
    }
}

fn object(name: &str, uid: &str, version: u64) -> Value {
    json!({"metadata": {
        "name": name, "namespace": "argocd", "uid": uid, "resourceVersion": version.to_string(),
    }})
}

fn app(name: &str, version: u64) -> Bytes {
    object(name, name, version).to_string().into()
}

#[test]
fn a_write_is_heard_once_and_never_undone_by_the_watch() {
    let fixture = Fixture::new();
    fixture.reply(&app("a", 12));
    fixture.watch(WatchEvent::Applied, app("a", 11));
    fixture.watch(WatchEvent::Applied, app("a", 12));
    fixture.watch(WatchEvent::Applied, app("a", 13));
    assert_eq!(fixture.heard(), "a@12 a@13");
}

#[test]
fn a_late_reply_does_not_resurrect_a_deleted_object() {
    let fixture = Fixture::new();
    fixture.watch(WatchEvent::Applied, app("a", 11));
    fixture.watch(WatchEvent::Deleted, app("a", 13));
    fixture.reply(&app("a", 12));
    fixture.list(20, &[]);
    fixture.reply(&app("b", 15));
    assert_eq!(fixture.heard(), "a@11 a@gone");
    assert!(fixture.store.is_empty());
}

#[test]
fn a_late_watch_does_not_resurrect_a_finalized_object() {
    let fixture = Fixture::new();
    fixture.watch(WatchEvent::Applied, app("a", 11));
    let mut finalized = object("a", "a", 12);
    finalized["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    fixture.reply(finalized.to_string().as_bytes());
    fixture.watch(WatchEvent::Applied, app("a", 12));
    assert_eq!(fixture.heard(), "a@11 a@gone");
}

#[test]
fn a_late_deletion_spares_the_successor() {
    let fixture = Fixture::new();
    fixture.watch(WatchEvent::Applied, app("a", 11));
    fixture.reply(object("a", "second", 13).to_string().as_bytes());
    fixture.watch(WatchEvent::Deleted, app("a", 12));
    assert_eq!(fixture.heard(), "a@11 a@13");
}

#[test]
fn only_a_complete_list_removes_and_only_what_it_could_have_held() {
    let fixture = Fixture::new();
    fixture.list(20, &[app("kept", 11), app("deleted", 12)]);
    fixture.store.absorb("argocd", &WatchEvent::Relisting, "25");
    assert_eq!(fixture.store.len(), 2);
    fixture.reply(&app("newer", 31));
    fixture.list(30, &[app("kept", 11)]);
    assert_eq!(fixture.heard(), "kept@11 deleted@12 newer@31 deleted@gone");
}

#[test]
fn a_restored_cluster_is_believed() {
    let fixture = Fixture::new();
    fixture.list(20, &[app("a", 18), app("b", 19)]);
    fixture.list(15, &[app("a", 14)]);
    assert_eq!(fixture.heard(), "a@18 b@19 a@14 b@gone");
}

#[test]
fn an_object_that_does_not_parse_is_set_aside() {
    let fixture = Fixture::new();
    let mut broken = object("broken", "broken", 11);
    broken["spec"] = json!({"destination": "nowhere"});
    fixture.list(20, &[broken.to_string().into(), app("fine", 12)]);
    assert_eq!(fixture.heard(), "fine@12");

    let unreadable = fixture.store.unreadable();
    assert_eq!(unreadable[0].0.name, "broken");
    assert!(unreadable[0].1.contains("spec.destination"), "{unreadable:?}");
}

#[test]
fn another_replicas_application_is_packed_and_still_reads_whole() {
    let fixture = Fixture::new();
    let store = &fixture.store;
    let write = |name: &str, version: u64, more: serde_json::Value| {
        let metadata = json!({"name": name, "namespace": "argocd", "uid": name, "resourceVersion": version.to_string()});
        let mut spec = json!({"project": "default", "destination": {"name": name}});
        spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let status = json!({"history": [{"id": version, "deployedAt": "2026-01-01T00:00:00Z"}]});

        let json = json!({"metadata": metadata, "spec": spec, "status": status}).to_string();
        fixture.watch(WatchEvent::Applied, json.clone().into());
        Arc::new(Application::from_json(json.as_bytes()).unwrap())
    };
    let share =
        |cluster: &'static str| -> Share { Arc::new(move |it| it.destination.name == cluster) };
    let whole = || -> Vec<_> {
        let found = store.select(|_, content| matches!(content, Content::Readable(_)));
        found.iter().map(|app| app.metadata.name.clone()).collect()
    };

    let east = write("east", 11, json!({}));
    store.keep_whole(&share("west"));
    let (newer, west) = (write("newer", 12, json!({"novelty": 1})), write("west", 13, json!({})));
    assert_eq!(whole(), ["newer", "west"]);
    assert_eq!(store.list(), [east.clone(), newer, west]);
    assert_eq!(store.list_where(|it| it.destination.name == "east"), [east]);

    store.keep_whole(&share("east"));
    let west = write("west", 14, json!({}));
    assert_eq!(whole(), ["east", "newer"]);
    assert_eq!(store.get(&west.metadata.object_name()), Some(west));
    assert_eq!(*fixture.heard.lock(), ["east@11", "newer@12", "west@13", "west@14"]);
}
