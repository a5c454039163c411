//! Prints a Go template as Tera. What has no sure counterpart is refused rather than guessed.

use argosy_scripts::gotemplate::syntax::{Branch, Command, Node, Operand, Pipeline, Term};
use argosy_scripts::gotemplate::{Template, Value};

use super::forms::FORMS;
use crate::expr::fill;
use crate::language::go_layout;
use crate::settings::go_options;

const MAX_DEPTH: usize = 32;
const MAX_LENGTH: usize = 64 * 1024;
const VARIABLES: [&str; 5] = ["app", "appProject", "context", "secrets", "recipient"];
const ALWAYS_THERE: [&str; 9] = [
    "app",
    "app.metadata",
    "app.spec",
    "app.metadata.name",
    "app.metadata.namespace",
    "app.spec.project",
    "context",
    "recipient",
    "serviceName",
];

type Converted<T> = Result<T, String>;

/// A Tera expression.
#[derive(Clone)]
struct Tera {
    text: String,
    /// It can stand anywhere without parentheses, and be followed by a field.
    is_path: bool,
    may_be_missing: bool,
}

impl Tera {
    fn path(text: String) -> Self {
        Self { may_be_missing: !ALWAYS_THERE.contains(&text.as_str()), is_path: true, text }
    }

    fn computed(text: String) -> Self {
        Self { text, is_path: false, may_be_missing: false }
    }

    fn literal(text: String) -> Self {
        Self { text, is_path: true, may_be_missing: false }
    }

    fn operand(&self) -> String {
        if self.is_path { self.text.clone() } else { format!("({})", self.text) }
    }

    fn field(self, name: &str) -> Converted<Self> {
        match name {
            "UTC" | "Local" => Ok(self),
            "Author" | "Message" | "Tags" | "Date" => self.field(&name.to_lowercase()),
            _ if !self.is_path => {
                Ok(Self::computed(format!("{} | get(key={name:?})", self.operand())))
            }
            _ if name.starts_with(char::is_uppercase) && !is_map(&self.text) => {
                Err(format!(".{name} has no counterpart"))
            }
            _ => Ok(Self::path(format!("{}{}.{name}", self.text, self.mark()))),
        }
    }

    fn item(&self, key: &Self) -> Self {
        let text = format!("{}{}[{}]", self.operand(), self.mark(), key.text);
        if self.is_path { Self::path(text) } else { Self::computed(text) }
    }

    fn mark(&self) -> &str {
        if self.may_be_missing { "?" } else { "" }
    }
}

fn is_map(path: &str) -> bool {
    ["labels", "annotations", "context", "secrets"].iter().any(|map| path.ends_with(map))
}

pub(super) fn to_tera(text: &str) -> Converted<String> {
    let template = Template::parse(text, &go_options()).map_err(|error| error.to_string())?;
    Place { dot: None, depth: 0 }.nodes(&template.tree().body)
}

/// Where in the template a node stands.
#[derive(Clone)]
struct Place {
    /// The Tera variable that `.` is, unless it is the root.
    dot: Option<String>,
    depth: usize,
}

fn variable(go: &str) -> String {
    format!("my_{}", go.trim_start_matches('$'))
}

/// A brace that Tera would take for the start of a tag is printed by one.
fn text(raw: &str) -> String {
    let escaped = |(at, c): (usize, char)| match (c, raw[at..].chars().nth(1)) {
        ('{', None | Some('{' | '%' | '#')) => r#"{{ "{" }}"#.to_owned(),
        _ => c.to_string(),
    };
    raw.char_indices().map(escaped).collect()
}

