//! One condition and one text, on one Application.

use argosy_scripts::tera::Escape;
use serde_json::Value;

use super::spelling::Speller;
use crate::language::{Scope, Uses, sandbox, tera};
use crate::message::{Destination, SubjectKind};
use crate::settings::Settings;

#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    pub fired: Result<bool, String>,
    pub message: Result<String, String>,
}

pub(crate) fn trial(
    settings: &Settings,
    app: &Value,
    project: &Value,
    when: &str,
    template: &str,
) -> Trial {
    let (mut uses, to, previous) = (Uses::default(), Destination::new("", ""), || app.clone());
    uses.note(when);
    uses.note(template);

    let project = || project.clone();
    let scope = Scope::of_one(settings, SubjectKind::Application, app, &previous, &project);
    let fired = sandbox()
        .compile_with(&settings.library, when)
        .and_then(|script| script.test_in(&scope.rhai(uses, &to)));
    let mut context = scope.tera(uses, &to);
    context.remove("secrets");

    let message =
        tera().compile(template).and_then(|template| template.render(&context, Escape::NONE));
    let misspelt = Speller::new().mistakes(when, false).into_iter().next();

    Trial {
        fired: misspelt.map_or_else(|| fired.map_err(|error| error.to_string()), |(_, it)| Err(it)),
        message: message.map_err(|error| error.to_string()),
    }
}
