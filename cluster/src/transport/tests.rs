//! Connections that end early, as load balancers and proxies end them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use futures::StreamExt;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::*;
use crate::{ApiResource, Client, ListOptions, WatchEvent, watch};

/// A client of a server that hands each connection, with its number, to `serve`.
fn client_of(
    scheme: &str,
    serve: impl Fn(usize, TcpStream) -> io::Result<()> + Send + Sync + 'static,
) -> Client {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (number, socket) in listener.incoming().enumerate() {
            let serve = serve.clone();
            thread::spawn(move || serve(number, socket?));
        }
    });

    let mut config = kube::Config::new(url.parse().unwrap());
    config.accept_invalid_certs = true;
    Client::from_kubeconfig(config).unwrap()
}

// Frames as in https://www.rfc-editor.org/rfc/rfc9113#section-4.1
const PREFACE_LENGTH: usize = 24;
const HEADERS: u8 = 1;
const SETTINGS: [u8; 9] = [0, 0, 0, 4, 0, 0, 0, 0, 0];
const STATUS_200: [u8; 10] = [0, 0, 1, HEADERS, 5, 0, 0, 0, 1, 0x88];

/// Streams above `last_begun` were not processed: RFC 9113, section 6.8.
fn go_away(last_begun: u8) -> [u8; 17] {
    [0, 0, 8, 7, 0, 0, 0, 0, 0, 0, 0, 0, last_begun, 0, 0, 0, 0]
}

fn http2() -> Arc<ServerConfig> {
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());

    let builder =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.unwrap().with_no_client_auth();
    let mut config = builder.with_single_cert(vec![own.cert.der().clone()], key).unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    Arc::new(config)
}

fn await_request(stream: &mut (impl Read + Write)) -> io::Result<()> {
    stream.read_exact(&mut [0; PREFACE_LENGTH])?;
    stream.write_all(&SETTINGS)?;

    let mut head = [0; 9];
    while head[3] != HEADERS {
        stream.read_exact(&mut head)?;
        stream.read_exact(&mut vec![0; u16::from_be_bytes([head[1], head[2]]).into()])?;
    }
    Ok(())
}

#[tokio::test]
async fn after_a_goaway_a_request_is_repeated_unless_it_is_a_write_that_was_begun() {
    for (method, last_begun, is_repeated) in
        [(Method::POST, 0, true), (Method::GET, 1, true), (Method::POST, 1, false)]
    {
        let (tls, requests) = (http2(), Arc::new(AtomicUsize::new(0)));
        let counted = requests.clone();
        let client = client_of("https", move |number, socket| {
            let mut stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
            await_request(&mut stream)?;
            counted.fetch_add(1, Ordering::SeqCst);

            if number == 0 {
                stream.write_all(&go_away(last_begun))?;
                stream.sock.shutdown(Shutdown::Write)?;
            } else {
                stream.write_all(&STATUS_200)?;
            }
            io::copy(&mut stream.sock, &mut io::sink()).map(drop)
        });

        let outcome = client.transport.send(&method, "/", &HeaderMap::new(), &Bytes::new()).await;

        let expected = (is_repeated, 1 + usize::from(is_repeated));
        assert_eq!(
            (outcome.is_ok(), requests.load(Ordering::SeqCst)),
            expected,
            "{method} {last_begun}"
        );
    }
}

#[tokio::test]
async fn a_watch_that_is_cut_goes_on_from_its_version_and_reports_no_failure() {
    let object = |version: &str| json!({"metadata": {"name": "a", "resourceVersion": version}});
    let client = client_of("http", move |number, mut socket| {
        let lines = BufReader::new(&socket).lines().map_while(Result::ok);
        let request: String = lines.take_while(|line| !line.is_empty()).collect();
        let added = |version| json!({"type": "ADDED", "object": object(version)});

        let (body, end) = if !request.contains("watch=true") {
            let version = if number == 0 { "5" } else { "7" };
            (json!({"metadata": {"resourceVersion": version}, "items": []}), "0\r\n\r\n")
        } else if request.contains("resourceVersion=6") {
            (added("7"), "")
        } else {
            (added("6"), "")
        };

        let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n";
        let chunk = format!("{body}\n");
        write!(socket, "{head}{:x}\r\n{chunk}\r\n{end}", chunk.len())
    });

    let events = watch(client, ApiResource::config_maps(), String::new(), ListOptions::default());

    let applied = |version| WatchEvent::Applied(object(version).to_string().into());
    assert_eq!(
        events.take(4).collect::<Vec<_>>().await,
        [WatchEvent::Relisting, WatchEvent::Synced, applied("6"), applied("7")]
    );
}
