//! Which proxy a request goes through, by the rules of Go's tools: kubectl, Helm and Argo CD.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::SetupError;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Proxy {
    /// By `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
    #[default]
    FromEnvironment,
    Direct,
    Through {
        url: String,
        no_proxy: String,
    },
}

pub(crate) struct Rules {
    https: Option<Url>,
    http: Option<Url>,
    no_proxy: String,
}

impl Proxy {
    /// As a Secret gives it: an empty URL leaves the choice to the environment.
    pub fn configured(url: &str, no_proxy: &str) -> Self {
        match url.trim() {
            "" => Self::FromEnvironment,
            url => Self::Through { url: url.to_owned(), no_proxy: no_proxy.to_owned() },
        }
    }

    pub fn for_url(&self, url: &Url) -> Result<Option<Url>, SetupError> {
        Ok(self.rules()?.for_url(url).cloned())
    }

    pub(crate) fn rules(&self) -> Result<Rules, SetupError> {
        let (https, http, no_proxy) = match self {
            Self::Direct => Default::default(),
            Self::Through { url, no_proxy } => (url.clone(), url.clone(), no_proxy.clone()),
            Self::FromEnvironment => {
                let no_proxy = format!("localhost,127.0.0.0/8,::1,{}", variable("NO_PROXY"));
                (variable("HTTPS_PROXY"), variable("HTTP_PROXY"), no_proxy)
            }
        };
        Ok(Rules { https: parse(&https)?, http: parse(&http)?, no_proxy })
    }
}

impl Rules {
    pub fn for_url(&self, url: &Url) -> Option<&Url> {
        let proxy = if url.scheme() == "http" { &self.http } else { &self.https };
        let mut exemptions = self.no_proxy.split(',').map(str::trim);
        proxy.as_ref().filter(|_| !exemptions.any(|entry| exempts(&entry.to_lowercase(), url)))
    }
}

fn variable(name: &str) -> String {
    let values = [name, &name.to_lowercase()].map(|name| std::env::var(name).unwrap_or_default());
    values.into_iter().find(|value| !value.is_empty()).unwrap_or_default()
}

fn parse(proxy: &str) -> Result<Option<Url>, SetupError> {
    let with_scheme = match proxy.split_once("://") {
        None if proxy.is_empty() => return Ok(None),
        None => format!("http://{proxy}"),
        // Go leaves the lookup of names to the proxy.
        Some(("socks5", rest)) => format!("socks5h://{rest}"),
        Some(("http" | "https" | "socks5h", _)) => proxy.to_owned(),
        Some(_) => return Err(SetupError::Proxy),
    };
    with_scheme.parse().map(Some).map_err(|_| SetupError::Proxy)
}

/// Whether one entry of `NO_PROXY` covers the URL.
fn exempts(entry: &str, url: &Url) -> bool {
    let address: Option<IpAddr> = match url.host() {
        Some(Host::Ipv4(address)) => Some(address.into()),
        Some(Host::Ipv6(address)) => Some(address.into()),
        _ => None,
    };
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }

    let (name, port) = match entry.rsplit_once(':') {
        Some((name, port)) if entry.parse::<IpAddr>().is_err() => (name, port.parse().ok()),
        _ => (entry, None),
    };
    if port.is_some() && port != url.port_or_known_default() {
        return false;
    }

    let host = url.host_str().unwrap_or_default();
    match (name.trim_matches(['[', ']']).parse::<IpAddr>(), name.trim_start_matches('*')) {
        (Ok(listed), _) => address == Some(listed),
        (_, "") => name == "*",
        (_, subdomains) if subdomains.starts_with('.') => host.ends_with(subdomains),
        _ => host.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As `golang.org/x/net/http/httpproxy` documents it.
    #[test]
    fn no_proxy_means_what_it_does_in_go() {
        for (no_proxy, url, is_direct) in [
            ("corp.example", "https://api.corp.example", true),
            ("corp.example", "https://corp.example:6443", true),
            ("corp.example", "https://notcorp.example", false),
            (".corp.example", "https://corp.example", false),
            ("*.corp.example", "https://a.b.corp.example", true),
            ("other.example, CORP.example,", "https://corp.example", true),
            (",", "https://corp.example", false),
            ("*", "https://corp.example", true),
            ("corp.example:443", "https://corp.example", true),
            ("corp.example:443", "https://corp.example:6443", false),
            ("10.0.0.0/8", "https://10.1.2.3", true),
            ("10.0.0.0/8", "https://11.1.2.3", false),
            ("10.1.2.3:80", "http://10.1.2.3", true),
            ("fd00::1", "https://[fd00::1]", true),
            ("[fd00::1]:8443", "https://[fd00::1]", false),
        ] {
            let proxy =
                Proxy::configured("proxy.example:3128", no_proxy).for_url(&url.parse().unwrap());
            assert_eq!(proxy.unwrap().is_none(), is_direct, "{no_proxy} {url}");
        }
    }
}
