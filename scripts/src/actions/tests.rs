use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{Config, ConfigMap, error_chain, patch, yaml};
use serde_json::{Value, json};

use super::{ActionError, Actions, Change};
use crate::Customizations;

fn actions(settings: &Value) -> Actions {
    let config_map =
        ConfigMap::from_value(&json!({"metadata": {"name": "argocd-cm"}, "data": settings}));
    Actions::new(&Config::new("argocd", [Arc::new(config_map)], []), &Customizations::default())
}

fn object(kind: &str, fields: &Value) -> Value {
    let (group, kind) = kind.split_once('/').unwrap();
    let metadata = json!({"name": "web", "namespace": "shop", "uid": "u1"});
    let mut object = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": metadata, "spec": {}});
    object.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
    object
}

fn enabled(actions: &Actions, object: &Value) -> Vec<String> {
    let listed = actions.list(object).unwrap().into_iter();
    listed.filter(|action| !action.disabled).map(|action| action.name).collect()
}

#[test]
fn built_in_actions_meet_their_cases() {
    let actions = actions(&json!({}));
    let time = regex::Regex::new(r"\d{4}-\d\d-\d\dT[\d:]{8}Z").unwrap();
    for case in yaml::read::<Vec<Value>>(include_str!("cases.yaml")).unwrap() {
        let before = object(case["kind"].as_str().unwrap(), &case["object"]);
        let name = case["action"].as_str().unwrap();
        let params: Option<BTreeMap<_, _>> =
            serde_json::from_value(case["params"].clone()).unwrap();
        let got = match actions.run(name, &before, &params.unwrap_or_default()).as_deref() {
            Ok([Change::Patch(after)]) => json!({"patch": patch::merge_diff(&before, after)}),
            Ok([Change::Create(created)]) => json!({"create": created}),
            Ok(other) => panic!("{other:?}"),
            Err(error) => json!({"error": error_chain(error).split(" (line").next()}),
        };
        assert_eq!(time.replace_all(&got.to_string(), "NOW"), case["gives"].to_string(), "{case}");
        assert!(enabled(&actions, &before).contains(&name.to_owned()), "{case}");
    }
}

#[test]
fn actions_that_would_change_nothing_are_disabled() {
    let actions = actions(&json!({}));
    let paused = object("apps/Deployment", &json!({"spec": {"paused": true}}));
    assert_eq!(enabled(&actions, &paused), ["restart", "resume", "scale"]);
    let promoted = json!({"status": {"currentPodHash": "a", "stableRS": "a"}});
    assert_eq!(enabled(&actions, &object("argoproj.io/Rollout", &promoted)), ["pause", "restart"]);
    assert!(enabled(&actions, &object("example.com/Site", &Value::Null)).is_empty());
}

const LUA: &str = "
discovery.lua: return {grow = {params = {{name = 'by'}}}, copy = {params = {}}, stray = {disabled = true}}
definitions:
- {name: grow, action.lua: 'obj.spec.replicas = obj.spec.replicas + tonumber(actionParams.by) return obj'}
- {name: copy, action.lua: \"return {{operation = 'create', resource = {kind = 'Job'}}, {operation = 'patch', resource = obj}}\"}
- {name: stray, action.lua: \"obj.metadata.name = 'other' return obj\"}
";

#[test]
fn a_users_lua_actions_replace_or_join_the_built_in_ones() {
    let web = object("apps/Deployment", &json!({"spec": {"replicas": 1, "list": [], "map": {}}}));
    let replacing = actions(&json!({"resource.customizations.actions.apps_Deployment": LUA}));
    assert_eq!(enabled(&replacing, &web), ["copy", "grow"]);
    assert!(matches!(
        replacing.run("restart", &web, &BTreeMap::new()),
        Err(ActionError::Unknown { .. })
    ));

    let joining = format!("mergeBuiltinActions: true{LUA}");
    let joining = actions(&json!({"resource.customizations.actions.apps_Deployment": joining}));
    assert_eq!(enabled(&joining, &web), ["copy", "grow", "pause", "restart", "scale"]);
}

#[test]
fn lua_actions_patch_their_own_object_and_create_others() {
    let web = object("apps/Deployment", &json!({"spec": {"replicas": 1, "list": [], "map": {}}}));
    let actions = actions(&json!({"resource.customizations.actions.apps_Deployment": LUA}));
    let run = |name| actions.run(name, &web, &[("by".to_owned(), "2".to_owned())].into());
    let mut grown = web.clone();
    grown["spec"]["replicas"] = 3.into();
    assert_eq!(run("grow").unwrap(), [Change::Patch(grown)]);
    assert_eq!(
        run("copy").unwrap(),
        [Change::Create(json!({"kind": "Job"})), Change::Patch(web.clone())]
    );
    assert!(matches!(run("stray"), Err(ActionError::OtherObject(_))));
}
