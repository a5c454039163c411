//! The OpenAPI document, made from the table that serves the calls.

use axum::Json;
use serde_json::{Value, json};

use crate::api::{Access, Binding, Route, routes};
use crate::wire::{Field, Kind, Message, Shape};

pub(super) async fn serve() -> Json<Value> {
    Json(document())
}

fn document() -> Value {
    let mut paths = json!({});
    for route in routes() {
        for (index, binding) in route.bindings.iter().enumerate() {
            let verb = binding.verb.as_str().to_ascii_lowercase();
            let path = path_template(binding);
            paths[path][verb] = operation(route, binding, index);
        }
    }

    let mut schemas: Value =
        Message::all().map(|message| (message.name, object(message))).collect();
    let text = json!({"type": "string"});
    schemas["Error"] = json!({"type": "object", "properties": {"code": {"type": "integer"}, "error": text, "message": text}});
    json!({
        "openapi": "3.0.3",
        "info": {"title": "Argosy", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}],
    })
}

fn path_template(binding: &Binding) -> String {
    let segments = binding.path.split('/').map(|segment| match segment.strip_prefix('{') {
        Some(field) => format!("{{{}}}", parameter_name(field.trim_end_matches(['}', '.']))),
        None => segment.to_owned(),
    });
    segments.collect::<Vec<_>>().join("/")
}

/// OpenAPI forbids paths that differ only in their parameters' names, as Argo CD's do.
fn parameter_name(field: &str) -> &str {
    match field {
        "applicationName" | "appName" => "name",
        "id.value" => "id",
        _ => field.rsplit('.').next().unwrap_or(field),
    }
}

fn operation(route: &Route, binding: &Binding, index: usize) -> Value {
    let name = route.method.split('.').next_back().unwrap_or_default();
    let suffix = if index == 0 { String::new() } else { (index + 1).to_string() };
    let (description, reply) = if route.streams {
        let item = json!({"type": "object", "properties": {"result": reference(route.reply.name)}});
        ("One object a line, or one a server-sent event.", item)
    } else {
        ("Success.", reference(route.reply.name))
    };

    let mut operation = json!({
        "operationId": format!("{}{suffix}", name.replace('/', "_")),
        "tags": [name.split('/').next()],
        "description": route.access.describe(),
        "parameters": parameters(route.request, binding),
        "responses": {
            "200": {"description": description, "content": content(&reply)},
            "default": {"description": "Failure.", "content": content(&reference("Error"))},
        },
    });

    if let Some(body) = binding.body {
        let schema =
            route.request.field(body).map_or_else(|| reference(route.request.name), schema);
        operation["requestBody"] = json!({"content": content(&schema)});
    }

    if matches!(route.access, Access::Public) {
        operation["security"] = json!([]);
    }
    operation
}

fn parameters(request: &Message, binding: &Binding) -> Vec<Value> {
    let in_path = binding.path_fields().map(|field| {
        let schema = request.field(field).map_or_else(|| json!({"type": "string"}), schema);
        json!({"name": parameter_name(field), "in": "path", "required": true, "schema": schema})
    });
    let taken = |name: &str| {
        binding.body.is_some_and(|body| body == "*" || body == name)
            || binding.path_fields().any(|field| field == name)
    };
    let in_query = query_fields(request, "")
        .into_iter()
        .filter(|(name, _)| !taken(name) && !taken(name.split('.').next().unwrap_or_default()));
    let in_query =
        in_query.map(|(name, field)| json!({"name": name, "in": "query", "schema": schema(field)}));
    in_path.chain(in_query).collect()
}

fn query_fields<'a>(message: &'a Message, prefix: &str) -> Vec<(String, &'a Field)> {
    let fields = message.json_fields().into_iter().flat_map(|field| {
        let name = format!("{prefix}{}", field.name);
        match (field.kind, field.shape) {
            (Kind::Message(inner), Shape::One) if prefix.is_empty() => {
                query_fields(Message::named(inner), &format!("{name}."))
            }
            (Kind::Message(_), _) | (_, Shape::Map) => Vec::new(),
            _ => vec![(name, field)],
        }
    });
    fields.collect()
}

fn object(message: &Message) -> Value {
    let properties: Value =
        message.json_fields().into_iter().map(|field| (field.name, schema(field))).collect();
    json!({"type": "object", "properties": properties})
}

fn schema(field: &Field) -> Value {
    let item = match field.kind {
        Kind::Text => json!({"type": "string"}),
        Kind::Int => json!({"type": "integer", "format": "int64"}),
        Kind::Bool => json!({"type": "boolean"}),
        Kind::Bytes => json!({"type": "string", "format": "byte"}),
        Kind::Time => json!({"type": "string", "format": "date-time"}),
        Kind::Json => json!({}),
        Kind::IntOrText => json!({"oneOf": [{"type": "integer"}, {"type": "string"}]}),
        Kind::Message(name) => reference(name),
    };

    match field.shape {
        Shape::One => item,
        Shape::List => json!({"type": "array", "items": item}),
        Shape::Map => json!({"type": "object", "additionalProperties": item}),
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn content(schema: &Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use regex::Regex;

    use super::*;

    #[test]
    fn the_document_has_every_binding_once_and_no_dangling_reference() {
        let document = document();
        let paths = document["paths"].as_object().unwrap();
        let operations = paths.values().flat_map(|path| path.as_object().unwrap().values());
        let ids: BTreeSet<_> =
            operations.map(|operation| operation["operationId"].to_string()).collect();
        assert_eq!(ids.len(), routes().iter().map(|route| route.bindings.len()).sum::<usize>());

        let parameter = Regex::new(r"\{[^}]*\}").unwrap();
        let shapes: BTreeSet<_> =
            paths.keys().map(|path| parameter.replace_all(path, "*")).collect();
        assert_eq!(shapes.len(), paths.len(), "two paths differ only in a parameter's name");

        for found in Regex::new("\"#(/[^\"]*)\"").unwrap().captures_iter(&document.to_string()) {
            assert!(document.pointer(&found[1]).is_some(), "{}", &found[1]);
        }
    }
}
