//! The `index.yaml` of a Helm repository.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use argosy_model::yaml;
use serde_json::Value;
use url::Url;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ChartVersion {
    pub version: String,
    pub url: String,
}

/// Where a file lies that the index names. The repository's query, often a token, is kept.
pub(super) fn locate(repository: &str, reference: &str) -> Result<Url, String> {
    let mut base = Url::parse(repository).map_err(|error| error.to_string())?;
    base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
    let mut url = base.join(reference).map_err(|error| format!("{reference}: {error}"))?;
    if url.query().is_none() && url.origin() == base.origin() {
        url.set_query(base.query());
    }

    match url.scheme() {
        "http" | "https" => Ok(url),
        other => Err(format!("a chart cannot be fetched from a {other} URL")),
    }
}

pub(super) fn chart_versions(index: &File, chart: &str) -> Result<Arc<[ChartVersion]>, String> {
    parse(&read(index).map_err(|error| error.to_string())?, chart)
}

/// One chart at a time, so that a large index is never parsed whole.
pub(super) fn charts(
    index: &File,
) -> Result<std::collections::BTreeMap<String, Vec<String>>, String> {
    let bytes = read(index).map_err(|error| error.to_string())?;
    let text = String::from_utf8_lossy(&bytes);
    let headings =
        text.lines().filter_map(|line| line.strip_prefix("  ")?.trim_end().strip_suffix(':'));
    let mut names: Vec<_> =
        headings.filter(|name| !name.starts_with([' ', '-'])).map(str::to_owned).collect();
    if names.is_empty() {
        let whole = yaml::read_value(&text).map_err(|error| format!("index.yaml: {error}"))?;
        names.extend(
            whole["entries"].as_object().into_iter().flatten().map(|(name, _)| name.clone()),
        );
    }

    let with_versions = |name: String| {
        Some((parse(&bytes, &name).ok()?.iter().map(|it| it.version.clone()).collect(), name))
    };
    Ok(names
        .into_iter()
        .filter_map(with_versions)
        .map(|(versions, name)| (name, versions))
        .collect())
}

fn read(index: &File) -> std::io::Result<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(index.metadata()?.len()).unwrap_or(0)];
    index.read_exact_at(&mut bytes, 0).map(|()| bytes)
}

fn parse(index: &[u8], chart: &str) -> Result<Arc<[ChartVersion]>, String> {
    let first = |bytes: &[u8]| yaml::read_documents(bytes).map(|all| all.into_iter().next());
    let all = || {
        let whole = first(index).map_err(|error| format!("index.yaml: {error}"))?;
        let entries = whole.and_then(|mut whole| whole.get_mut("entries").map(Value::take));
        entries.ok_or("index.yaml is not the index of a Helm repository".to_owned())
    };

    let entries =
        section(index, chart).and_then(|part| first(part).ok().flatten()).map_or_else(all, Ok)?;
    let chart_versions =
        entries[chart].as_array().ok_or(format!("it has no chart named {chart}"))?;
    let chart_version = |entry: &Value| {
        let version =
            entry["version"].as_str().map_or_else(|| entry["version"].to_string(), String::from);
        Some(ChartVersion { version, url: entry["urls"][0].as_str()?.into() })
    };
    Ok(chart_versions.iter().filter_map(chart_version).collect())
}

/// The lines of one chart, where the index is laid out as Helm writes it. Public indexes run to
/// tens of megabytes, and parsed whole they take ten times that.
fn section<'a>(index: &'a [u8], chart: &str) -> Option<&'a [u8]> {
    let (heading, mut start, mut end) = (format!("  {chart}:"), None, 0);
    let mut in_entries = false;
    for line in index.split_inclusive(|byte| *byte == b'\n') {
        let text = line.trim_ascii_end();
        let is_deeper = text.is_empty() || text.starts_with(b"   ") || text.starts_with(b"  -");
        if start.is_some() && !is_deeper && !text.trim_ascii_start().starts_with(b"#") {
            break;
        } else if in_entries && text == heading.as_bytes() {
            start = Some(end);
        } else if text.first().is_some_and(u8::is_ascii_alphabetic) {
            in_entries = text == b"entries:";
        }
        end += line.len();
    }

    index.get(start?..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_is_found_in_any_layout() {
        let block = "entries:\n  a:\n  - {version: 9.0.0, urls: &u [s.tgz]}\n  shop:\n  - version: 1.0.0\n\n    urls: URLS\n  z:\n  - BROKEN\n";
        for index in [
            block.replace("URLS", "[s.tgz]").replace("BROKEN", "{never: [parsed"),
            block.replace("URLS", "*u").replace('\n', "\r\n"),
            r#"{"entries": {"shop": [{"version": "1.0.0", "urls": ["s.tgz"]}]}}"#.into(),
        ] {
            let expected = [ChartVersion { version: "1.0.0".into(), url: "s.tgz".into() }];
            assert_eq!(*parse(index.as_bytes(), "shop").unwrap(), expected);
        }

        assert!(parse(b"<html>", "shop").unwrap_err().contains("not the index"));
        assert!(parse(b"entries: {}", "shop").unwrap_err().contains("no chart named shop"));
    }
}
