//! `argocd-cmd-params-cm`, read once at start. A flag or an `ARGOSY_*` variable overrules it.

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::{Context, anyhow};
use argosy_cluster::{ApiResource, Client, StartError};
use argosy_model::ConfigMap;
use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};

use super::Args;

pub const CONFIG_MAP: &str = "argocd-cmd-params-cm";

pub type Params = BTreeMap<String, String>;

/// Each key, and the flag that takes its value.
const FLAGS: &[(&str, &str)] = &[
    ("application.namespaces", "application-namespaces"),
    ("applicationsetcontroller.allowed.scm.providers", "allowed-scm-providers"),
    ("applicationsetcontroller.dryrun", "applicationset-dry-run"),
    ("applicationsetcontroller.enable.new.git.file.globbing", "new-git-file-globbing"),
    ("applicationsetcontroller.enable.policy.override", "applicationset-policy-override"),
    ("applicationsetcontroller.enable.progressive.syncs", "progressive-syncs"),
    ("applicationsetcontroller.enable.scm.providers", "scm-providers"),
    ("applicationsetcontroller.enable.tokenref.strict.mode", "strict-token-refs"),
    ("applicationsetcontroller.global.preserved.annotations", "preserved-annotations"),
    ("applicationsetcontroller.global.preserved.labels", "preserved-labels"),
    ("applicationsetcontroller.namespaces", "applicationset-namespaces"),
    ("applicationsetcontroller.policy", "applicationset-policy"),
    ("applicationsetcontroller.requeue.after", "applicationset-requeue-after"),
    ("applicationsetcontroller.scm.root.ca.path", "scm-root-ca-path"),
    ("applicationsetcontroller.status.max.resources.count", "applicationset-max-status-resources"),
    ("applicationsetcontroller.tokenref.strict.mode", "strict-token-refs"),
    ("controller.log.format", "log-format"),
    ("controller.log.level", "log-level"),
    ("controller.self.heal.backoff.cap.seconds", "self-heal-backoff-cap"),
    ("controller.self.heal.backoff.factor", "self-heal-backoff-factor"),
    ("controller.self.heal.backoff.timeout.seconds", "self-heal-backoff"),
    ("controller.sync.timeout.seconds", "sync-timeout"),
    ("hydrator.enabled", "hydrator"),
    ("notificationscontroller.selfservice.enabled", "self-service-notifications"),
    ("otlp.address", "otlp-address"),
    ("otlp.attrs", "otlp-attrs"),
    ("otlp.headers", "otlp-headers"),
    ("otlp.insecure", "otlp-insecure"),
    ("reposerver.enable.git.submodule", "git-submodules"),
    ("reposerver.max.combined.directory.manifests.size", "max-manifests-size"),
    ("reposerver.oci.manifest.max.extracted.size", "max-unpacked-size"),
    ("reposerver.oci.layer.media.types", "oci-layer-media-types"),
    ("reposerver.parallelism.limit", "render-parallelism"),
    ("server.dex.server", "dex-server"),
    ("server.insecure", "insecure"),
    ("server.rootpath", "root-path"),
    ("server.sync.replace.allowed", "sync-replace-allowed"),
    ("server.tls.ciphers", "tls-ciphers"),
    ("server.tls.maxversion", "tls-max-version"),
    ("server.tls.minversion", "tls-min-version"),
    ("server.x.frame.options", "x-frame-options"),
];

/// Keys that tune Argo CD's separate services and the traffic between them, where one process has
/// nothing to honour.
const MOOT: &[&str] = &[
    "*.cache.*",
    "*.enable.leader.election",
    "*.grpc.*",
    "*.k8s*",
    "*.listen.address",
    "*.log.*",
    "*.parallelism.limit",
    "*.processors*",
    "*.profile.enabled",
    "*repo.server*",
    "commit*",
    "*.self.heal.timeout.seconds",
    "*.{repo,dex}.server.*",
    "reposerver.client.ca.path",
    "server.enable.gzip",
    "server.staticassets",
    "server.webhook.*",
    "controller.sharding.*",
    "redis.*",
    "reposerver.*tls*",
];

pub async fn read(client: &Client, namespace: &str) -> Result<Params, StartError> {
    let config_maps = ApiResource::config_maps();
    let stored = client.get(&config_maps, namespace, CONFIG_MAP).await;
    let stored = stored.map_err(|error| StartError::new(&config_maps, error))?;
    let mut params = stored.map(|stored| ConfigMap::from_value(&stored).data).unwrap_or_default();
    params.retain(|_, value| !value.trim().is_empty());
    Ok(params)
}

