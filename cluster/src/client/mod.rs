//! The verbs of the Kubernetes API, over untyped JSON.

mod call;
mod options;
mod pace;
mod pages;

use std::sync::Arc;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use http::Method;
use serde_json::{Value, json};

pub(crate) use self::call::{Call, JSON, Query, Reply};
pub use self::options::{
    DeleteOptions, FieldValidation, ListOptions, Patch, Propagation, WriteOptions, Written,
};
pub(crate) use self::pages::Cursor;
use crate::fence::Guard;
use crate::transport::{ConnectError, Endpoint, Transport, Usage};
use crate::{ApiError, ApiResource};

/// Every call has a deadline. The namespace `""` means cluster scope, or all namespaces.
#[derive(Clone)]
pub struct Client {
    pub(crate) transport: Arc<Transport>,
    pub(crate) guard: Guard,
    impersonated: Option<Arc<str>>,
    pace: Arc<pace::Pace>,
}

impl Client {
    pub(crate) fn new(transport: Arc<Transport>, guard: Guard) -> Self {
        Self { transport, guard, impersonated: None, pace: Arc::default() }
    }

    /// More for a server that is far away, and fewer for one that has lately answered 429.
    pub fn parallel_requests(&self) -> usize {
        self.pace.parallel_requests()
    }

    /// A client for a command-line tool: that of `KUBECONFIG`, or else of the pod's account.
    pub async fn from_environment() -> Result<Self, ConnectError> {
        let transport = Transport::new(Endpoint::from_environment().await?);
        Ok(Self::new(transport, Guard::Open))
    }

    /// The same for one chosen context of a kubeconfig.
    pub fn from_kubeconfig(config: kube::Config) -> Result<Self, ConnectError> {
        Ok(Self::new(Transport::new(Endpoint::from_kubeconfig(config)?), Guard::Open))
    }

    pub fn server(&self) -> &str {
        self.transport.server()
    }

    /// The namespace of the kubeconfig's context, or of the pod.
    pub fn default_namespace(&self) -> &str {
        self.transport.endpoint().default_namespace()
    }

    pub fn usage(&self) -> &Usage {
        self.transport.usage()
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.guard, Guard::ReadOnly)
    }

    pub fn impersonating(&self, user: impl AsRef<str>) -> Self {
        Self { impersonated: Some(user.as_ref().into()), ..self.clone() }
    }

    pub async fn get(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, ApiError> {
        self.get_raw(resource, namespace, name).await?.map(|reply| reply.parse()).transpose()
    }

    /// Every page, or an error. Items get the `apiVersion` and `kind` that lists leave out.
    pub async fn list(
        &self,
        resource: &ApiResource,
        namespace: &str,
        options: &ListOptions,
    ) -> Result<Vec<Value>, ApiError> {
        let (mut objects, mut next) = (Vec::new(), Some(Cursor::default()));
        while let Some(cursor) = next {
            let page = self.page(resource, namespace, options, &cursor).await?;
            for item in page.items {
                let mut object: serde_json::Map<_, _> =
                    serde_json::from_slice(&item).map_err(ApiError::malformed)?;
                object.insert("apiVersion".into(), resource.api_version().into());
                object.insert("kind".into(), resource.kind.as_str().into());
                objects.push(object.into());
            }
            next = page.next;
        }

        Ok(objects)
    }

    pub async fn create(
        &self,
        resource: &ApiResource,
        namespace: &str,
        object: &Value,
        options: &WriteOptions,
    ) -> Result<Written, ApiError> {
        self.create_raw(resource, namespace, object, options).await?.try_into()
    }

    /// Posts to one object's subresource, such as a ServiceAccount's `token`.
    pub async fn create_below(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        subresource: &str,
        body: &Value,
    ) -> Result<Value, ApiError> {
        let query = Query::new(format!("{}/{subresource}", resource.object_path(namespace, name)?));
        self.call(Call::write(Method::POST, query, (JSON, body))).await?.parse()
    }

    pub async fn update(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        object: &Value,
        options: &WriteOptions,
    ) -> Result<Written, ApiError> {
        let query = options.query(resource.object_path(namespace, name)?);
        let call = Call::write(Method::PUT, query, (JSON, object));
        self.call(call.dry_run(options.dry_run)).await?.try_into()
    }

    pub async fn patch(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        patch: Patch<'_>,
        options: &WriteOptions,
    ) -> Result<Written, ApiError> {
        self.patch_raw(resource, namespace, name, patch, options).await?.try_into()
    }

    /// An object that is already gone counts as deleted.
    pub async fn delete(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        options: &DeleteOptions,
    ) -> Result<(), ApiError> {
        self.delete_raw(resource, namespace, name, options).await.map(drop)
    }

    /// An answer that may never end, such as a pod's log.
    pub async fn stream(
        &self,
        path_and_query: impl Into<String>,
    ) -> Result<BoxStream<'static, Result<Bytes, ApiError>>, ApiError> {
        let response = self.open(Call::read(Query::new(path_and_query), "*/*")).await?;
        let chunks = stream::try_unfold(response.body, |mut body| async {
            Ok(body.chunk().await?.map(|chunk| (chunk, body)))
        });
        Ok(chunks.boxed())
    }

    /// Asks the server whether this client may use a verb on a resource.
    pub async fn may(
        &self,
        verb: &str,
        resource: &ApiResource,
        namespace: &str,
    ) -> Result<bool, ApiError> {
        let (plural, subresource) =
            resource.plural.split_once('/').unwrap_or((&resource.plural, ""));
        let review = json!({"spec": {"resourceAttributes": {
            "verb": verb, "group": resource.group, "resource": plural,
            "subresource": subresource, "namespace": namespace,
        }}});
        let query = Query::new("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews");
        let call = Call::write(Method::POST, query, (JSON, &review)).dry_run(true);
        Ok(self.call(call).await?.parse::<Value>()?["status"]["allowed"] == true)
    }
}

