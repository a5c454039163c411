//! A missing field is `()`, and a condition goes on past it: its fields are missing too, and as a
//! list or a text it is empty.

use argosy_scripts::rhai::rhai::{Array, FnPtr, ImmutableString};
use argosy_scripts::rhai::{Dynamic, Engine};

pub(super) fn go_on(engine: &mut Engine) {
    // Rhai takes a property that has no getter for an index.
    engine
        .register_indexer_get(|(): &mut (), _: ImmutableString| ())
        .register_indexer_get(|(): &mut (), _: i64| ())
        .register_get("len", |(): &mut ()| 0_i64)
        .register_fn("len", |(): ()| 0_i64)
        .register_fn("is_empty", |(): ()| true)
        .register_fn("!", |(): ()| true)
        .register_fn("some", |(): (), _: FnPtr| false)
        .register_fn("all", |(): (), _: FnPtr| true);

    for name in ["contains", "starts_with", "ends_with", "matches", "matches_glob"] {
        engine.register_fn(name, |(): (), _: Dynamic| false);
    }
    for name in ["filter", "map", "split"] {
        engine.register_fn(name, |(): (), _: Dynamic| Array::new());
    }
    for name in ["keys", "values"] {
        engine.register_fn(name, |(): ()| Array::new());
    }
    for name in ["get", "find"] {
        engine.register_fn(name, |(): (), _: Dynamic| ());
    }
    for name in ["to_lower", "to_upper", "trimmed"] {
        engine.register_fn(name, |(): ()| ());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::language::{sandbox, strict_sandbox};

    #[test]
    fn evaluation_goes_on_except_in_what_came_from_argo_cd() {
        let resources = json!([{"kind": "ConfigMap"}, {"health": {"status": "Degraded", "message": "crashed"}}]);
        let app = json!({"metadata": {}, "status": {"resources": resources}});

        for condition in [
            r#"app.metadata.annotations.muted != "true""#,
            r#"app.metadata.annotations["a/b"] != "true""#,
            r#"app.status.resources.some(|r| r.health.status == "Degraded")"#,
            r#"app.status.resources.some(|r| r.health.message.contains("crash"))"#,
            r#"!("muted" in app.metadata.labels) && app.status.history.len() == 0"#,
            r"app.status.history[0].id == 1 || !app.spec.syncPolicy.automated.prune",
        ] {
            let holds = [sandbox(), strict_sandbox()]
                .map(|it| it.compile(condition).unwrap().test(&[("app", &app)]));
            assert_eq!(holds, [Ok(true), Ok(false)], "{condition}");
        }
    }
}
