//! The clouds' identities, against stand-ins on loopback.

use argosy_tests::{
    Authority, GitServer, Recorder, Reply, Request, World, argosy, eventually, finish, scratch_dir,
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use crate::sync::colour;

/// Answers as every cloud's token and metadata services do.
fn answer(request: &Request) -> Reply {
    let keys = json!({
        "Code": "Success", "AccessKeyId": "NODEKEY", "SecretAccessKey": "s", "Token": "t",
        "LastUpdated": "2020-01-01T00:00:00Z", "Expiration": "2100-01-01T00:00:00Z",
    });
    let assumed = "<AssumeRoleResponse><AssumeRoleResult><Credentials>\
        <AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>s</SecretAccessKey>\
        <SessionToken>a&amp;b</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>\
        </Credentials></AssumeRoleResult></AssumeRoleResponse>";

    match request.path.as_str() {
        "/latest/api/token" => {
            Reply::new(200, "t").header("x-aws-ec2-metadata-token-ttl-seconds", "600")
        }
        "/latest/meta-data/placement/region" => Reply::new(200, "eu-west-1"),
        "/latest/meta-data/iam/security-credentials/" => Reply::new(200, "node"),
        "/latest/meta-data/iam/security-credentials/node" => Reply::json(200, keys),
        _ if request.text().contains("Action=AssumeRole&") => Reply::new(200, assumed),
        _ => Reply::json(
            200,
            json!({
                "access_token": "issued", "token_type": "Bearer", "expires_in": 3600, "ext_expires_in": 3600,
                "expires_on": "4102444800", "resource": "aks",
            }),
        ),
    }
}

/// Every metadata address is the stand-in's.
fn token(cloud: &Recorder, arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = argosy();
    command.arg("k8s-auth").args(arguments).envs([
        ("AWS_EC2_METADATA_SERVICE_ENDPOINT", cloud.url.as_str()),
        ("AWS_ENDPOINT_URL", &cloud.url),
        ("GCE_METADATA_HOST", cloud.url.trim_start_matches("http://")),
        ("IDENTITY_ENDPOINT", &cloud.url),
        ("IDENTITY_HEADER", "proof"),
    ]);

    let credential = finish(command.envs(variables.iter().copied()), "").json();
    credential["status"]["token"].as_str().unwrap().to_owned()
}

fn file(content: &str) -> String {
    let path = scratch_dir("cloud").join("file");
    std::fs::write(&path, content).unwrap();
    path.display().to_string()
}

fn rsa_key() -> rcgen::KeyPair {
    rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap()
}

fn presigned_url(token: &str) -> String {
    let encoded = token.strip_prefix("k8s-aws-v1.").unwrap();
    String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(encoded).unwrap()).unwrap()
}

#[test]
fn eks_is_reached_with_the_role_of_the_node_or_of_a_source_profile() {
    let cloud = Recorder::answering(answer);
    let url = presigned_url(&token(&cloud, &["aws", "--cluster-name=prod"], &[]));
    assert!(url.contains("X-Amz-Credential=NODEKEY") && url.contains("x-k8s-aws-id"), "{url}");

    let profiles = file(
        "[profile base]\naws_access_key_id = BASEKEY\naws_secret_access_key = s\n\
         [profile prod]\nrole_arn = arn:aws:iam::1:role/deploy\nsource_profile = base\n",
    );
    let arguments = ["aws", "--cluster-name=prod", "--profile=prod"];
    let url = presigned_url(&token(&cloud, &arguments, &[("AWS_CONFIG_FILE", &profiles)]));

    assert!(url.contains("X-Amz-Credential=ROLEKEY") && url.contains("Token=a%26b"), "{url}");
    assert!(cloud.requests().pop().unwrap().header("authorization").contains("BASEKEY"));
}

#[test]
fn gke_is_reached_by_the_metadata_service_or_a_key_file() {
    let cloud = Recorder::answering(answer);
    assert_eq!(token(&cloud, &["gcp"], &[]), "issued");
    assert_eq!(cloud.at("/computeMetadata/").len(), 1);

    let key = json!({
        "type": "service_account", "client_email": "argosy@example.com",
        "private_key": rsa_key().serialize_pem(), "token_uri": format!("{}/oauth", cloud.url),
    });
    let key = file(&key.to_string());

    assert_eq!(token(&cloud, &["gcp"], &[("GOOGLE_APPLICATION_CREDENTIALS", &key)]), "issued");
    assert!(cloud.at("/oauth")[0].text().contains("assertion="));
}

