//! Downloads from Helm repositories, registries and GitHub's API.

use std::io::Write;

use argosy_network::{BodyError, HttpOptions, copy_body};
use reqwest::{Client, Response};

use crate::SourceError;
use crate::limits::{FETCH_TIME, STALL_TIME};

pub(crate) fn client(options: &HttpOptions) -> Result<Client, SourceError> {
    let client =
        options.client_with(|builder| builder.read_timeout(STALL_TIME).timeout(FETCH_TIME));
    client.map_err(|error| SourceError::Invalid(error.to_string()))
}

/// Copies the body of a successful response.
pub(crate) async fn download(
    response: reqwest::Result<Response>,
    limit: usize,
    sink: &mut impl Write,
) -> Result<(), BodyError> {
    copy_body(&mut response?.error_for_status()?, limit, sink).await
}
