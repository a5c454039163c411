//! Everything that can be found wrong without running anything.

use serde_json::Value;

use super::Configuration;
use super::spelling::Speller;
use crate::fields::Fields;
use crate::language::{Dialect, tags};
use crate::settings::{Key, Problem, SCRIPT_KEYS, Settings, locate, position_at};

impl Configuration {
    pub fn check(&self) -> Vec<Problem> {
        let mut problems = Settings::load(&self.0).problems;
        let speller = Speller::new();
        for mut key in self.0.keys() {
            check_spelling(&speller, &mut key);
            problems.append(&mut key.problems);
        }

        problems.sort_by(|a, b| {
            (&a.config_map, &a.key, a.line, a.column).cmp(&(
                &b.config_map,
                &b.key,
                b.line,
                b.column,
            ))
        });

        problems.dedup();
        problems
    }

    fn text_of(&self, problem: &Problem) -> Option<&str> {
        let is_its_key =
            |key: &Key| key.name == problem.key && key.dialect.config_map() == problem.config_map;
        self.0.keys().find(is_its_key).map(|key| key.text)
    }
}

/// The line and column of a problem in the file, if its key is in that file.
pub fn position_in_file(
    configuration: &Configuration,
    problem: &Problem,
    file: &str,
) -> Option<(usize, usize)> {
    let text = configuration.text_of(problem)?;
    let is_key = |(at, _): &(usize, &str)| {
        file[at + problem.key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':')
    };
    let keys: Vec<_> = file
        .match_indices(&problem.key)
        .filter(is_key)
        .map(|(at, _)| at + problem.key.len())
        .collect();

    let inside = keys
        .iter()
        .filter_map(|&at| Some((locate(&file[at..], text, (problem.line, problem.column))?, at)));
    let nearest = inside.min().map(|(distance, at)| at + distance);
    nearest
        .or(keys.first().copied())
        .filter(|_| file.contains(&problem.config_map))
        .map(|at| position_at(file, at))
}

fn check_spelling(speller: &Speller, key: &mut Key) {
    let value = argosy_model::yaml::read_value(key.text).unwrap_or_default();
    let mut texts = Vec::new();
    let group = key.name.split('.').next().unwrap_or_default();
    match group {
        "script" => texts.push(key.text),
        "template" => strings(&value, &mut texts),
        "trigger" => {
            let scripts = Fields(&value).items().flat_map(|item| {
                SCRIPT_KEYS
                    .map(|name| item.get(name))
                    .into_iter()
                    .chain([item.get("digest").get("by")])
            });
            texts.extend(scripts.filter_map(|script| script.0.as_str()));
        }
        _ => {}
    }

    for text in texts {
        let code = if group == "template" { only_tags(text) } else { text.to_owned() };
        for (offset, message) in
            speller.mistakes(&code, group == "template" && key.dialect == Dialect::ArgoCd)
        {
            key.error_in(text, Some(position_at(text, offset)), message);
        }
    }
}

fn strings<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(map) => map.values().for_each(|item| strings(item, found)),
        _ => {}
    }
}

/// The template with its text blanked out, so that offsets stay the same.
fn only_tags(template: &str) -> String {
    let mut code = String::new();
    for tag in tags(template) {
        code.push_str(&";".repeat(tag.start - code.len()));
        code.push_str(&template[tag]);
    }
    code
}
