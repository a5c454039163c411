//! The body of an answer: whole, in chunks or in lines, and never beyond a limit.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;

use super::lanes::Lane;
use super::unreachable;
use crate::ApiError;

/// For a whole answer, or one line of a watch.
const LARGEST: usize = 256 << 20;

pub(crate) struct Body {
    incoming: Incoming,
    server: Box<str>,
    /// An open body is one of its connection's streams.
    _lane: Arc<Lane>,
}

impl Body {
    pub(super) fn new(incoming: Incoming, lane: Arc<Lane>, server: &str) -> Self {
        Self { incoming, server: server.into(), _lane: lane }
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        while let Some(frame) = self.incoming.frame().await {
            if let Ok(data) = frame.map_err(|error| unreachable(&self.server, &error))?.into_data()
            {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    pub async fn collect(mut self) -> Result<Bytes, ApiError> {
        let mut whole = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            append(&mut whole, &chunk)?;
        }
        Ok(whole.into())
    }

    pub fn lines(self) -> Lines {
        Lines { body: self, unread: Bytes::new(), line: Vec::new() }
    }
}

pub(crate) struct Lines {
    body: Body,
    unread: Bytes,
    line: Vec<u8>,
}

impl Lines {
    /// A last line without its end was cut off, and is dropped.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, ApiError> {
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.unread) {
                append(&mut self.line, &self.unread.split_to(end + 1))?;
                return Ok(Some(std::mem::take(&mut self.line)));
            }

            append(&mut self.line, &std::mem::take(&mut self.unread))?;
            match self.body.chunk().await? {
                Some(chunk) => self.unread = chunk,
                None => return Ok(None),
            }
        }
    }
}

fn append(buffer: &mut Vec<u8>, chunk: &[u8]) -> Result<(), ApiError> {
    if buffer.len() + chunk.len() > LARGEST {
        return Err(ApiError::malformed(format_args!("it exceeds {} MiB", LARGEST >> 20)));
    }
    buffer.extend_from_slice(chunk);
    Ok(())
}
