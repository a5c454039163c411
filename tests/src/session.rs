//! Calls to an operator's REST API.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{World, eventually, http};

pub struct Session {
    pub url: String,
    /// Empty for a stranger.
    pub token: String,
}

impl World {
    /// The generated first password.
    #[track_caller]
    pub fn admin_password(&self) -> String {
        let secret = || self.hub.get("Secret", "argocd-initial-admin-secret", &self.namespace);
        let encoded = eventually(|| secret()["data"]["password"].as_str().map(str::to_owned));
        String::from_utf8_lossy(&BASE64_STANDARD.decode(encoded).expect("not base64")).into_owned()
    }

    #[track_caller]
    pub fn admin(&self) -> Session {
        let login = json!({"username": "admin", "password": self.admin_password()});
        self.session_with(
            self.session_with("").ok("POST", "/session", login)["token"]
                .as_str()
                .unwrap_or_default(),
        )
    }

    pub fn session_with(&self, token: &str) -> Session {
        Session { url: self.operator.url.clone(), token: token.to_owned() }
    }

    /// A local account with these lines of policy, and the administrator's password.
    #[track_caller]
    pub fn account(&self, name: &str, policy: &str) -> Session {
        self.configure("argocd-rbac-cm", json!({format!("policy.{name}.csv"): policy}));
        self.configure("argocd-cm", json!({format!("accounts.{name}"): "login, apiKey"}));
        let (admin, password) = (self.admin(), self.admin_password());
        eventually(|| admin.call("GET", &format!("/account/{name}"), Value::Null).0 == 200);
        admin.ok(
            "PUT",
            "/account/password",
            json!({"name": name, "currentPassword": password, "newPassword": password}),
        );

        self.session_with(
            admin.ok("POST", &format!("/account/{name}/token"), json!({}))["token"]
                .as_str()
                .unwrap_or_default(),
        )
    }
}

impl Session {
    /// `path` is below `/api/v1`. Returns the status, and the body as JSON or else as a string.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let reply =
            self.begin(method, path).json(&body).send().expect("the operator did not answer");
        let (status, text) = (reply.status().as_u16(), reply.text().unwrap_or_default());
        (status, serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    #[track_caller]
    pub fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, answer) = self.call(method, path, body);
        assert_eq!(status, 200, "{method} {path}: {answer}");
        answer
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null)
    }

    pub fn begin(&self, method: &str, path: &str) -> reqwest::blocking::RequestBuilder {
        let request = http()
            .request(method.parse().expect("not a method"), format!("{}/api/v1{path}", self.url));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }
}
