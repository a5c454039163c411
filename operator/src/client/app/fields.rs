//! The flags that each stand for one field of a spec. `app create` and `app set` write the field,
//! and `app unset` removes it, or some of its entries.

use anyhow::Context;
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use serde_json::{Value, json};

use self::Shape::{File, Images, List, Map, Named, Number, Replicas, Switch, Text};
use crate::client::output::{items, text};
use crate::client::pair;

/// The flag, the field's path, and what it holds.
pub(super) struct Field(&'static str, &'static str, Shape);

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Text,
    Number,
    Switch,
    /// The text of a local file.
    File,
    /// The flags together replace it.
    List,
    Map,
    /// Entries with a name: the key of their value, and a switch that the flag turns on in them.
    Named(&'static str, Option<&'static str>),
    Replicas,
    Images,
}

pub(super) const OF_SPEC: &[Field] = &[
    Field("project", "project", Text),
    Field("dest-namespace", "destination.namespace", Text),
    Field("revision-history-limit", "revisionHistoryLimit", Number),
    Field("auto-prune", "syncPolicy.automated.prune", Switch),
    Field("self-heal", "syncPolicy.automated.selfHeal", Switch),
    Field("allow-empty", "syncPolicy.automated.allowEmpty", Switch),
    Field("sync-retry-limit", "syncPolicy.retry.limit", Number),
    Field("sync-retry-refresh", "syncPolicy.retry.refresh", Switch),
    Field("sync-retry-backoff-duration", "syncPolicy.retry.backoff.duration", Text),
    Field("sync-retry-backoff-factor", "syncPolicy.retry.backoff.factor", Number),
    Field("sync-retry-backoff-max-duration", "syncPolicy.retry.backoff.maxDuration", Text),
    Field("dry-source-repo", "sourceHydrator.drySource.repoURL", Text),
    Field("dry-source-revision", "sourceHydrator.drySource.targetRevision", Text),
    Field("dry-source-path", "sourceHydrator.drySource.path", Text),
    Field("sync-source-branch", "sourceHydrator.syncSource.targetBranch", Text),
    Field("sync-source-path", "sourceHydrator.syncSource.path", Text),
    Field("hydrate-to-branch", "sourceHydrator.hydrateTo.targetBranch", Text),
];

pub(super) const OF_SOURCE: &[Field] = &[
    Field("repo", "repoURL", Text),
    Field("path", "path", Text),
    Field("revision", "targetRevision", Text),
    Field("ref", "ref", Text),
    Field("directory-recurse", "directory.recurse", Switch),
    Field("directory-include", "directory.include", Text),
    Field("directory-exclude", "directory.exclude", Text),
    Field("jsonnet-libs", "directory.jsonnet.libs", List),
    Field("jsonnet-tla-str", "directory.jsonnet.tlas", Named("value", None)),
    Field("jsonnet-tla-code", "directory.jsonnet.tlas", Named("value", Some("code"))),
    Field("jsonnet-ext-var-str", "directory.jsonnet.extVars", Named("value", None)),
    Field("jsonnet-ext-var-code", "directory.jsonnet.extVars", Named("value", Some("code"))),
    Field("helm-chart", "chart", Text),
    Field("release-name", "helm.releaseName", Text),
    Field("values", "helm.valueFiles", List),
    Field("values-literal-file", "helm.values", File),
    Field("ignore-missing-value-files", "helm.ignoreMissingValueFiles", Switch),
    Field("helm-set", "helm.parameters", Named("value", None)),
    Field("helm-set-string", "helm.parameters", Named("value", Some("forceString"))),
    Field("helm-set-file", "helm.fileParameters", Named("path", None)),
    Field("helm-version", "helm.version", Text),
    Field("helm-namespace", "helm.namespace", Text),
    Field("helm-kube-version", "helm.kubeVersion", Text),
    Field("helm-api-versions", "helm.apiVersions", List),
    Field("helm-pass-credentials", "helm.passCredentials", Switch),
    Field("helm-skip-crds", "helm.skipCrds", Switch),
    Field("helm-skip-tests", "helm.skipTests", Switch),
    Field("helm-skip-schema-validation", "helm.skipSchemaValidation", Switch),
    Field("nameprefix", "kustomize.namePrefix", Text),
    Field("namesuffix", "kustomize.nameSuffix", Text),
    Field("kustomize-image", "kustomize.images", Images),
    Field("kustomize-replica", "kustomize.replicas", Replicas),
    Field("kustomize-version", "kustomize.version", Text),
    Field("kustomize-namespace", "kustomize.namespace", Text),
    Field("kustomize-kube-version", "kustomize.kubeVersion", Text),
    Field("kustomize-api-versions", "kustomize.apiVersions", List),
    Field("kustomize-common-label", "kustomize.commonLabels", Map),
    Field("kustomize-common-annotation", "kustomize.commonAnnotations", Map),
    Field("kustomize-force-common-label", "kustomize.forceCommonLabels", Switch),
    Field("kustomize-force-common-annotation", "kustomize.forceCommonAnnotations", Switch),
    Field("kustomize-label-without-selector", "kustomize.labelWithoutSelector", Switch),
    Field("kustomize-label-include-templates", "kustomize.labelIncludeTemplates", Switch),
    Field("ignore-missing-components", "kustomize.ignoreMissingComponents", Switch),
    Field("config-management-plugin", "plugin.name", Text),
    Field("plugin-env", "plugin.env", Named("value", None)),
];

