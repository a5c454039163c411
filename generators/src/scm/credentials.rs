//! Which hosts a set may ask, and with which Secrets.

use argosy_model::names::label::SECRET_TYPE;
use argosy_model::{
    BasicAuthBitbucketServer, BearerTokenBitbucket, ConfigMapKeyRef, Secret, SecretRef,
};
use secrecy::{ExposeSecret, SecretString};

use super::{authorization::Authorization, transport::Trust};
use crate::{error::GeneratorError, generator::Reading};

pub(crate) fn secret_key(secret: &Secret, key: &str) -> Result<SecretString, GeneratorError> {
    let value = secret.data.get(key).map(|value| value.expose_secret().trim());
    value.filter(|value| !value.is_empty()).map(SecretString::from).ok_or_else(|| {
        GeneratorError::invalid(format!(
            "Secret {} has nothing under {key:?}",
            secret.metadata.name
        ))
    })
}

/// Checks a generator's `api` before any Secret is read. Empty means the public service.
pub(super) fn admit(reading: &Reading, api: &str) -> Result<(), GeneratorError> {
    let expander = reading.evaluation.expander;
    expander.may_call("a code host")?;
    if !expander.options.scm_providers {
        return Err(GeneratorError::invalid("SCM providers are switched off"));
    }

    let allowed = &expander.options.allowed_scm_providers;
    // Without a list, only administrators choose where tokens are sent.
    if api.is_empty() || is_listed(allowed, api) || (allowed.is_empty() && !reading.is_tenant()) {
        return Ok(());
    }

    Err(GeneratorError::invalid(format!(
        "{api} is not among the allowed SCM providers {allowed:?}"
    )))
}

fn is_listed(allowed: &[String], api: &str) -> bool {
    allowed.iter().any(|entry| entry.trim_end_matches('/') == api.trim_end_matches('/'))
}

/// Checks that a set may use a credential of the operator's own with this host.
pub(super) fn lend(reading: &Reading, credential: &str, api: &str) -> Result<(), GeneratorError> {
    let allowed = &reading.evaluation.expander.options.allowed_scm_providers;
    if reading.is_tenant() { lend_to_tenant(allowed, credential, api) } else { Ok(()) }
}

fn lend_to_tenant(allowed: &[String], credential: &str, api: &str) -> Result<(), GeneratorError> {
    if is_listed(allowed, api) {
        return Ok(());
    }
    Err(GeneratorError::invalid(format!(
        "a set outside the control namespace may use {credential} only with an allowed SCM \
         provider, which {api} is not; give it a tokenRef"
    )))
}

/// Without a reference, the token that the operator has in `variable`. To ask anonymously in its
/// place would hide the private repositories, and delete their Applications.
pub(super) async fn token_or_default(
    reading: &mut Reading<'_>,
    reference: Option<&SecretRef>,
    variable: &str,
    api: &str,
) -> Result<Option<SecretString>, GeneratorError> {
    match reading.evaluation.expander.options.default_tokens.get(variable) {
        Some(default) if reference.is_none() => {
            lend(reading, variable, api).map(|()| Some(default.clone()))
        }
        _ => token(reading, reference).await,
    }
}

pub(super) async fn token(
    reading: &mut Reading<'_>,
    reference: Option<&SecretRef>,
) -> Result<Option<SecretString>, GeneratorError> {
    let Some(SecretRef { secret_name, key }) = reference else { return Ok(None) };
    let secret = reading.own_secret(secret_name).await?;
    let strict = reading.evaluation.expander.options.strict_token_refs || reading.is_tenant();
    if strict && secret.metadata.label(SECRET_TYPE) != Some("scm-creds") {
        return Err(GeneratorError::invalid(format!(
            "Secret {secret_name} needs the label {SECRET_TYPE}=scm-creds"
        )));
    }
    secret_key(&secret, key).map(Some)
}

/// Either Bitbucket's credentials. A bearer token wins.
pub(super) async fn bearer_or_basic(
    reading: &mut Reading<'_>,
    bearer: Option<&BearerTokenBitbucket>,
    basic: Option<&BasicAuthBitbucketServer>,
) -> Result<Authorization, GeneratorError> {
    Ok(match (bearer, basic) {
        (Some(bearer), _) => {
            Authorization::bearer(token(reading, bearer.token_ref.as_ref()).await?)
        }
        (None, Some(basic)) => Authorization::basic(
            &basic.username,
            token(reading, basic.password_ref.as_ref()).await?,
        ),
        (None, None) => Authorization::default(),
    })
}

pub(super) async fn trust(
    reading: &mut Reading<'_>,
    insecure: bool,
    reference: Option<&ConfigMapKeyRef>,
) -> Result<Trust, GeneratorError> {
    let mut authorities = reading.evaluation.expander.options.scm_root_ca.clone();
    if let Some(ConfigMapKeyRef { config_map_name: name, key }) = reference {
        let config_map = reading.own_config_map(name).await?;
        let missing = || GeneratorError::invalid(format!("ConfigMap {name} has no key {key:?}"));
        authorities = format!("{authorities}\n{}", config_map.data.get(key).ok_or_else(missing)?);
    }
    Ok(Trust { insecure, authorities })
}

#[cfg(test)]
mod tests {
    use super::lend_to_tenant;

    #[test]
    fn a_tenant_gets_the_operators_token_only_for_a_listed_host() {
        let allowed = ["https://git.test/".to_owned()];

        assert!(lend_to_tenant(&allowed, "GITHUB_TOKEN", "https://git.test").is_ok());
        assert!(lend_to_tenant(&allowed, "GITHUB_TOKEN", "https://public.test").is_err());
        assert!(lend_to_tenant(&[], "GITHUB_TOKEN", "https://public.test").is_err());
    }
}
