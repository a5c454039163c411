use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use argosy_tests::{Process, World, free_port, json, listening, scratch_dir, tools};

use super::CONFIG;

#[test]
fn a_subscriber_on_a_real_server_gets_the_message_and_its_headers() {
    let port = free_port();
    let mut server = tools::command("nats-server");
    server.args(["--addr=127.0.0.1", &format!("--port={port}"), "--user=cd", "--pass=sesame"]);
    let server = Process::spawn(&mut server, scratch_dir("nats").join("log"));
    server.wait_until(|| listening(port));

    let mut subscriber = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let login = json!({"user": "cd", "pass": "sesame", "headers": true});
    write!(subscriber, "CONNECT {login}\r\nSUB deploys 1\r\n").unwrap();
    subscriber.set_read_timeout(Some(Duration::from_mins(2))).unwrap();

    let world = World::private();
    let service = json!({"url": format!("nats://127.0.0.1:{port}"), "username": "cd", "password": "sesame", "headers": {"Team": "shop"}});
    world.configure(CONFIG, json!({"service.nats": service.to_string(), "subscriptions": "[{recipients: ['nats:deploys'], triggers: [on-created]}]"}));
    super::idle_app(&world, "web", &[], &json!({}));
    world.operator.start();

    let lines = BufReader::new(subscriber).lines().map(Result::unwrap);
    let mut message = lines.skip_while(|line| !line.starts_with("HMSG deploys"));
    assert!(
        message
            .by_ref()
            .take_while(|line| !line.is_empty())
            .filter(|line| line == "Team: shop")
            .count()
            == 1
    );
    assert!(message.next().unwrap().contains("web"));
}
