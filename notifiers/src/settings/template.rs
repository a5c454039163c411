//! Reads a `template.*` key, and renders the part of it that one service takes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use argosy_scripts::tera::{self, Escape, Markup};
use argosy_scripts::{catalog, gotemplate};
use serde_json::Value;

use super::Key;
use crate::fields::Fields;
use crate::language::{self, Dialect, Revisions, Scope, Uses, tags};
use crate::message::{Content, Destination};
use crate::services::{KINDS, Service};

/// Sections for services that Argosy lacks. It is the service that is reported, if it is configured.
const FOREIGN_SECTIONS: [&str; 1] = ["gcppubsub"];
const NOTICE_FIELDS: [&str; 4] = ["headline", "detail", "tone", "incident"];

static LAYOUT: LazyLock<Option<Template>> = LazyLock::new(|| {
    Template::read(&mut Key::new(Dialect::Argosy, "layout", catalog::LAYOUT), "layout")
});

pub(crate) struct Template {
    name: String,
    dialect: Dialect,
    /// `message`, `notice`, a service's section by its type, and a webhook's as `webhook.<name>`.
    parts: BTreeMap<String, Tree>,
    uses: Uses,
}

/// YAML whose strings are templates.
enum Tree {
    Tera(tera::Template),
    Go(gotemplate::Template),
    Fixed(Value),
    List(Vec<Tree>),
    Map(Vec<(String, Tree)>),
}

enum Data {
    Tera(tera::Context),
    Go(gotemplate::Value),
}

impl Template {
    pub fn read(key: &mut Key, name: &str) -> Option<Self> {
        let value = key.mapping()?;
        let mut uses = Uses::default();
        let parts = parts(key, Fields(&value));
        let compiled: Vec<_> = parts
            .into_iter()
            .map(|(name, part)| Some((name, Tree::compile(key, part.0, &mut uses)?)))
            .collect();
        let parts = compiled.into_iter().collect::<Option<_>>()?;
        Some(Self { name: name.to_owned(), dialect: key.dialect, parts, uses })
    }

    /// Its own part, or else the layout's if it has a notice.
    fn part(&self, names: &[&str]) -> Option<&Tree> {
        let layout = self.parts.get("notice").and_then(|_| LAYOUT.as_ref());
        [self]
            .into_iter()
            .chain(layout)
            .find_map(|template| names.iter().find_map(|name| template.parts.get(*name)))
    }

    fn data(&self, scope: &Scope, to: &Destination) -> Result<Data, String> {
        if self.dialect == Dialect::ArgoCd {
            return Ok(Data::Go(scope.go(to)));
        }

        let mut data = Data::Tera(scope.tera(Uses { recipient: true, ..self.uses }, to));
        let Some(notice) = self.parts.get("notice") else { return Ok(data) };
        // Unescaped here: the layout prints it as data.
        let written = notice.render(&data, "notice", &|_| Escape::NONE)?;
        let mut notice: Value = NOTICE_FIELDS
            .map(|name| (name, Fields(&written).text(name).trim().to_owned()))
            .into_iter()
            .collect();
        notice["subject"] = scope.subject()["metadata"]["name"].clone();
        notice["template"] = self.name.as_str().into();

        let (incident, metadata) =
            (Fields(&notice).text("incident"), Fields(&scope.subject()["metadata"]));
        notice["resolves"] = (!incident.is_empty() && notice["tone"] == "good").into();
        if !incident.is_empty() {
            notice["incident"] = format!(
                "argosy/{}/{}/{incident}",
                metadata.text("namespace"),
                metadata.text("name")
            )
            .into();
        }

        if let Data::Tera(context) = &mut data {
            context.insert("notice", &notice);
        }
        Ok(data)
    }
}

pub(crate) fn go_options() -> gotemplate::Options {
    gotemplate::Options { dialect: gotemplate::Dialect::Notifications, ..Default::default() }
}

fn parts<'v>(key: &mut Key, template: Fields<'v>) -> Vec<(String, Fields<'v>)> {
    let own =
        if key.dialect == Dialect::Argosy { &["message", "notice"][..] } else { &["message"] };
    key.refuse_unknown(
        template,
        &[own, &KINDS.map(|kind| kind.name), &FOREIGN_SECTIONS].concat(),
        "a part of a template",
    );

    let mut parts = vec![("message".to_owned(), template.get("message"))];
    if template.get("message").0.is_object() {
        key.error("message", "`message` must be a string: put it in quotes");
    }

    let mut add = |name: String, section: Fields<'v>, known: &[&str]| {
        if section.is_set() && !section.0.is_object() {
            key.error(
                name.rsplit('.').next().unwrap_or_default(),
                format!("`{name}` must be a mapping"),
            );
        }
        key.refuse_unknown(section, known, &format!("a field of {name}"));
        parts.push((name, section));
    };

    if own.contains(&"notice") {
        add("notice".to_owned(), template.get("notice"), &NOTICE_FIELDS);
    }

    for kind in KINDS {
        match (kind.name, template.get(kind.name)) {
            ("webhook", hooks) => hooks
                .entries()
                .for_each(|(name, hook)| add(format!("webhook.{name}"), hook, kind.fields)),
            (name, section) => add(name.to_owned(), section, kind.fields),
        }
    }

    parts.retain(|(_, part)| part.is_set());
    parts
}

impl Tree {
    fn compile(key: &mut Key, value: &Value, uses: &mut Uses) -> Option<Self> {
        match value {
            Value::String(text) => Self::compile_text(key, text, uses),
            Value::Array(items) => items
                .iter()
                .map(|item| Self::compile(key, item, uses))
                .collect::<Option<_>>()
                .map(Self::List),
            Value::Object(map) => {
                let fields: Vec<_> = map
                    .iter()
                    .map(|(name, field)| Some((name.clone(), Self::compile(key, field, uses)?)))
                    .collect();
                fields.into_iter().collect::<Option<_>>().map(Self::Map)
            }
            fixed => Some(Self::Fixed(fixed.clone())),
        }
    }

