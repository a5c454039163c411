//! AWS: its chain of credentials, and requests that are signed with them.

use std::time::{Duration, SystemTime};

use aws_config::meta::region::RegionProviderChain;
use aws_config::sts::AssumeRoleProvider;
use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::Request;

use super::{CloudError, Token, variable};

/// EKS accepts a token for 15 minutes, whatever it says of itself.
const EKS_TOKEN_LIFE: Duration = Duration::from_mins(14);

/// Whom to act as. What is empty comes from the environment.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub region: String,
    pub profile: String,
    /// A role to assume.
    pub role: String,
    /// An access key's id and secret.
    pub keys: Option<(String, argosy_model::Sensitive)>,
}

pub struct Signer {
    credentials: Credentials,
    region: String,
    config: SdkConfig,
}

fn failed(cause: &dyn std::error::Error) -> CloudError {
    CloudError::new("AWS", cause)
}

impl Signer {
    pub async fn new(account: &Account) -> Result<Self, CloudError> {
        let config = Box::pin(account.config()).await;
        let credentials = match config.credentials_provider() {
            _ if !account.role.is_empty() => {
                let role = AssumeRoleProvider::builder(&account.role).session_name("argosy");
                role.configure(&config).build().await.provide_credentials().await
            }
            Some(provider) => provider.provide_credentials().await,
            None => Err(CredentialsError::not_loaded_no_source()),
        };

        let region = config.region().map(ToString::to_string).unwrap_or_default();
        Ok(Self { credentials: credentials.map_err(|error| failed(&error))?, region, config })
    }

    /// A service's address, without a slash at its end.
    pub fn endpoint(&self, service: &str) -> String {
        let domain =
            if self.region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let own = variable(&format!("AWS_ENDPOINT_URL_{}", service.to_uppercase()));
        let address = own.or_else(|| self.config.endpoint_url().map(str::to_owned));
        address.map_or_else(
            || format!("https://{service}.{}.{domain}", self.region),
            |it| it.trim_end_matches('/').to_owned(),
        )
    }

    /// A signed request in one version of AWS's JSON protocol, for an action such as `AmazonSQS.SendMessage`.
    pub fn json_call(
        &self,
        service: &str,
        url: &str,
        (version, action): (&str, &str),
        input: &serde_json::Value,
    ) -> Result<Request<String>, CloudError> {
        let request = Request::post(url)
            .header("content-type", format!("application/x-amz-json-{version}"))
            .header("x-amz-target", action);
        let mut request = request.body(input.to_string()).map_err(|error| failed(&error))?;

        self.sign_with(SigningSettings::default(), service, &mut request).map(|()| request)
    }

    /// A presigned request to STS, which the cluster sends to learn who signed it.
    pub fn eks_token(&self, cluster: &str) -> Result<Token, CloudError> {
        let url = format!("{}/?Action=GetCallerIdentity&Version=2011-06-15", self.endpoint("sts"));
        let request = Request::get(url).header("x-k8s-aws-id", cluster).body(String::new());
        let mut request = request.map_err(|error| failed(&error))?;

        let mut settings = SigningSettings::default();
        settings.signature_location = SignatureLocation::QueryParams;
        settings.expires_in = Some(Duration::from_mins(1));
        self.sign_with(settings, "sts", &mut request)?;

        let secret =
            format!("k8s-aws-v1.{}", BASE64_URL_SAFE_NO_PAD.encode(request.uri().to_string()));
        let expires = self
            .credentials
            .expiry()
            .into_iter()
            .fold(SystemTime::now() + EKS_TOKEN_LIFE, Ord::min);
        Ok(Token { secret: secret.into(), expires: Some(expires.into()) })
    }

    fn sign_with(
        &self,
        settings: SigningSettings,
        service: &str,
        request: &mut Request<String>,
    ) -> Result<(), CloudError> {
        let identity = self.credentials.clone().into();
        let params =
            SigningParams::builder().identity(&identity).region(&self.region).name(service);
        let params = params
            .time(SystemTime::now())
            .settings(settings)
            .build()
            .map_err(|error| failed(&error))?;

        let headers = request
            .headers()
            .iter()
            .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let body = SignableBody::Bytes(request.body().as_bytes());
        let signable = SignableRequest::new(
            request.method().as_str(),
            request.uri().to_string(),
            headers,
            body,
        );
        let signed = signable
            .and_then(|signable| sign(signable, &params.into()))
            .map_err(|error| failed(&error))?;

        signed.into_parts().0.apply_to_request_http1x(request);
        Ok(())
    }
}

impl Account {
    async fn config(&self) -> SdkConfig {
        let mut usual = aws_config::default_provider::region::Builder::default();
        let mut loader = aws_config::from_env();
        if !self.profile.is_empty() {
            usual = usual.profile_name(&self.profile);
            loader = loader.profile_name(&self.profile);
        }
        if let Some((id, secret)) = &self.keys {
            loader = loader.credentials_provider(Credentials::new(
                id,
                secret.expose_secret(),
                None,
                None,
                "settings",
            ));
        }

        let given = (!self.region.is_empty()).then(|| Region::new(self.region.clone()));
        let region =
            RegionProviderChain::first_try(given).or_else(usual.build()).or_else("us-east-1");
        loader.region(region).load().await
    }
}
