//! Random histories of commits and changes by hand, played beside `kubectl apply`.

use argosy_model::yaml;
use argosy_tests::manifests::{merged, namespace};
use argosy_tests::{Cluster, Value, Want, World, eventually, json};
use base64::prelude::{BASE64_STANDARD, Engine};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const HISTORIES_OF_A_KIND: usize = 5;
const COMMITS: usize = 6;

const POOLS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.oracle.example.com}
spec:
  group: oracle.example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                members:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, weight: {type: integer, default: 9}}
";

struct History {
    number: usize,
    base: Value,
    slots: Vec<Vec<Value>>,
    chosen: Vec<Option<Value>>,
    steps: Vec<String>,
}

impl History {
    fn new(number: usize, kind: &Value) -> Self {
        let path = kind["at"].as_str().unwrap().rsplit('/').filter(|name| !name.is_empty());
        let nested =
            |choice: &Value| path.clone().fold(choice.clone(), |it, name| json!({name: it}));

        let slots = kind["slots"].as_array().unwrap().iter();
        let mut slots: Vec<Vec<_>> =
            slots.map(|slot| slot.as_array().unwrap().iter().map(nested).collect()).collect();
        slots.push(["a", "b"].map(|team| json!({"metadata": {"labels": {"team": team}}})).into());

        let chosen = vec![None; slots.len()];
        Self { number, base: kind["base"].clone(), slots, chosen, steps: Vec::new() }
    }

    fn commit(&mut self, random: &mut StdRng) {
        for _ in 0..2 {
            let slot = random.random_range(0..self.slots.len());
            self.chosen[slot] =
                self.slots[slot].choose(random).filter(|_| random.random_bool(0.6)).cloned();
        }
        self.steps.push(format!("Git has {}", self.manifest("")));
    }

    fn edit(&mut self, random: &mut StdRng, hub: &Cluster, namespaces: [&str; 2]) {
        let patch = self.slots.choose(random).unwrap().choose(random).unwrap();
        for namespace in namespaces {
            hub.try_edit(&self.manifest(namespace), patch).unwrap();
        }
        self.steps.push(format!("someone patches {patch}"));
    }

    fn manifest(&self, namespace: &str) -> Value {
        let name = format!("{namespace}-{}", self.number);
        let named = json!({"metadata": {"name": name, "namespace": namespace}});
        self.chosen.iter().flatten().fold(merged(self.base.clone(), named), combined)
    }

    /// The live object without what differs between any two.
    fn essence(&self, hub: &Cluster, namespace: &str) -> Value {
        let live = hub.counterpart(&self.manifest(namespace));
        let labels = live["metadata"]["labels"].clone();
        merged(live, json!({"metadata": null, "status": null, "labels": labels}))
    }
}

/// `base` with `more` merged in, where the items of a list are told apart by their names.
fn combined(mut base: Value, more: &Value) -> Value {
    match (&mut base, more) {
        (Value::Object(fields), Value::Object(more)) => {
            for (name, value) in more {
                let field = fields.remove(name).unwrap_or_default();
                fields.insert(name.clone(), combined(field, value));
            }
        }
        (Value::Array(items), Value::Array(more)) => {
            for item in more {
                match items.iter_mut().find(|known| known["name"] == item["name"]) {
                    Some(known) => *known = combined(known.take(), item),
                    None => items.push(item.clone()),
                }
            }
        }
        _ => return more.clone(),
    }

    base
}

/// kubectl never removes a key that leaves `stringData`, so it is given the same keys as `data`.
fn encoded(mut manifest: Value) -> Value {
    if let Some(Value::Object(texts)) = manifest.as_object_mut().unwrap().remove("stringData") {
        let encode =
            |(key, text): (String, Value)| (key, BASE64_STANDARD.encode(text.as_str().unwrap()));
        manifest["data"] = texts.into_iter().map(encode).collect();
    }
    manifest
}

#[test]
fn a_sync_leaves_what_kubectl_apply_leaves() {
    let (case, random) = (World::shared().case(), &mut StdRng::seed_from_u64(7));
    let (hub, twin) = (&case.world.hub, format!("{}-twin", case.name));
    hub.apply_yaml(POOLS);
    hub.apply(namespace(&twin));
    eventually(|| hub.try_list("Pool", &twin, ""));

    let kinds = yaml::read_documents(include_bytes!("oracle.yaml")).unwrap();
    let copies = kinds.iter().cycle().take(kinds.len() * HISTORIES_OF_A_KIND).enumerate();
    let mut histories: Vec<_> = copies.map(|(number, kind)| History::new(number, kind)).collect();
    case.manual(json!([]), json!({}));

    for _ in 0..COMMITS {
        for history in &mut histories {
            history.commit(random);
        }

        let theirs: Vec<_> = histories.iter().map(|it| encoded(it.manifest(&twin))).collect();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": theirs});
        hub.kubectl(&["apply", "-f", "-"], &list.to_string());

        let revision = case.push(histories.iter().map(|it| it.manifest(&case.name)).collect());
        case.wait_for(Want::idle().revision(&revision));
        let outcome = case.sync(json!({}));
        assert_eq!(outcome["phase"], "Succeeded", "{}", outcome["message"]);
        case.wait_for(Want::idle().sync("Synced"));

        for history in &mut histories {
            let [ours, theirs] = [&case.name, &twin].map(|it| history.essence(hub, it));
            assert_eq!(ours, theirs, "after\n{}", history.steps.join("\n"));

            if random.random_bool(0.5) {
                history.edit(random, hub, [&case.name, &twin]);
            }
        }
    }
}