/// The same verbs with the answer unparsed, for callers that have a type for it.
impl Client {
    pub(crate) async fn get_raw(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Reply>, ApiError> {
        let query = Query::new(resource.object_path(namespace, name)?);
        unless_missing(self.call(Call::read(query, JSON)).await)
    }

    pub(crate) async fn create_raw(
        &self,
        resource: &ApiResource,
        namespace: &str,
        object: &Value,
        options: &WriteOptions,
    ) -> Result<Reply, ApiError> {
        let query = options.query(resource.collection_path(namespace)?);
        self.call(Call::write(Method::POST, query, (JSON, object)).dry_run(options.dry_run)).await
    }

    pub(crate) async fn patch_raw(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        patch: Patch<'_>,
        options: &WriteOptions,
    ) -> Result<Reply, ApiError> {
        let force = if matches!(patch, Patch::Apply(_)) { "true" } else { "" };
        let query = options.query(resource.object_path(namespace, name)?).with("force", force);
        self.call(Call::write(Method::PATCH, query, patch.content()).dry_run(options.dry_run)).await
    }

    pub(crate) async fn delete_raw(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        options: &DeleteOptions,
    ) -> Result<Option<Reply>, ApiError> {
        let query = Query::new(resource.object_path(namespace, name)?);
        let call = Call::write(Method::DELETE, query, (JSON, &options.body()));
        unless_missing(self.call(call.dry_run(options.dry_run)).await)
    }

    /// Deletes an object only if nobody has written it since `resource_version`.
    pub(crate) async fn delete_unchanged(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
        resource_version: &str,
    ) -> Result<(), ApiError> {
        let query = Query::new(resource.object_path(namespace, name)?);
        let body = json!({"preconditions": {"resourceVersion": resource_version}});
        unless_missing(self.call(Call::write(Method::DELETE, query, (JSON, &body))).await).map(drop)
    }
}

impl TryFrom<Reply> for Written {
    type Error = ApiError;

    fn try_from(reply: Reply) -> Result<Self, ApiError> {
        Ok(Self { object: reply.parse()?, warnings: reply.warnings })
    }
}

fn unless_missing(outcome: Result<Reply, ApiError>) -> Result<Option<Reply>, ApiError> {
    match outcome {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
