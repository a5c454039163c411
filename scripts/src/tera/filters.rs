//! Filters beyond Tera's own.

use ::tera::{Error, Kwargs, State, Tera, TeraResult, Value};
use serde_json::Value as Json;
use tera_contrib::{base64, dates, regex, urlencode};

use super::{ESCAPE, Markup};

pub(super) fn register(tera: &mut Tera) {
    tera.register_filter("json_encode", json_encode);
    tera.register_filter("escape_html", escape_html);
    tera.register_filter("newlines_to_br", newlines_to_br);
    tera.register_filter("first_line", |text: &str, _: Kwargs, _: &State| {
        text.lines().next().unwrap_or_default().to_owned()
    });
    tera.register_filter("b64_encode", base64::b64_encode);
    tera.register_filter("b64_decode", base64::b64_decode);
    tera.register_filter("urlencode", urlencode::urlencode);
    tera.register_filter("urlencode_strict", urlencode::urlencode_strict);
    tera.register_filter("striptags", regex::striptags);
    tera.register_filter("regex_replace", regex::RegexReplace::default());
    tera.register_filter("date", dates::date);
    tera.register_test("matching", regex::Matching::default());
    tera.register_test("before", dates::is_before);
    tera.register_test("after", dates::is_after);
    tera.register_function("now", dates::now);
}

/// In a JSON field the result is part of the document; anywhere else it is data like any other.
#[expect(clippy::needless_pass_by_value, reason = "Tera passes arguments by value")]
fn json_encode(value: &Value, arguments: Kwargs, _: &State) -> TeraResult<Value> {
    let escape = ESCAPE.get();
    let mut json = serde_json::to_value(value).map_err(Error::message)?;
    if escape.in_json {
        escape_strings(&mut json, escape.markup);
    }

    let pretty = arguments.get::<bool>("pretty")?.unwrap_or_default();
    let text = if pretty { format!("{json:#}") } else { json.to_string() };
    Ok(if escape.in_json { Value::safe_string(&text) } else { Value::from(text) })
}

fn escape_strings(json: &mut Json, markup: Markup) {
    match json {
        Json::String(text) => *text = markup.apply(text).into_owned(),
        Json::Array(items) => items.iter_mut().for_each(|item| escape_strings(item, markup)),
        Json::Object(map) => map.values_mut().for_each(|item| escape_strings(item, markup)),
        _ => {}
    }
}

/// Does not escape twice where the field is HTML already.
fn escape_html(text: &str, _: Kwargs, _: &State) -> Value {
    as_html(&Markup::Html.apply(text))
}

fn newlines_to_br(value: &Value, _: Kwargs, state: &State) -> TeraResult<Value> {
    let in_html = ESCAPE.get().markup == Markup::Html;
    let text = if in_html { state.escape_if_needed(value)? } else { value.to_string() };
    Ok(as_html(&text.replace("\r\n", "\n").replace('\n', "<br>")))
}

fn as_html(html: &str) -> Value {
    if ESCAPE.get().markup == Markup::Html { Value::safe_string(html) } else { Value::from(html) }
}
