//! Printing, and asking before what destroys.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use anyhow::ensure;
use serde_json::Value;

use crate::documents::Format;
use crate::table::Table;

#[derive(clap::Args)]
pub struct Output {
    #[arg(short, long, default_value = "wide", value_name = "FORMAT")]
    output: Shape,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shape {
    #[value(alias = "table")]
    Wide,
    /// For `app get`: each resource above those that it owns
    #[value(alias = "tree=detailed")]
    Tree,
    /// The first column alone
    #[value(aliases = ["id", "url"])]
    Name,
    Json,
    Yaml,
}

impl Output {
    pub fn list<const N: usize>(
        &self,
        items: Vec<Value>,
        headings: [&str; N],
        row: impl Fn(&Value) -> anyhow::Result<[String; N]>,
    ) -> anyhow::Result<()> {
        let rows = items.iter().map(row).collect::<anyhow::Result<Vec<_>>>()?;
        if matches!(self.output, Shape::Name) {
            return rows.iter().filter_map(|row| row.first()).try_for_each(say);
        }
        let mut table = Table::new(headings);
        table.extend(rows);
        self.one(&items.into(), || table.to_string())
    }

    pub fn is_table(&self) -> bool {
        matches!(self.output, Shape::Wide | Shape::Tree)
    }

    pub fn is_tree(&self) -> bool {
        matches!(self.output, Shape::Tree)
    }

    pub fn one(&self, object: &Value, describe: impl FnOnce() -> String) -> anyhow::Result<()> {
        say(match self.output {
            Shape::Wide | Shape::Tree => describe(),
            Shape::Name => text(&object["metadata"]["name"]).to_owned(),
            Shape::Json => Format::Json.value(object),
            Shape::Yaml => Format::Yaml.value(object),
        }
        .trim_end())
    }
}

#[derive(clap::Args)]
pub struct Consent {
    /// Do not ask. Nothing is asked without a terminal either
    #[arg(short, long)]
    yes: bool,
}

impl Consent {
    pub fn ask(&self, question: impl Display) -> anyhow::Result<()> {
        if self.yes || !std::io::stdin().is_terminal() {
            return Ok(());
        }
        eprint!("{question} [y/N] ");
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "not confirmed");
        Ok(())
    }
}

/// Unlike `println!`, it does not panic when the reader has gone.
pub fn say(line: impl Display) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

/// Labelled lines, without those that have no value.
pub fn facts<'a>(lines: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let mut table = Table::default();
    table.extend(
        lines
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(label, value)| [format!("{label}:"), value]),
    );
    table.to_string()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn texts(value: &Value) -> Vec<&str> {
    items(value).iter().map(text).collect()
}

/// A table's cells, by JSON pointers.
pub fn cells<const N: usize>(object: &Value, pointers: [&str; N]) -> [String; N] {
    pointers.map(|pointer| match object.pointer(pointer) {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(list @ Value::Array(_)) => texts(list).join(","),
        Some(other) => other.to_string(),
    })
}
