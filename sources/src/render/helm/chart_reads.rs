//! What a chart's templates can see of their release and their cluster.
//!
//! What they cannot see stays out of the cache key. Then one render serves many clusters, and a new
//! CRD does not render every chart again. When in doubt, a chart sees everything.

use crate::cache::Key;
use crate::error::Result;
use crate::render::context::Context;
use crate::render::renders::Scan;
use crate::tools::Workspace;
use crate::tree::Visit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ChartReads {
    pub release: bool,
    pub capabilities: bool,
}

impl Scan for ChartReads {}

pub(super) async fn of(context: &Context<'_>, workspace: &Workspace) -> Result<ChartReads> {
    let Some(chart) = workspace.mounts.first().filter(|_| workspace.packages.is_empty()) else {
        return Ok(ChartReads::ALL);
    };

    let prepare = || {
        let inputs = chart.inputs.clone();
        move || {
            let mut chart_reads = ChartReads::default();
            inputs.visit(&mut |_, entry| {
                if let Visit::File { bytes, .. } = entry
                    && chart_reads != ChartReads::ALL
                {
                    chart_reads.add_file(bytes);
                }
                Ok(())
            })?;
            Ok(chart_reads)
        }
    };
    Ok(*context.scan(Key::of(chart.inputs.digest), prepare).await?)
}

impl ChartReads {
    pub const ALL: Self = Self { release: true, capabilities: true };

    /// Any file may be a template, through a link, and an archive may hold a subchart.
    fn add_file(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        if bytes.starts_with(&[0x1f, 0x8b]) || self.add_template(&text).is_none() {
            *self = Self::ALL;
        }
    }

    /// `None` if the template's root object gets anywhere but into another template.
    fn add_template(&mut self, mut text: &str) -> Option<()> {
        // For each open block, whether `.` there is something that a pipeline picked.
        let mut blocks = Vec::new();
        while let Some((_, rest)) = text.split_once("{{") {
            let (words, rest) = action(rest)?;
            text = rest;
            if matches!(words.first(), Some(&("else" | "end"))) {
                blocks.pop()?;
            }
            self.add_action(&words, blocks.contains(&true))?;
            match words[..] {
                ["with" | "range", ..] | ["else", "with", ..] => blocks.push(true),
                ["block", ..] => return None,
                ["if" | "else" | "define", ..] => blocks.push(false),
                _ => {}
            }
        }

        Some(())
    }

    fn add_action(&mut self, words: &[&str], dot_is_picked: bool) -> Option<()> {
        for (at, word) in words.iter().enumerate() {
            let is_root = *word == "$" || *word == "." && !dot_is_picked;
            let is_handed_on = matches!(words[..at], [.., "include" | "template", "\""]);
            let names = |field| word.split('.').any(|name| name == field);
            if is_root && !is_handed_on || *word == "tpl" || names("Subcharts") {
                return None;
            }
            self.release |= names("Release");
            self.capabilities |= names("Capabilities");
        }

        Some(())
    }
}

/// The words of the action that `text` is within, each string as `"`, and the text after it.
fn action(text: &str) -> Option<(Vec<&str>, &str)> {
    let is_word = |c: char| c.is_alphanumeric() || "_.$".contains(c);
    let (mut words, mut rest) = (Vec::new(), text.trim_start_matches('-'));
    loop {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let (word, length) = match first {
            '}' => return Some((words, rest.strip_prefix("}}")?)),
            '/' if rest.starts_with("/*") => ("", rest[2..].find("*/")? + 4),
            '"' | '\'' | '`' => ("\"", quoted_length(rest, first)?),
            _ if is_word(first) => rest.find(|c| !is_word(c)).map(|end| (&rest[..end], end))?,
            _ => (&rest[..first.len_utf8()], first.len_utf8()),
        };
        words.extend((!word.is_empty()).then_some(word));
        rest = &rest[length..];
    }
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (at, c) if c == quote => return Some(at + 1),
            (_, '\\') if quote != '`' => drop(characters.next()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_sees_what_it_names_and_everything_once_its_root_escapes() {
        for (template, release, capabilities) in [
            ("Release: {{ .Values.a | quote }} {{/* . }} */}}", false, false),
            (r#"{{ include "a" . }}{{- template "b" $ -}}{{ "}} ." }}"#, false, false),
            ("{{ with .Values.a }}{{ if . }}{{ toYaml . }}{{ end }}{{ end }}", false, false),
            ("{{ $.Release.Name }}", true, false),
            (r#"{{ if .Capabilities.APIVersions.Has "a" }}{{ end }}"#, false, true),
            ("{{ toYaml . }}", true, true),
            (r#"{{ index . "Release" }}"#, true, true),
            ("{{ with . }}{{ end }}", true, true),
            ("{{ range .Values.a }}{{ toYaml $ }}{{ end }}", true, true),
            ("{{ with .Values.a }}{{ else }}{{ . }}{{ end }}", true, true),
            ("{{ with .Values.a }}{{ else if . }}{{ end }}", true, true),
            ("{{ with .Values.a }}{{ end }}{{ . }}", true, true),
            (r#"{{ include "a" (dict "root" .) }}"#, true, true),
            ("{{ tpl .Values.a .Values }}", true, true),
            ("{{ toYaml .Subcharts }}", true, true),
            ("{{ unfinished", true, true),
        ] {
            let mut chart_reads = ChartReads::default();
            chart_reads.add_file(template.as_bytes());
            assert_eq!(chart_reads, ChartReads { release, capabilities }, "{template}");
        }
    }
}
