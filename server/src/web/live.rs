//! Keeps an open page current, over server-sent events.
//!
//! A change only marks the page as stale. It is then rendered again with the visitor's present
//! rights and sent if it differs, so a burst of changes or a slow reader builds no backlog, and
//! a change that the visitor may not see sends nothing.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::Subscription;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures::stream::{self, Stream, StreamExt};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::page::{Builder, Page};
use super::visit::Visit;

const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(3);
/// A page that is slow to make rests this many times as long, so that viewers cannot take the
/// processor from the reconciler.
const REST_FACTOR: u32 = 8;
const SECONDS_PER_BEAT: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Follows {
    Nothing,
    /// Only the page's lifetime.
    Clock,
    /// The one that the path names.
    Application,
    /// Every Application and ApplicationSet.
    Fleet,
}

struct Follower {
    visit: Visit,
    build: Builder,
    stale: Arc<Notify>,
    _subscriptions: Vec<Subscription>,
    rest: Duration,
    lifetime: Duration,
    sent: Option<[u8; 32]>,
}

pub(super) fn updates(visit: Visit, follows: Follows, build: Builder) -> Response {
    let pages =
        stream::unfold(Follower::new(visit.clone(), follows, build), |mut follower| async {
            let html = follower.next().await;
            // As JSON, because a line end of any kind would break an event.
            Some((Some(event("page", &Value::from(html).to_string())), follower))
        });

    let while_signed_in =
        stream::select(pages, beats(visit)).take_while(|event| ready(event.is_some()));
    respond(while_signed_in.filter_map(ready).chain(stream::iter([farewell()])))
}

pub(super) fn signed_out() -> Response {
    respond(stream::iter([farewell()]))
}

fn respond(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    ([("x-accel-buffering", "no")], Sse::new(events.map(Ok::<_, Infallible>))).into_response()
}

fn event(name: &str, data: &str) -> Event {
    Event::default().event(name).data(data)
}

fn farewell() -> Event {
    event("signed-out", "null")
}

/// Lets the browser tell a quiet fleet from a dead connection. `None` once the session has ended.
fn beats(visit: Visit) -> impl Stream<Item = Option<Event>> {
    stream::unfold(visit, |visit| async {
        for _ in 0..SECONDS_PER_BEAT {
            sleep(Duration::from_secs(1)).await;
            if visit.api.sessions().still_valid(&visit.caller).is_err() {
                return Some((None, visit));
            }
        }
        Some((Some(event("beat", "null")), visit))
    })
}

impl Follower {
    fn new(visit: Visit, follows: Follows, build: Builder) -> Self {
        let stale = Arc::new(Notify::new());
        let (hub, subject) = (visit.api.hub(), visit.subject());
        let (by_application, by_set) = (Arc::clone(&stale), Arc::clone(&stale));
        let (by_rollout, by_hold) = (Arc::clone(&stale), Arc::clone(&stale));
        let subscriptions = match follows {
            Follows::Nothing | Follows::Clock => Vec::new(),
            Follows::Application => vec![hub.applications().subscribe(move |change| {
                if change.name == subject {
                    by_application.notify_one();
                }
            })],
            Follows::Fleet => vec![
                hub.applications().subscribe(move |_| by_application.notify_one()),
                hub.application_sets().subscribe(move |_| by_set.notify_one()),
                hub.gates().rollouts.subscribe(move |_| by_rollout.notify_one()),
                hub.gates().holds.subscribe(move |_| by_hold.notify_one()),
            ],
        };

        let (rest, lifetime) = (Duration::ZERO, Duration::ZERO);
        Self { visit, build, stale, _subscriptions: subscriptions, rest, lifetime, sent: None }
    }

    async fn next(&mut self) -> String {
        loop {
            sleep(self.rest).await;
            timeout(self.lifetime, self.stale.notified()).await.ok();
            let html = self.render().await;
            let digest = Some(Sha256::digest(&html).into());
            if digest != self.sent {
                self.sent = digest;
                return html;
            }
        }
    }

    async fn render(&mut self) -> String {
        let start = Instant::now();
        let page = (self.build)(self.visit.clone()).await.unwrap_or_else(Page::from);
        self.lifetime = page.lifetime;
        let html =
            page.main_part(&self.visit).or_else(|error| Page::from(error).main_part(&self.visit));
        self.rest = (start.elapsed() * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST);
        html.unwrap_or_default()
    }
}
