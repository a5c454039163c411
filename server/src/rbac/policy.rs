//! Judges one request. No I/O.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Weak};

use argosy_model::{AppProject, yaml};
use parking_lot::Mutex;

use super::rules::{MatchMode, PolicyError, Rules};
use crate::auth::{Caller, Origin};

const ADMIN_ROLE: &str = "role:admin";

static BUILT_IN: LazyLock<Rules> = LazyLock::new(|| {
    let readable = "accounts applications applicationsets certificates clusters gpgkeys logs \
                    projects repositories write-repositories";
    let mut lines = vec!["p, role:admin, *, *, *, allow".to_owned()];
    lines.push("g, role:admin, role:readonly".to_owned());
    lines
        .extend(readable.split(' ').map(|name| format!("p, role:readonly, {name}, get, *, allow")));
    let mut rules = Rules::default();
    rules.add_lines(&lines.join("\n"), MatchMode::Glob).map(|()| rules).unwrap_or_default()
});

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub resource: &'a str,
    pub action: &'a str,
    pub object: &'a str,
}

/// The default has only the built-in roles.
#[derive(Default)]
pub struct Policy {
    rules: Rules,
    default_role: String,
    mode: MatchMode,
    scopes: Option<Vec<String>>,
    project_rules: Mutex<HashMap<String, ProjectRules>>,
}

struct ProjectRules {
    from: Weak<AppProject>,
    rules: Arc<Rules>,
}

impl<'a> Request<'a> {
    /// The project whose roles have a say.
    pub fn project(self) -> Option<&'a str> {
        match self.resource {
            "projects" => Some(self.object),
            "applications" | "applicationsets" | "clusters" | "exec" | "logs" | "repositories" => {
                self.object.split_once('/').map(|(project, _)| project)
            }
            _ => None,
        }
    }
}

impl Policy {
    /// Reads the data of `argocd-rbac-cm`.
    pub fn parse(data: &BTreeMap<String, String>) -> Result<Self, PolicyError> {
        let setting = |key| data.get(key).map_or("", |value| value.trim());
        let mode = match setting("policy.matchMode") {
            "" | "glob" => MatchMode::Glob,
            "regex" => MatchMode::Regex,
            _ => return Err(error("policy.matchMode", "expected glob or regex".to_owned())),
        };

        let mut rules = Rules::default();
        for (key, text) in data {
            if key.starts_with("policy.") && key.rsplit('.').next() == Some("csv") {
                rules.add_lines(text, mode).map_err(|problem| error(key, problem))?;
            }
        }

        let default_role = setting("policy.default").to_owned();
        Ok(Self {
            rules,
            default_role,
            mode,
            scopes: scopes(setting("scopes"))?,
            ..Self::default()
        })
    }

    /// The claims of an ID token that name the caller's groups.
    pub fn scopes(&self) -> Vec<&str> {
        let configured = self.scopes.as_ref();
        configured
            .map_or_else(|| vec!["groups"], |scopes| scopes.iter().map(String::as_str).collect())
    }

    /// `project` is the one that [`Request::project`] names, if it exists.
    pub fn allows(
        &self,
        caller: &Caller,
        request: Request,
        project: Option<&Arc<AppProject>>,
    ) -> bool {
        let of_project = project.and_then(|project| self.rules_of(project));
        let layers = [Some(&*BUILT_IN), Some(&self.rules), of_project.as_deref()];
        let judge = Judge { layers: layers.into_iter().flatten().collect(), request };
        if !self.default_role.is_empty() && judge.allows(vec![&self.default_role]) {
            return true;
        }

        let subject = caller.subject.as_str();
        match &caller.origin {
            Origin::Anonymous => false,
            Origin::Trusted => true,
            Origin::Account(_) if subject == "admin" => judge.allows(vec![subject, ADMIN_ROLE]),
            Origin::Account(_) => judge.allows(vec![subject]),
            Origin::ProjectRole { project: own, .. } => {
                let elsewhere = project.is_some_and(|project| project.metadata.name != *own);
                !elsewhere && judge.allows(vec![subject])
            }
            Origin::Provider => {
                let groups = caller.groups.iter().map(String::as_str);
                let mut names = groups.filter(|group| judge.has_a_role(group)).chain([subject]);
                // Whoever can name a group at the provider must not be able to name a role.
                names.any(|name| !is_role(name) && judge.allows(vec![name]))
            }
        }
    }

    fn rules_of(&self, project: &Arc<AppProject>) -> Option<Arc<Rules>> {
        if project.spec.roles.is_empty() {
            return None;
        }

        let mut cache = self.project_rules.lock();
        let known = cache.get(&project.metadata.name);
        if let Some(known) = known.filter(|known| known.from.as_ptr() == Arc::as_ptr(project)) {
            return Some(Arc::clone(&known.rules));
        }

        let rules = Arc::new(Rules::of_project(project, self.mode));
        cache.retain(|_, known| known.from.strong_count() > 0);
        let parsed = ProjectRules { from: Arc::downgrade(project), rules: Arc::clone(&rules) };
        cache.insert(project.metadata.name.clone(), parsed);
        Some(rules)
    }
}

struct Judge<'a> {
    layers: Vec<&'a Rules>,
    request: Request<'a>,
}

impl<'a> Judge<'a> {
    fn allows(&self, mut subjects: Vec<&'a str>) -> bool {
        let (mut next, mut allowed) = (0, false);
        while let Some(&subject) = subjects.get(next) {
            next += 1;
            for &rules in &self.layers {
                for rule in rules.of(subject).iter().filter(|rule| rule.matches(self.request)) {
                    if !rule.allows {
                        return false;
                    }
                    allowed = true;
                }
                for role in rules.roles_of(subject) {
                    if !subjects.contains(&role.as_str()) {
                        subjects.push(role);
                    }
                }
            }
        }

        allowed
    }

    fn has_a_role(&self, group: &str) -> bool {
        self.layers.iter().any(|rules| !rules.roles_of(group).is_empty())
    }
}

fn is_role(name: &str) -> bool {
    name.starts_with("role:") || name.starts_with("proj:")
}

fn scopes(text: &str) -> Result<Option<Vec<String>>, PolicyError> {
    if text.is_empty() {
        return Ok(None);
    }
    let parsed = yaml::read::<Vec<String>>(text).or_else(|_| yaml::read(text).map(|one| vec![one]));
    parsed.map(Some).map_err(|_| error("scopes", "expected a list of claims".to_owned()))
}

fn error(key: &str, problem: String) -> PolicyError {
    PolicyError { key: key.to_owned(), problem }
}
