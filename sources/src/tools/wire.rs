//! What passes over a renderer's socket, one exchange per connection.
//!
//! ```text
//!  operator: frame(Request) [tar of the workspace]  then closes its half
//!  renderer: frame(Result<(), Failure>) frame(output)
//! ```
//! A frame is its length in four bytes, then its bytes. So an answer that was cut short is an
//! error, never a shorter list of manifests.

use std::io::{self, BufWriter, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Description, Failure, Job, Workspace};
use crate::SourceError;
use crate::error::Result;
use crate::limits::{OUTPUT_BYTES, STALL_TIME};

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Describe,
    Run(Job),
}

pub(super) fn describe(socket: &Path) -> Result<Description> {
    let exchange = || {
        let stream = connect(socket, &Request::Describe, Duration::from_secs(10))?;
        let answer =
            read_answer(&stream)?.map_err(|failure| io::Error::other(format!("{failure:?}")))?;
        Ok(serde_json::from_slice(&answer)?)
    };
    exchange().map_err(|error| unavailable(socket, &error))
}

pub(super) fn run(
    socket: &Path,
    timeout: Duration,
    job: &Job,
    workspace: &Workspace,
) -> Result<Vec<u8>> {
    let lost = |error| unavailable(socket, &error);
    // A plugin's `init` and `generate` each get the whole time.
    let stream =
        connect(socket, &Request::Run(job.clone()), 2 * timeout + STALL_TIME).map_err(lost)?;
    workspace.write_tar(BufWriter::new(&stream))?;
    write_frame(&stream, COMPLETE).and_then(|()| stream.shutdown(Shutdown::Write)).map_err(lost)?;
    read_answer(&stream).map_err(lost)?.map_err(|failure| failure.into_error(job))
}

/// Follows a workspace that was sent whole.
const COMPLETE: &[u8] = b"complete";

/// Reads what is left after the tar's last entry.
pub(super) fn expect_complete(stream: impl Read) -> io::Result<()> {
    let mut rest = Vec::new();
    stream.take(4096).read_to_end(&mut rest)?;
    if rest.ends_with(COMPLETE) { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn connect(socket: &Path, request: &Request, patience: Duration) -> io::Result<UnixStream> {
    let stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(patience))?;
    stream.set_write_timeout(Some(STALL_TIME))?;
    write_frame(&stream, &serde_json::to_vec(request)?)?;
    Ok(stream)
}

fn read_answer(stream: &UnixStream) -> io::Result<Result<Vec<u8>, Failure>> {
    let verdict: Result<(), Failure> = serde_json::from_slice(&read_frame(stream)?)?;
    let output = read_frame(stream)?;
    Ok(verdict.map(|()| output))
}

pub(super) fn write_answer(
    stream: &UnixStream,
    answer: &Result<Vec<u8>, Failure>,
) -> io::Result<()> {
    write_frame(stream, &serde_json::to_vec(&answer.as_ref().map(drop))?)?;
    write_frame(stream, answer.as_deref().unwrap_or_default())
}

pub(super) fn read_frame(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_be_bytes(length) as usize;
    if length > OUTPUT_BYTES {
        return Err(io::Error::other("it sent more than the limit"));
    }

    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn write_frame(mut stream: &UnixStream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(&u32::try_from(bytes.len()).map_err(io::Error::other)?.to_be_bytes())?;
    stream.write_all(bytes)
}

fn unavailable(socket: &Path, error: &io::Error) -> SourceError {
    let message = match error.kind() {
        io::ErrorKind::UnexpectedEof => "it hung up, perhaps for lack of memory".into(),
        _ => error.to_string(),
    };
    SourceError::Renderer { socket: socket.display().to_string(), message }
}
