//! One host's API under one credential.

use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use serde_json::Value;

use super::{
    authorization::Authorization,
    error::HostError,
    record::Record,
    transport::{Caller, Reply, Transport, Trust},
};
use crate::{error::GeneratorError, generator::Reading};

pub(super) const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 1000;

#[derive(Clone)]
pub(crate) struct Api {
    transport: Transport,
    pub(super) caller: Caller,
    base: Url,
    pub(super) not_before: Instant,
}

/// What a host's way of paging may look at to find the next page.
pub(super) struct Page<'a> {
    pub(super) reply: &'a Reply,
    /// The answer, without its items.
    pub(super) body: &'a Value,
    pub(super) number: usize,
    pub(super) length: usize,
    /// The items on this page and all before it.
    pub(super) seen: usize,
}

pub(super) enum Next {
    Link(String),
    /// The first page's URL with this parameter added.
    Parameter(&'static str, String),
}

/// Where a host's answers hold their items, and how they lead to the next page.
pub(super) struct Paging {
    pub(super) items: &'static str,
    pub(super) next: fn(&Page) -> Option<Next>,
}

impl Api {
    pub(crate) fn new(
        reading: &Reading,
        base: &str,
        authorization: Authorization,
        trust: &Trust,
    ) -> Result<Self, GeneratorError> {
        let usable =
            |url: &Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
        let base =
            Url::parse(&format!("{}/", base.trim().trim_end_matches('/'))).ok().filter(usable);
        let base = base.ok_or_else(|| {
            GeneratorError::invalid("its address is not an http or https URL without a password")
        })?;
        let transport = reading.evaluation.expander.transport.clone();
        let client = transport
            .client(reading.evaluation.config, &base, trust)
            .map_err(|error| GeneratorError::invalid(error.to_string()))?;

        Ok(Self {
            transport,
            caller: Caller { client, authorization, has_progress: std::sync::Arc::default() },
            base,
            not_before: reading.not_before(),
        })
    }

    /// Resolves a route or a link. Credentials never follow one to another origin.
    pub(super) fn url(&self, target: &str) -> Result<Url, HostError> {
        let url = self.base.join(target).ok().filter(|url| url.origin() == self.base.origin());
        url.ok_or_else(|| {
            HostError::unusable(&self.base, &format!("it links to another origin: {target}"))
        })
    }

    /// Moves `not_before` on, so that no later page is older than this one.
    pub(super) async fn fetch(
        &self,
        url: &Url,
        not_before: &mut Instant,
    ) -> Result<Reply, HostError> {
        let (reply, asked_at) = self.transport.get(&self.caller, url, *not_before).await?;
        *not_before = asked_at;
        Ok(reply)
    }

    pub(super) async fn get(&self, route: &str) -> Result<Record, HostError> {
        let url = self.url(route)?;
        parsed(&url, &self.fetch(&url, &mut self.not_before.clone()).await?).map(Record)
    }

    pub(crate) async fn post(
        &self,
        route: &str,
        body: &Value,
        timeout: Duration,
    ) -> Result<Value, HostError> {
        let url = self.url(route)?;
        parsed(&url, &self.transport.post(&self.caller, &url, body, timeout).await?)
    }

    /// The items of every page.
    pub(super) async fn list<T>(
        &self,
        route: &str,
        paging: &Paging,
        read: impl Fn(&Record) -> Result<T, HostError>,
    ) -> Result<Vec<T>, HostError> {
        let first = self.url(route)?;
        let (mut url, mut not_before, mut all) = (first.clone(), self.not_before, Vec::new());
        for number in 1..=MAX_PAGES {
            let reply = self.fetch(&url, &mut not_before).await?;
            let mut body = parsed(&url, &reply)?;
            let Some(Value::Array(items)) = body.pointer_mut(paging.items).map(Value::take) else {
                return Err(HostError::unusable(&url, "it holds no list"));
            };
            let length = items.len();
            for item in items {
                all.push(read(&Record(item))?);
            }
            url = match (paging.next)(&Page {
                reply: &reply,
                body: &body,
                number,
                length,
                seen: all.len(),
            }) {
                None => return Ok(all),
                Some(Next::Link(link)) => self.url(&link)?,
                Some(Next::Parameter(name, value)) => {
                    let mut next = first.clone();
                    next.query_pairs_mut().append_pair(name, &value);
                    next
                }
            };
        }

        Err(too_many_pages(&first))
    }
}

pub(super) fn check_page_count(url: &str, pages: usize) -> Result<(), HostError> {
    if pages > MAX_PAGES { Err(too_many_pages(&url)) } else { Ok(()) }
}

fn too_many_pages(url: &impl ToString) -> HostError {
    HostError::unusable(url, &format!("it has over {MAX_PAGES} pages"))
}

fn parsed(url: &Url, reply: &Reply) -> Result<Value, HostError> {
    if reply.status == reqwest::StatusCode::NO_CONTENT {
        return Ok(Value::Null);
    }
    serde_json::from_slice(&reply.body)
        .map_err(|error| HostError::unusable(url, &format!("not JSON ({error})")))
}

/// Escapes one segment of a path, or a value in a query.
pub(super) fn escaped(text: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Escapes a path but for its slashes.
pub(super) fn escaped_path(path: &str) -> String {
    path.split('/').map(escaped).collect::<Vec<_>>().join("/")
}

/// `base` with the API's own path, unless it ends with that already.
pub(super) fn with_suffix(base: &str, suffix: &str) -> String {
    let base = base.trim_end_matches('/');
    format!("{}{suffix}", base.strip_suffix(suffix).unwrap_or(base))
}