/// The keys that would change Argo CD's behaviour, and do not change Argosy's.
pub fn ignored(params: &Params) -> impl Iterator<Item = &str> {
    let is_in_use = |value: &str| !["false", "0", "/"].contains(&value.trim());
    params.iter().filter(move |(_, value)| is_in_use(value)).map(|(key, _)| key.as_str()).filter(
        |key| {
            !FLAGS.iter().any(|(known, _)| known == key)
                && !MOOT.iter().any(|pattern| argosy_model::glob::matches(pattern, key))
        },
    )
}

/// The arguments of this `argosy run`, with the parameters filled in.
pub fn beneath_command_line(params: &Params) -> anyhow::Result<Args> {
    beneath(std::env::args_os().skip(2).collect(), params)
}

/// For a command: what an operator in this namespace runs with, unless flags overrule it.
pub async fn stored(client: &Client, namespace: Option<&str>) -> anyhow::Result<(Args, Params)> {
    let words = Vec::from_iter(namespace.map(|name| format!("--namespace={name}").into()));
    let params =
        read(client, beneath(words.clone(), &Params::new())?.hub.namespace(client)).await?;
    Ok((beneath(words, &params)?, params))
}

pub fn in_namespace(namespace: &str, params: &Params) -> anyhow::Result<Args> {
    beneath(vec![format!("--namespace={namespace}").into()], params)
}

pub fn flag_of(key: &str) -> Option<&'static str> {
    FLAGS.iter().find(|(known, _)| *known == key).map(|(_, flag)| *flag)
}

fn beneath(mut words: Vec<OsString>, params: &Params) -> anyhow::Result<Args> {
    let mut given = parse(&words)?;
    for (key, flag) in FLAGS {
        if let Some(value) = params.get(*key).filter(|_| !is_given(&given, flag)) {
            words.push(format!("--{flag}={}", value.trim()).into());
            given = parse(&words).with_context(|| format!("{key} in {CONFIG_MAP}"))?;
        }
    }

    Ok(Args::from_arg_matches(&parse(&words)?)?)
}

fn command() -> clap::Command {
    <Args as clap::Args>::augment_args(clap::Command::new("run").no_binary_name(true))
}

fn parse(words: &[OsString]) -> anyhow::Result<ArgMatches> {
    command().try_get_matches_from(words).map_err(|error| {
        let text = error.to_string();
        anyhow!("{}", text.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })
}

fn is_given(matches: &ArgMatches, flag: &str) -> bool {
    let command = command();
    let arg = command.get_arguments().find(|arg| arg.get_long() == Some(flag));
    let source = arg.and_then(|arg| matches.value_source(arg.get_id().as_str()));
    source.is_some_and(|source| source != ValueSource::DefaultValue)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn params(pairs: &[(&str, &str)]) -> Params {
        pairs.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect()
    }

    #[test]
    fn a_flag_overrules_the_config_map_which_overrules_the_default() {
        let stored = params(&[("server.insecure", "true"), ("controller.log.level", "debug")]);
        let args = beneath(vec!["--insecure=false".into()], &stored).unwrap();
        assert_eq!((args.server.insecure, args.log_level.as_str()), (false, "debug"));
        assert!(beneath(vec![], &stored).unwrap().server.insecure);
        assert!(!beneath(vec![], &Params::new()).unwrap().server.insecure);
    }

    #[test]
    fn a_bad_value_is_refused_by_its_key() {
        let error = beneath(vec![], &params(&[("application.namespaces", "/(/")])).err().unwrap();
        assert_eq!(error.to_string(), "application.namespaces in argocd-cmd-params-cm");
    }

    #[test]
    fn only_keys_that_would_matter_are_reported() {
        let stored = params(&[
            ("redis.server", "r"),
            ("server.insecure", "1"),
            ("server.disable.auth", "1"),
        ]);
        assert_eq!(ignored(&stored).collect::<Vec<_>>(), ["server.disable.auth"]);
    }

    #[test]
    fn every_key_has_its_flag_and_every_flag_its_variable() {
        let command = command();
        let longs: Vec<_> = command.get_arguments().filter_map(clap::Arg::get_long).collect();
        for (key, flag) in FLAGS {
            assert!(longs.contains(flag), "{key}");
        }

        for arg in command.get_arguments() {
            let variable = arg.get_env().unwrap_or_default().to_string_lossy();
            assert!(variable.starts_with("ARGOSY_"), "{arg}");
        }
    }
}
