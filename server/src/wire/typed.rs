//! How a Rust type is sent, so that one declaration gives a message's type and its description.

use std::collections::BTreeMap;

use argosy_model::{Resource, Time};
use serde_json::Value;

use super::{Field, Kind, Message, Shape};

pub(crate) trait WireType {
    const KIND: Kind;
    const SHAPE: Shape = Shape::One;
    const KEEPS_ZERO: bool = false;

    fn message() -> &'static Message {
        Message::named(if let Kind::Message(name) = Self::KIND { name } else { "" })
    }
}

/// Declares structs as `api_types!` does, with a protobuf field number before each field, and a
/// function `described` that lists their messages.
macro_rules! describe_messages {
    ($(
        $(#[doc = $type_doc:literal])*
        pub struct $name:ident {$(
            $(#[doc = $doc:literal])*
            $number:literal $field:ident: $type:ty $(as $json:literal)? $([$rule:ident])?,
        )*}
    )*) => {
        argosy_model::api_types! {$(
            $(#[doc = $type_doc])*
            pub struct $name {$( $(#[doc = $doc])* $field: $type $(as $json)? $([$rule])?, )*}
        )*}

        $(impl $crate::wire::WireType for $name {
            const KIND: $crate::wire::Kind = $crate::wire::Kind::Message(stringify!($name));
        })*

        pub(super) fn described() -> Vec<$crate::wire::Message> {
            vec![$($crate::wire::Message {
                name: stringify!($name),
                fields: vec![$($crate::wire::Field::of::<$type>(
                    $number,
                    argosy_model::json_name!($field $($json)?),
                )),*],
            }),*]
        }
    };
}

pub(crate) use describe_messages;

impl Field {
    pub(crate) fn of<T: WireType>(number: u32, name: &'static str) -> Self {
        Self { number, name, shape: T::SHAPE, kind: T::KIND, keeps_zero: T::KEEPS_ZERO }
    }
}

impl<T: WireType> WireType for Option<T> {
    const KIND: Kind = T::KIND;
    const KEEPS_ZERO: bool = true;
}

impl<T: WireType> WireType for Vec<T> {
    const KIND: Kind = T::KIND;
    const SHAPE: Shape = Shape::List;
}

impl<T: WireType> WireType for BTreeMap<String, T> {
    const KIND: Kind = T::KIND;
    const SHAPE: Shape = Shape::Map;
}

impl<T: Resource> WireType for crate::messages::Whole<T> {
    const KIND: Kind = Kind::Message(T::KIND);
}

macro_rules! scalars {
    ($($type:ty => $kind:ident),*) => {
        $(impl WireType for $type { const KIND: Kind = Kind::$kind; })*
    };
}

scalars!(String => Text, i64 => Int, bool => Bool, Time => Time, Value => Json, crate::messages::Base64 => Bytes);

/// For the types whose messages, of the same name, are in `schema/*.wire`.
macro_rules! described_in_files {
    ($($($module:ident)::+ {$($name:ident),*})*) => {$(
        use $($module)::+::{$($name),*};
        $(impl WireType for $name { const KIND: Kind = Kind::Message(stringify!($name)); })*
    )*};
}

described_in_files! {
    argosy_model {
        Application, ApplicationSet, ApplicationSpec, AppProject, Info, RetryStrategy,
        SyncOperationResource, SyncStrategy, SyncWindow, ApplicationSource, HelmParameter
    }
    crate::messages { Event, ResourceNode }
}
