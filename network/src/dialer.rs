//! Opens a connection to a server, directly or through a proxy, for clients built on hyper.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Uri};
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};
use url::Url;

use crate::{SetupError, Trust};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(30);

pub type Socket = MaybeHttpsStream<TokioIo<TcpStream>>;
pub type Dialer = BoxCloneSyncService<Uri, Socket, BoxError>;

pub fn dialer(proxy: Option<&Url>) -> Result<Dialer, SetupError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(KEEPALIVE));
    let Some(proxy) = proxy else {
        return Ok(Dialer::new(tcp.map_response(Socket::Http).map_err(BoxError::from)));
    };

    let address: Uri = proxy.as_str().parse().map_err(|_| SetupError::Proxy)?;
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = (!proxy.username().is_empty())
        .then(|| (decoded(proxy.username()), decoded(proxy.password().unwrap_or_default())));

    if proxy.scheme().starts_with("socks") {
        let socks =
            login.into_iter().fold(SocksV5::new(address, tcp), |socks, (user, password)| {
                socks.with_auth(user, password)
            });
        return Ok(Dialer::new(
            socks.map_response(Socket::Http).map_err(|error| BoxError::from(error.to_string())),
        ));
    }

    // A proxy's certificate is checked against the system's authorities, not the server's.
    let tls = HttpsConnectorBuilder::new().with_tls_config(Trust::system().client_config(None)?);
    let mut tunnel = Tunnel::new(address, tls.https_or_http().enable_http1().wrap_connector(tcp));
    if let Some((user, password)) = login {
        let header = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
        tunnel = tunnel.with_auth(HeaderValue::try_from(header).map_err(|_| SetupError::Proxy)?);
    }
    Ok(Dialer::new(tunnel.map_err(BoxError::from)))
}
