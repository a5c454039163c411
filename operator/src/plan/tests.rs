use serde_json::json;

use super::outcome::{Action, ApplicationChange, Diff, Plan};
use super::report::{COMMENT_BYTES, Output};
use super::warnings::immutable_changes;

fn add(plan: &mut Plan, cluster: &str, diff: &str) {
    let (name, action) = (format!("shop-{cluster}"), Action::Changed);
    let change =
        ApplicationChange { name, action, cluster: cluster.into(), objects: vec![], group: 0 };
    plan.add(change, vec![Diff { subject: "ConfigMap/a".into(), action, text: diff.into() }]);
}

#[test]
fn diffs_that_change_the_same_lines_are_shown_once() {
    let mut plan = Plan::default();
    (0..37)
        .for_each(|n| add(&mut plan, &format!("c{n}"), &format!(" region: {n}\n-v: 1\n+v: 2\n")));
    add(&mut plan, "canary", "-v: 0\n+v: 2\n");

    let text = Output::Text.print(&plan);
    assert!(
        text.contains("and 32 more changed on 37 clusters") && text.contains("changed on canary"),
        "{text}"
    );
    assert_eq!(text.matches("+v: 2").count(), 2);
}

#[test]
fn markdown_fits_a_comment_and_keeps_data_inside_its_fences() {
    let mut plan = Plan::default();
    add(&mut plan, "<b>", "+a: ```\n");
    plan.errors.entry("`@everyone\nlook".into()).or_default().insert("shop".into());
    (0..40)
        .for_each(|n| add(&mut plan, &format!("c{n}"), &format!("+{n}: {}\n", "é".repeat(9000))));

    let comment = Output::Markdown.print(&plan);
    assert!(comment.len() < COMMENT_BYTES + 200 && comment.contains("do not fit"));
    assert!(comment.contains("````diff\n") && comment.contains("&lt;b>"));
    assert!(comment.contains("- **error**: `shop: '@everyone look`"));
}

#[test]
fn immutable_fields_are_known_by_kind_and_by_the_immutable_flag() {
    let deployment = |app, replicas| json!({"kind": "Deployment", "spec": {"selector": {"app": app}, "replicas": replicas}});
    assert_eq!(immutable_changes(&deployment("a", 1), &deployment("b", 1)), ["spec.selector"]);
    assert_eq!(immutable_changes(&deployment("a", 1), &deployment("a", 2)), [""; 0]);
    let settings =
        |frozen, value| json!({"kind": "ConfigMap", "immutable": frozen, "data": {"a": value}});
    assert_eq!(immutable_changes(&settings(true, "1"), &settings(true, "2")), ["data"]);
    assert_eq!(immutable_changes(&settings(false, "1"), &settings(false, "2")), [""; 0]);
}
