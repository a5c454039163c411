//! Fills parameters into the strings of a JSON tree, in either of a set's two template languages.

mod blueprint;
mod patch;
mod placeholders;
mod tree;

use argosy_model::ApplicationSetSpec;
use argosy_scripts::gotemplate;
use serde_json::{Map, Value};

pub(crate) use self::{blueprint::Blueprint, tree::Tree};
use crate::params::{Params, Shape};

#[derive(Debug, thiserror::Error)]
#[error("{field}: {cause}")]
pub(crate) struct RenderError {
    field: String,
    cause: String,
}

impl RenderError {
    fn new(field: &str, cause: &dyn std::fmt::Display) -> Self {
        Self { field: field.to_owned(), cause: cause.to_string() }
    }
}

#[derive(Clone)]
pub(crate) enum Language {
    /// `{{param}}`
    Placeholders,
    Go(gotemplate::Options),
}

impl Language {
    pub(crate) fn of(spec: &ApplicationSetSpec) -> Result<Self, RenderError> {
        if !spec.go_template {
            return Ok(Self::Placeholders);
        }
        gotemplate::Options::from_go_options(&spec.go_template_options)
            .map(Self::Go)
            .map_err(|error| RenderError::new("goTemplateOptions", &error))
    }

    pub(crate) fn shape(&self) -> Shape {
        match self {
            Self::Placeholders => Shape::Flat,
            Self::Go(_) => Shape::Tree,
        }
    }

    /// The same language, in which a Go template fails on a missing key.
    fn strict(&self) -> Self {
        let mut strict = self.clone();
        if let Self::Go(options) = &mut strict {
            options.missing_key = gotemplate::MissingKey::Error;
        }
        strict
    }
}

/// One element's parameters, converted at most once for all the strings that use them.
pub(crate) struct Scope<'a> {
    params: &'a Params,
    go: std::cell::OnceCell<gotemplate::Value>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(params: &'a Params) -> Self {
        Self { params, go: std::cell::OnceCell::new() }
    }

    fn go(&self) -> &gotemplate::Value {
        self.go.get_or_init(|| self.typed(&self.params.map))
    }

    fn typed(&self, params: &Map<String, Value>) -> gotemplate::Value {
        go_map(params, |key, value| match (key, value) {
            ("values", _) if self.params.generator_values => string_map(value),
            ("metadata", Value::Object(parts)) if self.params.cluster_metadata => {
                go_map(parts, |_, part| string_map(part))
            }
            ("clusters", Value::Array(clusters)) if self.params.cluster_metadata => {
                let typed = |each: &Value| {
                    each.as_object().map_or_else(|| each.into(), |map| self.typed(map))
                };
                gotemplate::Value::list(clusters.iter().map(typed))
            }
            _ => value.into(),
        })
    }
}

fn go_map(
    map: &Map<String, Value>,
    convert: impl Fn(&str, &Value) -> gotemplate::Value,
) -> gotemplate::Value {
    gotemplate::Value::map(map.iter().map(|(key, value)| (key.clone(), convert(key, value))))
}

/// A `map[string]string`, unless a merge has put something else into it.
fn string_map(value: &Value) -> gotemplate::Value {
    let strings: Option<Vec<_>> = value.as_object().and_then(|map| {
        map.iter().map(|(key, item)| Some((key.clone(), item.as_str()?.to_owned()))).collect()
    });
    strings.map_or_else(|| value.into(), gotemplate::Value::string_map)
}

/// One compiled string, which knows its field for the sake of errors.
pub(crate) struct Text {
    field: String,
    body: Body,
}

enum Body {
    Placeholders(placeholders::Template),
    Go(gotemplate::Template),
}

impl Text {
    fn compile(language: &Language, field: &str, text: &str) -> Result<Self, RenderError> {
        let body = match language {
            Language::Placeholders => placeholders::Template::parse(text)
                .map(Body::Placeholders)
                .map_err(|error| RenderError::new(field, &error)),
            Language::Go(options) => gotemplate::Template::parse(text, options)
                .map(Body::Go)
                .map_err(|error| RenderError::new(field, &error)),
        }?;
        Ok(Self { field: field.to_owned(), body })
    }

    fn render(&self, scope: &Scope) -> Result<String, RenderError> {
        match &self.body {
            Body::Placeholders(template) => Ok(template.render(&scope.params.map)),
            Body::Go(template) => template
                .render_with(scope.go())
                .map_err(|error| RenderError::new(&self.field, &error)),
        }
    }
}

#[cfg(test)]
mod tests;
