//! What a hydrated commit holds: Argo CD's files, and where they came from.

use argosy_model::{Config, SourceHydrator, yaml};
use argosy_scripts::gotemplate::{Options, Template, TemplateError};
use argosy_sources::{CommitMetadata, Files, Publication};
use chrono::SecondsFormat;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Branch;
use crate::scope::{SpecError, without_credentials};

const METADATA: &str = "hydrator.metadata";
/// Trailers by which a dry commit names the code commit that caused it.
const REFERENCE: &str = "Argocd-reference-commit-";

/// Why an Application may not write to its branch. It holds up no other.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error("project {project} does not allow the {source_name} source's repository")]
    Repository { project: String, source_name: &'static str },
    #[error("syncSource.path: {0}")]
    Path(String),
    #[error("syncSource.path {0} would replace the dry source")]
    ReplacesDrySource(String),
    #[error("Application {other} already writes to {folder}")]
    FolderTaken { other: String, folder: String },
}

#[derive(Debug, thiserror::Error)]
#[error("{key} in argocd-cm: {cause}")]
pub(super) struct BadTemplate {
    key: &'static str,
    cause: TemplateError,
}

/// The folder that an Application's manifests replace.
pub(super) fn folder(hydrator: &SourceHydrator) -> Result<String, Refusal> {
    let folder = Publication::folder(&hydrator.sync_source.path);
    let folder = folder.map_err(|error| Refusal::Path(error.to_string()))?;
    let (branch, dry) = (Branch::of(hydrator), Publication::folder(&hydrator.dry_source.path));
    if branch.name == branch.dry_revision && dry.is_ok_and(|dry| overlap(&dry, &folder)) {
        return Err(Refusal::ReplacesDrySource(folder));
    }
    Ok(folder)
}

pub(super) fn overlap(one: &str, other: &str) -> bool {
    one.split('/').zip(other.split('/')).all(|(a, b)| a == b)
}

/// The content of `hydrator.metadata` at the root.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Provenance {
    #[serde(rename = "repoURL")]
    repo_url: String,
    pub dry_sha: String,
    author: String,
    date: String,
    subject: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    body: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    references: Vec<Value>,
}

impl Provenance {
    pub fn new(repo_url: &str, dry_sha: &str, commit: &CommitMetadata) -> Self {
        let (subject, body) = commit.message.split_once('\n').unwrap_or((&commit.message, ""));
        let (mut reference, mut rest) = (Map::new(), Vec::new());
        for line in body.lines() {
            match referenced_field(line) {
                Some((field, value)) => drop(reference.insert(field.to_owned(), value)),
                None => rest.push(line),
            }
        }

        Self {
            repo_url: without_credentials(repo_url),
            dry_sha: dry_sha.to_owned(),
            author: commit.author.clone(),
            date: commit.date.to_rfc3339_opts(SecondsFormat::Secs, true),
            subject: subject.trim().to_owned(),
            body: rest.join("\n").trim().to_owned(),
            references: Vec::from_iter(
                (!reference.is_empty()).then(|| json!({"commit": reference})),
            ),
        }
    }

    /// Everything but the folders.
    pub fn publication(
        &self,
        hydrator: &SourceHydrator,
        branch: &str,
        config: &Config,
    ) -> Result<Publication, BadTemplate> {
        let setting = |key, default: &str| {
            let value = config.setting(key).map(str::trim).filter(|value| !value.is_empty());
            value.unwrap_or(default).replace(['<', '>', '\n'], "")
        };
        let name = setting("commit.author.name", "Argosy");
        let synced = &hydrator.sync_source.target_branch;

        Ok(Publication {
            branch: branch.to_owned(),
            forked_from: (synced != branch).then(|| synced.clone()),
            author: format!("{name} <{}>", setting("commit.author.email", "argosy@example.com")),
            message: self.message(config)?,
            root: Files::from([(METADATA.to_owned(), format!("{:#}\n", json!(self)))]),
            note: json!({"drySha": self.dry_sha}).to_string(),
            ..Publication::default()
        })
    }

    pub fn folder(
        &self,
        dry_path: &str,
        objects: &[Value],
        config: &Config,
    ) -> Result<Files, BadTemplate> {
        let Self { repo_url, dry_sha, .. } = self;
        let manifests: Vec<_> = objects.iter().map(yaml::write).collect();

        Ok(Files::from([
            (Publication::MANIFESTS.to_owned(), manifests.join("---\n")),
            (
                METADATA.to_owned(),
                format!("{:#}\n", json!({"repoURL": repo_url, "drySha": dry_sha})),
            ),
            ("README.md".to_owned(), self.readme(dry_path, config)?),
        ]))
    }

    fn readme(&self, dry_path: &str, config: &Config) -> Result<String, BadTemplate> {
        let Self { repo_url, dry_sha, author, date, subject, body, .. } = self;
        let data = json!({
            "RepoURL": repo_url, "DrySHA": dry_sha, "Author": author, "Date": date,
            "Subject": subject, "Body": body, "Commands": [], "References": [],
        });

        customized(config, "sourceHydrator.readmeMessageTemplate", &data).unwrap_or_else(|| {
            Ok(format!(
                "# Rendered manifests\n\nArgosy replaces this folder. To change it, edit `{dry_path}` in \
                 {repo_url}.\n\nIt was rendered from commit {dry_sha}.\n"
            ))
        })
    }

    fn message(&self, config: &Config) -> Result<String, BadTemplate> {
        let data = json!({"metadata": self});
        if let Some(message) = customized(config, "sourceHydrator.commitMessageTemplate", &data) {
            return message;
        }

        let Self { dry_sha, subject, body, author, .. } = self;
        let others = self.references.iter().filter_map(|each| each["commit"]["author"].as_str());
        let credits = others.chain([author.as_str()]).map(|name| format!("Co-authored-by: {name}"));
        let trailers: Vec<_> =
            [format!("Dry-commit: {dry_sha}")].into_iter().chain(credits).collect();
        let heading = format!("{}: {subject}", dry_sha.get(..7).unwrap_or(dry_sha));
        let mut paragraphs = vec![heading, body.clone(), trailers.join("\n")];
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        Ok(paragraphs.join("\n\n"))
    }
}

/// `None` unless the settings have a template under this key.
fn customized(
    config: &Config,
    key: &'static str,
    data: &Value,
) -> Option<Result<String, BadTemplate>> {
    let template = Template::parse(config.setting(key)?, &Options::default());
    let text = template.and_then(|template| template.render(data));

    Some(text.map_err(|cause| BadTemplate { key, cause }))
}

/// A trailer with an invalid value stays in the body.
fn referenced_field(line: &str) -> Option<(&'static str, Value)> {
    let (name, value) = line.strip_prefix(REFERENCE)?.split_once(':')?;
    let value = value.trim();
    let field = match name {
        "author" if value.contains('@') => "author",
        "sha"
            if (5..=40).contains(&value.len()) && value.bytes().all(|c| c.is_ascii_hexdigit()) =>
        {
            "sha"
        }
        "subject" => "subject",
        "repourl" if value.contains(':') => "repoURL",
        "date" if chrono::DateTime::parse_from_rfc3339(value).is_ok() => "date",
        "body" => return Some(("body", serde_json::from_str::<String>(value).ok()?.into())),
        _ => return None,
    };
    Some((field, value.into()))
}
