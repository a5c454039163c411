//! A list, read in pages small enough that a large collection never sits in memory.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::call::{Call, JSON};
use super::{Client, ListOptions};
use crate::{ApiError, ApiResource};

const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const FIRST_PAGE_ITEMS: usize = 100;
const PAGE_BYTES: usize = 1 << 20;

pub(crate) struct Page {
    pub items: Vec<Bytes>,
    pub resource_version: String,
    /// `None` on the last page.
    pub next: Option<Cursor>,
}

pub(crate) struct Cursor {
    token: String,
    limit: usize,
}

impl Cursor {
    /// For when only the list's version is of interest.
    pub fn single() -> Self {
        Self { token: String::new(), limit: 1 }
    }
}

impl Default for Cursor {
    fn default() -> Self {
        Self { token: String::new(), limit: FIRST_PAGE_ITEMS }
    }
}

#[derive(Deserialize)]
struct List<'a> {
    metadata: ListMeta,
    /// Required though nullable: an answer without it is no list, and must not read as empty.
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListMeta {
    resource_version: String,
    r#continue: String,
}

impl Client {
    pub(crate) async fn page(
        &self,
        resource: &ApiResource,
        namespace: &str,
        options: &ListOptions,
        cursor: &Cursor,
    ) -> Result<Page, ApiError> {
        let query = options
            .query(resource.collection_path(namespace)?)
            .with("limit", &cursor.limit.to_string())
            .with("continue", &cursor.token);
        let accept = if options.metadata_only { METADATA_ONLY } else { JSON };
        split(&self.call(Call::read(query, accept)).await?.body)
    }
}

/// Items are copied out, so that keeping one does not keep its page.
fn split(body: &[u8]) -> Result<Page, ApiError> {
    let List { metadata, items } = serde_json::from_slice(body).map_err(ApiError::malformed)?;
    let copy = |item: &RawValue| Bytes::copy_from_slice(item.get().as_bytes());
    let items: Vec<Bytes> = items.into_iter().flatten().map(copy).collect();
    let limit = (PAGE_BYTES.saturating_mul(items.len()) / body.len()).clamp(20, 1000);
    let token = metadata.r#continue;
    let next = (!token.is_empty()).then_some(Cursor { token, limit });
    Ok(Page { items, resource_version: metadata.resource_version, next })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn next_limit(item_bytes: usize) -> usize {
        let items = vec![json!({"data": "x".repeat(item_bytes)}); 10];
        let body = json!({"metadata": {"continue": "more"}, "items": items}).to_string();
        split(body.as_bytes()).unwrap().next.unwrap().limit
    }

    #[test]
    fn pages_shrink_as_objects_grow() {
        assert_eq!(next_limit(10), 1000);
        assert!((90..110).contains(&next_limit(10_000)));
        assert_eq!(next_limit(500_000), 20);
    }

    #[test]
    fn only_a_list_reads_as_empty() {
        assert!(split(br#"{"metadata": {}, "items": null}"#).unwrap().items.is_empty());
        assert!(split(br#"{"kind": "Status", "metadata": {}}"#).is_err());
    }
}
