//! Tera, the language of message templates.
//!
//! Tera has no limits of its own. Here output is capped and every loop watches a deadline. What a
//! template prints is escaped for the place it is going to, which the caller names at each render.

mod escape;
mod filters;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cell::Cell;
use std::io;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

pub use ::tera::{Context, Error, Kwargs, State, Tera, TeraResult, Value};
pub use escape::{Escape, Markup};
use regex::{Captures, Regex};

/// The most that one template may print, in bytes.
pub const MAX_OUTPUT: usize = 256 * 1024;
const MAX_TIME: Duration = Duration::from_secs(2);
const NAME: &str = "template";

thread_local! {
    // Tera's escape hook is a plain function pointer, so a render's settings cannot be captured.
    static ESCAPE: Cell<Escape> = const { Cell::new(Escape::NONE) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}{}", position.map(|(line, column)| format!(" (line {line}, column {column})")).unwrap_or_default())]
pub struct TemplateError {
    pub message: String,
    /// Line and column, from 1.
    pub position: Option<(usize, usize)>,
}

impl From<Error> for TemplateError {
    fn from(error: Error) -> Self {
        match error.kind() {
            ::tera::ErrorKind::SyntaxError(report) | ::tera::ErrorKind::RenderingError(report) => {
                let position = (report.span().start_line, report.span().start_col + 1);
                Self { message: report.message().to_owned(), position: Some(position) }
            }
            _ => Self::from_report(&error.to_string()),
        }
    }
}

impl TemplateError {
    /// Unknown filters and functions come only as a printed report: a headline, then `--> name:line:column`.
    fn from_report(report: &str) -> Self {
        let headline = report.lines().next().unwrap_or_default();
        let position = report.split_once(&format!("--> {NAME}:")).and_then(|(_, rest)| {
            let (line, column) = rest.lines().next()?.split_once(':')?;
            Some((line.parse().ok()?, column.trim().parse().ok()?))
        });
        Self { message: headline.trim_start_matches("error: ").to_owned(), position }
    }
}

/// The filters and functions that templates may use.
pub struct Engine(Tera);

impl Default for Engine {
    fn default() -> Self {
        Self::with(|_| {})
    }
}

impl Engine {
    pub fn with(register: impl FnOnce(&mut Tera)) -> Self {
        let mut tera = Tera::new();
        tera.autoescape_on([NAME]);
        tera.set_escape_fn(|text, out| out.write_all(ESCAPE.get().apply(text).as_bytes()));
        tera.register_function("watch_deadline", watch_deadline);
        filters::register(&mut tera);
        register(&mut tera);
        Self(tera)
    }

    pub fn compile(&self, text: &str) -> Result<Template, TemplateError> {
        if !["{{", "{%", "{#"].iter().any(|opening| text.contains(opening)) {
            return Ok(Template(Body::Literal(text.into())));
        }

        let mut tera = self.0.clone();
        // As written first, so that an error's column is the author's.
        tera.add_raw_template(NAME, text)?;
        if let Cow::Owned(guarded) = guard_loops(text) {
            tera.add_raw_template(NAME, &guarded)?;
        }

        Ok(Template(Body::Compiled(Arc::new(tera))))
    }
}

#[derive(Clone)]
pub struct Template(Body);

#[derive(Clone)]
enum Body {
    Literal(Arc<str>),
    Compiled(Arc<Tera>),
}

impl Template {
    pub fn render(&self, context: &Context, escape: Escape) -> Result<String, TemplateError> {
        let tera = match &self.0 {
            Body::Literal(text) => return Ok(text.to_string()),
            Body::Compiled(tera) => tera,
        };
        ESCAPE.set(escape);
        DEADLINE.set(Some(Instant::now() + MAX_TIME));

        let mut output = Capped::default();
        let result = tera.render_to(NAME, context, &mut output);
        if output.overflowed {
            let message = format!("the template prints more than {MAX_OUTPUT} bytes");
            return Err(TemplateError { message, position: None });
        }

        result?;
        Ok(String::from_utf8_lossy(&output.bytes).into_owned())
    }
}

/// Makes each turn of each loop look at the deadline.
fn guard_loops(text: &str) -> Cow<'_, str> {
    static TURN_ENDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let verbatim = r"\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw|\{\{.*?\}\}|\{#.*?#\}";
        Regex::new(&format!(r"(?s){verbatim}|\{{%(-?)\s*(endfor|continue)")).ok()
    });
    let Some(turn_ends) = TURN_ENDS.as_ref().filter(|_| text.contains("endfor")) else {
        return Cow::Borrowed(text);
    };

    turn_ends.replace_all(text, |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(trim), Some(tag)) => {
            let (trim, tag) = (trim.as_str(), tag.as_str());
            format!("{{%{trim} if watch_deadline() %}}{{% endif %}}{{% {tag}")
        }
        _ => found[0].to_owned(),
    })
}

fn watch_deadline(_: Kwargs, _: &State) -> TeraResult<bool> {
    match DEADLINE.get() {
        Some(deadline) if Instant::now() > deadline => {
            Err(Error::message(format!("the template ran for more than {MAX_TIME:?}")))
        }
        _ => Ok(false),
    }
}

#[derive(Default)]
struct Capped {
    bytes: Vec<u8>,
    overflowed: bool,
}

impl io::Write for Capped {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        self.overflowed |= self.bytes.len() + more.len() > MAX_OUTPUT;
        if self.overflowed {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.extend_from_slice(more);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
