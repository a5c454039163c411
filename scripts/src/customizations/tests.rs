use std::fs;

use super::{Customizations, LoadError};

fn lua_health(customizations: &Customizations, kind: &str) -> Option<String> {
    customizations.index(|_, entry| entry.lua_health.clone()).get(kind).cloned()
}

fn from_settings(settings: &[(&str, &str)]) -> Customizations {
    let settings = settings
        .iter()
        .map(|(key, text)| (format!("resource.customizations{key}"), (*text).to_owned()));
    Customizations::from_settings(&settings.collect())
}

#[test]
fn the_most_specific_key_wins() {
    let combined = "'*.example.com/*': {health.lua: wide}\n'db.example.com/*': {health.lua: narrow}\n\
                    db.example.com/Old: {health.lua: old}\ndb.example.com/Bare:";
    let customizations = from_settings(&[
        ("", combined),
        (".health.db.example.com_Old", "split"),
        (".health.Pod", "core"),
    ]);
    for (kind, expected) in [
        ("web.example.com/Site", Some("wide")),
        ("db.example.com/Bare", Some("narrow")),
        ("db.example.com/Old", Some("split")),
        ("Pod", Some("core")),
        ("example.org/Site", None),
    ] {
        assert_eq!(lua_health(&customizations, kind).as_deref(), expected, "{kind}");
    }
}

#[test]
fn a_broken_key_is_reported_and_spares_the_others() {
    let customizations =
        from_settings(&[("", "a: ["), (".useOpenLibs.Pod", "maybe"), (".health.Pod", "ok")]);
    assert_eq!(customizations.problems().len(), 2);
    assert!(customizations.problems()[1].starts_with("resource.customizations.useOpenLibs.Pod: "));
    assert_eq!(lua_health(&customizations, "Pod").as_deref(), Some("ok"));
}

#[test]
fn a_folder_names_kinds_and_wildcards() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(Customizations::load(folder.path()), Err(LoadError::Empty(_))));
    for kind in ["example.com/Site", "_.example.com/_", "Pod", "..data/Hidden"] {
        fs::create_dir_all(folder.path().join(kind)).unwrap();
        fs::write(folder.path().join(kind).join("health.lua"), kind).unwrap();
    }

    let customizations = Customizations::load(folder.path()).unwrap();
    assert_eq!(
        lua_health(&customizations, "example.com/Site").as_deref(),
        Some("example.com/Site")
    );
    assert_eq!(
        lua_health(&customizations, "a.b.example.com/Any").as_deref(),
        Some("_.example.com/_")
    );
    assert_eq!(lua_health(&customizations, "Pod").as_deref(), Some("Pod"));
    assert_eq!(lua_health(&customizations, "..data/Hidden"), None);
}
