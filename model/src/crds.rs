//! The CustomResourceDefinitions, generated from the resource types.

use serde_json::{Value, json};

use crate::{
    AppProject, Application, ApplicationSet, Hold, Pin, PinSet, Resource, SetRollout, VERSION,
    api::schema::Field,
};

/// The CRDs of `argoproj.io`, which Argo CD has too.
pub fn shared() -> [Value; 3] {
    let columns = json!([
        {"name": "Sync Status", "type": "string", "jsonPath": ".status.sync.status"},
        {"name": "Health Status", "type": "string", "jsonPath": ".status.health.status"},
        {"name": "Revision", "type": "string", "jsonPath": ".status.sync.revision", "priority": 10},
        {"name": "Project", "type": "string", "jsonPath": ".spec.project", "priority": 10},
    ]);

    [
        // No status subresource: one write must both end an operation and record its result.
        definition::<Application>(&["app", "apps"], json!({"additionalPrinterColumns": columns})),
        definition::<ApplicationSet>(
            &["appset", "appsets"],
            json!({"subresources": {"status": {}}}),
        ),
        definition::<AppProject>(&["appproj", "appprojs"], json!({})),
    ]
}

/// The CRDs of `argosy.dev`.
pub fn own() -> [Value; 4] {
    let columns = json!([
        {"name": "Until", "type": "string", "jsonPath": ".spec.until"},
        {"name": "Reason", "type": "string", "jsonPath": ".spec.reason"},
    ]);
    [
        definition::<Hold>(&[], json!({"additionalPrinterColumns": columns})),
        definition::<Pin>(&[], json!({})),
        definition::<PinSet>(&[], json!({})),
        definition::<SetRollout>(&[], json!({})),
    ]
}

/// The schemas of Application, ApplicationSet and AppProject, for checking the spelling of fields.
/// They spell out the parts of an Application's status that its CRD leaves open.
pub fn outlines() -> [Value; 3] {
    let mut application = Application::schema();
    let status = &mut application["properties"]["status"]["properties"];
    status["operationState"] = crate::OperationState::schema();
    status["summary"] = crate::ApplicationSummary::schema();
    status["sync"]["properties"]["comparedTo"] = crate::ComparedTo::schema();
    status["history"]["items"]["properties"]["source"] = crate::ApplicationSource::schema();

    let mut set = ApplicationSet::schema();
    set["properties"]["release"] = crate::ReleaseEvent::schema();

    [application, set, AppProject::schema()].map(|mut schema| {
        schema["properties"]["apiVersion"] = String::schema();
        schema["properties"]["kind"] = String::schema();
        schema
    })
}

fn definition<T: Resource + Field>(short_names: &[&str], mut version: Value) -> Value {
    let name = format!("{}.{}", T::PLURAL, T::GROUP);
    version["name"] = VERSION.into();
    version["served"] = true.into();
    version["storage"] = true.into();
    version["schema"] = json!({"openAPIV3Schema": root_schema(T::schema())});

    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name, "labels": {"app.kubernetes.io/name": name}},
        "spec": {
            "group": T::GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": T::KIND,
                "listKind": format!("{}List", T::KIND),
                "singular": T::KIND.to_lowercase(),
                "plural": T::PLURAL,
                "shortNames": short_names,
            },
            "versions": [version],
        },
    })
}

/// The API server has its own rules for the three fields that every object has.
fn root_schema(mut schema: Value) -> Value {
    schema["properties"]["apiVersion"] = String::schema();
    schema["properties"]["kind"] = String::schema();
    schema["properties"]["metadata"] = json!({"type": "object"});
    schema
}
