//! One declaration of a resource type gives its struct, its JSON form and its CRD schema.
//!
//! The JSON form follows Go's conventions, because Argo CD reads and writes the same objects:
//! an empty field is left out, `null` reads as empty, and unknown fields are skipped.

use std::{borrow::Cow, fmt, marker::PhantomData};

use serde::{Deserialize, de};

/// Declares structs whose fields are all public.
///
/// A field's JSON name is its name in camel case, unless `as "name"` gives another. It may end in
/// one [`Rule`], such as `[Required]`.
#[macro_export]
macro_rules! api_types {
    ($(
        $(#[doc = $type_doc:literal])*
        pub struct $name:ident {$(
            $(#[doc = $doc:literal])*
            $field:ident: $type:ty $(as $json:literal)? $([$rule:ident])?,
        )*}
    )*) => {$(
        $(#[doc = $type_doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {$(
            $(#[doc = $doc])*
            pub $field: $type,
        )*}

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let mut map = serializer.serialize_map(None)?;
                $(if $crate::field_rule!($($rule)?).writes(&self.$field) {
                    map.serialize_entry($crate::json_name!($field $($json)?), &self.$field)?;
                })*
                map.end()
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                input.deserialize_map($crate::declare::ObjectVisitor::default())
            }
        }

        impl $crate::declare::Object for $name {
            fn read_field<'de, A: serde::de::MapAccess<'de>>(
                &mut self,
                key: &str,
                map: &mut A,
            ) -> Result<(), A::Error> {
                $(if key == $crate::json_name!($field $($json)?) {
                    return $crate::declare::read_into(&mut self.$field, map);
                })*
                map.next_value::<serde::de::IgnoredAny>().map(drop)
            }
        }

        impl $crate::schema::Field for $name {
            fn schema() -> serde_json::Value {
                $crate::schema::object(&[$($crate::schema::Property {
                    name: $crate::json_name!($field $($json)?),
                    description: concat!($($doc),*),
                    rule: $crate::field_rule!($($rule)?),
                    schema: <$type as $crate::schema::Field>::schema,
                }),*])
            }
        }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! field_rule {
    () => {
        $crate::declare::Rule::Optional
    };
    ($rule:ident) => {
        $crate::declare::Rule::$rule
    };
}

/// The JSON name of a field of [`api_types`].
#[macro_export]
macro_rules! json_name {
    ($field:ident) => {{
        const NAME: &str = $crate::declare::CamelCase::of(stringify!($field)).as_str();
        NAME
    }};
    ($field:ident $json:literal) => {
        $json
    };
}

/// How a field is written and validated.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Optional,
    /// Demanded by the CRD, and so written even when empty.
    Required,
    /// Written even when empty, though not demanded.
    Always,
    /// Optional, and stored by the API server as one value that it does not look into. This keeps
    /// CRDs small and writes cheap where a large type is repeated, and ends recursion.
    Opaque,
    /// Known only in memory: it is in neither the JSON nor the schema.
    Local,
}

impl Rule {
    pub fn writes<T: super::schema::Field>(self, value: &T) -> bool {
        match self {
            Self::Required | Self::Always => !value.is_absent(),
            Self::Optional | Self::Opaque => *value != T::default(),
            Self::Local => false,
        }
    }
}

/// A field's name in camel case, worked out at compile time.
pub struct CamelCase {
    bytes: [u8; 48],
    len: usize,
}

impl CamelCase {
    pub const fn of(snake_case: &str) -> Self {
        let source = snake_case.as_bytes();
        let mut name = Self { bytes: [0; 48], len: 0 };
        let mut at = 0;
        while at < source.len() {
            if source[at] != b'_' {
                let starts_word = at > 0 && source[at - 1] == b'_';
                name.bytes[name.len] =
                    if starts_word { source[at].to_ascii_uppercase() } else { source[at] };
                name.len += 1;
            }
            at += 1;
        }

        name
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(name) => name,
            Err(_) => "",
        }
    }
}

/// A struct that is read by starting from its default and setting one field at a time.
pub trait Object: Default {
    fn read_field<'de, A: de::MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
    ) -> Result<(), A::Error>;
}

pub fn read_into<'de, T, A>(field: &mut T, map: &mut A) -> Result<(), A::Error>
where
    T: Deserialize<'de> + super::schema::Field,
    A: de::MapAccess<'de>,
{
    *field = map.next_value::<Option<T>>()?.unwrap_or_default();
    field.shrink();
    Ok(())
}

#[derive(Default)]
pub struct ObjectVisitor<T>(PhantomData<T>);

#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de, T: Object> de::Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let mut object = T::default();
        while let Some(Key(key)) = map.next_key()? {
            object.read_field(&key, &mut map)?;
        }
        Ok(object)
    }
}
