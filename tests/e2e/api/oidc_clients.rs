//! How Argosy proves itself to a provider, and renews a session. The stand-in follows RFC 6749,
//! sections 2.3.1 and 6, and RFC 7523, section 2.2.

use std::collections::BTreeMap;

use argosy_model::Time;
use argosy_tests::manifests::merged;
use argosy_tests::{Recorder, Reply, Request, Value, World, eventually, http, json, scratch_dir};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::{Algorithm, EncodingKey, Header};

/// Gives a client that `knows` accepts a token for ten minutes. The code is the login's nonce.
fn provider(knows: fn(&Request) -> bool) -> Recorder {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let [x, y] =
        [1, 33].map(|at| BASE64_URL_SAFE_NO_PAD.encode(&key.public_key_raw()[at..at + 32]));
    let signing = EncodingKey::from_ec_der(&key.serialize_der());

    Recorder::answering(move |request| {
        let issuer = format!("http://{}", request.header("host"));
        let claims = json!({"iss": issuer, "aud": "web", "sub": "pat", "exp": Time::now().0.timestamp() + 600, "nonce": field(&request.text(), "code")});
        Reply::json(
            200,
            match request.path.as_str() {
                "/keys" => json!({"keys": [{"kty": "EC", "crv": "P-256", "x": x, "y": y}]}),
                "/token" if !knows(request) => {
                    return Reply::json(401, json!({"error": "invalid_client"}));
                }
                "/token" => {
                    json!({"refresh_token": "again", "id_token": jsonwebtoken::encode(&Header::new(Algorithm::ES256), &claims, &signing).unwrap()})
                }
                _ => {
                    json!({"issuer": issuer, "authorization_endpoint": issuer, "token_endpoint": format!("{issuer}/token"), "jwks_uri": format!("{issuer}/keys")})
                }
            },
        )
    })
}

fn field(form: &str, name: &str) -> String {
    form.split(['?', '&'])
        .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        .unwrap_or_default()
        .to_owned()
}

#[derive(Default)]
struct Jar(BTreeMap<String, String>);

impl Jar {
    /// Returns where the answer leads.
    fn get(&mut self, world: &World, path: &str) -> String {
        let cookies: Vec<_> =
            self.0.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let response = http()
            .get(format!("{}{path}", world.operator.url))
            .header("cookie", cookies.join("; "))
            .send()
            .unwrap();

        for cookie in response.headers().get_all("set-cookie") {
            let (name, value) =
                cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.0.insert(name.to_owned(), value.to_owned());
        }
        response.headers().get("location").map_or("", |it| it.to_str().unwrap()).to_owned()
    }
}

fn sign_in(world: &World, provider: &Recorder, settings: Value) -> Jar {
    let config = merged(json!({"issuer": provider.url, "clientID": "web"}), settings);
    world.configure(
        "argocd-cm",
        json!({"url": world.operator.url, "oidc.config": config.to_string()}),
    );

    let mut jar = Jar::default();
    let away = eventually(|| {
        Some(jar.get(world, "/auth/login")).filter(|url| url.starts_with(&provider.url))
    });
    jar.get(
        world,
        &format!("/auth/callback?state={}&code={}", field(&away, "state"), field(&away, "nonce")),
    );
    assert!(jar.0.contains_key("argocd.token"));
    jar
}

#[test]
fn a_client_posts_its_secret_or_shows_a_workload_identity_and_a_session_is_renewed() {
    let (world, file) = (World::private(), scratch_dir("identity").join("token"));
    std::fs::write(&file, "of-the-pod").unwrap();
    world.operator.env("AZURE_FEDERATED_TOKEN_FILE", file.display().to_string());
    let world = world.started();

    let entra = provider(|request| field(&request.text(), "client_assertion") == "of-the-pod");
    sign_in(&world, &entra, json!({"azure": {"useWorkloadIdentity": true}}));

    let strict = provider(|request| field(&request.text(), "client_secret") == "sesame");
    let mut jar =
        sign_in(&world, &strict, json!({"clientSecret": "sesame", "refreshTokenThreshold": "1h"}));
    let first = jar.0["argocd.token"].clone();
    jar.get(&world, "/api/v1/session/userinfo");

    assert_ne!(jar.0["argocd.token"], first);
    assert_eq!(field(&strict.at("/token").pop().unwrap().text(), "refresh_token"), "again");
}
