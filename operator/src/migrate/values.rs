//! Reads from Argo CD's own workloads what its ConfigMaps do not say.

use argosy_cluster::{ApiError, ApiResource, Client, ListOptions};
use argosy_model::yaml;
use serde_json::{Map, Value, json};

use crate::run::argo_cd::workload_kinds;
use crate::run::params::{self, Params};

/// The flags of Argo CD's programs, each with the key of `argocd-cmd-params-cm` that says the same.
const FLAGS: [(&str, &str); 15] = [
    ("allowed-scm-providers", "applicationsetcontroller.allowed.scm.providers"),
    ("application-namespaces", "application.namespaces"),
    ("applicationset-namespaces", "applicationsetcontroller.namespaces"),
    ("dry-run", "applicationsetcontroller.dryrun"),
    ("enable-new-git-file-globbing", "applicationsetcontroller.enable.new.git.file.globbing"),
    ("enable-policy-override", "applicationsetcontroller.enable.policy.override"),
    ("enable-progressive-syncs", "applicationsetcontroller.enable.progressive.syncs"),
    ("enable-scm-providers", "applicationsetcontroller.enable.scm.providers"),
    ("insecure", "server.insecure"),
    ("policy", "applicationsetcontroller.policy"),
    ("preserved-annotations", "applicationsetcontroller.global.preserved.annotations"),
    ("preserved-labels", "applicationsetcontroller.global.preserved.labels"),
    ("rootpath", "server.rootpath"),
    ("self-service-notification-enabled", "notificationscontroller.selfservice.enabled"),
    ("sync-timeout", "controller.sync.timeout.seconds"),
];
/// Flags about the wiring of Argo CD's own parts.
const MOOT: &str = "{*port,*-addr,*repo-server*,log*,redis*,*processors,dex-server*,namespace,staticassets,enable-leader-election}";

pub struct Installation {
    /// The pod spec of each workload, by the name of its component.
    pods: Vec<(String, Value)>,
    accounts: Vec<Value>,
    config_maps: Vec<Value>,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn words(container: &Value) -> Vec<&str> {
    items(&container["command"])
        .chain(items(&container["args"]))
        .filter_map(Value::as_str)
        .collect()
}

impl Installation {
    pub async fn read(client: &Client, namespace: &str) -> Result<Self, ApiError> {
        let (ours, all) =
            (ListOptions::labelled("app.kubernetes.io/part-of=argocd"), ListOptions::default());
        let mut pods = Vec::new();
        for kind in workload_kinds() {
            for mut workload in client.list(&kind, namespace, &ours).await? {
                let name = workload["metadata"]["labels"]["app.kubernetes.io/name"]
                    .as_str()
                    .unwrap_or_default()
                    .to_owned();
                pods.push((name, workload["spec"]["template"]["spec"].take()));
            }
        }

        let accounts = ApiResource::new("", "v1", "ServiceAccount", "serviceaccounts", true);
        let (accounts, config_maps) = (
            client.list(&accounts, namespace, &all).await?,
            client.list(&ApiResource::config_maps(), namespace, &all).await?,
        );
        Ok(Self { pods, accounts, config_maps })
    }

    fn engines(&self) -> impl Iterator<Item = &(String, Value)> {
        self.pods.iter().filter(|(name, _)| !name.contains("redis") && !name.contains("dex"))
    }

    fn pod(&self, component: &str) -> &Value {
        self.pods.iter().find(|(name, _)| name == component).map_or(&Value::Null, |(_, pod)| pod)
    }

    /// Each flag of each component, with its value.
    fn flags(&self) -> Vec<(&str, &str)> {
        let mut flags = Vec::new();
        for (_, pod) in self.engines() {
            let mut words = words(&pod["containers"][0]).into_iter().peekable();
            while let Some(word) = words.next() {
                let Some(flag) = word.strip_prefix("--") else { continue };
                flags.push(flag.split_once('=').unwrap_or_else(|| {
                    (flag, words.next_if(|it| !it.starts_with('-')).unwrap_or("true"))
                }));
            }
        }

        flags
    }

    /// What the flags say, as keys of `argocd-cmd-params-cm`.
    pub fn parameters(&self) -> Params {
        let key = |flag: &str| {
            FLAGS.iter().find(|(known, _)| *known == flag).map(|(_, key)| (*key).to_owned())
        };
        self.flags()
            .into_iter()
            .filter_map(|(flag, value)| Some((key(flag)?, value.to_owned())))
            .collect()
    }

    /// What Argosy would lose without `migrate values`, by the values' names.
    pub fn carried_over(&self) -> Vec<String> {
        self.settings().into_iter().map(|(name, _)| name).collect()
    }

    pub fn values(&self) -> String {
        let is_lost = |flag: &str| {
            !FLAGS.iter().any(|(known, _)| *known == flag)
                && !argosy_model::glob::matches(MOOT, flag)
        };
        let lost = self
            .flags()
            .into_iter()
            .filter(|(flag, _)| is_lost(flag))
            .map(|(flag, _)| format!("# --{flag} has no counterpart.\n"));
        let unread = self.sidecars().filter(|it| self.plugin(it).is_none());
        let unread = unread.map(|it| {
            format!(
                "# The plugin.yaml of sidecar {} is in its image: add it under `plugins`.\n",
                it["name"]
            )
        });

        let mut values = self.settings();
        values.insert("existingInstallation".into(), true.into());
        lost.chain(unread).chain([yaml::write(&values.into())]).collect()
    }

