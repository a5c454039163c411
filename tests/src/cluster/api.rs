//! A small Kubernetes client that shares no code with the operator's.
//!
//! Objects are named by kind, name and namespace. An empty namespace means cluster scope, or all
//! namespaces in a list. Where two groups have one kind, write `Kind.group`.

use std::{collections::HashMap, fmt, time::Duration};

use argosy_model::yaml;
use parking_lot::Mutex;
use reqwest::{
    Certificate, Method,
    blocking::{Client, RequestBuilder},
};
use serde_json::Value;

use crate::{Authority, Cluster, eventually};

#[derive(Clone, Debug)]
pub struct ApiError {
    /// The HTTP status, or 0 if there was no answer.
    pub code: u16,
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.code, self.message)
    }
}

impl std::error::Error for ApiError {}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> Self {
        Self { code: 0, message: argosy_model::error_chain(&error) }
    }
}

type Answer<T = Value> = Result<T, ApiError>;

#[derive(Clone)]
struct Served {
    root: String,
    plural: String,
    namespaced: bool,
}

pub(super) struct Api {
    client: Client,
    server: String,
    token: String,
    kinds: Mutex<HashMap<String, Served>>,
}

impl Api {
    pub fn new(server: &str, authority: &Authority, token: &str) -> Self {
        let trusted = Certificate::from_pem(authority.certificate.as_bytes()).expect("invalid PEM");
        let builder = Client::builder().no_proxy().tls_certs_only([trusted]);
        let client = builder.timeout(Duration::from_mins(1)).build().expect("no HTTP client");
        Self { client, server: server.into(), token: token.into(), kinds: Mutex::default() }
    }

    pub fn is_ready(&self) -> bool {
        let reply = self.begin(Method::GET, "/readyz").send();
        reply.is_ok_and(|reply| reply.status().is_success())
    }

    pub fn get(&self, path: &str) -> Answer {
        send(self.begin(Method::GET, path))
    }

    /// `format` is `merge`, `strategic` or `apply`.
    pub fn patch(&self, path: &str, format: &str, body: &Value) -> Answer {
        let (query, content_type) = match format {
            "apply" => ("fieldManager=tester&force=true", "application/apply-patch+yaml"),
            "strategic" => ("fieldManager=someone", "application/strategic-merge-patch+json"),
            _ => ("fieldManager=someone", "application/merge-patch+json"),
        };
        let request = self.begin(Method::PATCH, &format!("{path}?{query}"));
        send(request.header("content-type", content_type).body(body.to_string()))
    }

    fn begin(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.server)).bearer_auth(&self.token)
    }

    fn path(&self, kind: &str, name: &str, namespace: &str) -> Answer<String> {
        let known = self.kinds.lock().get(kind).cloned();
        let Served { root, plural, namespaced } = known.map_or_else(|| self.discover(kind), Ok)?;
        let scope = match namespace {
            _ if !namespaced || namespace.is_empty() => String::new(),
            _ => format!("/namespaces/{namespace}"),
        };
        Ok(format!("{root}{scope}/{plural}/{name}").trim_end_matches('/').to_owned())
    }

    fn discover(&self, kind: &str) -> Answer<Served> {
        let mut kinds = HashMap::new();
        for root in ["/api", "/apis"] {
            let aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
            let groups = send(self.begin(Method::GET, root).header("accept", aggregated))?;
            for (name, served) in items(&groups["items"]).flat_map(served_in) {
                kinds.entry(name).or_insert(served);
            }
        }

        let found = kinds.get(kind).cloned();
        *self.kinds.lock() = kinds;
        found.ok_or_else(|| ApiError { code: 404, message: format!("no kind {kind} is served") })
    }
}

/// Each kind of a group in its preferred version, under `Kind` and `Kind.group`.
fn served_in(group: &Value) -> Vec<(String, Served)> {
    let name = text(&group["metadata"]["name"]);
    let mut kinds = Vec::new();
    for version in items(&group["versions"]) {
        let root = match (name, text(&version["version"])) {
            ("", version) => format!("/api/{version}"),
            (name, version) => format!("/apis/{name}/{version}"),
        };
        for resource in items(&version["resources"]) {
            let (kind, plural) =
                (text(&resource["responseKind"]["kind"]), text(&resource["resource"]));
            let namespaced = resource["scope"] == "Namespaced";
            let served = Served { root: root.clone(), plural: plural.into(), namespaced };
            kinds.extend([(kind.to_owned(), served.clone()), (format!("{kind}.{name}"), served)]);
        }
    }

    kinds
}