#[test]
fn aks_is_reached_by_each_way_of_logging_in() {
    let (cloud, authority, key) = (Recorder::answering(answer), Authority::generate(), rsa_key());
    let (entra, trusted) =
        (authority.server().serve(&cloud.url, None), file(&authority.certificate));
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap().pem();
    let (certificate, federated) =
        (file(&[certificate, key.serialize_pem()].concat()), file("federated"));

    for (method, variable, expected) in [
        (
            "workloadidentity",
            ("AZURE_FEDERATED_TOKEN_FILE", &*federated),
            "client_assertion=federated",
        ),
        ("spn", ("AZURE_CLIENT_SECRET", "word"), "client_secret=word"),
        ("spn", ("AZURE_CLIENT_CERTIFICATE_PATH", &certificate), "client_assertion=ey"),
        ("msi", ("IDENTITY_HEADER", "proof"), "client_id=client"),
    ] {
        let variables = [
            ("AAD_LOGIN_METHOD", method),
            ("AZURE_AUTHORITY_HOST", &entra),
            ("SSL_CERT_FILE", &trusted),
            ("AZURE_TENANT_ID", "tenant"),
            ("AZURE_CLIENT_ID", "client"),
            variable,
        ];
        assert_eq!(token(&cloud, &["azure"], &variables), "issued");

        let request = cloud.requests().pop().unwrap();
        assert!(
            format!("{} {}", request.path, request.text()).contains(expected),
            "{method}: {}",
            request.text()
        );
    }
}

/// An operator with a workload identity, which trusts the authority. Entra ID is at the returned address.
fn world_at_azure(cloud: &Recorder, authority: &Authority) -> (World, String) {
    let (world, entra) = (World::private(), authority.server().serve(&cloud.url, None));
    world
        .operator
        .env("SSL_CERT_FILE", file(&authority.certificate))
        .env("AZURE_AUTHORITY_HOST", &entra)
        .env("AZURE_TENANT_ID", "tenant")
        .env("AZURE_CLIENT_ID", "client")
        .env("AZURE_FEDERATED_TOKEN_FILE", file("federated"));

    (world.started(), entra)
}

/// Azure DevOps takes an Entra token for its own application id as a bearer token:
/// <https://learn.microsoft.com/azure/devops/integrate/get-started/authentication/service-principal-managed-identity>
#[test]
fn git_is_reached_with_a_workload_identity_or_a_service_principal() {
    let cloud = Recorder::answering(answer);
    let (world, entra) = world_at_azure(&cloud, &Authority::generate());
    let principal = [
        ("azureServicePrincipalTenantId", "tenant"),
        ("azureServicePrincipalClientId", "client"),
        ("azureServicePrincipalClientSecret", "word"),
        ("azureActiveDirectoryEndpoint", &entra),
    ];

    for (keys, proof) in [
        (&[("useAzureWorkloadIdentity", "true")][..], "client_assertion=federated"),
        (&principal, "client_secret=word"),
    ] {
        let case = world.case();
        world.typed_secret("repository", &case.name, &[&[("url", &*case.repo.url)], keys].concat());
        case.deployed(json!([colour("a", "red")]), json!({}));

        eventually(|| {
            world.refresh(&case.name);
            let fetches = GitServer::shared().requests_for(&case.repo);
            fetches.iter().any(|fetch| fetch.header("authorization") == "Bearer issued")
        });
        let asked = cloud.requests().pop().unwrap().text();
        assert!(asked.contains(proof) && asked.contains("scope=499b84ac-"), "{asked}");
    }
}

/// <https://github.com/Azure/acr/blob/main/docs/AAD-OAuth.md>
#[test]
fn a_registry_at_azure_gets_the_token_that_it_traded_for_ours() {
    let (cloud, authority) = (Recorder::answering(answer), Authority::generate());
    let registry = Recorder::answering(|request| match &*request.path {
        "/oauth2/exchange" => Reply::json(200, json!({"refresh_token": "traded"})),
        _ => Reply::new(401, "").header("www-authenticate", r#"Basic realm="registry""#),
    });
    let url = authority.server().serve(&registry.url, None).replace("https", "oci") + "/shop";

    let (world, _) = world_at_azure(&cloud, &authority);
    let case = world.case();
    let keys = [("url", &*url), ("type", "oci"), ("useAzureWorkloadIdentity", "true")];
    world.typed_secret("repository", &case.name, &keys);
    case.automated(json!([]), json!({"source": {"repoURL": url, "targetRevision": "1.0.0"}}));

    let login = BASE64_STANDARD.encode("00000000-0000-0000-0000-000000000000:traded");
    eventually(|| {
        registry.at("/v2/").iter().any(|pull| pull.header("authorization").ends_with(&login))
    });
    assert!(registry.at("/oauth2/exchange")[0].text().contains("access_token=issued"));
}

#[test]
fn half_a_service_principal_is_an_error_that_names_the_missing_key() {
    let world = World::private();
    let case = world.case();
    let keys = [("url", &*case.repo.url), ("azureServicePrincipalTenantId", "tenant")];
    world.typed_secret("repository", &case.name, &keys);
    case.automated(json!([colour("a", "red")]), json!({}));

    world.operator.start();

    eventually(|| {
        case.app()["status"]["conditions"]
            .to_string()
            .contains("has no azureServicePrincipalClientId")
    });
}
