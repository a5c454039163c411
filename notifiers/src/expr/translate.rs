//! Prints an `expr` tree as Rhai that a person would not mind maintaining.

use super::ExprError;
use super::functions::{FUNCTIONS, METHODS, fill, time_constant};
use super::parser::{Expr, Node};

/// Forms repeat their arguments, so nesting them multiplies the length.
const MAX_LENGTH: usize = 64 * 1024;
const PACKAGES: [&str; 4] = ["time", "strings", "repo", "sync"];
/// Words that Rhai does not take as a field's name.
const NOT_FIELDS: [&str; 8] = ["Fn", "call", "curry", "debug", "eval", "print", "this", "type_of"];

/// How tightly a piece of Rhai holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loose,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Operand,
}

type Rhai = Result<(String, Binding), ExprError>;

pub(super) fn translate(expr: &Expr, variables: &[&str]) -> Result<String, ExprError> {
    Translator { variables, predicates: 0, locals: Vec::new() }.at(expr, Binding::Loose)
}

struct Translator<'a> {
    variables: &'a [&'a str],
    /// How many predicates enclose this point.
    predicates: usize,
    locals: Vec<String>,
}

fn refuse<T>(expr: &Expr, message: String) -> Result<T, ExprError> {
    Err(ExprError { message, offset: expr.offset })
}

