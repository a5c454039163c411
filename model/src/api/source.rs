//! Where manifests come from, and the settings of each renderer.

use std::collections::BTreeMap;

use serde_json::Value;

use super::IntOrString;

api_types! {
    pub struct ApplicationSource {
        /// A Git repository, a Helm repository or an OCI artifact.
        repo_url: String as "repoURL" [Required],
        /// The folder within the repository.
        path: String,
        /// A branch, tag, commit, version or version range. Empty means HEAD.
        target_revision: String,
        /// Only tags that start with this count, and `targetRevision` is about the rest of their names.
        tag_prefix: String,
        /// The chart's name, when the URL is a Helm repository.
        chart: String,
        /// Lets other sources read value files from this one, as `$REF/path`.
        r#ref: String as "ref",
        /// A name to show for this source.
        name: String,
        /// Renders with Helm.
        helm: Option<Box<ApplicationSourceHelm>>,
        /// Renders with Kustomize.
        kustomize: Option<Box<ApplicationSourceKustomize>>,
        /// Reads plain YAML, JSON and Jsonnet files.
        directory: Option<Box<ApplicationSourceDirectory>>,
        /// Renders with a plugin.
        plugin: Option<Box<ApplicationSourcePlugin>>,
    }

    pub struct ApplicationSourceHelm {
        /// Value files, of which later ones win.
        value_files: Vec<String>,
        /// Skips value files that do not exist.
        ignore_missing_value_files: bool,
        /// Values as YAML text. They win over value files.
        values: String,
        /// Values as an object. It replaces `values`.
        values_object: Option<Value>,
        /// Single values, which win over all others.
        parameters: Vec<HelmParameter>,
        /// Single values read from files.
        file_parameters: Vec<HelmFileParameter>,
        /// The default is the Application's name.
        release_name: String,
        /// The release's namespace. The default is the destination's.
        namespace: String,
        /// The major version of Helm.
        version: String,
        /// Sends the repository's credentials to other hosts too.
        pass_credentials: bool,
        /// Leaves out the chart's `crds` folder.
        skip_crds: bool,
        /// Leaves out the chart's tests.
        skip_tests: bool,
        /// Does not check values against the chart's schema.
        skip_schema_validation: bool,
        /// Used in place of the destination's Kubernetes version.
        kube_version: String,
        /// Used in place of the destination's API versions.
        api_versions: Vec<String>,
    }

    pub struct HelmParameter {
        name: String,
        value: String,
        /// Keeps Helm from reading the value as a number or boolean.
        force_string: bool,
    }

    pub struct HelmFileParameter {
        name: String,
        path: String,
    }

    pub struct ApplicationSourceKustomize {
        name_prefix: String,
        name_suffix: String,
        /// The namespace to set on every object.
        namespace: String,
        /// Image overrides, as `[old=]new[:tag]`.
        images: Vec<String>,
        /// Replica counts by workload name.
        replicas: Vec<KustomizeReplica>,
        /// Patches added to those of the kustomization.
        patches: Vec<KustomizePatch>,
        /// Components added to those of the kustomization.
        components: Vec<String>,
        /// Skips components that do not exist.
        ignore_missing_components: bool,
        common_labels: BTreeMap<String, String>,
        /// Overwrites common labels that the kustomization already has.
        force_common_labels: bool,
        /// Keeps common labels out of selectors and pod templates.
        label_without_selector: bool,
        /// With `labelWithoutSelector`, still labels pod templates.
        label_include_templates: bool,
        common_annotations: BTreeMap<String, String>,
        /// Overwrites common annotations that the kustomization already has.
        force_common_annotations: bool,
        /// Expands build variables in common annotations.
        common_annotations_envsubst: bool,
        /// Picks one of the Kustomize versions that `argocd-cm` lists.
        version: String,
        /// The Kubernetes version for charts that Kustomize renders.
        kube_version: String,
        /// The API versions for charts that Kustomize renders.
        api_versions: Vec<String>,
    }

    pub struct KustomizeReplica {
        name: String [Required],
        count: IntOrString [Required],
    }

    pub struct KustomizePatch {
        /// A file that holds the patch.
        path: String,
        /// The patch itself.
        patch: String,
        target: Option<KustomizeSelector>,
        options: BTreeMap<String, bool>,
    }

    pub struct KustomizeSelector {
        group: String,
        version: String,
        kind: String,
        name: String,
        namespace: String,
        label_selector: String,
        annotation_selector: String,
    }

    pub struct ApplicationSourceDirectory {
        /// Reads subfolders too.
        recurse: bool,
        /// Reads only files that match this glob.
        include: String,
        /// Skips files that match this glob.
        exclude: String,
        jsonnet: ApplicationSourceJsonnet,
    }

    pub struct ApplicationSourceJsonnet {
        /// External variables.
        ext_vars: Vec<JsonnetVar>,
        /// Top-level arguments.
        tlas: Vec<JsonnetVar>,
        /// Folders to import from, relative to the repository's root.
        libs: Vec<String>,
    }

    pub struct JsonnetVar {
        name: String [Required],
        value: String [Required],
        /// Evaluates the value as Jsonnet.
        code: bool,
    }

    pub struct ApplicationSourcePlugin {
        /// Empty picks the plugin whose discovery rule matches.
        name: String,
        /// Variables that the plugin sees with the prefix `ARGOCD_ENV_`.
        env: Vec<EnvEntry>,
        parameters: Vec<ApplicationSourcePluginParameter>,
    }

    pub struct EnvEntry {
        name: String [Required],
        value: String [Required],
    }

    pub struct ApplicationSourcePluginParameter {
        name: String,
        string: Option<String>,
        array: Option<Vec<String>>,
        map: Option<BTreeMap<String, String>>,
    }
}

impl ApplicationSource {
    /// What it must say and does not. An empty path is not the root: a template that left it
    /// empty by mistake would then deploy that, and prune the rest.
    pub fn omission(&self) -> Option<String> {
        let aimless = [&self.path, &self.chart, &self.r#ref].iter().all(|field| field.is_empty());
        if self.repo_url.is_empty() || aimless {
            return Some("a source needs a repoURL, and a path (. for the root) or a chart".into());
        }
        (!self.chart.is_empty() && self.target_revision.is_empty())
            .then(|| format!("chart {} needs a targetRevision", self.chart))
    }
}
