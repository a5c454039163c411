//! One element for each directory of a repository, or for each object in its files.

use argosy_model::{GitGenerator, RepoKey, yaml::AliasBudget};
use argosy_scripts::gotemplate::normalize;
use argosy_sources::{Refresh, Snapshot};
use serde_json::{Map, Value, json};

use super::{
    Input, Reading,
    path_patterns::{PathPatterns, Syntax},
    reading::Reason,
};
use crate::{
    Failure, blocking,
    element::Elements,
    error::GeneratorError,
    params::{Integers, Params, Shape},
};

/// `None` if the revision is still the one that was read last.
pub(super) async fn generate(
    reading: &mut Reading<'_>,
    spec: &GitGenerator,
) -> Result<Option<Elements>, GeneratorError> {
    if spec.directories.is_empty() && spec.files.is_empty() {
        return Err(GeneratorError::invalid("it needs either directories or files"));
    }

    let snapshot = snapshot(reading, spec).await?;
    verify(reading, spec, &snapshot).await?;
    if reading.reason != Reason::Asked && snapshot.revision() == reading.trace.revision {
        return Ok(None);
    }

    snapshot.revision().clone_into(&mut reading.trace.revision);
    let new_globbing = reading.evaluation.expander.options.new_git_file_globbing;
    let syntax = if new_globbing { Syntax::Doublestar } else { Syntax::Pathspec };
    let reader = Reader { snapshot, spec: spec.clone(), shape: reading.shape() };
    let from_files = spec.directories.is_empty();

    blocking(move || if from_files { reader.files(syntax) } else { reader.directories() })
        .await
        .map(Some)
}

async fn snapshot(
    reading: &mut Reading<'_>,
    spec: &GitGenerator,
) -> Result<Snapshot, GeneratorError> {
    let evaluation = reading.evaluation;
    let repository = RepoKey::new(&spec.repo_url);
    reading.depend_on(Input::Repository(repository.clone()));

    let polled_often_enough =
        evaluation.config.poll_interval().is_some_and(|poll| Some(poll) <= reading.interval);
    let wants_listing = match reading.reason {
        Reason::Asked => true,
        Reason::Due => !polled_often_enough,
        Reason::Announced => false,
    };

    let project = project_name(reading);
    let sources = &evaluation.expander.sources;
    if wants_listing {
        let mut listed = evaluation.listed.lock().await;
        if !listed.contains(&repository) {
            let snapshot =
                sources.snapshot(&spec.repo_url, &spec.revision, project, Refresh::Normal).await?;
            listed.insert(repository);
            return Ok(snapshot);
        }
    }

    Ok(sources.snapshot(&spec.repo_url, &spec.revision, project, Refresh::Cached).await?)
}

/// Empty for a templated project, which differs by element. Only credentials of no project can
/// serve then, and signatures are left to each Application.
fn project_name<'a>(reading: &Reading<'a>) -> &'a str {
    let project = reading.evaluation.set.spec.template.spec.project.as_str();
    if project.contains("{{") { "" } else { project }
}

/// Whoever can push an unsigned commit must not decide which Applications there are.
async fn verify(
    reading: &Reading<'_>,
    spec: &GitGenerator,
    snapshot: &Snapshot,
) -> Result<(), GeneratorError> {
    let (expander, name) = (reading.evaluation.expander, project_name(reading));
    let Some(hub) = expander.hub.as_ref().filter(|_| !name.is_empty()) else { return Ok(()) };

    let project = hub.project(name).map_err(GeneratorError::invalid)?;
    Ok(expander.sources.verify(snapshot, &spec.revision, &project).await?)
}

struct Reader {
    snapshot: Snapshot,
    spec: GitGenerator,
    shape: Shape,
}

impl Reader {
    fn directories(&self) -> Result<Elements, GeneratorError> {
        let patterns = PathPatterns::new(&self.spec.directories, Syntax::Segments)?;
        let mut paths = self.snapshot.directories()?;
        let hidden = |path: &str| path.split('/').any(|segment| segment.starts_with('.'));
        paths.retain(|path| !hidden(path) && patterns.matches(path));
        paths.sort();

        let element =
            |path: &String| (format!("directory {path}"), self.path_params(path, None).into());
        Ok(paths.iter().map(element).collect())
    }

    fn files(&self, syntax: Syntax) -> Result<Elements, GeneratorError> {
        let patterns = PathPatterns::new(&self.spec.files, syntax)?;
        let mut paths = self.snapshot.files()?;
        paths.retain(|path| patterns.matches(path));
        paths.sort();

        let (mut elements, mut aliases) = (Elements::default(), AliasBudget::default());
        for path in paths {
            match self.objects(&path, &mut aliases) {
                Ok(objects) => self.add_objects(&path, objects, &mut elements),
                Err(error) => elements.failures.push(Failure::of(format!("file {path}"), &error)),
            }
            elements.check_size()?;
        }

        Ok(elements)
    }

    fn objects(&self, path: &str, aliases: &mut AliasBudget) -> Result<Vec<Value>, GeneratorError> {
        let documents =
            aliases.read_documents(&self.snapshot.read(path)?).map_err(GeneratorError::invalid)?;
        Ok(match documents.into_iter().next() {
            Some(Value::Array(items)) => items,
            Some(Value::Null) | None => vec![json!({})],
            Some(object) => vec![object],
        })
    }

    fn add_objects(&self, path: &str, objects: Vec<Value>, elements: &mut Elements) {
        let (directory, file) = path.rsplit_once('/').unwrap_or((".", path));
        let several = objects.len() > 1;
        for (index, mut object) in objects.into_iter().enumerate() {
            let name = if several {
                format!("item {} of {path}", index + 1)
            } else {
                format!("file {path}")
            };
            if !object.is_object() {
                elements.push(name, Err(GeneratorError::invalid("it is not a map")));
                continue;
            }
            Integers::KeepDigits.convert(&mut object);
            let mut params = Params::shaped(self.shape, object);
            params.map.extend(self.path_params(directory, Some(file)));
            elements.push(name, Ok(params));
        }
    }

    fn path_params(&self, directory: &str, file: Option<&str>) -> Map<String, Value> {
        let basename = directory.rsplit('/').next().unwrap_or(directory);
        let mut names = Map::new();
        for (key, name) in [("basename", Some(basename)), ("filename", file)] {
            if let Some(name) = name {
                names.insert(key.to_owned(), name.into());
                names.insert(format!("{key}Normalized"), normalize(name).into());
            }
        }

        let prefix = self.spec.path_param_prefix.as_str();
        if self.shape == Shape::Tree {
            names.insert("path".to_owned(), directory.into());
            names.insert("segments".to_owned(), directory.split('/').collect());
            let entry = match prefix {
                "" => ("path".to_owned(), names.into()),
                prefix => (prefix.to_owned(), json!({"path": names})),
            };
            return Map::from_iter([entry]);
        }

        let stem = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
        let segments = directory.split('/').enumerate();
        (names.into_iter().map(|(key, name)| (format!("{stem}.{key}"), name)))
            .chain(segments.map(|(index, segment)| (format!("{stem}[{index}]"), segment.into())))
            .chain([(stem.clone(), directory.into())])
            .collect()
    }
}
