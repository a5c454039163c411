//! A TCP relay in front of an API server, which makes it distant and counts what is sent to it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use argosy_tests::Cluster;

pub struct Relay {
    pub server: String,
    sent: Arc<AtomicUsize>,
}

impl Relay {
    pub fn to(cluster: &Cluster, round_trip: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("could not listen");
        let relay = Self {
            server: format!("https://{}", listener.local_addr().expect("no address")),
            sent: Arc::default(),
        };

        let (target, sent) = (cluster.server.replace("https://", ""), relay.sent.clone());
        thread::spawn(move || -> std::io::Result<()> {
            loop {
                let (client, server) = (listener.accept()?.0, TcpStream::connect(&target)?);
                forward(client.try_clone()?, server.try_clone()?, round_trip / 2, sent.clone());
                forward(server, client, round_trip / 2, Arc::default());
            }
        });

        relay
    }

    pub fn kilobytes_sent(&self) -> f64 {
        self.sent.load(Ordering::Relaxed) as f64 / 1024.0
    }
}

/// Reads on while earlier bytes are held back, so that the delay does not limit the throughput.
fn forward(mut from: TcpStream, mut to: TcpStream, delay: Duration, count: Arc<AtomicUsize>) {
    let (wire, arrivals) = mpsc::channel::<(Instant, Vec<u8>)>();

    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 18];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            count.fetch_add(length, Ordering::Relaxed);
            wire.send((Instant::now(), buffer[..length].to_vec())).ok();
        }
    });

    thread::spawn(move || {
        to.set_nodelay(true)?;
        for (departure, bytes) in arrivals {
            sleep(delay.saturating_sub(departure.elapsed()));
            to.write_all(&bytes)?;
        }
        to.shutdown(Shutdown::Write)
    });
}
