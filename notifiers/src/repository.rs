//! Spellings of a repository's URL, for messages.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

/// Host and path of a URL, or of scp's `user@host:path`.
fn split(url: &str) -> Option<(String, String)> {
    if !url.contains("://") {
        let (authority, path) = url.split_once(':')?;
        return Some((
            authority.rsplit('@').next()?.to_owned(),
            path.trim_start_matches('/').to_owned(),
        ));
    }

    let parsed = Url::parse(url).ok()?;
    let port = parsed.port().filter(|_| parsed.scheme().starts_with("http"));
    let host = format!(
        "{}{}",
        parsed.host_str()?,
        port.map(|port| format!(":{port}")).unwrap_or_default()
    );
    Some((host, parsed.path().trim_start_matches('/').to_owned()))
}

/// The HTTPS spelling, without credentials.
pub(crate) fn https_url(url: &str) -> String {
    split(url).map_or_else(|| url.to_owned(), |(host, path)| format!("https://{host}/{path}"))
}

/// An HTTP URL as it is; an SSH one as HTTPS.
pub(crate) fn browsable_url(url: &str) -> String {
    if url.starts_with("http") { url.to_owned() } else { https_url(url) }
}

/// `owner/name`, with any groups between them.
pub(crate) fn full_name(url: &str) -> String {
    let path = split(url).map_or_else(|| url.to_owned(), |(_, path)| path);
    let path = path.trim_end_matches('/');
    path.strip_suffix(".git").unwrap_or(path).to_owned()
}

/// One segment of a URL's path.
pub(crate) fn path_escape(text: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(crate) fn query_escape(text: &str) -> String {
    path_escape(text).replace("%20", "+")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_name_and_address() {
        for url in [
            "git@git.example.com:acme/shop.git",
            "ssh://git@git.example.com:2222/acme/shop.git",
            "https://user:password@git.example.com/acme/shop.git",
        ] {
            assert_eq!(full_name(url), "acme/shop");
            assert_eq!(https_url(url), "https://git.example.com/acme/shop.git");
        }

        assert_eq!(query_escape("acme/a b~"), "acme%2Fa+b~");
    }
}
