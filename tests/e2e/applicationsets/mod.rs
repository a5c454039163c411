mod code_hosts;
mod command;
mod deletion;
mod lifecycle;
mod rollouts;

use std::collections::BTreeMap;

use argosy_tests::{
    Case, Value, World, eventually, eventually_eq, json,
    manifests::{config_map, manual_app_spec, merged},
};

const REFRESH: &str = "argocd.argoproj.io/application-set-refresh";

/// A set whose manual Applications are called `NAME-{{.id}}`, each with a `note` annotation.
struct Fleet<'a> {
    world: &'a World,
    case: Case<'a>,
}

fn listed(ids: &str) -> Value {
    json!({"list": {"elements": ids.split_whitespace().map(|id| json!({"id": id})).collect::<Vec<_>>()}})
}

fn noting(note: &str) -> Value {
    json!({"template": {"metadata": {"annotations": {"note": note}}}})
}

impl<'a> Fleet<'a> {
    fn new(world: &'a World) -> Self {
        let case = world.case();
        case.repo.commit([("cm.yaml", config_map("cm", &[("version", "1")]))]);
        Self { world, case }
    }

    fn spec(&self, generator: &Value, more: Value) -> Value {
        let name = &self.case.name;
        let metadata = json!({"name": format!("{name}-{{{{.id}}}}"), "labels": {"set": name}});
        let template =
            json!({"metadata": metadata, "spec": manual_app_spec(&self.case.repo, name)});
        let options = ["missingkey=error"];

        merged(
            json!({"goTemplate": true, "goTemplateOptions": options, "generators": [generator], "template": template}),
            more,
        )
    }

    fn apply(&self, generator: &Value, more: Value) {
        self.world.create("ApplicationSet", &self.case.name, self.spec(generator, more));
    }

    fn get(&self) -> Value {
        self.world.hub.get("ApplicationSet", &self.case.name, &self.world.namespace)
    }

    fn annotate(&self, key: &str, value: &str) {
        let patch = json!({"metadata": {"annotations": {key: value}}});
        self.world.hub.patch("ApplicationSet", &self.case.name, &self.world.namespace, patch);
    }

    /// Returns once the set has been generated again, and the result acted on.
    fn refresh(&self) {
        self.annotate(REFRESH, "true");
        eventually(|| self.get()["metadata"]["annotations"][REFRESH].is_null());
    }

    fn delete(&self) {
        self.world.hub.delete("ApplicationSet", &self.case.name, &self.world.namespace);
    }

    fn name_of(&self, id: &str) -> String {
        format!("{}-{id}", self.case.name)
    }

    fn app(&self, id: &str) -> Value {
        self.world.app(&self.name_of(id))
    }

    /// `id` or `id=note` for each Application that is not being deleted.
    fn members(&self) -> String {
        let apps = self.world.hub.list(
            "Application",
            &self.world.namespace,
            &format!("set={}", self.case.name),
        );
        let live = apps
            .iter()
            .map(|app| &app["metadata"])
            .filter(|app| app["deletionTimestamp"].is_null());
        let notes: BTreeMap<_, _> = live
            .map(|app| (app["name"].as_str().unwrap(), app["annotations"]["note"].as_str()))
            .collect();
        let described = notes.into_iter().map(|(name, note)| {
            let id = name.trim_start_matches(&self.name_of(""));
            note.map_or_else(|| id.to_owned(), |note| format!("{id}={note}"))
        });
        described.collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn expect(&self, members: &str) {
        eventually(|| match self.members() {
            found if found == members => Ok(()),
            found => Err(format!(
                "wanted {members:?}, found {found:?}; {}",
                self.get()["status"]["conditions"]
            )),
        });
    }

    /// Waits for a true condition whose message holds this text, and returns the message.
    #[track_caller]
    fn expect_condition(&self, kind: &str, text: &str) -> String {
        eventually(|| {
            let conditions = self.get()["status"]["conditions"].take();
            let found = conditions
                .as_array()
                .into_iter()
                .flatten()
                .find(|c| c["type"] == kind && c["status"] == "True");
            let message =
                found.and_then(|c| c["message"].as_str()).filter(|message| message.contains(text));
            message.map(str::to_owned).ok_or_else(|| conditions.to_string())
        })
    }

    #[track_caller]
    fn expect_gone(&self) {
        eventually_eq(|| self.get(), Value::Null);
    }
}
