use serde_json::{Value, json};

use super::{schema::Field, *};

/// A value that sets every field that the schema describes.
fn fully_set(schema: &Value) -> Value {
    match schema["type"].as_str() {
        Some("string") if schema["format"] == "date-time" => json!("2030-01-02T03:04:05Z"),
        Some("string") => json!("Unknown"),
        Some("boolean") => json!(true),
        Some("array") => json!([fully_set(&schema["items"])]),
        Some("object") => match schema["properties"].as_object() {
            Some(fields) => {
                let described =
                    fields.iter().filter(|(_, field)| field["x-kubernetes-map-type"].is_null());
                let set = described.map(|(name, field)| (name.clone(), fully_set(field)));
                set.filter(|(_, value)| *value != json!({})).collect()
            }
            None => json!({"key": fully_set(&schema["additionalProperties"])}),
        },
        _ => json!(7),
    }
}

fn assert_keeps_every_field<T: Resource + Field>() {
    let mut object = fully_set(&T::schema());
    object["apiVersion"] = API_VERSION.into();
    object["kind"] = T::KIND.into();
    assert_eq!(T::from_value(object.clone()).unwrap().to_value(), object);
    assert_eq!(T::from_json(object.to_string().as_bytes()).unwrap().to_value(), object);
}

#[test]
fn every_field_of_a_schema_survives_reading_and_writing() {
    assert_keeps_every_field::<Application>();
    assert_keeps_every_field::<ApplicationSet>();
    assert_keeps_every_field::<AppProject>();
}

#[test]
fn empty_fields_are_left_out_unless_required_or_pointers() {
    let app = Application::from_value(json!({
        "metadata": {"name": "a", "labels": null, "managedFields": [{}]},
        "spec": {
            "source": {"path": "", "helm": {}, "ref": "values", "fromTheFuture": 1},
            "sources": null,
            "syncPolicy": {"automated": {"prune": false}},
        },
        "status": {},
    }));

    let spec = json!({
        "source": {"repoURL": "", "helm": {}, "ref": "values"},
        "syncPolicy": {"automated": {"prune": false}},
        "destination": {},
        "project": "",
    });

    let expected = json!({"apiVersion": API_VERSION, "kind": "Application", "metadata": {"name": "a"}, "spec": spec});
    assert_eq!(app.unwrap().to_value(), expected);
}

#[test]
fn a_parse_error_names_the_field() {
    let json = br#"{"spec": {"sources": [{}, {"helm": {"valueFiles": "a.yaml"}}]}}"#;
    assert_eq!(Application::from_json(json).unwrap_err().path, "spec.sources[1].helm.valueFiles");
    assert!(Application::from_json(b"{").is_err());
    assert!(Application::from_json(b"[]").is_err());
}

#[test]
fn a_status_word_from_another_version_reads_as_unknown() {
    let status = json!({"sync": {"status": ""}, "health": {"status": "Splendid"}});
    let app = Application::from_value(json!({"status": status})).unwrap();
    assert_eq!(app.status, ApplicationStatus::default());
    assert!("Splendid".parse::<HealthStatusCode>().is_err());
}

#[test]
fn health_is_ordered_from_healthy_to_unknown() {
    let words = ["Healthy", "Suspended", "Progressing", "Missing", "Degraded", "Unknown"];
    let order = words.map(|word| word.parse::<HealthStatusCode>().unwrap());
    for (rank, code) in order.iter().enumerate() {
        for (other_rank, other) in order.iter().enumerate() {
            assert_eq!(code.is_worse_than(*other), rank > other_rank, "{code} {other}");
        }
    }
}

#[test]
fn times_are_whole_seconds_in_utc() {
    let time: Time = parse_value(json!("2030-01-02T05:04:05.9+02:00")).unwrap();
    assert_eq!(json!(time), "2030-01-02T03:04:05Z");
}

#[test]
fn sources_win_over_source_and_automation_can_be_switched_off() {
    let spec = |fields| parse_value::<ApplicationSpec>(fields).unwrap();
    let both = spec(json!({"source": {"path": "one"}, "sources": [{"path": "many"}]}));
    assert_eq!(both.sources()[0].path, "many");
    assert_eq!(spec(json!({"source": {"path": "one"}})).sources()[0].path, "one");
    assert!(spec(json!({"syncPolicy": {"automated": {}}})).automation().is_some());
    assert!(spec(json!({"syncPolicy": {"automated": {"enabled": false}}})).automation().is_none());
}

#[test]
fn an_application_outside_the_control_namespace_has_a_longer_name() {
    let app =
        Application::from_value(json!({"metadata": {"name": "web", "namespace": "team"}})).unwrap();
    assert_eq!([app.instance_name("team"), app.instance_name("argocd")], ["web", "team_web"]);
    assert_eq!(app.qualified_name("argocd"), "team/web");
}

#[test]
fn only_application_sets_have_a_status_subresource() {
    let has_one = |crd: Value| crd["spec"]["versions"][0]["subresources"]["status"].is_object();
    assert_eq!(crate::crds::shared().map(has_one), [false, true, false]);
}