fn print(value: &Tera) -> String {
    if value.may_be_missing {
        return format!(r#"{{{{ {} | default(value="<no value>") }}}}"#, value.operand());
    }
    format!("{{{{ {} }}}}", value.text)
}

impl Place {
    fn inside(&self, dot: Option<String>) -> Converted<Self> {
        let within_limit = self.depth < MAX_DEPTH;
        within_limit
            .then(|| Self { dot, depth: self.depth + 1 })
            .ok_or_else(|| "it is nested too deeply".to_owned())
    }

    fn nodes(&self, nodes: &[Node]) -> Converted<String> {
        nodes.iter().map(|node| self.node(node)).collect()
    }

    fn node(&self, node: &Node) -> Converted<String> {
        match node {
            Node::Text { text: raw, .. } => Ok(text(raw)),
            Node::Action(pipeline) => self.action(pipeline),
            Node::If(branch) => self.choice(branch, false),
            Node::With(branch) => self.choice(branch, true),
            Node::Range(branch) => self.range(branch),
            Node::Break => Ok("{% break %}".to_owned()),
            Node::Continue => Ok("{% continue %}".to_owned()),
            Node::Template { name, .. } => Err(format!("`template {name:?}` has no counterpart")),
        }
    }

    fn action(&self, pipeline: &Pipeline) -> Converted<String> {
        if let Some(name) = pipeline.variables.first() {
            let set = if pipeline.assigns || self.dot.is_none() { "set_global" } else { "set" };
            return Ok(format!(
                "{{% {set} {} = {} %}}",
                variable(name),
                self.pipeline(pipeline)?.text
            ));
        }

        match &pipeline.commands[..] {
            [Command { head: Operand { term: Term::Literal(Value::Text(raw)), .. }, .. }] => {
                Ok(text(raw))
            }
            [Command { head: Operand { term: Term::Function(function), .. }, arguments }]
                if function.name == "printf" =>
            {
                self.printf(arguments)
            }
            _ => self.pipeline(pipeline).map(|value| print(&value)),
        }
    }

    /// The format is the author's markup and the arguments are data, so they are printed apart.
    fn printf(&self, arguments: &[Operand]) -> Converted<String> {
        let refusal = || "`printf` converts only with a literal format of %s, %d and %v".to_owned();
        let [Operand { term: Term::Literal(Value::Text(format)), .. }, values @ ..] = arguments
        else {
            return Err(refusal());
        };

        let mut pieces = format.split('%');
        let mut printed = text(pieces.next().unwrap_or_default());
        let mut values = values.iter();
        for piece in pieces {
            let (rest, value) =
                piece.strip_prefix(['s', 'd', 'v']).zip(values.next()).ok_or_else(refusal)?;
            printed.extend([print(&self.operand(value)?), text(rest)]);
        }

        Ok(printed)
    }

    fn otherwise(&self, branch: &Branch) -> Converted<String> {
        let body = self.inside(self.dot.clone())?.nodes(&branch.otherwise)?;
        Ok(if body.is_empty() { body } else { format!("{{% else %}}{body}") })
    }

    fn choice(&self, branch: &Branch, moves_dot: bool) -> Converted<String> {
        let value = self.pipeline(&branch.pipeline)?.text;
        let own = moves_dot.then(|| format!("value{}", self.depth + 1));
        let names = branch.pipeline.variables.iter().map(|name| variable(name)).chain(own.clone());
        let sets =
            names.map(|name| format!("{{% set {name} = {value} %}}")).collect::<Vec<_>>().concat();
        let body = self.inside(own.or(self.dot.clone()))?.nodes(&branch.body)?;
        Ok(format!("{{% if {value} %}}{sets}{body}{}{{% endif %}}", self.otherwise(branch)?))
    }

    fn range(&self, branch: &Branch) -> Converted<String> {
        let (over, names) = (self.pipeline(&branch.pipeline)?, &branch.pipeline.variables);
        let item =
            names.last().map_or_else(|| format!("item{}", self.depth + 1), |name| variable(name));
        let key = names.first().filter(|_| names.len() == 2).map(|name| variable(name));
        let (all, body) = (over.operand(), self.inside(Some(item.clone()))?.nodes(&branch.body)?);
        let opening = match key {
            _ if is_map(&over.text) => {
                let key = key.unwrap_or_else(|| format!("{item}_key"));
                format!(
                    "{{% for {key} in ({all} or {{}}) | keys | sort %}}{{% set {item} = {all}[{key}] %}}"
                )
            }
            Some(index) => {
                format!("{{% for {item} in {all} or [] %}}{{% set {index} = loop.index0 %}}")
            }
            None => format!("{{% for {item} in {all} or [] %}}"),
        };
        Ok(format!("{opening}{body}{}{{% endfor %}}", self.otherwise(branch)?))
    }

    fn pipeline(&self, pipeline: &Pipeline) -> Converted<Tera> {
        let last = pipeline
            .commands
            .iter()
            .try_fold(None, |piped, command| self.command(command, piped).map(Some))?;
        last.ok_or_else(|| "an action is empty".to_owned())
    }

    fn command(
        &self,
        Command { head, arguments }: &Command,
        piped: Option<Tera>,
    ) -> Converted<Tera> {
        let (name, receiver, written) = match (&head.term, &head.fields[..], &arguments[..]) {
            (Term::Function(function), [], [callee, rest @ ..]) if function.name == "call" => {
                (callee.fields.join("."), None, rest)
            }
            (Term::Function(function), [], all) => (function.name.to_owned(), None, all),
            (_, _, []) if piped.is_none() => return self.operand(head),
            (term, [path @ .., method], all) => {
                (format!(".{method}"), Some(self.path(term, path)?), all)
            }
            _ => return Err("only a function takes arguments".to_owned()),
        };

        let written =
            written.iter().map(|argument| self.operand(argument)).collect::<Converted<Vec<_>>>()?;
        let called =
            call(&name, &receiver.into_iter().chain(written).chain(piped).collect::<Vec<_>>())?;
        if called.text.len() > MAX_LENGTH { Err("it is too large".to_owned()) } else { Ok(called) }
    }

    fn operand(&self, operand: &Operand) -> Converted<Tera> {
        self.path(&operand.term, &operand.fields)
    }

    fn path(&self, term: &Term, fields: &[String]) -> Converted<Tera> {
        let start = match (term, &self.dot) {
            (Term::Dot, Some(name)) => Tera::literal(name.clone()),
            (Term::Dot, None) => return from_root(fields),
            (Term::Variable(name), _) if name == "$" => return from_root(fields),
            (Term::Variable(name), _) => Tera::path(variable(name)),
            (Term::Literal(Value::Text(text)), _) => {
                Tera::literal(serde_json::Value::from(&**text).to_string())
            }
            (Term::Literal(Value::Missing), _) => Tera::literal("none".to_owned()),
            (Term::Literal(other), _) => Tera::literal(other.to_string()),
            (Term::Function(function), _) => call(function.name, &[])?,
            (Term::Group(pipeline), _) => self.inside(self.dot.clone())?.pipeline(pipeline)?,
        };
        fields.iter().try_fold(start, |value, name| value.field(name))
    }
}

fn from_root(fields: &[String]) -> Converted<Tera> {
    let (root, rest) = fields.split_first().ok_or("`.` as a whole has no counterpart")?;
    let start = match (root.as_str(), rest) {
        ("serviceType", _) => "serviceName",
        ("context", [only]) if only == "notificationType" => {
            return Ok(Tera::path("serviceName".to_owned()));
        }
        ("time", [name]) if let Some(layout) = go_layout(name) => {
            return Ok(Tera::literal(format!("{layout:?}")));
        }
        (known, _) if VARIABLES.contains(&known) => known,
        _ => return Err(format!(".{} has no counterpart", fields.join("."))),
    };
    rest.iter().try_fold(Tera::path(start.to_owned()), |value, name| value.field(name))
}

fn call(name: &str, arguments: &[Tera]) -> Converted<Tera> {
    let operands: Vec<_> = arguments.iter().map(Tera::operand).collect();
    match (name, arguments) {
        ("and" | "or", _) => Ok(Tera::computed(operands.join(&format!(" {name} ")))),
        ("coalesce", _) => Ok(Tera::computed(operands.join(" or "))),
        ("list", _) => Ok(Tera::computed(format!("[{}]", operands.join(", ")))),
        ("index", [of, keys @ ..]) => Ok(keys.iter().fold(of.clone(), |of, key| of.item(key))),
        ("trunc" | "substr", _) if operands.iter().any(|operand| operand.starts_with('-')) => {
            Err(format!("`{name}` with a negative bound has no counterpart"))
        }
        _ => {
            let form =
                FORMS.iter().find(|(known, count, _)| *known == name && *count == arguments.len());
            form.map(|(.., form)| Tera::computed(fill(form, &operands)))
                .ok_or_else(|| format!("`{name}` has no counterpart"))
        }
    }
}
