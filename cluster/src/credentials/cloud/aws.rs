//! An EKS token is a presigned request to STS, which the cluster sends to learn who signed it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use argosy_model::AwsAuthConfig;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::{TimeDelta, Utc};
use serde_json::Value;

use super::sigv4::{Keys, Sts};
use super::{Variables, ask, local, remote, unreadable};
use crate::credentials::{CredentialsError, Grant, read};

/// EKS accepts a token for 15 minutes.
const TOKEN_LIFE: TimeDelta = TimeDelta::minutes(10);
const STS: &str = "AWS STS";
const VERSION: (&str, &str) = ("Version", "2011-06-15");
const SESSION_NAME: (&str, &str) = ("RoleSessionName", "argosy");

type Profile = BTreeMap<String, String>;

pub(super) async fn grant(
    config: &AwsAuthConfig,
    variables: &Variables,
) -> Result<Grant, CredentialsError> {
    let profile = profile(&config.profile, variables).await?;
    let sts = sts(variables, &profile);
    let mut keys = match profile_keys(&profile).filter(|_| !config.profile.is_empty()) {
        Some(keys) => keys,
        None => ambient_keys(variables, &profile, &sts).await?,
    };
    let roles = profile.get("role_arn").into_iter().chain([&config.role_arn]);
    for role in roles.filter(|role| !role.is_empty()) {
        let action = [("Action", "AssumeRole"), ("RoleArn", role), SESSION_NAME, VERSION];
        keys = assume(remote()?.get(sts.presign(&keys, &action, &[], Utc::now()))).await?;
    }
    let (action, now) = ([("Action", "GetCallerIdentity"), VERSION], Utc::now());
    let url = sts.presign(&keys, &action, &[("x-k8s-aws-id", &config.cluster_name)], now);
    let keys_end = keys.expires.and_then(|end| end.checked_sub_signed(TimeDelta::minutes(1)));
    let renew_at = keys_end.into_iter().fold(now + TOKEN_LIFE, Ord::min);
    Grant::token(&format!("k8s-aws-v1.{}", BASE64_URL_SAFE_NO_PAD.encode(url)), renew_at)
}

fn sts(variables: &Variables, profile: &Profile) -> Sts {
    let region = variables.get("AWS_REGION").or_else(|| variables.get("AWS_DEFAULT_REGION"));
    let region = region.or_else(|| profile.get("region").cloned());
    let address = variables.get("AWS_ENDPOINT_URL_STS").unwrap_or_else(|| match &region {
        Some(region) if region.starts_with("cn-") => {
            format!("https://sts.{region}.amazonaws.com.cn")
        }
        Some(region) => format!("https://sts.{region}.amazonaws.com"),
        None => "https://sts.amazonaws.com".into(),
    });
    let address = address.trim_end_matches('/').into();
    Sts { address, region: region.unwrap_or_else(|| "us-east-1".into()) }
}

/// In the order of AWS's own tools: variables, IRSA, the default profile, Pod Identity.
async fn ambient_keys(
    variables: &Variables,
    profile: &Profile,
    sts: &Sts,
) -> Result<Keys, CredentialsError> {
    if let Some(id) = variables.get("AWS_ACCESS_KEY_ID") {
        let secret = variables.require("AWS_SECRET_ACCESS_KEY")?;
        return Ok(Keys { id, secret, session: variables.get("AWS_SESSION_TOKEN"), expires: None });
    }
    if let Some(path) = variables.get("AWS_WEB_IDENTITY_TOKEN_FILE") {
        let (role, token) = (variables.require("AWS_ROLE_ARN")?, read(path.into()).await?);
        let action = ("Action", "AssumeRoleWithWebIdentity");
        let form =
            [action, ("RoleArn", &role), ("WebIdentityToken", token.trim()), SESSION_NAME, VERSION];
        return assume(remote()?.post(&sts.address).form(&form)).await;
    }
    if let Some(keys) = profile_keys(profile) {
        return Ok(keys);
    }
    match variables.get("AWS_CONTAINER_CREDENTIALS_FULL_URI") {
        Some(agent) => pod_identity_keys(&agent, variables).await,
        None => Err(CredentialsError::Cloud(
            "no AWS credentials: set up IRSA or Pod Identity, a profile, or AWS_ACCESS_KEY_ID"
                .into(),
        )),
    }
}