    fn compile_text(key: &mut Key, text: &str, uses: &mut Uses) -> Option<Self> {
        if key.dialect == Dialect::Argosy {
            tags(text).for_each(|code| uses.note(&text[code]));
            let compiled = language::tera().compile(text);
            return compiled
                .map(Self::Tera)
                .map_err(|error| key.error_in(text, error.position, error.message))
                .ok();
        }

        let report = |error| match error {
            gotemplate::TemplateError::Syntax { message, line, column } => {
                key.error_in(text, Some((line, column)), message);
            }
            other => key.error(text, other),
        };
        gotemplate::Template::parse(text, &go_options()).map(Self::Go).map_err(report).ok()
    }

    /// A string is escaped by the name of the key that it stands under.
    fn render(
        &self,
        data: &Data,
        field: &str,
        escape: &dyn Fn(&str) -> Escape,
    ) -> Result<Value, String> {
        let failed = |error: &dyn std::fmt::Display| format!("{field}: {error}");
        match (self, data) {
            (Self::Tera(text), Data::Tera(context)) => {
                let plain = text.render(context, escape(field)).map_err(|error| failed(&error))?;
                Ok(mended(plain, || text.render(context, Escape::json(escape(field).markup)).ok()))
            }
            (Self::Go(text), Data::Go(data)) => {
                let plain = text.render_with(data).map_err(|error| failed(&error))?;
                Ok(mended(plain, || text.render_json(data).ok()))
            }
            (Self::List(_) | Self::Map(_), _) if escape(field).in_json => {
                // A document that is written as YAML is encoded later, as a whole.
                let inside = Escape::text(escape(field).markup);
                self.render(data, field, &|_| inside)
            }
            (Self::List(items), _) => {
                items.iter().map(|item| item.render(data, field, escape)).collect()
            }
            (Self::Map(fields), _) => fields
                .iter()
                .map(|(name, tree)| Ok((name.clone(), tree.render(data, name, escape)?)))
                .collect(),
            (Self::Fixed(value), _) => Ok(value.clone()),
            _ => Err(failed(&"the template is in another dialect than its data")),
        }
    }

    fn has(&self, field: &str) -> bool {
        matches!(self, Self::Map(fields) if fields.iter().any(|(name, _)| name.eq_ignore_ascii_case(field)))
    }
}

/// Where a quote or a line end in the data has broken a JSON document, the same with its data escaped.
/// A template that does its own escaping never gets that far.
fn mended(plain: String, escaped: impl FnOnce() -> Option<String>) -> Value {
    let is_json = |text: &String| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    let is_broken = plain.trim_start().starts_with(['{', '[']) && !is_json(&plain);

    is_broken.then(escaped).flatten().filter(is_json).unwrap_or(plain).into()
}

/// Later templates add to earlier ones, or replace what those said.
pub(super) fn render(
    templates: &[&Template],
    service: &Service,
    to: &Destination,
    scope: &Scope,
) -> Result<Content, String> {
    let kind = service.kind;
    let hook = format!("webhook.{}", to.service);
    let section =
        if kind.name == "webhook" { vec![hook.as_str(), "webhook.*"] } else { vec![kind.name] };
    let has_html_part = templates
        .iter()
        .any(|template| template.part(&["email"]).is_some_and(|email| email.has("html")));
    let body_is_html =
        kind.name == "email" && Fields(&service.settings).flag("html") && !has_html_part;
    let escape = |field: &str| match kind
        .fields
        .iter()
        .find(|known| known.eq_ignore_ascii_case(field))
        .unwrap_or(&field)
    {
        &("message" | "body") if body_is_html => Escape::text(Markup::Html),
        field => (kind.escape)(field),
    };

    let mut content = Content::default();
    for template in templates {
        let named = |error| format!("template {}, {error}", template.name);
        let data = template.data(scope, to).map_err(named)?;
        let render = |names: &[&str]| {
            template
                .part(names)
                .map(|tree| tree.render(&data, names[0], &escape))
                .transpose()
                .map_err(named)
        };
        if let Some(message) = render(&["message"])?.filter(|message| message != "") {
            content.message = Fields(&message).as_text();
        }
        if let Some(fields) = render(&section)? {
            merge(&mut content.fields, fields, kind.name);
            fill_defaults(&mut content.fields, kind.name, &template.name, scope.subject());
        }
    }

    Ok(content)
}

fn merge(earlier: &mut Value, later: Value, kind: &str) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) if matches!(kind, "email" | "github") => {
            earlier.extend(later.into_iter().filter(|(_, value)| value != ""));
        }
        (earlier, later) => *earlier = later,
    }
}

fn fill_defaults(fields: &mut Value, kind: &str, template: &str, subject: &Value) {
    let (url, revision) = Revisions::Synced.of(subject).first().copied().unwrap_or_default();
    let default = |fields: &mut Value, name: &str, value: &str| {
        if fields.is_object() && !Fields(fields).get(name).is_set() {
            fields[name] = value.into();
        }
    };

    match kind {
        "github" => {
            default(fields, "repoURLPath", url);
            default(
                fields,
                "revisionPath",
                if revision.is_empty() { Revisions::Compared.first(subject) } else { revision },
            );
        }
        "newrelic" => default(fields, "revision", revision),
        "alertmanager" => {
            default(fields, "generatorURL", url);
            if let Some(labels) = fields.get_mut("labels") {
                default(labels, "alertname", template);
            }
        }
        _ => {}
    }
}
