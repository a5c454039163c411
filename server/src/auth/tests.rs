use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::{AppProject, Config, ConfigMap, Resource, Secret};
use axum::http::{HeaderMap, HeaderName};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::Utc;
use serde_json::{Value, json};

use super::password::Failures;
use super::{cookies, sessions, tokens};

pub(super) fn config(settings: &Value, secrets: &Value) -> Config {
    let map = ConfigMap::from_value(&json!({"metadata": {"name": "argocd-cm"}, "data": settings}));
    let mut secret =
        json!({"metadata": {"name": "argocd-secret"}, "stringData": {"server.secretkey": "key"}});
    json_patch::merge(&mut secret["stringData"], secrets);
    Config::new("argocd", [Arc::new(map)], [Arc::new(Secret::from_value(&secret))])
}

fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    pairs
        .iter()
        .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()))
        .collect()
}

/// Why a token with these claims is refused, if it is.
fn refusal(config: &Config, project: Option<&AppProject>, claims: &Value) -> Option<String> {
    let mut full = json!({"iss": "argocd", "jti": "one", "iat": 1000});
    json_patch::merge(&mut full, claims);
    let verified = tokens::verify(config, &tokens::sign(config, &full).unwrap(), &[tokens::ISSUER]);
    match verified.and_then(|claims| tokens::caller_from(&claims)) {
        Ok(caller) => sessions::check(config, project, &caller, Utc::now().timestamp())
            .err()
            .map(str::to_owned),
        Err(error) => Some(error.message),
    }
}

#[test]
fn a_token_holds_only_while_its_account_and_its_record_do() {
    let settings = json!({"accounts.ci": "apiKey", "accounts.ann": "login", "accounts.off": "login", "accounts.off.enabled": "no"});
    let secrets = json!({
        "accounts.ci.tokens": r#"[{"id": "one", "iat": 1000}]"#,
        "accounts.ann.passwordMtime": "1970-01-01T00:10:00Z",
    });
    let (config, now) = (config(&settings, &secrets), Utc::now().timestamp());

    for subject in ["ci:apiKey", "ci", "ann:login", "admin:login"] {
        assert_eq!(refusal(&config, None, &json!({"sub": subject})), None, "{subject}");
    }

    for (claims, reason) in [
        (json!({"sub": "ci", "jti": "two"}), "revoked"),
        (json!({"sub": "ci", "iat": 900}), "revoked"),
        (json!({"sub": "ci:login"}), "kind of token"),
        (json!({"sub": "admin:apiKey"}), "kind of token"),
        (json!({"sub": "off:login"}), "disabled"),
        (json!({"sub": "gone:login"}), "does not exist"),
        (json!({"sub": "ann:login", "iat": 599}), "password has changed"),
        (json!({"sub": "ann:login", "pwd": "another"}), "password has changed"),
        (json!({"sub": "ann:login", "exp": now - 1}), "expired"),
        (json!({"sub": "ann:login", "nbf": now + 600}), "not valid yet"),
        (json!({"sub": "ann:login", "iss": "argosy-login"}), "another issuer"),
        (json!({"sub": "ann:login", "aud": "elsewhere"}), "another audience"),
        (json!({"sub": "ann:login", "jti": null}), "revoked"),
        (json!({"sub": "role:admin"}), "subject is unknown"),
    ] {
        let refusal = refusal(&config, None, &claims).unwrap_or_default();
        assert!(refusal.contains(reason), "{claims}: {refusal}");
    }
}

#[test]
fn a_role_token_needs_its_role_and_its_record() {
    let recorded = json!({"items": [{"id": "one", "iat": 1000}]});
    let project = AppProject::from_value(json!({
        "metadata": {"name": "shop"}, "spec": {"roles": [{"name": "ci"}]},
        "status": {"jwtTokensByRole": {"ci": recorded, "removed": recorded}},
    }));
    let (config, project) = (config(&json!({}), &json!({})), project.unwrap());
    let holds = |project, claims| refusal(&config, project, &claims).is_none();
    assert!(holds(Some(&project), json!({"sub": "proj:shop:ci"})));
    assert!(!holds(Some(&project), json!({"sub": "proj:shop:ci", "jti": "two"})));
    assert!(!holds(Some(&project), json!({"sub": "proj:shop:removed"})));
    assert!(!holds(None, json!({"sub": "proj:shop:ci"})));
}

#[test]
fn a_token_that_is_unsigned_or_signed_with_another_key_is_refused() {
    let ours = config(&json!({}), &json!({}));
    let claims = json!({"iss": "argocd", "sub": "admin:login", "jti": "one"});
    let foreign =
        tokens::sign(&config(&json!({}), &json!({"server.secretkey": "other"})), &claims).unwrap();
    let unsigned = |algorithm| {
        let parts = [json!({"alg": algorithm}), claims.clone()]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        parts.join(".") + "."
    };

    for token in [foreign, unsigned("none"), unsigned("HS256"), String::new()] {
        assert_eq!(
            tokens::verify(&ours, &token, &[tokens::ISSUER]).unwrap_err().status,
            401,
            "{token}"
        );
    }
}

#[test]
fn five_wrong_passwords_lock_one_account_for_five_minutes() {
    let (mut failures, start) = (Failures::default(), Instant::now());
    let fail = |failures: &mut Failures, times| {
        (0..times).for_each(|_| assert!(!failures.admit("ann", false, start)));
    };
    fail(&mut failures, 4);
    assert!(failures.admit("ann", true, start));

    fail(&mut failures, 5);
    assert!(!failures.admit("ann", true, start + Duration::from_secs(299)));
    assert!(failures.admit("bob", true, start));
    assert!(failures.admit("ann", true, start + Duration::from_mins(5)));
}

#[test]
fn a_long_token_is_split_over_cookies_and_joined_again() {
    let token = "abcdefg".repeat(1500);
    let set = cookies::Scope { path: "/".to_owned(), secure: true }.session(&token);
    let set: Vec<_> =
        set.get_all("set-cookie").iter().map(|cookie| cookie.to_str().unwrap()).collect();
    assert!(
        set.len() == 3
            && set
                .iter()
                .all(|cookie| cookie.len() < 4096
                    && cookie.ends_with("HttpOnly; SameSite=Lax; Secure"))
    );

    let pairs: Vec<_> = set.iter().map(|cookie| cookie.split(';').next().unwrap()).collect();
    assert_eq!(cookies::session(&headers(&[("cookie", &pairs.join("; "))])), Some(token));
    assert_eq!(cookies::session(&headers(&[("cookie", &pairs[..2].join("; "))])), None);
}

#[test]
fn a_request_from_another_site_is_recognized() {
    for (pairs, same) in [
        (&[][..], true),
        (&[("sec-fetch-site", "same-origin")], true),
        (&[("sec-fetch-site", "same-site"), ("origin", "https://a"), ("host", "a")], false),
        (&[("origin", "https://a:1"), ("host", "a:1")], true),
        (&[("origin", "https://b"), ("host", "a")], false),
        (&[("origin", "null")], false),
    ] {
        assert_eq!(cookies::is_same_origin(&headers(pairs)), same, "{pairs:?}");
    }
}
