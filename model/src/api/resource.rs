//! The kinds that Argosy serves, and how they are read and written.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{AppProject, Application, ApplicationSet, Hold, ObjectMeta, Pin, PinSet, SetRollout};

pub const GROUP: &str = "argoproj.io";
pub const ARGOSY_GROUP: &str = "argosy.dev";
pub const VERSION: &str = "v1alpha1";
pub const API_VERSION: &str = "argoproj.io/v1alpha1";

/// One of Argosy's own kinds. No method is generic, so each codec is compiled once, here.
pub trait Resource: Sized + Send + Sync + 'static {
    const GROUP: &'static str;
    const KIND: &'static str;
    const PLURAL: &'static str;

    fn metadata(&self) -> &ObjectMeta;
    fn from_json(json: &[u8]) -> Result<Self, ParseError>;
    fn from_value(value: Value) -> Result<Self, ParseError>;
    /// The whole object, with `apiVersion` and `kind`.
    fn to_value(&self) -> Value;
}

/// A value that does not have the shape of its type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}{}{message}", if path.is_empty() { "" } else { ": " })]
pub struct ParseError {
    /// The field at fault, such as `spec.sources[0].helm`. Empty for the value as a whole.
    pub path: String,
    pub message: String,
}

/// Like `serde_json::from_value`, with the field's path in the error.
pub fn parse_value<T: DeserializeOwned>(value: Value) -> Result<T, ParseError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string();
        let path = if path == "." { String::new() } else { path };
        ParseError { path, message: error.into_inner().to_string() }
    })
}

fn parse_json(json: &[u8]) -> Result<Value, ParseError> {
    serde_json::from_slice(json)
        .map_err(|error| ParseError { path: String::new(), message: error.to_string() })
}

fn pointer_in_spec(path: &serde_ignored::Path<'_>) -> Option<String> {
    use serde_ignored::Path;

    match path {
        Path::Root => None,
        Path::Map { parent: Path::Root, key } => (key == "spec").then(|| "/spec".to_owned()),
        Path::Map { parent, key } => Some(format!(
            "{}/{}",
            pointer_in_spec(parent)?,
            key.replace('~', "~0").replace('/', "~1")
        )),
        Path::Seq { parent, index } => Some(format!("{}/{index}", pointer_in_spec(parent)?)),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => pointer_in_spec(parent),
    }
}

impl ObjectMeta {
    /// The unknown fields as people write them, such as `spec.source.future`.
    pub fn unknown_field_names(&self) -> impl Iterator<Item = String> {
        self.unknown_fields.iter().map(|pointer| pointer.trim_start_matches('/').replace('/', "."))
    }
}

macro_rules! resource {
    ($group:ident, $kind:ident, $plural:literal) => {
        impl Resource for $kind {
            const GROUP: &'static str = $group;
            const KIND: &'static str = stringify!($kind);
            const PLURAL: &'static str = $plural;

            fn metadata(&self) -> &ObjectMeta {
                &self.metadata
            }

            fn from_json(json: &[u8]) -> Result<Self, ParseError> {
                // Tracking the path costs time, so it is done only to explain a failure.
                let (mut input, mut unknown) =
                    (serde_json::Deserializer::from_slice(json), Vec::new());
                let read = serde_ignored::deserialize(&mut input, |path| {
                    unknown.extend(pointer_in_spec(&path))
                });
                let read = read.and_then(|resource: Self| input.end().map(|()| resource));

                let mut resource = read.or_else(|_| parse_value::<Self>(parse_json(json)?))?;
                resource.metadata.unknown_fields = unknown;
                Ok(resource)
            }

            fn from_value(value: Value) -> Result<Self, ParseError> {
                Self::from_json(value.to_string().as_bytes())
            }

            fn to_value(&self) -> Value {
                let mut object = serde_json::to_value(self).unwrap_or_default();
                object["apiVersion"] = format!("{}/{VERSION}", Self::GROUP).into();
                object["kind"] = Self::KIND.into();
                object
            }
        }
    };
}

resource!(GROUP, Application, "applications");
resource!(GROUP, ApplicationSet, "applicationsets");
resource!(GROUP, AppProject, "appprojects");
resource!(ARGOSY_GROUP, Hold, "holds");
resource!(ARGOSY_GROUP, Pin, "pins");
resource!(ARGOSY_GROUP, PinSet, "pinsets");
resource!(ARGOSY_GROUP, SetRollout, "setrollouts");
