//! The operator's identity at AWS, Google Cloud and Azure. Each cloud's own conventions say where
//! it comes from: variables, files, or the machine's metadata service.

pub mod aws;
pub mod azure;
pub mod google;

use argosy_model::{Sensitive, error_chain};
use chrono::{DateTime, Utc};

pub struct Token {
    pub secret: Sensitive,
    pub expires: Option<DateTime<Utc>>,
}

#[derive(Debug, thiserror::Error)]
#[error("no credentials for {cloud}: {cause}")]
pub struct CloudError {
    cloud: &'static str,
    cause: String,
}

impl CloudError {
    fn new(cloud: &'static str, cause: &dyn std::error::Error) -> Self {
        Self { cloud, cause: error_chain(cause) }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
