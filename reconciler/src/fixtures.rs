//! Small objects for this crate's tests. The Application is `cart`, deploying to `shop`.

use serde_json::{Value, json};

use crate::desired::{Desired, Placement};
use crate::object::Object;
use crate::settings::Settings;

pub fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"k": "v"}})
}

pub fn annotated(mut object: Value, annotations: &[(&str, &str)]) -> Value {
    for (key, value) in annotations {
        object.annotate(key, value);
    }
    object
}

pub fn desired(objects: Vec<Value>) -> Desired {
    desired_under(&Settings::of(&[]), objects)
}

pub fn desired_under(settings: &Settings, objects: Vec<Value>) -> Desired {
    let scope = |_: &str, kind: &str| match kind {
        "CustomResourceDefinition" | "Namespace" => Some(false),
        "ConfigMap" | "Secret" | "Job" | "Deployment" => Some(true),
        _ => None,
    };
    let server = "https://kubernetes.default.svc";

    Desired::new(
        objects,
        &Placement { instance: "cart", namespace: "shop", server, settings, scope: &scope },
    )
}
