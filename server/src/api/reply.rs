//! What a handler gives, and the JSON that the protocols get of it.

use std::marker::PhantomData;

use futures::stream::{self, BoxStream, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Code, Outcome};
use crate::json::to_json;
use crate::wire::{Message, WireType};

type Items = Box<dyn Iterator<Item = Value> + Send>;

pub(crate) enum Reply {
    One(Value),
    List { metadata: Value, items: Items },
    Stream(BoxStream<'static, Outcome<Value>>),
}

/// A list whose items are made one at a time: ten thousand Applications as JSON values at once
/// would take more memory than the rest of the operator.
pub(crate) struct List<T> {
    resource_version: Option<u64>,
    items: Items,
    item: PhantomData<fn() -> T>,
}

/// A [`List`], as its caller reads it.
#[derive(Deserialize)]
pub(crate) struct Listed<T> {
    pub items: Vec<T>,
}

pub(crate) struct Streamed<T>(pub BoxStream<'static, Outcome<T>>);

pub(crate) trait Response {
    const STREAMS: bool = false;

    fn described() -> &'static Message;

    fn into_reply(self) -> Reply;
}

impl<T: WireType + Serialize> Response for T {
    fn described() -> &'static Message {
        T::message()
    }

    fn into_reply(self) -> Reply {
        Reply::One(to_json(&self))
    }
}

impl<T: WireType> Response for List<T> {
    fn described() -> &'static Message {
        Message::named(&format!("{}List", T::message().name))
    }

    fn into_reply(self) -> Reply {
        let version = self.resource_version.map(|version| ("resourceVersion", version.to_string()));
        Reply::List { metadata: version.into_iter().collect(), items: self.items }
    }
}

impl<T: WireType + Serialize + 'static> Response for Streamed<T> {
    const STREAMS: bool = true;

    fn described() -> &'static Message {
        T::message()
    }

    fn into_reply(self) -> Reply {
        Reply::Stream(self.0.map(|item| item.map(|item| to_json(&item))).boxed())
    }
}

impl<T> List<T> {
    /// `items` are each a `T` as JSON, or the part of one that was asked for.
    pub fn at_version(version: u64, items: impl Iterator<Item = Value> + Send + 'static) -> Self {
        Self { resource_version: Some(version), items: Box::new(items), item: PhantomData }
    }
}

impl<T: Serialize> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| to_json(&item)).collect();
        Self { resource_version: None, items: Box::new(items.into_iter()), item: PhantomData }
    }
}

impl Reply {
    /// The whole reply of a call that is not a stream.
    pub fn into_value(self) -> Outcome<Value> {
        match self {
            Self::One(value) => Ok(value),
            Self::List { metadata, items } => {
                Ok([("metadata", metadata), ("items", items.collect())].into_iter().collect())
            }
            Self::Stream(_) => Err(Code::Internal.because("the reply is a stream")),
        }
    }

    pub fn into_stream(self) -> BoxStream<'static, Outcome<Value>> {
        match self {
            Self::Stream(items) => items,
            whole => stream::iter([whole.into_value()]).boxed(),
        }
    }
}
