//! The addresses of things.

use argosy_model::{ObjectKey, ObjectName};

use url::Url;

use crate::error::{CallError, Outcome};
use crate::web::query::Query;

pub fn application_path(name: &ObjectName) -> String {
    format!("/applications/{name}")
}

pub fn set_path(name: &ObjectName) -> String {
    format!("/applicationsets/{name}")
}

pub fn resource_id(key: &ObjectKey) -> String {
    format!("{}/{}/{}/{}", key.group, key.kind, key.namespace, key.name)
}

pub fn parse_resource_id(id: &str) -> Outcome<ObjectKey> {
    match id.splitn(4, '/').collect::<Vec<_>>()[..] {
        [group, kind, namespace, name] if !kind.is_empty() && !name.is_empty() => {
            Ok(ObjectKey::new(group, kind, namespace, name))
        }
        _ => Err(CallError::invalid(format!("{id:?} is not GROUP/KIND/NAMESPACE/NAME"))),
    }
}

/// Leads from any tab of an Application to one of its resources.
pub fn resource_query(key: &ObjectKey, version: &str) -> String {
    Query::default()
        .with("tab", "resource")
        .with("id", &resource_id(key))
        .with("version", version)
        .to_string()
}

/// A link from someone's data, unless it could run a script.
pub fn web_link(text: &str) -> Option<String> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}