async fn pod_identity_keys(agent: &str, variables: &Variables) -> Result<Keys, CredentialsError> {
    const AGENT: &str = "the EKS Pod Identity agent";
    let token = read(variables.require("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")?.into()).await?;
    let answer =
        ask(AGENT, local()?.get(agent).header("authorization", token.trim()), |_| None).await?;
    let answer: Value = serde_json::from_str(&answer).map_err(|_| unreadable(AGENT))?;
    temporary_keys("Token", |field| answer[field].as_str().map(String::from))
        .ok_or(unreadable(AGENT))
}

async fn assume(request: reqwest::RequestBuilder) -> Result<Keys, CredentialsError> {
    // The message about a bad signature quotes the request, with its session token.
    let reason = |refusal: &str| match element(refusal, "Code")? {
        code if code == "AccessDenied" => element(refusal, "Message"),
        code => Some(code),
    };
    let answer = ask(STS, request, reason).await?;
    temporary_keys("SessionToken", |field| element(&answer, field)).ok_or(unreadable(STS))
}

fn temporary_keys(token_field: &str, field: impl Fn(&str) -> Option<String>) -> Option<Keys> {
    Some(Keys {
        id: field("AccessKeyId")?,
        secret: field("SecretAccessKey")?,
        session: Some(field(token_field)?),
        expires: field("Expiration").and_then(|time| time.parse().ok()),
    })
}

/// STS answers in flat XML, whose values need no unescaping.
fn element(xml: &str, name: &str) -> Option<String> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim().into())
}

/// `chosen` is a profile's name, or the path of a file whose default profile is meant.
async fn profile(chosen: &str, variables: &Variables) -> Result<Profile, CredentialsError> {
    if chosen.starts_with('/') {
        return Ok(section(&read(chosen.into()).await?, "default"));
    }
    let name = Some(chosen.to_owned()).filter(|name| !name.is_empty());
    let name = name.or_else(|| variables.get("AWS_PROFILE"));
    let mut profile = Profile::new();
    for (variable, file) in
        [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")]
    {
        let usual = || Some(PathBuf::from(variables.get("HOME")?).join(".aws").join(file));
        if let Some(path) = variables.get(variable).map(PathBuf::from).or_else(usual) {
            let text = read(path).await.unwrap_or_default();
            profile.extend(section(&text, name.as_deref().unwrap_or("default")));
        }
    }
    match name.filter(|_| profile.is_empty()) {
        Some(name) => {
            Err(CredentialsError::Cloud(format!("the AWS profile {name:?} is not defined")))
        }
        None => Ok(profile),
    }
}

fn section(ini: &str, name: &str) -> Profile {
    let is_wanted = |line: &str| {
        let title = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        title.is_some_and(|title| title.trim_start_matches("profile ").trim() == name)
    };
    let lines = ini.lines().map(str::trim).skip_while(|line| !is_wanted(line)).skip(1);
    let settings =
        lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    settings.map(|(key, value)| (key.trim().into(), value.trim().into())).collect()
}

fn profile_keys(profile: &Profile) -> Option<Keys> {
    Some(Keys {
        id: profile.get("aws_access_key_id")?.clone(),
        secret: profile.get("aws_secret_access_key")?.clone(),
        session: profile.get("aws_session_token").cloned(),
        expires: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_takes_only_its_own_section() {
        let ini = "[default]\nregion = a\n\n[profile prod]\r\nregion=b\naws_session_token = x==\n[z]\nk=v";
        let pairs = |name| {
            section(ini, name).into_iter().map(|(k, v)| format!("{k}:{v}")).collect::<Vec<_>>()
        };
        assert_eq!(pairs("default"), ["region:a"]);
        assert_eq!(pairs("prod"), ["aws_session_token:x==", "region:b"]);
        assert!(pairs("absent").is_empty());
    }
}
