//! A JSON tree whose keys and strings are templates, compiled once and rendered for each element.

use serde_json::Value;

use super::{Language, RenderError, Scope, Text};

pub(crate) enum Tree {
    /// Holds no template.
    Fixed(Value),
    Text(Text),
    /// Stays as written unless all that it refers to is known: a later rendering knows more.
    Early(Text, String),
    List(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

/// Tells, from a field's path, whether it will be rendered once more.
type RenderedAgain<'a> = &'a dyn Fn(&str) -> bool;

impl Tree {
    pub(crate) fn compile(
        language: &Language,
        field: &str,
        value: &Value,
    ) -> Result<Self, RenderError> {
        Self::compile_early(language, field, value, &|_| false)
    }

    pub(crate) fn compile_early(
        language: &Language,
        field: &str,
        value: &Value,
        again: RenderedAgain,
    ) -> Result<Self, RenderError> {
        let child = |field: &str, value: &Value| Self::compile_early(language, field, value, again);
        Ok(match value {
            _ if !has_template(value) => Self::Fixed(value.clone()),
            Value::String(text) if again(field) => {
                Self::Early(Text::compile(&language.strict(), field, text)?, text.clone())
            }
            Value::String(text) => Self::Text(Text::compile(language, field, text)?),
            Value::Array(items) => Self::List(
                (items.iter().enumerate())
                    .map(|(index, item)| child(&format!("{field}[{index}]"), item))
                    .collect::<Result<_, _>>()?,
            ),
            Value::Object(map) => Self::Map(
                map.iter()
                    .map(|(key, item)| {
                        let field =
                            if field.is_empty() { key.clone() } else { format!("{field}.{key}") };
                        Ok((child(&field, &key.as_str().into())?, child(&field, item)?))
                    })
                    .collect::<Result<_, RenderError>>()?,
            ),
            other => Self::Fixed(other.clone()),
        })
    }

    pub(crate) fn is_fixed(&self) -> bool {
        matches!(self, Self::Fixed(_))
    }

    pub(crate) fn render(&self, scope: &Scope) -> Result<Value, RenderError> {
        Ok(match self {
            Self::Fixed(value) => value.clone(),
            Self::Text(text) => text.render(scope)?.into(),
            Self::Early(text, source) => {
                text.render(scope).unwrap_or_else(|_| source.clone()).into()
            }
            Self::List(items) => {
                items.iter().map(|item| item.render(scope)).collect::<Result<_, _>>()?
            }
            Self::Map(entries) => {
                let mut map = serde_json::Map::new();
                for (key, item) in entries {
                    if let Value::String(key) = key.render(scope)? {
                        map.insert(key, item.render(scope)?);
                    }
                }
                map.into()
            }
        })
    }
}

fn has_template(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains("{{"),
        Value::Array(items) => items.iter().any(has_template),
        Value::Object(map) => {
            map.iter().any(|(key, item)| key.contains("{{") || has_template(item))
        }
        _ => false,
    }
}
