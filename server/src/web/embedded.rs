//! The templates, styles and scripts, which are part of the binary.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tera::{Context, Kwargs, State, Tera, TeraResult};

use super::query::Query;
use crate::error::{Code, Outcome};

/// A path below this folder, and the file's text.
type File = (&'static str, &'static str);

macro_rules! files {
    ($folder:literal: $($name:literal)*) => {
        &[$((concat!($folder, $name), include_str!(concat!($folder, $name)))),*]
    };
}

const TEMPLATES: &[File] = files!("templates/":
    "layout.html" "icons.html" "parts.html" "grid.html" "listing.html" "error.html" "login.html" "fleet.html"
    "set.html" "applications.html" "new.html" "deliveries.html" "playground.html" "clusters.html"
    "repositories.html" "projects.html" "releases.html" "application/frame.html" "application/dialogs.html"
    "application/branch.html" "application/tree.html" "application/resource.html" "application/diff.html"
    "application/operation.html" "application/history.html" "application/events.html"
    "application/logs.html" "application/manifest.html" "application/edit.html"
);
const STYLES: &[File] = files!("styles/": "theme.css" "layout.css" "controls.css" "data.css" "fleet.css" "application.css");
const SCRIPTS: &[File] = files!("scripts/":
    "main.js" "live.js" "morph.js" "forms.js" "filters.js" "keys.js" "logs.js" "theme.js" "times.js"
);
const ICON: &str = include_str!("styles/icon.svg");

/// Names the present assets, so that browsers may keep them for ever.
pub(super) static FINGERPRINT: LazyLock<String> = LazyLock::new(|| {
    let texts = STYLES.iter().chain(SCRIPTS).map(|(_, text)| *text).chain([ICON]);
    hex::encode(texts.fold(Sha256::new(), Digest::chain_update).finalize().split_at(6).0)
});

/// A debug build can read the files from a folder, which spares their author a build per edit.
fn draft_folder() -> Option<String> {
    cfg!(debug_assertions).then(|| std::env::var("ARGOSY_WEB_DIR").ok()).flatten()
}

fn read((path, embedded): &File) -> Cow<'static, str> {
    let draft =
        draft_folder().and_then(|folder| std::fs::read_to_string(format!("{folder}/{path}")).ok());
    draft.map_or(Cow::Borrowed(embedded), Cow::Owned)
}

pub(super) async fn serve(Path((fingerprint, name)): Path<(String, String)>) -> Response {
    let script = SCRIPTS.iter().find(|(path, _)| path.strip_prefix("scripts/") == Some(&name));
    let (media_type, text) = match (name.as_str(), script) {
        ("argosy.css", _) => {
            ("text/css; charset=utf-8", STYLES.iter().map(read).collect::<String>().into())
        }
        ("icon.svg", _) => ("image/svg+xml", Cow::Borrowed(ICON)),
        (_, Some(script)) => ("text/javascript; charset=utf-8", read(script)),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };

    // During an upgrade, a page from one version can ask a replica of the other.
    let current = fingerprint == *FINGERPRINT && draft_folder().is_none();
    let keep = if current { "public, max-age=31536000, immutable" } else { "no-store" };
    ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, keep)], text).into_response()
}

/// Renders a whole template, or with `block`, that part of it.
pub(super) fn render(template: &str, block: Option<&str>, data: &Value) -> Outcome<String> {
    static COMPILED: LazyLock<Result<Arc<Tera>, String>> = LazyLock::new(compile);
    let tera = if draft_folder().is_some() { compile() } else { COMPILED.clone() };
    let html = tera.and_then(|tera| {
        let rendered = Context::from_serialize(data).and_then(|context| match block {
            Some(block) => tera.render_block(template, block, &context),
            None => tera.render(template, &context),
        });
        rendered.map_err(|error| error.to_string())
    });

    html.map_err(|error| {
        tracing::error!(template, error, "a page could not be rendered");
        Code::Internal.because("the page could not be rendered; the operator's log has the cause")
    })
}

/// Every name ends in `.html`, which is what makes Tera escape all that a template prints.
fn compile() -> Result<Arc<Tera>, String> {
    let mut tera = Tera::new();
    tera.register_filter("with", with_parameter);
    let sources =
        TEMPLATES.iter().map(|file| (file.0.trim_start_matches("templates/"), read(file)));
    tera.add_raw_templates(sources).map_err(|error| error.to_string())?;
    Ok(Arc::new(tera))
}

/// `search | with(key="sort", value="name")`: a query string with one parameter changed.
#[expect(clippy::needless_pass_by_value, reason = "the signature of a Tera filter")]
fn with_parameter(search: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let query = Query::parse(search.trim_start_matches('?').as_bytes());
    Ok(query.with(arguments.must_get("key")?, arguments.must_get("value")?).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_compile_and_cannot_print_data_as_markup() {
        compile().unwrap();
        for (path, text) in TEMPLATES {
            assert!(path.contains(".html") && !text.contains("| safe"), "{path}");
        }
    }
}
