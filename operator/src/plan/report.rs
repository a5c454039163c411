//! A plan as text, as a pull request comment, or as JSON.

use std::collections::{BTreeMap, BTreeSet};

use console::style;

use super::outcome::{Action, Group, Plan};
use crate::diff;

/// GitHub takes 65,536 characters in a comment.
pub(super) const COMMENT_BYTES: usize = 60_000;
const DIFF_BYTES: usize = 12_000;
const NAMES_SHOWN: usize = 5;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Output {
    Text,
    Markdown,
    Json,
}

impl Output {
    pub fn print(self, plan: &Plan) -> String {
        match self {
            Self::Text => text(plan),
            Self::Markdown => markdown(plan),
            Self::Json => format!("{:#}\n", serde_json::json!(plan)),
        }
    }
}

fn text(plan: &Plan) -> String {
    let mut lines = Vec::new();
    for group in &plan.groups {
        lines.push(style(heading(group)).bold().to_string());
        for each in &group.diffs {
            lines.push(format!("  {} {}", each.subject, each.action.word()));
            lines.extend(diff::coloured(&each.text).map(|line| format!("    {line}")));
        }
        lines.push(String::new());
    }

    for (label, remark) in remarks(plan) {
        let remark = remark.replace(|c: char| c.is_control() && c != '\n', " ");
        lines.push(format!("{}: {remark}", style(label).yellow().bold()));
    }

    lines.push(summary(plan));
    lines.join("\n") + "\n"
}

fn markdown(plan: &Plan) -> String {
    let remarks = remarks(plan)
        .into_iter()
        .map(|(label, remark)| format!("- **{label}**: {}\n", code(&remark)));
    let mut comment = format!("### {}\n\n", summary(plan));
    let mut left_out = 0;
    for part in remarks.chain(plan.groups.iter().map(details)) {
        if comment.len() + part.len() <= COMMENT_BYTES {
            comment.push_str(&part);
        } else {
            left_out += 1;
        }
    }

    match left_out {
        0 => comment,
        count => format!(
            "{comment}\n{count} more entries do not fit here. Run `argosy plan` to see them.\n"
        ),
    }
}

fn details(group: &Group) -> String {
    let diffs = group
        .diffs
        .iter()
        .map(|each| format!("# {} {}\n{}", each.subject, each.action.word(), each.text));
    let mut body = diffs.collect::<Vec<_>>().concat();
    if body.len() > DIFF_BYTES {
        body.truncate(body.floor_char_boundary(DIFF_BYTES));
        body.push_str("\n# cut short\n");
    }

    let fence = "`".repeat(body.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!(
        "\n<details><summary>{}</summary>\n\n{fence}diff\n{body}{fence}\n\n</details>\n",
        escaped(&heading(group))
    )
}

/// In a code span, a tool's message can neither format the comment nor mention anybody.
fn code(text: &str) -> String {
    let line: String = text.chars().take(1000).collect();
    format!("`{}`", line.replace('`', "'").replace(char::is_control, " "))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace(char::is_control, " ")
}

fn heading(group: &Group) -> String {
    let place = match Vec::from_iter(&group.clusters)[..] {
        [only] => only.clone(),
        ref many => format!("{} clusters", many.len()),
    };
    format!("{} {} on {place}", names(&group.applications), group.action.word())
}

fn names<'a>(all: impl IntoIterator<Item = &'a String>) -> String {
    let all: Vec<_> = all.into_iter().map(String::as_str).collect();
    match all.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ => all.join(", "),
    }
}

fn remarks(plan: &Plan) -> Vec<(&'static str, String)> {
    let listed = |label, messages: &BTreeMap<String, BTreeSet<String>>| -> Vec<_> {
        messages
            .iter()
            .map(|(message, subjects)| (label, format!("{}: {message}", names(subjects))))
            .collect()
    };

    let mut all = listed("error", &plan.errors);
    all.extend(plan.warnings.values().flat_map(|messages| listed("warning", messages)));
    all.extend(listed("unknown", &plan.unknown));
    for (lane, steps) in &plan.steps {
        let steps: Vec<_> =
            steps.iter().map(|it| format!("{} for {}", it.step, names(&it.applications))).collect();
        all.push(("release", format!("{lane}: {}", steps.join(" → "))));
    }
    all.extend(plan.notes.iter().map(|note| ("note", note.clone())));
    all
}

fn summary(plan: &Plan) -> String {
    let [added, changed, deleted] =
        [Action::Added, Action::Changed, Action::Deleted].map(|action| plan.count(action));
    let doubt = if plan.errors.is_empty() && plan.unknown.is_empty() {
        ""
    } else {
        ", as far as could be worked out"
    };

    match plan.applications.len() {
        0 => format!("No Application changes{doubt}."),
        _ => format!("Applications: {added} added, {changed} changed, {deleted} deleted{doubt}."),
    }
}
