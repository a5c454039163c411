//! The session cookie, and the check that keeps other sites from writing with it.

use axum::http::{HeaderMap, HeaderValue, header};

const SESSION: &str = "argocd.token";
/// Browsers keep about 4 KB per cookie, and an ID token with many groups is longer.
const CHUNK_BYTES: usize = 3800;
const MAX_CHUNKS: usize = 20;

/// Where cookies are sent back to.
#[derive(Clone, Debug)]
pub struct Scope {
    pub path: String,
    pub secure: bool,
}

impl Scope {
    /// The `Set-Cookie` headers that store a session token, or with "" remove it.
    pub fn session(&self, token: &str) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if token.len() <= CHUNK_BYTES {
            self.set(&mut headers, SESSION, token);
            return headers;
        }

        let chunks = token.as_bytes().chunks(CHUNK_BYTES).map(String::from_utf8_lossy);
        let count = chunks.len();
        for (index, chunk) in chunks.enumerate() {
            match index {
                0 => self.set(&mut headers, SESSION, &format!("{count}:{chunk}")),
                _ => self.set(&mut headers, &format!("{SESSION}-{index}"), &chunk),
            }
        }

        headers
    }

    pub(crate) fn set(&self, headers: &mut HeaderMap, name: &str, value: &str) {
        let secure = if self.secure { "; Secure" } else { "" };
        let removal = if value.is_empty() { "; Max-Age=0" } else { "" };
        let path = &self.path;
        let cookie =
            format!("{name}={value}; Path={path}; HttpOnly; SameSite=Lax{secure}{removal}");

        if let Ok(cookie) = HeaderValue::try_from(cookie) {
            headers.append(header::SET_COOKIE, cookie);
        }
    }
}

pub(crate) fn get<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    let mut pairs =
        lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(found, value)| *found == name && !value.is_empty()).map(|(_, value)| value)
}

pub(crate) fn session(headers: &HeaderMap) -> Option<String> {
    let first = get(headers, SESSION)?;
    let Some((count, first)) = first.split_once(':') else { return Some(first.to_owned()) };
    let count = count.parse().ok().filter(|count| *count <= MAX_CHUNKS)?;
    let rest = (1..count).map(|index| get(headers, &format!("{SESSION}-{index}")));
    [Some(first)].into_iter().chain(rest).collect()
}

/// False if a browser says that another site caused the request. Every route that changes
/// something on the strength of a cookie must refuse then. `SameSite` alone would still trust
/// sibling domains.
pub fn is_same_origin(headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => site == "same-origin" || site == "none",
        (None, Some(origin)) => {
            origin.split_once("://").is_some_and(|(_, host)| Some(host) == text("host"))
        }
        (None, None) => true,
    }
}
