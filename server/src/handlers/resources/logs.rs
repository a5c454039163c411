//! The logs of an Application's Pods, merged into one stream.

use std::collections::HashSet;
use std::pin::Pin;

use argosy_model::ObjectKey;
use argosy_model::names::annotation::DEFAULT_CONTAINER;
use axum::body::Bytes;
use chrono::{DateTime, SecondsFormat, Utc};
use futures::future::{join_all, ready};
use futures::stream::{self, BoxStream, Peekable, StreamExt};
use serde_json::Value;
use url::form_urlencoded::Serializer;

use super::{Destination, tree};
use crate::api::{Call, Streamed};
use crate::error::{CallError, Outcome};
use crate::json::Fields;
use crate::messages::{ApplicationPodLogsQuery, LogEntry};

const DEFAULT_MAX_PODS: usize = 10;
const MAX_LINE_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub(super) struct Line {
    pub time: DateTime<Utc>,
    pub pod: String,
    pub content: String,
}

type Lines = BoxStream<'static, Line>;

pub async fn stream(call: Call, request: ApplicationPodLogsQuery) -> Outcome<Streamed<LogEntry>> {
    let until = match request.until_time.as_str() {
        "" => DateTime::<Utc>::MAX_UTC,
        text => {
            text.parse().map_err(|_| CallError::invalid("untilTime: expected an RFC 3339 time"))?
        }
    };

    let destination = Destination::of(&call).await?;
    let members = tree::members(&destination).await?;
    let pods = chosen_pods(&request, &members);
    let limit = call
        .api
        .config()
        .setting("server.maxPodLogsToRender")
        .and_then(|text| text.trim().parse().ok());

    let limit = limit.unwrap_or(DEFAULT_MAX_PODS);
    if pods.len() > limit {
        return Err(CallError::invalid(format!(
            "{} Pods match, and server.maxPodLogsToRender is {limit}",
            pods.len()
        )));
    }

    if pods.is_empty() && !request.pod_name.is_empty() {
        return Err(CallError::not_found("Pod of this Application", &request.pod_name));
    }

    let logs = readable(
        join_all(pods.iter().map(|pod| open(&request, &destination, pod)).collect::<Vec<_>>())
            .await,
        &pods,
    )?;
    let lines = if request.follow { stream::select_all(logs).boxed() } else { in_time_order(logs) };
    let wanted = matcher(&request.filter, request.match_case);
    let lines = lines
        .take_while(move |line| ready(line.time <= until))
        .filter(move |line| ready(wanted(&line.content)));
    let end = async {
        entry(&Line { time: Utc::now(), pod: String::new(), content: String::new() }, true)
    };
    Ok(Streamed(lines.map(|line| entry(&line, false)).chain(stream::once(end)).map(Ok).boxed()))
}

/// The Pods at or under the objects that the request names.
pub(super) fn chosen_pods<'a>(
    request: &ApplicationPodLogsQuery,
    members: &'a [Value],
) -> Vec<&'a Value> {
    let (kind, name) = match request.pod_name.as_str() {
        "" => (request.kind.as_str(), request.resource_name.as_str()),
        pod => ("Pod", pod),
    };
    let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    let (mut chosen, mut pods) = (HashSet::new(), Vec::new());

    for object in members {
        let key = ObjectKey::of(object);
        let named = fits(kind, &key.kind)
            && fits(name, &key.name)
            && fits(&request.namespace, &key.namespace)
            && (kind == "Pod" || fits(&request.group, &key.group));
        if named
            || object
                .items("metadata.ownerReferences")
                .iter()
                .any(|owner| chosen.contains(owner.text("uid")))
        {
            chosen.insert(object.text("metadata.uid"));
            pods.extend((key.group.is_empty() && key.kind == "Pod").then_some(object));
        }
    }

    pods
}

async fn open(
    request: &ApplicationPodLogsQuery,
    destination: &Destination,
    pod: &Value,
) -> Outcome<Lines> {
    let (namespace, name) = (pod.text("metadata.namespace"), pod.text("metadata.name"));
    let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/log?{}", query(request, pod));
    let chunks = destination.writer()?.stream(path).await?;
    Ok(lines(name.to_owned(), chunks.map(|chunk| chunk.map_err(CallError::from)).boxed()))
}

