//! The `p` and `g` lines of a policy.

use std::collections::HashMap;

use argosy_model::AppProject;
use argosy_model::glob::Glob;
use regex::Regex;

use super::Request;

const PROJECT_ACTIONS: [&str; 8] =
    ["get", "create", "update", "delete", "sync", "override", "action", "*"];
/// What a project's own roles can grant.
const PROJECT_RESOURCES: [&str; 6] =
    ["applications", "applicationsets", "clusters", "exec", "logs", "repositories"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {problem}")]
pub struct PolicyError {
    pub key: String,
    pub problem: String,
}

#[derive(Clone, Copy, Default)]
pub(super) enum MatchMode {
    #[default]
    Glob,
    Regex,
}

#[derive(Default)]
pub(super) struct Rules {
    by_subject: HashMap<String, Vec<Rule>>,
    roles: HashMap<String, Vec<String>>,
}

pub(super) struct Rule {
    resource: Pattern,
    action: Pattern,
    object: Pattern,
    pub allows: bool,
}

enum Pattern {
    Any,
    Exact(String),
    Glob(Glob),
    Regex(Regex),
}

impl Rules {
    /// The project's roles. One with a bad line grants nothing, since that line may be a denial.
    pub fn of_project(project: &AppProject, mode: MatchMode) -> Self {
        let name = &project.metadata.name;
        let mut rules = Self::default();
        for role in &project.spec.roles {
            let subject = format!("proj:{name}:{}", role.name);
            let parsed = role.policies.iter().map(|line| project_rule(line, name, mode));
            match parsed.collect::<Result<Vec<_>, _>>() {
                Ok(parsed) => {
                    rules.push(&subject, Rule::reading_project(name));
                    for (subject, rule) in parsed {
                        rules.push(&subject, rule);
                    }
                }
                Err(problem) => tracing::error!(role = subject, problem, "ignoring a project role"),
            }
            for group in &role.groups {
                rules.assign(group.trim().trim_matches('"'), &subject);
            }
        }

        rules
    }

    pub fn add_lines(&mut self, text: &str, mode: MatchMode) -> Result<(), String> {
        for (index, line) in text.lines().map(str::trim).enumerate() {
            if !line.is_empty() && !line.starts_with('#') {
                self.add(line, mode).map_err(|problem| format!("line {}: {problem}", index + 1))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, line: &str, mode: MatchMode) -> Result<(), String> {
        match columns(line)?.as_slice() {
            [kind, subject, role] if kind == "g" => self.assign(subject, role),
            [kind, subject, rest @ ..] if kind == "p" => {
                self.push(subject, Rule::parse(rest, mode)?);
            }
            _ => return Err("expected `g, SUBJECT, ROLE` or a `p` rule".to_owned()),
        }

        Ok(())
    }

    fn push(&mut self, subject: &str, rule: Rule) {
        self.by_subject.entry(subject.to_owned()).or_default().push(rule);
    }

    fn assign(&mut self, subject: &str, role: &str) {
        self.roles.entry(subject.to_owned()).or_default().push(role.to_owned());
    }

    pub fn of(&self, subject: &str) -> &[Rule] {
        self.by_subject.get(subject).map_or(&[], Vec::as_slice)
    }

    pub fn roles_of(&self, subject: &str) -> &[String] {
        self.roles.get(subject).map_or(&[], Vec::as_slice)
    }
}

impl Rule {
    fn parse(columns: &[String], mode: MatchMode) -> Result<Self, String> {
        let [resource, action, object, effect] = columns else {
            return Err("expected `p, SUBJECT, RESOURCE, ACTION, OBJECT, EFFECT`".to_owned());
        };
        if effect != "allow" && effect != "deny" {
            return Err(format!("the effect must be allow or deny, not {effect:?}"));
        }

        Ok(Self {
            resource: Pattern::parse(resource, mode)?,
            action: Pattern::parse(action, mode)?,
            object: Pattern::parse(object, mode)?,
            allows: effect == "allow",
        })
    }

    fn reading_project(name: &str) -> Self {
        let [resource, action, object] =
            [super::PROJECTS, "get", name].map(|word| Pattern::Exact(word.to_owned()));
        Self { resource, action, object, allows: true }
    }

    pub fn matches(&self, request: Request) -> bool {
        self.resource.matches(request.resource)
            && self.action.matches(request.action)
            && self.object.matches(request.object)
    }
}

impl Pattern {
    fn parse(text: &str, mode: MatchMode) -> Result<Self, String> {
        let parsed = match mode {
            _ if text == "*" => Ok(Self::Any),
            MatchMode::Glob if !text.contains(['*', '?', '[', '{', '\\']) => {
                Ok(Self::Exact(text.to_owned()))
            }
            MatchMode::Glob => Glob::new(text).map(Self::Glob).map_err(|error| error.to_string()),
            MatchMode::Regex => {
                Regex::new(text).map(Self::Regex).map_err(|error| error.to_string())
            }
        };
        parsed.map_err(|problem| format!("bad pattern {text:?}: {problem}"))
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(exact) => exact == text,
            Self::Glob(glob) => glob.matches(text),
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

fn project_rule(line: &str, project: &str, mode: MatchMode) -> Result<(String, Rule), String> {
    match columns(line)?.as_slice() {
        [kind, subject, rest @ ..]
            if kind == "p" && subject.starts_with(&format!("proj:{project}:")) =>
        {
            Ok((subject.clone(), Rule::parse(rest, mode)?))
        }
        _ => Err(format!("expected `p, proj:{project}:ROLE, RESOURCE, ACTION, OBJECT, EFFECT`")),
    }
}

/// Whether a line may be stored among the policies of a project's role.
pub(crate) fn check_project_rule(line: &str, project: &str, role: &str) -> Result<(), String> {
    let (subject, _) = project_rule(line, project, MatchMode::Glob)?;
    let columns = columns(line)?;
    let column = |index: usize| columns.get(index).map_or("", String::as_str);
    if subject != format!("proj:{project}:{role}") {
        Err(format!("the subject must be proj:{project}:{role}"))
    } else if !PROJECT_RESOURCES.contains(&column(2)) {
        Err(format!("the resource must be one of {}", PROJECT_RESOURCES.join(", ")))
    } else if !is_project_action(column(3)) {
        Err(format!("the action must be one of {}", PROJECT_ACTIONS.join(", ")))
    } else if !column(4).starts_with(&format!("{project}/")) {
        Err(format!("the object must start with {project}/"))
    } else {
        Ok(())
    }
}

fn is_project_action(action: &str) -> bool {
    let verb = action.split_once('/').map_or(action, |(verb, _)| verb);
    PROJECT_ACTIONS.contains(&verb)
}

/// One line of CSV. Quotes keep the commas of an LDAP group's name in one column.
fn columns(line: &str) -> Result<Vec<String>, String> {
    let (mut columns, mut column, mut quoted) = (Vec::new(), String::new(), false);
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if quoted && characters.next_if_eq(&'"').is_some() => column.push('"'),
            '"' => quoted = !quoted,
            ',' if !quoted => columns.push(std::mem::take(&mut column)),
            _ => column.push(character),
        }
    }

    if quoted {
        return Err("a quote is not closed".to_owned());
    }

    columns.push(column);
    Ok(columns.iter().map(|column| column.trim().to_owned()).collect())
}