    fn settings(&self) -> Map<String, Value> {
        let parameters = self.parameters();
        let arguments = parameters
            .iter()
            .filter_map(|(key, value)| Some(format!("--{}={value}", params::flag_of(key)?)));
        let plugins = self.sidecars().filter_map(|it| self.plugin(it));

        let repo_server = self.pod("argocd-repo-server");
        let mut all = json!({
            "extraArgs": arguments.collect::<Value>(),
            "dex": self.dex(),
            "serviceAccount": wrapped("annotations", self.account_annotations()),
            "proxy": self.proxy(),
            "plugins": plugins.collect::<Value>(),
            "renderer": wrapped("env", own_variables(&repo_server["containers"][0])),
        });
        let mut all = all.as_object_mut().map(std::mem::take).unwrap_or_default();
        all.retain(|_, value| !is_blank(value));
        all
    }

    fn dex(&self) -> Value {
        let settings = self.config_maps.iter().find(|it| it["metadata"]["name"] == "argocd-cm");
        if settings.is_none_or(|it| {
            it["data"]["dex.config"].as_str().is_none_or(|text| text.trim().is_empty())
        }) {
            return Value::Null;
        }

        let pod = self.pod("argocd-dex-server");
        let has_content = |volume: &&Value| {
            volume["emptyDir"].is_null() && volume["name"] != "argocd-dex-server-tls"
        };
        let volumes: Vec<_> = items(&pod["volumes"]).filter(has_content).collect();
        let mounts = items(&pod["containers"][0]["volumeMounts"])
            .filter(|mount| volumes.iter().any(|it| it["name"] == mount["name"]));
        json!({"enabled": true, "env": own_variables(&pod["containers"][0]), "volumeMounts": mounts.collect::<Vec<_>>(), "volumes": volumes})
    }

    /// Those that bind a cloud identity, and not the bookkeeping of tools.
    fn account_annotations(&self) -> Value {
        let in_use = |account: &&Value| {
            self.engines().any(|(_, pod)| pod["serviceAccountName"] == account["metadata"]["name"])
        };
        let annotations = self
            .accounts
            .iter()
            .filter(in_use)
            .filter_map(|it| it["metadata"]["annotations"].as_object())
            .flatten();

        let is_bookkeeping = |key: &str| {
            ["helm.sh/", "kubectl.", "argocd.argoproj.io/"].iter().any(|sign| key.contains(sign))
        };
        annotations
            .filter(|(key, _)| !is_bookkeeping(key))
            .map(|(key, value)| (key.as_str(), value.clone()))
            .collect()
    }

    fn proxy(&self) -> Value {
        let variables = self.engines().flat_map(|(_, pod)| items(&pod["containers"][0]["env"]));
        let entry = |variable: &Value| {
            let names = [("HTTP_PROXY", "http"), ("HTTPS_PROXY", "https"), ("NO_PROXY", "noProxy")];
            let (_, key) = names.into_iter().find(|(name, _)| {
                variable["name"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(name))
            })?;
            Some((key, variable.get("value")?.clone()))
        };
        variables.filter_map(entry).collect()
    }

    fn sidecars(&self) -> impl Iterator<Item = &Value> {
        let containers = items(&self.pod("argocd-repo-server")["containers"]);
        containers.filter(|it| words(it).iter().any(|word| word.ends_with("argocd-cmp-server")))
    }

    /// Under the name that Applications know it by.
    fn plugin(&self, sidecar: &Value) -> Option<(String, Value)> {
        let mount = items(&sidecar["volumeMounts"]).find(|it| {
            it["mountPath"].as_str().is_some_and(|path| path.contains("cmp-server/config"))
        })?;
        let volume = items(&self.pod("argocd-repo-server")["volumes"])
            .find(|it| it["name"] == mount["name"])?;
        let map = self
            .config_maps
            .iter()
            .find(|it| it["metadata"]["name"] == volume["configMap"]["name"])?;

        let plugin = yaml::read_value(
            map["data"][mount["subPath"].as_str().unwrap_or("plugin.yaml")].as_str()?,
        )
        .ok()?;
        Some((
            plugin["metadata"]["name"].as_str()?.to_owned(),
            json!({"image": sidecar["image"], "spec": plugin["spec"], "env": own_variables(sidecar)}),
        ))
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == json!([]) || *value == json!({})
}

fn wrapped(key: &str, value: Value) -> Value {
    if is_blank(&value) { Value::Null } else { [(key, value)].into_iter().collect() }
}

/// Those that an administrator has added.
fn own_variables(container: &Value) -> Value {
    let is_stock = |name: &str| {
        argosy_model::glob::matches(
            "{ARGOCD_*,REDIS_*,HELM_{CACHE,CONFIG,DATA}_HOME,*_PROXY,*_proxy,GRPC_*}",
            name,
        )
    };

    items(&container["env"])
        .filter(|it| !it["name"].as_str().is_some_and(is_stock))
        .cloned()
        .collect()
}
