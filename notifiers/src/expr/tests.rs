use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::json;

use super::to_rhai;
use crate::language::{Facts, strict_sandbox};
use crate::testing::{commit, time};

fn holds(condition: &str) -> bool {
    let app = json!({
        "metadata": {"name": "shop-eu", "labels": {"example.com/tier": "gold", "print": "yes"}},
        "spec": {"project": "default", "source": {"helm": {"parameters": [{"name": "tag", "value": "v2"}]}}},
        "operation": {"info": [{"name": "by", "value": "ci"}]},
        "status": {
            "sync": {"status": "Synced", "revision": "abc"},
            "reconciledAt": "2025-01-01T11:30:00Z",
            "resources": [{"kind": "Secret", "wave": 1}, {"kind": "Deployment", "wave": 3}],
        },
    });

    let rhai = to_rhai(condition).unwrap_or_else(|error| panic!("{condition}: {error}"));
    let script = strict_sandbox().compile(&rhai).unwrap_or_else(|error| panic!("{rhai}: {error}"));
    let facts = Facts::new(
        time("2025-01-01T12:00:00Z"),
        BTreeMap::from([("abc".into(), Ok(commit("Grow [ship]")))]),
    );

    facts
        .evaluate(|_| script.test(&[("app", &app)]))
        .0
        .unwrap_or_else(|error| panic!("{rhai}: {error}"))
}

#[test]
fn each_condition_holds_and_its_negation_does_not() {
    for condition in [
        "app.status.sync.status in ['Synced', \"Other\"] and app.spec.project not in [`strict_sandbox`]",
        "not false and !(1 > 2) or false",
        "app.status?.operationState?.syncResult.revision == nil",
        "app.status?.conditions?.[0]?.type == nil and app.status.history?.[-1].revision == nil",
        "app.status.resources?.[0].wave == 1 and app.metadata.annotations?.['a/b']?.[0] == nil",
        "[type(1), type(nil), type(app), type('a')] == ['int', 'nil', 'map', 'string']",
        "(app.status.operationState?.phase ?? 'none') == 'none'",
        "'example.com/tier' in app.metadata.labels && 'x' not in app.metadata.annotations",
        "app.metadata.labels['example.com/tier'] contains 'old' && app.metadata.labels.print == 'yes'",
        "app.metadata.labels.absent not startsWith 'x' and app.metadata.name endsWith '-eu'",
        r"app.metadata.name matches '^shop-\\w+$' ? true : false",
        "1 + 2 * 3 == 7 and 7 / 2 == 3.5 and 2 ** 3 ** 2 == 512 and -2 + 5 % 3 == 0 and 1 - (2 - 3) == 2",
        "1 < 2 < 3 and not (3 < 2 < 5) and 2 in 1..3 and len(1..3) == 3 and 0x10 + 1_000 + 1e1 + .5 == 1026.5",
        "any(app.status.resources, {.kind == 'Secret' && #.wave == 1})",
        "all(app.status.resources, any(app.status.resources, #.wave > 2)) and none([1], # > 1)",
        "one(app.status.resources, .wave > 2) and count([true, false]) == 1 and sum(app.status.resources, .wave) == 4",
        "app.status.resources | map(.kind) | sort() | join('+') == 'Deployment+Secret'",
        "map([5, 6], #index) == [0, 1] and uniq([1, 2, 1]) == [1, 2] and max([1, 3]) == 3",
        "find(app.status.resources, .wave == 3).kind == last(app.status.resources).kind",
        "app.status.resources[-1].wave == 3 and app.metadata.name[:4] == 'shop' and [1, 2, 3][1:] == [2, 3]",
        "let app2 = app.metadata.name; if len(app2) > 3 { upper(app2) == 'SHOP-EU' } else { false }",
        "{a: 1, 'b c': 2}['b c'] == 2 // a comment",
        "trimPrefix(trimSuffix(app.metadata.name, '-eu'), 's') == 'hop' and int('4') + int(1.9) == 5",
        "string(1) + split('a,b', ',')[1] == '1b' and fromJSON('{\"a\": 1}').a == 1 and floor(1.5) == 1",
        "time.Now().Sub(time.Parse(app.status.reconciledAt)).Minutes() == 30",
        "!time.Parse(app.status.reconciledAt).Add(1 * time.Hour).Before(time.Now())",
        "now() - date(app.status.reconciledAt) < duration('1h') and now().Weekday().String() == 'Wednesday'",
        "time.Now().Format(time.Kitchen) == '12:00PM' and time.Now().UTC().Hour() == 12",
        "strings.ReplaceAll(strings.ToUpper(app.metadata.name), '-', '_') == 'SHOP_EU'",
        "repo.GetCommitMetadata(app.status.sync.revision).Message contains '[ship]'",
        "repo.FullNameByRepoURL('git@example.com:a/b.git') == 'a/b' and sync.GetInfoItem(app, 'by') == 'ci'",
        "repo.GetAppDetails().Helm.GetParameterValueByName('tag') == 'v2'",
    ] {
        assert!(holds(condition), "{condition}");
        assert!(!holds(&format!("!({condition}\n)")), "{condition}");
    }
}

#[test]
fn walking_through_a_missing_field_fails_the_whole_condition() {
    assert!(!holds("app.status.operationState.phase != 'Failed' or true"));
    assert!(!holds("!(len(app.status.conditions) > 0)"));
}

#[test]
fn the_translation_reads_as_rhai_written_by_hand() {
    let rhai = to_rhai("app.status?.operationState.phase in ['Error'] and (app ?? 1) or true");
    assert_eq!(
        rhai.unwrap(),
        r#"app.status?.operationState.phase in ["Error"] && (app ?? 1) || true"#
    );
}

#[test]
fn mistakes_are_named_with_their_offset() {
    for (condition, offset, message) in [
        ("app.status ==", 13, "ends too soon"),
        ("app.x == 'open", 9, "does not end"),
        ("true and ap.status", 9, "unknown name `ap`"),
        ("true and bitand(1, 2)", 9, "`bitand` is not supported"),
        ("# > 1", 0, "outside a predicate"),
        (&"(".repeat(500), 48, "nested too deeply"),
    ] {
        let error = to_rhai(condition).unwrap_err();
        assert!(
            error.offset == offset && error.message.contains(message),
            "{condition}: {error:?}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_translated_is_valid_rhai(
        text in r#"(app|\.a|\?\.b|nil|1|2\.5|'é"'| and | not | in |==|<|\+|-|\?\?|\?|:|\.\.|\(|\)|\[|\]|\{|\}|,|len\(|any\(|#){1,7}"#
    ) {
        if let Ok(rhai) = to_rhai(&text) {
            // Rhai refuses some mismatched constants already when it compiles them.
            let error = strict_sandbox().compile(&rhai).err().map(|error| error.to_string()).unwrap_or_default();
            prop_assert!(error.is_empty() || error.contains("Expecting a") || error.contains("index"), "{text} -> {rhai}: {error}");
        }
    }
}

#[test]
fn an_expression_sees_the_variables_that_it_is_given() {
    let data = serde_json::json!({"resource": {"kind": "Pod"}, "cluster": {"name": "prod"}});

    for (condition, holds) in [
        (r#"resource.kind == "Pod" && cluster.name startsWith "pr""#, true),
        (r#"resource.kind == "Service""#, false),
        ("app == nil", false),
    ] {
        assert_eq!(super::expression_holds(condition, &data), holds, "{condition}");
    }
}