impl Field {
    pub fn flag_that_sets(&self) -> Arg {
        let Self(_, path, shape) = self;
        let arg = self.flag().help(format!("Set {path}"));

        match shape {
            Text => arg.value_name("TEXT"),
            Number => arg.value_name("N"),
            File => arg.value_name("FILE"),
            Switch => arg
                .value_name("BOOL")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true"),
            List | Images => arg.value_name("ITEM").action(ArgAction::Append),
            Map | Named(..) | Replicas => arg.value_name("KEY=VALUE").action(ArgAction::Append),
        }
    }

    pub fn flag_that_unsets(&self) -> Arg {
        let Self(_, path, shape) = self;

        match shape {
            Text | Number | File | Switch => self
                .flag()
                .help(format!("Remove {path}"))
                .action(ArgAction::SetTrue)
                .value_parser(value_parser!(bool)),
            List | Images | Map | Named(..) | Replicas => self
                .flag()
                .help(format!("Remove an entry of {path}"))
                .value_name("KEY")
                .action(ArgAction::Append),
        }
    }

    fn flag(&self) -> Arg {
        let arg = Arg::new(self.0).long(self.0).value_parser(value_parser!(String));

        match self.0 {
            "helm-set" => arg.short('p').visible_alias("parameter"),
            "helm-pass-credentials" => arg.alias("pass-credentials"),
            "values-literal-file" => arg.alias("values-literal"),
            _ => arg,
        }
    }

    /// Does nothing unless the flag was given.
    pub fn set(&self, object: &mut Value, flags: &ArgMatches) -> anyhow::Result<()> {
        let Self(flag, path, shape) = *self;
        let Some(words) = flags.get_many::<String>(flag) else { return Ok(()) };

        self.drop_what_overrides_it(object);
        let field = path.split('.').fold(object, |inner, name| &mut inner[name]);
        if shape == List {
            *field = Value::Null;
        }

        for word in words {
            shape.write(field, word).with_context(|| format!("--{flag} {word}"))?;
        }
        Ok(())
    }

    pub fn unset(&self, object: &mut Value, flags: &ArgMatches) {
        let Self(flag, path, shape) = *self;
        let keys: Vec<_> = match shape {
            Text | Number | File | Switch if flags.get_flag(flag) => Vec::new(),
            Text | Number | File | Switch => return,
            _ => flags.get_many::<String>(flag).unwrap_or_default().map(String::as_str).collect(),
        };

        self.drop_what_overrides_it(object);
        match path.split('.').try_fold(object, |inner, name| inner.get_mut(name)) {
            Some(Value::Array(entries)) => entries.retain(|it| !keys.contains(&shape.key_of(it))),
            Some(Value::Object(entries)) => entries.retain(|key, _| !keys.contains(&key.as_str())),
            Some(field) => *field = Value::Null,
            None => {}
        }
    }