fn query(request: &ApplicationPodLogsQuery, pod: &Value) -> String {
    let default = pod.at("metadata.annotations")[DEFAULT_CONTAINER].as_str().unwrap_or_default();
    let containers = [&request.container, default, pod.at("spec.containers")[0].text("name")];
    let positive = |count: i64| (count > 0).then(|| count.to_string());

    let parameters = [
        ("timestamps", Some(true.to_string())),
        ("container", containers.into_iter().find(|name| !name.is_empty()).map(str::to_owned)),
        ("follow", request.follow.then(|| true.to_string())),
        ("previous", request.previous.then(|| true.to_string())),
        ("sinceSeconds", positive(request.since_seconds)),
        ("tailLines", positive(request.tail_lines)),
        (
            "sinceTime",
            request.since_time.filter(|_| request.since_seconds <= 0).map(|time| time.to_string()),
        ),
    ];
    let given = parameters.into_iter().filter_map(|(name, value)| Some((name, value?)));
    Serializer::new(String::new()).extend_pairs(given).finish()
}

/// A Pod that has no log yet says so in a line of its own, unless none has one.
fn readable(opened: Vec<Outcome<Lines>>, pods: &[&Value]) -> Outcome<Vec<Lines>> {
    if let [Err(first), rest @ ..] = &opened[..]
        && rest.iter().all(Result::is_err)
    {
        return Err(first.clone().during("could not read the log"));
    }

    let logs = opened.into_iter().zip(pods).map(|(log, pod)| {
        log.unwrap_or_else(|error| {
            stream::iter([parse(pod.text("metadata.name"), error.message.as_bytes())]).boxed()
        })
    });
    Ok(logs.collect())
}

/// Cuts a line that is over the limit, so that a Pod cannot make us hold without end.
pub(super) fn lines(pod: String, chunks: BoxStream<'static, Outcome<Bytes>>) -> Lines {
    let chunks = chunks
        .map(|chunk| chunk.unwrap_or_else(|error| format!("\nthe log broke off: {error}").into()));
    let mut partial = Vec::new();
    let lines = chunks.chain(stream::iter([Bytes::from_static(b"\n")])).flat_map(move |chunk| {
        let mut complete = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let text = piece.strip_suffix(b"\n");
            let room = MAX_LINE_BYTES - partial.len();
            partial.extend(text.unwrap_or(piece).iter().take(room));
            if text.is_some() && !partial.is_empty() {
                complete.push(parse(&pod, &std::mem::take(&mut partial)));
            }
        }
        stream::iter(complete)
    });
    lines.boxed()
}

fn parse(pod: &str, line: &[u8]) -> Line {
    let line = String::from_utf8_lossy(line);
    let (stamp, rest) = line.split_once(' ').unwrap_or((&line, ""));
    let (time, content) = stamp.parse().map_or_else(|_| (Utc::now(), &*line), |time| (time, rest));
    Line { time, pod: pod.to_owned(), content: content.trim_end_matches('\r').to_owned() }
}

pub(super) fn in_time_order(logs: Vec<Lines>) -> Lines {
    let logs: Vec<Peekable<Lines>> = logs.into_iter().map(StreamExt::peekable).collect();
    let merged = stream::unfold(logs, |mut logs| async {
        let mut heads = Vec::new();
        for (index, log) in logs.iter_mut().enumerate() {
            heads.extend(Pin::new(log).peek().await.map(|line| (line.time, index)));
        }
        let line = logs.get_mut(heads.into_iter().min()?.1)?.next().await?;
        Some((line, logs))
    });
    merged.boxed()
}

/// A leading `!` keeps the lines that lack the text.
pub(super) fn matcher(filter: &str, match_case: bool) -> impl Fn(&str) -> bool + use<> {
    let fold = move |text: &str| if match_case { text.to_owned() } else { text.to_lowercase() };
    let (inverted, text) = filter.strip_prefix('!').map_or((false, filter), |text| (true, text));
    let text = fold(text);
    move |line| text.is_empty() || fold(line).contains(&text) != inverted
}

fn entry(line: &Line, last: bool) -> LogEntry {
    LogEntry {
        content: line.content.clone(),
        pod_name: line.pod.clone(),
        last,
        time_stamp: Some(line.time.into()),
        time_stamp_str: line.time.to_rfc3339_opts(SecondsFormat::Nanos, true),
    }
}
