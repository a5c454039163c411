//! Reads an answer's body, up to a limit.

use std::io::Write;

use argosy_model::error_chain;
use reqwest::Response;

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    /// It has no URL, which may hold a credential.
    #[error("{}", error_chain(.0))]
    Transfer(reqwest::Error),
    #[error("the answer is larger than {} MiB", .0.div_ceil(1 << 20))]
    TooLarge(usize),
    #[error(transparent)]
    Write(#[from] std::io::Error),
}

impl From<reqwest::Error> for BodyError {
    fn from(error: reqwest::Error) -> Self {
        Self::Transfer(error.without_url())
    }
}

pub async fn read_body(response: &mut Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    copy_body(response, limit, &mut body).await?;
    body.shrink_to_fit();
    Ok(body)
}

pub async fn copy_body(
    response: &mut Response,
    limit: usize,
    sink: &mut impl Write,
) -> Result<(), BodyError> {
    if response.content_length().is_some_and(|announced| announced > limit as u64) {
        return Err(BodyError::TooLarge(limit));
    }

    let mut size = 0;
    while let Some(chunk) = response.chunk().await? {
        size += chunk.len();
        if size > limit {
            return Err(BodyError::TooLarge(limit));
        }
        sink.write_all(&chunk)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_body_is_whole_or_refused() {
        let read = async |limit| read_body(&mut http::Response::new("12345").into(), limit).await;

        assert_eq!(read(5).await.unwrap(), b"12345");
        assert!(matches!(read(4).await, Err(BodyError::TooLarge(4))));
    }
}