    /// Helm's values as text count only without those as an object.
    fn drop_what_overrides_it(&self, source: &mut Value) {
        if let Some(values) = source.pointer_mut("/helm/valuesObject").filter(|_| self.2 == File) {
            *values = Value::Null;
        }
    }
}

impl Shape {
    fn write(self, field: &mut Value, word: &str) -> anyhow::Result<()> {
        let split = || pair(word).map_err(anyhow::Error::msg);
        let mut add = |entry: Value| upsert(field, entry, |it| self.key_of(it));

        match self {
            List | Images => add(word.into()),
            Named(key, switch) => {
                let (name, value) = split()?;
                let mut entry = json!({"name": name, key: value});
                if let Some(switch) = switch {
                    entry[switch] = true.into();
                }
                add(entry);
            }
            Replicas => {
                let (name, count) = split()?;
                add(json!({"name": name, "count": count.parse::<u32>()?}));
            }
            Map => {
                let (key, value) = split()?;
                field[key] = value.into();
            }
            Text => *field = word.into(),
            Number => *field = word.parse::<i64>()?.into(),
            Switch => *field = word.parse::<bool>()?.into(),
            File => *field = std::fs::read_to_string(word)?.into(),
        }

        Ok(())
    }

    fn key_of(self, entry: &Value) -> &str {
        match self {
            Images => image_name(text(entry)),
            Named(..) | Replicas => text(&entry["name"]),
            _ => text(entry),
        }
    }
}

/// Replaces the item with the same key where it stands, or else appends.
pub(super) fn upsert(list: &mut Value, item: Value, key: impl Fn(&Value) -> &str) {
    let mut all = items(list).to_vec();
    match all.iter_mut().find(|each| key(each) == key(&item)) {
        Some(known) => *known = item,
        None => all.push(item),
    }
    *list = all.into();
}

/// A colon before the last slash belongs to a registry's port.
fn image_name(rule: &str) -> &str {
    let name = rule.split(['=', '@']).next().unwrap_or(rule);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

/// The values of such flags. The command that flattens this adds the flags themselves.
pub(super) struct Given(pub ArgMatches);

impl clap::FromArgMatches for Given {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.clone_from(matches);
        Ok(())
    }
}

impl clap::Args for Given {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}

/// Which of several sources the flags are for.
#[derive(clap::Args)]
pub(super) struct SourceChoice {
    /// Which of several sources to change, from 1
    #[arg(long, value_name = "N")]
    source_position: Option<std::num::NonZeroUsize>,
    /// The same by its name
    #[arg(long, value_name = "NAME", conflicts_with = "source_position")]
    source_name: Option<String>,
}

impl SourceChoice {
    pub fn find<'a>(&self, spec: &'a mut Value) -> anyhow::Result<&'a mut Value> {
        let count = items(&spec["sources"]).len();
        if count == 0 {
            return Ok(&mut spec["source"]);
        }

        let mut sources = spec["sources"].as_array_mut().into_iter().flatten();
        match (self.source_position, &self.source_name) {
            (Some(position), _) => sources
                .nth(position.get() - 1)
                .with_context(|| format!("there are only {count} sources")),
            (None, Some(name)) => sources
                .find(|source| source["name"] == **name)
                .with_context(|| format!("there is no source named {name}")),
            (None, None) => {
                anyhow::bail!("there are {count} sources; choose one with --source-position")
            }
        }
    }
}

pub(super) fn any_given(fields: &[Field], flags: &ArgMatches) -> bool {
    fields.iter().any(|Field(flag, ..)| flags.contains_id(flag))
}
