//! One row of the table, and how a request finds it.

use axum::http::{Method, StatusCode};
use futures::future::{BoxFuture, FutureExt, ready};
use percent_encoding::percent_decode_str;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::access::Requirement;
use super::reply::Response;
use super::rules::Rule;
use super::{Access, Call, Reply, routes};
use crate::error::{CallError, Code, Outcome};
use crate::wire::{Message, WireType};

type Prepare = Box<dyn Fn(&Call, Value) -> Outcome<Prepared> + Send + Sync>;

/// A request that has been read, and is not yet allowed.
pub(super) struct Prepared {
    pub requirement: Requirement,
    pub run: Box<dyn FnOnce(Call) -> BoxFuture<'static, Outcome<Reply>> + Send>,
}

pub(crate) struct Route {
    /// As gRPC names it: `package.Service/Method`.
    pub method: String,
    pub request: &'static Message,
    pub reply: &'static Message,
    pub streams: bool,
    pub bindings: Vec<Binding>,
    pub access: Access,
    pub(super) prepare: Prepare,
}

/// Where REST serves a call.
pub(crate) struct Binding {
    pub verb: Method,
    /// `{field}` takes one segment, and `{field...}` the rest.
    pub path: &'static str,
    /// The field that the body fills, or `*` for the whole request.
    pub body: Option<&'static str>,
}

/// A row that still lacks its rule and handler. Only both together make it a [`Route`].
pub(super) struct Draft {
    method: String,
    bindings: Vec<Binding>,
}

pub(super) struct Service(pub &'static str);

/// Fields of the request, with the text that the path gives each.
type Captures = Vec<(&'static str, String)>;

impl Service {
    pub fn call(&self, method: &str) -> Draft {
        Draft { method: format!("{}/{method}", self.0), bindings: Vec::new() }
    }
}

impl Draft {
    pub fn get(self, path: &'static str) -> Self {
        self.bind(Method::GET, path, None)
    }

    pub fn delete(self, path: &'static str) -> Self {
        self.bind(Method::DELETE, path, None)
    }

    pub fn post(self, path: &'static str, body: &'static str) -> Self {
        self.bind(Method::POST, path, Some(body))
    }

    pub fn put(self, path: &'static str, body: &'static str) -> Self {
        self.bind(Method::PUT, path, Some(body))
    }

    pub fn patch(self, path: &'static str, body: &'static str) -> Self {
        self.bind(Method::PATCH, path, Some(body))
    }

    fn bind(mut self, verb: Method, path: &'static str, body: Option<&'static str>) -> Self {
        self.bindings.push(Binding { verb, path, body });
        self
    }

    pub fn run<R, T, F>(
        self,
        rule: Rule<R>,
        handler: impl Fn(Call, R) -> F + Copy + Send + Sync + 'static,
    ) -> Route
    where
        R: WireType + DeserializeOwned + Send + 'static,
        T: Response,
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let prepare = move |call: &Call, request| {
            let request: R = argosy_model::parse_value(request)?;
            let requirement = (rule.require)(call, &request)?;
            let run = move |call| handler(call, request).map(|it| it.map(T::into_reply)).boxed();
            Ok(Prepared { requirement, run: Box::new(run) })
        };

        Route {
            method: self.method,
            request: R::message(),
            reply: T::described(),
            streams: T::STREAMS,
            bindings: self.bindings,
            access: rule.access,
            prepare: Box::new(prepare),
        }
    }

    /// For a handler that needs no I/O.
    pub fn read<R, T>(self, rule: Rule<R>, handler: fn(&Call, &R) -> Outcome<T>) -> Route
    where
        R: WireType + DeserializeOwned + Send + 'static,
        T: Response + Send + 'static,
    {
        self.run(rule, move |call, request| ready(handler(&call, &request)))
    }
}

impl Route {
    pub fn named(method: &str) -> Outcome<&'static Self> {
        // Older clients know the repository calls by these names.
        let method = match method.strip_prefix("repository.RepositoryService/") {
            Some("List") => "repository.RepositoryService/ListRepositories",
            Some("Create") => "repository.RepositoryService/CreateRepository",
            Some("Update") => "repository.RepositoryService/UpdateRepository",
            Some("Delete") => "repository.RepositoryService/DeleteRepository",
            _ => method,
        };

        let found = routes().iter().find(|route| route.method == method);
        found.ok_or_else(|| Code::Unimplemented.because(format!("Argosy does not serve {method}")))
    }

    pub fn at(verb: &Method, path: &str) -> Outcome<(&'static Self, &'static Binding, Captures)> {
        let mut other_verb = false;
        for route in routes() {
            for binding in &route.bindings {
                match binding.captures(path) {
                    Some(captures) if binding.verb == verb => {
                        return Ok((route, binding, captures));
                    }
                    Some(_) => other_verb = true,
                    None => {}
                }
            }
        }

        if other_verb {
            let error = Code::Unimplemented.because(format!("this path does not take {verb}"));
            return Err(error.with_status(StatusCode::METHOD_NOT_ALLOWED));
        }
        Err(CallError::not_found("path", path))
    }

    pub fn is_read(&self) -> bool {
        self.bindings.iter().all(|binding| binding.verb == Method::GET)
    }
}

impl Binding {
    fn captures(&self, path: &str) -> Option<Captures> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (mut given, mut captures) = (path.split('/'), Vec::new());
        for wanted in self.path.split('/') {
            match Self::field_in(wanted) {
                Some(field) if wanted.ends_with("...}") => {
                    captures.push((field, decoded(&given.by_ref().collect::<Vec<_>>().join("/"))));
                }
                Some(field) => {
                    captures.push((field, decoded(given.next().filter(|part| !part.is_empty())?)));
                }
                None if given.next()? == wanted => {}
                None => return None,
            }
        }

        given.next().is_none().then_some(captures)
    }

    pub fn path_fields(&self) -> impl Iterator<Item = &'static str> {
        self.path.split('/').filter_map(Self::field_in)
    }

    fn field_in(segment: &'static str) -> Option<&'static str> {
        Some(segment.strip_prefix('{')?.strip_suffix('}')?.trim_end_matches('.'))
    }
}
