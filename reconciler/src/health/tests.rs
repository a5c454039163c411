use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{Config, ConfigMap, HealthStatus, HealthStatusCode, yaml};
use serde_json::{Value, json};

use super::{Customizations, HealthRules};

fn rules(settings: &Value) -> HealthRules {
    let config_map =
        ConfigMap::from_value(&json!({"metadata": {"name": "argocd-cm"}, "data": settings}));
    HealthRules::new(&Config::new("argocd", [Arc::new(config_map)], []), &Customizations::default())
}

fn ready(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "status": {"conditions": [{"type": "Ready", "status": "True"}]}})
}

fn scripted(key: &str, script: &str) -> Option<HealthStatus> {
    let rules = rules(&json!({format!("resource.customizations.{key}"): script}));
    rules.assess(&ready("apps/v1", "Deployment")).map(|assessment| assessment.health)
}

#[test]
fn core_kinds_and_conventions_meet_their_cases() {
    let rules = rules(&json!({}));
    let kinds: BTreeMap<String, Vec<BTreeMap<String, Value>>> =
        yaml::read(include_str!("cases.yaml")).unwrap();
    for (name, rows) in kinds {
        let (api_version, kind) = name.split_once(' ').unwrap();
        for (expected, mut object) in rows.into_iter().flatten() {
            (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
            let got = rules
                .assess(&object)
                .map_or("None", |assessment| assessment.health.status.as_str());
            assert_eq!(got, expected, "{object}");
        }
    }
}

#[test]
fn what_argo_cd_does_not_assess_counts_only_when_asked() {
    let (taken_over, fresh) =
        (rules(&json!({})), rules(&json!({"resource.healthConventions": "true"})));
    for (object, counts_anyway) in [
        (ready("example.com/v1", "Site"), false),
        (ready("eventing.knative.dev/v1", "Broker"), false),
        (ready("cert-manager.io/v1", "Issuer"), true),
    ] {
        let assessment = taken_over.assess(&object).unwrap();
        assert_eq!(taken_over.counts(&assessment), counts_anyway, "{object}");
        assert!(fresh.counts(&assessment));
    }
}

#[test]
fn a_users_script_wins_over_the_built_in_rule() {
    let lua =
        scripted("health.apps_Deployment", "return {status = 'Suspended', message = obj.kind}")
            .unwrap();
    assert_eq!((lua.status, lua.message.as_str()), (HealthStatusCode::Suspended, "Deployment"));
    let rhai = scripted("health.rhai.apps_Deployment", "degraded(obj.kind)").unwrap();
    assert_eq!((rhai.status, rhai.message.as_str()), (HealthStatusCode::Degraded, "Deployment"));
    assert_eq!(scripted("health.apps_Deployment", "return {}"), None);
}

#[test]
fn wildcards_and_open_libraries_come_from_the_single_key() {
    let entry = |open| {
        format!(
            "'*/Dep*': {{health.lua.useOpenLibs: {open}, health.lua: \"return {{status = string.rep('Missing', 1)}}\"}}"
        )
    };
    let status = |open| {
        let rules = rules(&json!({"resource.customizations": entry(open)}));
        rules.assess(&ready("apps/v1", "Deployment")).unwrap().health.status
    };

    assert_eq!(
        (status(true), status(false)),
        (HealthStatusCode::Missing, HealthStatusCode::Unknown)
    );
}

#[test]
fn a_script_that_fails_gives_unknown_and_says_why() {
    for (key, script, cause) in [
        ("health.apps_Deployment", "while true do end", "instructions"),
        ("health.apps_Deployment", "return {status = 'Fine'}", "must return a `status`"),
        ("health.apps_Deployment", "return return", "script:1:"),
        ("health.rhai.apps_Deployment", "loop {}", "operations"),
    ] {
        let health = scripted(key, script).unwrap();
        assert_eq!(health.status, HealthStatusCode::Unknown);
        assert!(health.message.contains(cause), "{}", health.message);
    }

    assert_eq!(
        rules(&json!({"resource.customizations.health.Pod": "return return"})).problems().len(),
        1
    );
}
