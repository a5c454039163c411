use chrono::DateTime;
use serde_json::{Value as Json, json};

use super::{Dialect, Options, Template, TemplateError, Value};

fn render(text: &str) -> Result<String, TemplateError> {
    Template::parse(text, &Options::default())?.render(&json!({"id": 111_122_223_333_i64}))
}

/// Runs recorded cases: `{template, params, options, expected}`, without `expected` for an error.
fn assert_agrees(recorded: &str) {
    let disagreement = |line: &str| {
        let case: Json = serde_json::from_str(line).unwrap();
        let options: Vec<String> =
            serde_json::from_value(case["options"].clone()).unwrap_or_default();
        let text = case["template"].as_str().unwrap();
        let got = Template::parse(text, &Options::from_go_options(&options).unwrap())
            .and_then(|template| template.render_with(&Value::decoded(&case["params"])));
        let expected = case["expected"].as_str();
        (got.as_deref().ok() != expected)
            .then(|| format!("{text}\n  want {expected:?}\n  got  {got:?}"))
    };

    let disagreements: Vec<_> = recorded.lines().filter_map(disagreement).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn renders_as_argo_cd_does() {
    assert_agrees(include_str!("cases/argocd.jsonl"));
}

#[test]
fn json_integers_keep_their_digits() {
    assert_eq!(render("{{ .id }} {{ eq .id 111122223333 }}").unwrap(), "111122223333 true");
}

#[test]
fn an_error_names_its_cause_and_position() {
    let error = render("a\n  {{ upper .id }}").unwrap_err().to_string();
    assert_eq!(error, "upper: argument 1 must be string, but is int64 (line 2, column 6)");
    assert_eq!(render("é{{ if 1 }}").unwrap_err().position(), Some((1, 2)));
    assert!(Options::from_go_options(&["missingkey=loud".into()]).is_err());
}

#[test]
fn runaway_templates_are_stopped() {
    for text in [
        "{{ range 9999999999 }}{{ end }}",
        "{{ range 99999 }}{{ repeat 999 \"x\" }}{{ end }}",
        "{{ define \"t\" }}{{ template \"t\" }}{{ end }}{{ template \"t\" }}",
        "{{ $s := \"x\" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}",
        "{{ $l := list }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}",
        "{{ $d := dict }}{{ set $d \"self\" (list $d) }}",
        "{{ $d := dict }}{{ merge $d (dict \"self\" $d) }}",
        "{{ $top := dict }}{{ $d := $top }}{{ range 20000 }}{{ $n := dict }}\
         {{ $_ := set $d \"n\" $n }}{{ $d = $n }}{{ end }}{{ $top }}",
        "{{ until 9999999999 }}",
        "{{ repeat 4000000 (repeat 4000000 \"x\") }}",
        "{{ printf \"%999999999d\" 1 }}",
        &format!("{{{{ {}1 }}}}", "(".repeat(10_000)),
        &"{{ if 1 }}".repeat(10_000),
    ] {
        assert!(render(text).is_err(), "{text:.80}");
    }
}

#[test]
fn a_string_map_gives_empty_text_for_a_missing_key() {
    let data = Value::from(&json!({"metadata": {"labels": {}, "other": {}}}));
    let text = "[{{ index .metadata.labels \"a\" }}] [{{ index .metadata.other \"a\" }}]";
    let template = Template::parse(text, &Options::default()).unwrap();
    let data = data.with_string_map_at(&["metadata", "labels"]);
    assert_eq!(template.render_with(&data).unwrap(), "[] [<no value>]");
}

#[test]
fn notifications_call_host_functions_and_time_methods() {
    let options = Options { dialect: Dialect::Notifications, ..Options::default() };
    let at = Value::function(|arguments| {
        let seconds = arguments[0].as_integer().ok_or("not a number")?;
        Ok(DateTime::from_timestamp(seconds, 0).unwrap().into())
    });
    let text = "{{ (call .at 90).Local.Format \"15:04:05\" }} {{ ((call .at 90).Sub (call .at 0)).Minutes }}";
    let rendered = Template::parse(text, &options).unwrap().render_with(&Value::map([("at", at)]));
    assert_eq!(rendered.unwrap(), "00:01:30 1.5");
    assert!(Template::parse("{{ slugify \"a\" }}", &options).is_err());
}
