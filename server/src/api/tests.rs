use std::collections::BTreeSet;

use axum::http::Method;
use serde_json::json;

use super::{Access, Route, routes};
use crate::json::Fields;

#[test]
fn every_row_names_real_messages_and_fields_and_can_be_reached() {
    let mut methods = BTreeSet::new();
    for route in routes() {
        let name = &route.method;
        assert!(methods.insert(name), "{name} is listed twice");
        assert!(!route.request.name.is_empty() && !route.reply.name.is_empty(), "{name}");
        assert!(!route.bindings.is_empty(), "{name} has no REST path");
        for binding in &route.bindings {
            let (found, ..) = Route::at(&binding.verb, binding.path).unwrap();
            assert_eq!(&found.method, name, "an earlier row hides it");
            assert!(
                binding.body.is_none_or(|body| body == "*" || route.request.field(body).is_some())
            );
            for field in binding.path_fields() {
                let mut request = json!({});
                route.request.set(&mut request, field, "1").unwrap();
                assert!(!request.at(field).is_null(), "{name} has no field {field}");
            }
        }
    }
}

#[test]
fn only_reads_and_logins_go_without_a_right() {
    for route in routes() {
        let ruleless =
            matches!(route.access, Access::Public | Access::AnyCaller | Access::Filtered(_));
        assert!(
            !ruleless || route.is_read() || route.method.starts_with("session."),
            "{}",
            route.method
        );
    }
}

#[test]
fn paths_are_matched_whole_and_decoded_once() {
    let captured = |path| Route::at(&Method::GET, path).map(|(_, _, captures)| captures);
    let url = vec![("repo", "https://a/b%2F".to_owned())];
    assert_eq!(captured("/api/v1/repositories/https%3A%2F%2Fa%2Fb%252F"), Ok(url));
    assert_eq!(captured("/api/v1/account/can-i/logs/get/shop/*").unwrap()[2].1, "shop/*");

    for path in ["/api/v1/applications/", "/api/v1/applications/a/b", "/api/v1"] {
        assert_eq!(captured(path).unwrap_err().status, 404, "{path}");
    }
    assert_eq!(captured("/api/v1/applications/a/sync").unwrap_err().status, 405);
}
