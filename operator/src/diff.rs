//! Unified diffs of objects as YAML.

use argosy_model::yaml;
use console::Style;
use serde_json::Value;

/// Empty if they are equal. `None` stands for an object that does not exist.
pub fn unified(before: Option<&Value>, after: Option<&Value>) -> String {
    let [before, after] = [before, after].map(|object| object.map(yaml::write).unwrap_or_default());
    similar::TextDiff::from_lines(&before, &after).unified_diff().context_radius(3).to_string()
}

/// Coloured if standard output is a terminal that wants it.
pub fn coloured(diff: &str) -> impl Iterator<Item = String> {
    diff.lines().map(|line| {
        let style = match line.bytes().next() {
            Some(b'+') => Style::new().green(),
            Some(b'-') => Style::new().red(),
            Some(b'@') => Style::new().cyan(),
            _ => Style::new(),
        };
        style.apply_to(line).to_string()
    })
}
