use serde_json::{Value, json};

use super::{Sandbox, ScriptError, Variables};

fn app() -> Value {
    json!({
        "spec": {"destination": {"namespace": "shop"}, "for": "5m", "default": 1},
        "status": {"sync": {"status": "Synced"}, "resources": [{"namespace": "shop"}]},
    })
}

fn eval(text: &str) -> Result<Value, ScriptError> {
    Sandbox::new().compile(text)?.eval(&[("app", &app())])
}

fn holds(text: &str) -> Result<bool, ScriptError> {
    Sandbox::new().compile(text)?.test(&[("app", &app())])
}

#[test]
fn reserved_words_are_fields() {
    let text = "[app.status.sync.status, app.spec.for, app.spec?.default, #{ sync: 2 }.sync]";
    assert_eq!(eval(text), Ok(json!(["Synced", "5m", 1, 2])));
}

#[test]
fn a_condition_through_a_missing_field_is_false() {
    for text in [
        "app.operation.sync.prune",
        "app.operation",
        "app.operation[0] == 1",
        "app.status.conditions.some(|c| true)",
        "app.status.resources.some(|r| r.health.status == 1)",
        "app.status.message.contains(\"x\")",
        "if app.paused { true } else { true }",
        "seconds_since(app.status.finishedAt) > 1",
        "for c in app.status.conditions { return true; } false",
    ] {
        assert_eq!(holds(text), Ok(false), "{text}");
    }
}

#[test]
fn other_mistakes_in_a_condition_are_reported_with_their_position() {
    assert_eq!(holds("true &&\n  ap.status").unwrap_err().position(), Some((2, 3)));
    assert_eq!(holds("app.status ==").unwrap_err().position(), Some((1, 14)));
    assert!(holds("app.spec.shout()").is_err());
    assert!(holds("app.status.sync.status").unwrap_err().to_string().contains("true or false"));
}

#[test]
fn a_closure_may_use_the_input_that_it_walks() {
    let text = "app.status.resources.some(|r| r.namespace == app.spec.destination.namespace)";
    assert_eq!(holds(text), Ok(true));
    assert_eq!(holds(&format!("fn own(app) {{ {text} }} own(app)")), Ok(true));
}

#[test]
fn runaway_scripts_are_stopped() {
    assert!(eval("loop {}").unwrap_err().is_limit());
    for text in [
        "loop {}",
        "loop { try { loop {} } catch {} }",
        "fn f() { f() } f()",
        "let s = \"x\"; loop { s += s; }",
        "let a = [1]; loop { a += a; }",
        "let a = []; for i in 0..3000 { a = [take(a)]; } a",
        &"(".repeat(10_000),
    ] {
        assert!(eval(text).is_err(), "{text}");
    }
}

#[test]
fn scripts_cannot_sleep_import_or_eval() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("module.rhai"), "export const X = 1;").unwrap();
    let import = format!("import \"{}/module\" as m; m::X", folder.path().display());
    for text in ["sleep(1)", "sleep(0.5)", "eval(\"1\")", &import] {
        assert!(eval(text).is_err(), "{text}");
    }
}

#[test]
fn a_library_lends_its_functions_and_not_its_statements() {
    let sandbox = Sandbox::new();
    let library = sandbox.compile("fn double(n) { n * 2 } throw \"ran\";").unwrap();
    assert_eq!(sandbox.compile_with(&[library], "double(4)").unwrap().eval(&[]), Ok(json!(8)));
}

#[test]
fn one_run_does_not_see_the_changes_of_another() {
    let script = Sandbox::new().compile("app.spec.default += 1; app.spec.default").unwrap();
    let variables = Variables::new(&[("app", &app())]);
    assert_eq!(script.eval_in(&variables), Ok(json!(2)));
    assert_eq!(script.eval_in(&variables), Ok(json!(2)));
}

#[test]
fn helpers_cover_time_text_and_formats() {
    for (text, expected) in [
        (r#"parse_time("1970-01-01T01:00:00+00:00") + duration("1m")"#, json!(3660)),
        ("format_time(60)", json!("1970-01-01T00:01:00Z")),
        (r#"format_time(0, "%H:%M", "Asia/Kolkata")"#, json!("05:30")),
        (r#"[hour(0, "Asia/Tokyo"), weekday(0, "UTC")]"#, json!([9, "Thu"])),
        (r#"["eu-1".matches("^eu-\\d$"), "eu-1".matches_glob("us-*")]"#, json!([true, false])),
        (r#"" a-b ".trimmed().replace_regex("(a)-(b)", "$2$1")"#, json!("ba")),
        (r#"[1, "a"].join("/")"#, json!("1/a")),
        (r#"parse_yaml("a: [1]").to_json().parse_json().to_yaml()"#, json!("a:\n- 1\n")),
        (r#""a b".base64_encode().base64_decode().url_encode()"#, json!("a+b")),
        (r#"parse_url("https://example.com/a").port"#, json!(443)),
    ] {
        assert_eq!(eval(text), Ok(expected), "{text}");
    }
}

#[test]
fn many_variables_that_are_each_allowed_share_one_budget() {
    let copies: Vec<_> = (0..450).map(|number| format!("let v{number} = s + s;")).collect();
    let script = format!(r#"let s = "x"; for n in 0..21 {{ s += s; }} {} true"#, copies.concat());

    let error = Sandbox::new().compile(&script).unwrap().test(&[]).unwrap_err();
    assert!(error.to_string().contains("more than 64 MiB"), "{error}");
}