fn quote(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// Rhai's own `?[` does not skip the rest of the chain, as `?.` does.
fn index(of: &str, key: &str, optional: bool) -> String {
    if optional { format!("{of}?.get({key})") } else { format!("{of}[{key}]") }
}

impl Translator<'_> {
    /// In parentheses unless it binds at least that tightly.
    fn at(&self, expr: &Expr, least: Binding) -> Result<String, ExprError> {
        let (text, binding) = self.rhai(expr)?;
        if text.len() > MAX_LENGTH {
            return refuse(expr, "the condition is too large".to_owned());
        }
        Ok(if binding < least { format!("({text})") } else { text })
    }

    fn operand(&self, expr: &Expr) -> Result<String, ExprError> {
        self.at(expr, Binding::Operand)
    }

    fn loose(&self, expr: &Expr) -> Result<String, ExprError> {
        self.at(expr, Binding::Loose)
    }

    fn rhai(&self, expr: &Expr) -> Rhai {
        let operand = match &expr.node {
            Node::Nil => "()".to_owned(),
            Node::Bool(flag) => flag.to_string(),
            Node::Integer(integer) => integer.to_string(),
            Node::Float(float) => format!("{float:?}"),
            Node::Text(text) => quote(text),
            Node::Name(name) => self.name(expr, name)?,
            Node::List(items) => {
                format!(
                    "[{}]",
                    items
                        .iter()
                        .map(|item| self.loose(item))
                        .collect::<Result<Vec<_>, _>>()?
                        .join(", ")
                )
            }
            Node::Map(pairs) => {
                let pair = |(key, value): &(String, Expr)| {
                    Ok(format!("{}: {}", quote(key), self.loose(value)?))
                };
                format!(
                    "#{{{}}}",
                    pairs.iter().map(pair).collect::<Result<Vec<_>, _>>()?.join(", ")
                )
            }
            Node::Not(inner) => return Ok((format!("!{}", self.operand(inner)?), Binding::Prefix)),
            Node::Negate(inner) => {
                return Ok((format!("-{}", self.operand(inner)?), Binding::Prefix));
            }
            Node::Binary(operator, left, right) => return self.binary(operator, left, right),
            Node::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                let (then, otherwise) = (self.loose(then)?, self.loose(otherwise)?);
                let condition = self.at(condition, Binding::Or)?;
                return Ok((
                    format!("if {condition} {{ {then} }} else {{ {otherwise} }}"),
                    Binding::Loose,
                ));
            }
            Node::Let(name, value, body) => {
                let inside = Self {
                    locals: [&self.locals[..], std::slice::from_ref(name)].concat(),
                    ..*self
                };
                let (value, body) = (self.loose(value)?, inside.loose(body)?);
                return Ok((format!("{{ let my_{name} = {value}; {body} }}"), Binding::Loose));
            }
            Node::Member { of, key, optional } => self.member(expr, of, key, *optional)?,
            Node::Slice { of, from, to } => {
                let bound = |bound: &Option<Box<Expr>>| {
                    bound.as_ref().map_or(Ok("()".to_owned()), |it| self.loose(it))
                };
                format!("slice({}, {}, {})", self.loose(of)?, bound(from)?, bound(to)?)
            }
            Node::Call(name, arguments) => {
                self.call(expr, FUNCTIONS, name, &arguments.iter().collect::<Vec<_>>())?
            }
            Node::Method { of, name, arguments } => self.method(expr, of, name, arguments)?,
        };
        Ok((operand, Binding::Operand))
    }

    fn name(&self, expr: &Expr, name: &str) -> Result<String, ExprError> {
        match name {
            "#" | "#index" if self.predicates == 0 => {
                refuse(expr, "this is outside a predicate".to_owned())
            }
            "#" => Ok(self.numbered("item")),
            "#index" => Ok(self.numbered("index")),
            _ if self.locals.iter().any(|local| local == name) => Ok(format!("my_{name}")),
            _ if self.variables.contains(&name) => Ok(name.to_owned()),
            _ => refuse(expr, format!("unknown name `{name}`")),
        }
    }

    fn numbered(&self, name: &str) -> String {
        if self.predicates > 1 { format!("{name}{}", self.predicates) } else { name.to_owned() }
    }

    fn binary(&self, operator: &str, left: &Expr, right: &Expr) -> Rhai {
        use Binding::{And, Comparison, Loose, Operand, Or, Prefix, Product, Sum};
        let infix = |own, left_least, right_least| {
            Ok((
                format!(
                    "{} {operator} {}",
                    self.at(left, left_least)?,
                    self.at(right, right_least)?
                ),
                own,
            ))
        };

        // In `expr` these are false of nil, where Rhai would fail the whole condition.
        let test = |method| {
            Ok((
                format!("({} ?? \"\").{method}({})", self.operand(left)?, self.loose(right)?),
                Operand,
            ))
        };

        match (operator, &right.node) {
            ("||", _) => infix(Or, Or, And),
            ("&&", _) => infix(And, And, Comparison),
            ("+" | "-", _) => infix(Sum, Sum, Product),
            ("*" | "%", _) => infix(Product, Product, Prefix),
            ("??", _) => infix(Loose, Operand, Operand),
            ("/", _) => Ok((
                format!("{} * 1.0 / {}", self.at(left, Product)?, self.operand(right)?),
                Product,
            )),
            ("**", _) => Ok((
                format!("({} * 1.0) ** {}", self.operand(left)?, self.operand(right)?),
                Product,
            )),
            ("..", _) => {
                Ok((format!("numbers({}, {})", self.loose(left)?, self.loose(right)?), Operand))
            }
            ("in", Node::List(_)) => infix(Comparison, Sum, Operand),
            ("in", Node::Binary("..", low, high)) => {
                let (value, low, high) =
                    (self.at(left, Sum)?, self.at(low, Sum)?, self.at(high, Sum)?);
                Ok((format!("{value} >= {low} && {value} <= {high}"), And))
            }
            ("in", _) => Ok((
                format!("{} in ({} ?? [])", self.at(left, Sum)?, self.operand(right)?),
                Comparison,
            )),
            ("contains" | "matches", _) => test(operator),
            ("startsWith", _) => test("starts_with"),
            ("endsWith", _) => test("ends_with"),
            _ => infix(Comparison, Sum, Sum),
        }
    }

    fn package<'e>(&self, expr: &'e Expr) -> Option<&'e str> {
        let Node::Name(name) = &expr.node else { return None };
        (PACKAGES.contains(&name.as_str()) && !self.locals.contains(name)).then_some(name)
    }

    fn member(
        &self,
        expr: &Expr,
        of: &Expr,
        key: &Expr,
        optional: bool,
    ) -> Result<String, ExprError> {
        let mark = if optional { "?" } else { "" };
        let Node::Text(name) = &key.node else {
            return Ok(index(&self.operand(of)?, &self.loose(key)?, optional));
        };

        if let Some(package) = self.package(of) {
            let constant = time_constant(name).filter(|_| package == "time");
            return constant
                .map_or_else(|| refuse(expr, format!("unknown name `{package}.{name}`")), Ok);
        }

        let is_commit = match &of.node {
            Node::Method { name, .. } => name == "GetCommitMetadata",
            Node::Name(name) => self.locals.contains(name),
            _ => false,
        };
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let of = self.operand(of)?;

        Ok(match name.as_str() {
            "Date" if is_commit => format!("parse_time({of}.date)"),
            "Message" | "Author" | "Tags" if is_commit => {
                format!("{of}{mark}.{}", name.to_lowercase())
            }
            _ if is_word && !NOT_FIELDS.contains(&name.as_str()) => format!("{of}{mark}.{name}"),
            _ => index(&of, &quote(name), optional),
        })
    }

    fn method(
        &self,
        expr: &Expr,
        of: &Expr,
        name: &str,
        arguments: &[Expr],
    ) -> Result<String, ExprError> {
        match (self.package(of), &of.node) {
            (Some(package), _) => self.call(
                expr,
                FUNCTIONS,
                &format!("{package}.{name}"),
                &arguments.iter().collect::<Vec<_>>(),
            ),
            (_, Node::Method { of, name: inner, .. }) if name == "String" => {
                self.call(expr, METHODS, &format!("{inner}.String"), &[of])
            }
            _ => self.call(
                expr,
                METHODS,
                name,
                &[of].into_iter().chain(arguments).collect::<Vec<_>>(),
            ),
        }
    }

    fn call(
        &self,
        expr: &Expr,
        forms: &[(&str, usize, &str)],
        name: &str,
        arguments: &[&Expr],
    ) -> Result<String, ExprError> {
        let Some((.., form)) =
            forms.iter().find(|(known, count, _)| *known == name && *count == arguments.len())
        else {
            let is_known = forms.iter().any(|(known, ..)| *known == name);
            let fault =
                if is_known { "is not supported with these arguments" } else { "is not supported" };
            return refuse(expr, format!("`{name}` {fault}"));
        };

        let plain = arguments.len() - usize::from(form.contains("$f"));
        let translated = |(n, argument): (usize, &&Expr)| {
            if n < plain { self.operand(argument) } else { self.predicate(argument) }
        };
        let arguments =
            arguments.iter().enumerate().map(translated).collect::<Result<Vec<_>, _>>()?;
        Ok(fill(form, &arguments))
    }

    fn predicate(&self, body: &Expr) -> Result<String, ExprError> {
        let inside = Self { predicates: self.predicates + 1, locals: self.locals.clone(), ..*self };
        let (item, index, body) =
            (inside.numbered("item"), inside.numbered("index"), inside.at(body, Binding::Or)?);
        let counts =
            body.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == index);
        Ok(if counts { format!("|{item}, {index}| {body}") } else { format!("|{item}| {body}") })
    }
}
