//! The variables of one moment. Each language's copy is made once, and only if it is needed.

use std::cell::{OnceCell, RefCell, RefMut};
use std::ops::Range;

use argosy_scripts::rhai::Variables;
use argosy_scripts::{gotemplate, tera};
use serde_json::Value;

use super::{Facts, Revisions, go};
use crate::message::{Destination, SubjectKind};
use crate::settings::Settings;

/// Which of the costly variables a script or template names.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "a set of independent flags")]
pub(crate) struct Uses {
    pub previous: bool,
    pub project: bool,
    pub commit: bool,
    pub synced_commit: bool,
    pub recipient: bool,
}

impl Uses {
    pub fn note(&mut self, code: &str) {
        for path in code.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.')) {
            match path.split('.').next().unwrap_or_default() {
                "previous" => self.previous = true,
                "appProject" => self.project = true,
                "commit" => self.commit = true,
                "synced_commit" => self.synced_commit = true,
                "recipient" | "serviceName" | "serviceType" => self.recipient = true,
                _ => {}
            }
        }
    }
}

/// Where a template has code rather than text.
pub(crate) fn tags(template: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let opening = [("{{", "}}"), ("{%", "%}")]
            .map(|(open, close)| Some((template[from..].find(open)?, close)));
        let (distance, closing) = opening.into_iter().flatten().min()?;
        let start = from + distance + 2;
        from = template[start..].find(closing).map_or(template.len(), |length| start + length);
        Some(start..from)
    })
}

type Lazy<'a> = &'a dyn Fn() -> Value;

pub(crate) struct Scope<'a> {
    settings: &'a Settings,
    kind: SubjectKind,
    subject: &'a Value,
    /// A digest's or report's subjects, and what they have in common.
    many: Option<(&'a [Value], &'a Value)>,
    previous: Lazy<'a>,
    project: Lazy<'a>,
    rhai: OnceCell<RefCell<(Variables, Uses)>>,
    tera: OnceCell<tera::Context>,
}

impl<'a> Scope<'a> {
    pub fn of_one(
        settings: &'a Settings,
        kind: SubjectKind,
        subject: &'a Value,
        previous: Lazy<'a>,
        project: Lazy<'a>,
    ) -> Self {
        Self {
            settings,
            kind,
            subject,
            many: None,
            previous,
            project,
            rhai: OnceCell::new(),
            tera: OnceCell::new(),
        }
    }

    /// The first of them is also there as the one subject.
    pub fn of_many(
        settings: &'a Settings,
        kind: SubjectKind,
        subjects: &'a [Value],
        by: &'a Value,
    ) -> Self {
        let first = subjects.first().unwrap_or(&Value::Null);
        Self {
            many: Some((subjects, by)),
            ..Self::of_one(settings, kind, first, &|| Value::Null, &|| Value::Null)
        }
    }

    pub fn subject(&self) -> &Value {
        self.subject
    }

    fn optional(&self, uses: Uses, to: &Destination) -> Vec<(&'static str, Value)> {
        let commit = |place: Revisions| Facts::current().commit_value(place.first(self.subject));
        let kind =
            || self.settings.services.get(&to.service).map(|service| service.kind.name).into();
        let all: [(bool, &str, Lazy); 7] = [
            (uses.previous, "previous", self.previous),
            (uses.project, "appProject", self.project),
            (uses.commit, "commit", &|| commit(Revisions::Compared)),
            (uses.synced_commit, "synced_commit", &|| commit(Revisions::Synced)),
            (uses.recipient, "recipient", &|| to.recipient.as_str().into()),
            (uses.recipient, "serviceName", &|| to.service.as_str().into()),
            (uses.recipient, "serviceType", &kind),
        ];
        all.into_iter().filter(|(used, ..)| *used).map(|(_, name, value)| (name, value())).collect()
    }

    pub fn rhai(&self, uses: Uses, to: &Destination) -> RefMut<'_, Variables> {
        let shared = self.rhai.get_or_init(|| {
            let always =
                [(self.kind.variable(), self.subject), ("context", &self.settings.context)];
            RefCell::new((Variables::new(&always), Uses::default()))
        });
        let mut borrowed = shared.borrow_mut();
        let (variables, has) = &mut *borrowed;
        let lacking = Uses {
            previous: uses.previous && !has.previous,
            project: uses.project && !has.project,
            ..uses
        };

        for (name, value) in self.optional(lacking, to) {
            variables.set(name, &value);
        }

        (has.previous, has.project) = (has.previous || uses.previous, has.project || uses.project);
        RefMut::map(borrowed, |(variables, _)| variables)
    }

    pub fn tera(&self, uses: Uses, to: &Destination) -> tera::Context {
        let mut context = self.tera.get_or_init(|| self.tera_base()).clone();
        for (name, value) in self.optional(uses, to) {
            context.insert(name, &value);
        }
        context
    }

    fn tera_base(&self) -> tera::Context {
        let mut context = tera::Context::new();
        context.insert(self.kind.variable(), self.subject);
        context.insert("context", &self.settings.context);
        context.insert("secrets", &self.settings.secrets);
        context.insert("link", &self.link());

        if let Some((subjects, by)) = self.many {
            context.insert(self.kind.list_variable(), subjects);
            context.insert("by", by);
        }
        context
    }

    /// The subject's page, if the address of the web pages is known.
    fn link(&self) -> String {
        let Some(base) = self.settings.context["argocdUrl"].as_str().filter(|url| !url.is_empty())
        else {
            return String::new();
        };

        let [namespace, name] = ["namespace", "name"]
            .map(|key| self.subject["metadata"][key].as_str().unwrap_or_default());
        match (self.many, self.kind) {
            (Some(_), _) => base.to_owned(),
            (_, SubjectKind::Application) => {
                format!("{}/applications/{namespace}/{name}", base.trim_end_matches('/'))
            }
            (_, SubjectKind::ApplicationSet) => {
                format!("{}/applicationsets/{namespace}/{name}", base.trim_end_matches('/'))
            }
        }
    }

    /// Made anew each time, because a Go template can change its data.
    pub fn go(&self, to: &Destination) -> gotemplate::Value {
        use gotemplate::Value as Go;
        let context = Go::from(&self.settings.context).with_string_map_at(&[]);
        context.insert("notificationType", to.service.as_str().into());

        let data = Go::map([
            (self.kind.variable(), self.subject.into()),
            ("appProject", (&(self.project)()).into()),
            ("context", context),
            ("secrets", (&self.settings.secrets).into()),
            ("recipient", to.recipient.as_str().into()),
            // Argo CD puts the service's name here.
            ("serviceType", to.service.as_str().into()),
        ]);

        for (name, package) in go::packages(self.subject) {
            data.insert(name, package);
        }

        if let Some((subjects, by)) = self.many {
            data.insert(self.kind.list_variable(), Go::list(subjects));
            data.insert("by", by.into());
        }
        data
    }
}
