//! URLs, split as Go splits them: nothing is normalised, and relative ones are accepted.

use percent_encoding::percent_decode_str;

use super::escape::percent_encode;
use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("urlParse", 1, |a| parse(a.text(0)?).ok_or_else(|| "this is not a URL".into())),
    Function::new("urlJoin", 1, join),
];

fn parse(url: &str) -> Option<Value> {
    let (rest, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (scheme, rest) = split_scheme(rest).filter(|_| !url.contains(char::is_control))?;
    let (authority, path, opaque) = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            (authority, path, "")
        }
        None if scheme.is_empty() || rest.starts_with('/') => ("", rest, ""),
        None => ("", "", rest),
    };

    let (userinfo, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    Some(Value::map([
        ("scheme", scheme.to_lowercase().into()),
        ("userinfo", userinfo.into()),
        ("host", host.into()),
        ("hostname", hostname(host)?.into()),
        ("path", decode(path)?.into()),
        ("opaque", opaque.into()),
        ("query", query.into()),
        ("fragment", decode(fragment)?.into()),
    ]))
}

/// A colon before the first slash must end a scheme, so `git@host:org/repo` is refused.
fn split_scheme(url: &str) -> Option<(&str, &str)> {
    let Some((scheme, rest)) = url.split_once(':').filter(|(scheme, _)| !scheme.contains('/'))
    else {
        return Some(("", url));
    };
    let is_scheme = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|own| own.is_ascii_alphanumeric() || "+-.".contains(own));
    is_scheme.then_some((scheme, rest))
}

fn hostname(host: &str) -> Option<&str> {
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    let is_valid = port.bytes().all(|byte| byte.is_ascii_digit()) && !name.contains(' ');
    is_valid.then(|| name.trim_matches(['[', ']']))
}

fn decode(text: &str) -> Option<String> {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.split('%')
        .skip(1)
        .all(is_escape)
        .then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

fn join(arguments: &Arguments) -> Outcome {
    let parts = arguments.map(0)?;
    let part = |name: &str| match parts.get(name) {
        None => Ok(String::new()),
        Some(Value::Text(text)) => Ok(text.to_string()),
        Some(other) => Err(format!("{name} must be string, but is {}", other.type_name())),
    };

    let marked = |before: &str, text: &str, after: &str| {
        if text.is_empty() { String::new() } else { format!("{before}{text}{after}") }
    };
    let scheme = marked("", &part("scheme")?, ":");
    let authority = marked("", &part("userinfo")?, "@") + part("host")?.as_str();
    let path = percent_encode(&part("path")?, "$&+,/:;=@");
    let slash =
        if authority.is_empty() || path.is_empty() || path.starts_with('/') { "" } else { "/" };
    let location = match part("opaque")? {
        opaque if !opaque.is_empty() => opaque,
        _ if scheme.is_empty() && authority.is_empty() => path,
        _ => marked("//", &format!("{authority}{slash}{path}"), ""),
    };

    let fragment = marked("#", &percent_encode(&part("fragment")?, "$&+,/:;=?@!()*"), "");
    ok(format!("{scheme}{location}{}{fragment}", marked("?", &part("query")?, "")))
}
