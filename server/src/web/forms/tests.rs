use super::*;

const MANIFEST: &str = "
kind: Application
metadata: {name: shop, labels: {team: a}}
spec:
  project: default
  source: {repoURL: 'https://git.example/shop', path: old}
  destination: {name: east}
";

fn shop() -> argosy_model::ObjectName {
    argosy_model::ObjectName::new("argocd", "shop")
}

fn edit(manifest: &str) -> Outcome<Value> {
    edit_beside(MANIFEST, manifest)
}

fn edit_beside(current: &str, manifest: &str) -> Outcome<Value> {
    let fields = Query::default().with("original", MANIFEST).with("manifest", manifest);
    manifest::edits(&fields, &argosy_model::yaml::read_value(current).unwrap())
}

#[test]
fn a_sync_of_selected_resources_never_widens_to_all() {
    let sync = |fields: &Query| requests::sync(&shop(), fields);
    let ticked = Query::parse(b"resource=apps/Deployment/shop/web&prune=on");

    let whole = sync(&ticked).unwrap();
    assert_eq!((whole.prune, whole.dry_run, whole.resources.len()), (true, false, 0));
    assert_eq!(
        json!(sync(&ticked.with("partial", "on")).unwrap().resources),
        json!([{"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web"}])
    );
    assert!(sync(&Query::parse(b"partial=on")).is_err());
    assert!(sync(&Query::parse(b"partial=on&resource=web")).is_err());
}

#[test]
fn a_deletion_needs_the_name_and_a_choice() {
    let delete = |fields: &str| requests::delete(&shop(), &Query::parse(fields.as_bytes()));

    for fields in ["", "confirm=shop", "confirm=other&resources=delete"] {
        assert!(delete(fields).is_err(), "{fields}");
    }
    assert_eq!(delete("confirm=shop&resources=keep").unwrap().cascade, Some(false));
}

#[test]
fn an_edit_sends_only_what_changed() {
    let edited = MANIFEST.replace("old", "new").replace(", labels: {team: a}", "");
    assert_eq!(
        edit(&edited).unwrap(),
        json!({"metadata": {"labels": null}, "spec": {"source": {"path": "new"}}})
    );
}

#[test]
fn a_wrong_manifest_is_refused_with_the_cause() {
    for (manifest, cause) in [
        (MANIFEST.replace("path", "pth"), "no field spec.source.pth"),
        (MANIFEST.replace("labels", "lables"), "no field metadata.lables"),
        (
            format!("{MANIFEST}  syncPolicy: {{automatic: {{}}, automated: {{enable: false}}}}"),
            "spec.syncPolicy.automatic",
        ),
        (format!("{MANIFEST}  syncPolicy: {{automated: {{enable: false}}}}"), "automated.enable"),
        (format!("{MANIFEST}  project: other"), "the key project is repeated"),
        (format!("{MANIFEST}syncPolicy: {{}}"), "no field syncPolicy"),
        (MANIFEST.replace("Application", "Pod"), "kind must be Application"),
        (MANIFEST.replace("default", "[a]"), "spec.project"),
        (format!("{MANIFEST}---{MANIFEST}"), "found 2"),
        ("a: [".to_owned(), "line"),
    ] {
        let message = edit(&manifest).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_edit_does_not_overwrite_a_colleagues() {
    let mine = MANIFEST.replace("old", "mine");

    let clash = edit_beside(&MANIFEST.replace("old", "theirs"), &mine).unwrap_err();
    assert!(clash.message.contains("changed spec.source.path"), "{}", clash.message);
    assert!(edit_beside(&MANIFEST.replace("east", "west"), &mine).is_ok());
}

#[test]
fn a_sync_goes_to_the_revision_that_was_shown_or_nowhere() {
    let app: Application = argosy_model::yaml::read("status: {sync: {revision: b}}").unwrap();
    let [old, new] = [b"revision=a", b"revision=b"].map(|fields| Query::parse(fields));

    assert!(consent::check_revisions(&app, &old).unwrap_err().message.contains("moved to b"));
    consent::check_revisions(&app, &new).unwrap();
    assert_eq!(requests::sync(&shop(), &new).unwrap().revision, "b");
}

#[test]
fn the_editor_hides_bookkeeping_and_no_edit_removes_it() {
    let annotations = json!({argosy_model::names::annotation::SYNC_RECORD: "{}", "team": "shop"});
    let stored = json!({"kind": "Application", "metadata": {"name": "shop", "annotations": annotations}, "spec": {}});
    let shown = editable(&stored);
    assert_eq!(shown["metadata"]["annotations"], json!({"team": "shop"}));

    let edited = "{kind: Application, metadata: {name: shop}, spec: {}}";
    let fields = Query::default().with("original", &shown.to_string()).with("manifest", edited);
    assert_eq!(
        manifest::edits(&fields, &stored).unwrap(),
        json!({"metadata": {"annotations": {"team": null}}})
    );
}
