//! `argosy login` and `argosy logout`.

use std::io::IsTerminal;

use anyhow::{Context, ensure};
use console::Term;
use serde_json::json;

use super::api::{Address, Api, Connection};
use super::logins::Login;
use super::output::{say, text};
use super::sso;

#[derive(clap::Args)]
pub struct Args {
    /// HOST:PORT or a URL
    #[arg(value_name = "SERVER")]
    address: String,
    #[arg(long)]
    username: Option<String>,
    /// Other users of this machine can see it. Without it, it is asked for or read from standard input
    #[arg(long)]
    password: Option<String>,
    /// Sign in through the identity provider, in a browser
    #[arg(long, conflicts_with_all = ["username", "password"])]
    sso: bool,
    /// The local port that the identity provider returns to
    #[arg(long, default_value = "8085", value_name = "PORT")]
    sso_port: u16,
    #[command(flatten)]
    connection: Connection,
}

pub async fn log_in(args: Args) -> anyhow::Result<()> {
    let login = Login {
        token: String::new(),
        ..args.connection.login(Some(&args.address))?.unwrap_or_default()
    };
    let anonymous = Api::remote(login.clone())?;
    let token = if args.sso {
        sso::sign_in(&login, &anonymous.get(Address::new(&["settings"])).await?, args.sso_port)
            .await?
    } else {
        let username = args.username.map_or_else(|| ask("Username", Term::read_line), Ok)?;
        let password = args.password.map_or_else(|| ask("Password", Term::read_secure_line), Ok)?;
        let session = anonymous
            .post(Address::new(&["session"]), &json!({"username": username, "password": password}))
            .await;
        text(&session?["token"]).to_owned()
    };

    let login = Login { token, ..login };
    let user = Api::remote(login.clone())?.get(Address::new(&["session", "userinfo"])).await?;
    ensure!(user["loggedIn"] == true, "the server does not accept the token");

    let mut logins = args.connection.logins()?;
    logins.servers.insert(args.address.clone(), login);
    logins.current = Some(args.address.clone());
    logins.save()?;
    say(format_args!("Signed in to {} as {}", args.address, text(&user["username"])))
}

pub async fn log_out(connection: &Connection) -> anyhow::Result<()> {
    let mut logins = connection.logins()?;
    let name = logins.current.take().context("there is no login")?;
    let login = logins.servers.remove(&name).unwrap_or_default();
    logins.save()?;

    if let Err(error) = Api::remote(login)?.delete(Address::new(&["session"])).await {
        eprintln!("warning: the token is forgotten, but could not be revoked: {error:#}");
    }
    say(format_args!("Signed out of {name}"))
}

fn ask(question: &str, read: fn(&Term) -> std::io::Result<String>) -> anyhow::Result<String> {
    if !std::io::stdin().is_terminal() {
        let line = std::io::stdin().lines().next();
        return Ok(
            line.with_context(|| format!("{question} is neither given nor on standard input"))??
        );
    }

    eprint!("{question}: ");
    Ok(read(&Term::stderr())?)
}