fn send(request: RequestBuilder) -> Answer {
    let reply = request.send()?;
    let (status, body) = (reply.status(), reply.text()?);
    let body: Value = serde_json::from_str(&body).unwrap_or(Value::String(body));
    if status.is_success() {
        return Ok(body);
    }

    let message = body["message"].as_str().map_or_else(|| body.to_string(), str::to_owned);
    Err(ApiError { code: status.as_u16(), message })
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[track_caller]
fn must<T>(answer: Answer<T>) -> T {
    match answer {
        Ok(value) => value,
        Err(error) => panic!("the API server answered {error}"),
    }
}

fn null_if_missing(answer: Answer) -> Answer {
    answer.or_else(|error| if error.code == 404 { Ok(Value::Null) } else { Err(error) })
}

impl Cluster {
    /// Any request, with a JSON body.
    pub fn request(&self, method: &str, path: &str, body: Option<Value>) -> Answer {
        let request = self.api.begin(method.parse().expect("not an HTTP method"), path);
        send(body.iter().fold(request, RequestBuilder::json))
    }

    /// The object, or null if there is none, so that a check can index into it either way.
    #[track_caller]
    pub fn get(&self, kind: &str, name: &str, namespace: &str) -> Value {
        let path = must(self.api.path(kind, name, namespace));
        must(null_if_missing(self.api.get(&path)))
    }

    #[track_caller]
    pub fn exists(&self, kind: &str, name: &str, namespace: &str) -> bool {
        !self.get(kind, name, namespace).is_null()
    }

    #[track_caller]
    pub fn list(&self, kind: &str, namespace: &str, label_selector: &str) -> Vec<Value> {
        must(self.try_list(kind, namespace, label_selector))
    }

    pub fn try_list(
        &self,
        kind: &str,
        namespace: &str,
        label_selector: &str,
    ) -> Answer<Vec<Value>> {
        let request = self.api.begin(Method::GET, &self.api.path(kind, "", namespace)?);
        let list = send(request.query(&[("labelSelector", label_selector)]))?;
        Ok(items(&list["items"]).cloned().collect())
    }

    /// The names in a list, in order.
    #[track_caller]
    pub fn names(&self, kind: &str, namespace: &str, label_selector: &str) -> Vec<String> {
        let objects = self.list(kind, namespace, label_selector);
        objects.iter().map(|object| text(&object["metadata"]["name"]).to_owned()).collect()
    }

    /// A forced server-side apply, as the manager `tester`. It waits for a new CRD to be served.
    #[track_caller]
    pub fn apply(&self, object: Value) -> Value {
        let mut answer = self.try_apply(&object);
        if answer
            .as_ref()
            .is_err_and(|error| error.code == 404 && !error.message.starts_with("namespaces"))
        {
            answer = Ok(eventually(|| self.try_apply(&object)));
        }

        must(answer)
    }

    pub fn try_apply(&self, object: &Value) -> Answer {
        self.api.patch(&self.path_of(object)?, "apply", object)
    }

    /// What a forced apply by this manager would leave.
    #[track_caller]
    pub fn dry_run_apply(&self, object: &Value, manager: &str) -> Value {
        let path =
            format!("{}?fieldManager={manager}&force=true&dryRun=All", must(self.path_of(object)));
        let request = self
            .api
            .begin(Method::PATCH, &path)
            .header("content-type", "application/apply-patch+yaml");
        must(send(request.body(object.to_string())))
    }

    /// A change by hand that merges lists by their keys, where the object's kind has any.
    pub fn try_edit(&self, object: &Value, patch: &Value) -> Answer {
        let url = self.path_of(object)?;
        match self.api.patch(&url, "strategic", patch) {
            Err(error) if error.code == 415 => self.api.patch(&url, "merge", patch),
            answer => answer,
        }
    }

    /// The live object that this manifest names, or null.
    #[track_caller]
    pub fn counterpart(&self, object: &Value) -> Value {
        must(null_if_missing(self.api.get(&must(self.path_of(object)))))
    }

    fn path_of(&self, object: &Value) -> Answer<String> {
        let (kind, metadata) = (argosy_model::GroupKind::of(object), &object["metadata"]);
        let kind = format!("{}.{}", kind.kind, kind.group);
        self.api.path(&kind, text(&metadata["name"]), text(&metadata["namespace"]))
    }

    #[track_caller]
    pub fn apply_yaml(&self, documents: &str) {
        for object in yaml::read_documents(documents.as_bytes()).expect("invalid YAML") {
            self.apply(object);
        }
    }

    /// A JSON merge patch as the manager `someone`: a change made by hand.
    #[track_caller]
    pub fn patch(&self, kind: &str, name: &str, namespace: &str, patch: Value) -> Value {
        must(self.try_patch(kind, name, namespace, &patch))
    }

    pub fn try_patch(&self, kind: &str, name: &str, namespace: &str, patch: &Value) -> Answer {
        self.api.patch(&self.api.path(kind, name, namespace)?, "merge", patch)
    }

    /// Merges these fields into the status subresource.
    #[track_caller]
    pub fn patch_status(&self, kind: &str, name: &str, namespace: &str, status: Value) -> Value {
        self.patch(
            kind,
            &format!("{name}/status"),
            namespace,
            serde_json::json!({"status": status}),
        )
    }

    /// Does not wait for finalizers. An object that is already gone is fine.
    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str, namespace: &str) {
        must(self.try_delete(kind, name, namespace));
    }

    pub fn try_delete(&self, kind: &str, name: &str, namespace: &str) -> Answer {
        null_if_missing(self.request("DELETE", &self.api.path(kind, name, namespace)?, None))
    }
}
