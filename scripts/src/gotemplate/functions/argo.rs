//! What ApplicationSets have beyond Sprig.

use argosy_model::yaml;
use serde_json::Value as Json;

use super::{Arguments, Function, Outcome, case, ok};
use crate::gotemplate::value::Element;
use crate::gotemplate::{List, Map, Value};

const DNS_NAME_LENGTH: usize = 253;
const SLUG_LENGTH: i64 = 50;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("normalize", 1, |a| ok(normalize(a.text(0)?))),
    Function::new("slugify", 0, call_slugify).or_more(),
    Function::new("toYaml", 1, |a| {
        let text = yaml::write(&a.value(0).to_json());
        ok(text.strip_suffix('\n').unwrap_or(&text))
    }),
    Function::new("fromYaml", 1, |a| match read(a)? {
        Json::Null => Ok(Value::Map(Map::default())),
        map @ Json::Object(_) => Ok(Value::decoded(&map)),
        _ => Err("the YAML is not a map".into()),
    }),
    Function::new("fromYamlArray", 1, |a| match read(a)? {
        Json::Null => Ok(Value::List(List::nil(Element::Any))),
        list @ Json::Array(_) => Ok(Value::decoded(&list)),
        _ => Err("the YAML is not a list".into()),
    }),
];

fn read(arguments: &Arguments) -> Result<Json, String> {
    yaml::read_value(arguments.text(0)?).map_err(|error| argosy_model::error_chain(&error))
}

/// Makes a DNS name of `text`.
pub fn normalize(text: &str) -> String {
    let allowed = |own: char| if own.is_ascii_alphanumeric() || own == '.' { own } else { '-' };
    let name: String = text.chars().map(case::lower).map(allowed).take(DNS_NAME_LENGTH).collect();
    name.trim_matches(['-', '.']).to_owned()
}

/// Joins the words of `text` with dashes, within `length` bytes.
pub fn slugify(text: &str, length: usize, whole_words: bool) -> String {
    let name = normalize(text);
    let source = if whole_words { &name } else { name.get(..length).unwrap_or(&name) };
    let words: Vec<_> = source.split(['-', '.']).filter(|word| !word.is_empty()).collect();
    let mut slug = words.join("-");
    if length > 0 && slug.len() > length {
        slug.truncate(slug[..=length].rfind('-').unwrap_or(length));
    }

    slug
}

/// Optionally a length, then optionally whether to cut between words only, then the text.
fn call_slugify(arguments: &Arguments) -> Outcome {
    let Some(last) = arguments.len().checked_sub(1) else { return ok("") };
    let length = if last > 0 { arguments.int(0)? } else { SLUG_LENGTH };
    let whole_words = last < 2 || arguments.flag(1)?;
    ok(slugify(arguments.text(last)?, length.try_into().unwrap_or(usize::MAX), whole_words))
}
