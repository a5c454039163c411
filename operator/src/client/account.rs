//! `argosy account` and `argosy context`.

use anyhow::ensure;
use serde_json::json;

use super::api::{Address, Api, Connection};
use super::output::{Output, cells, facts, say, text};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Show who you are to the server
    GetUserInfo(Output),
    /// List the local accounts
    List(Output),
    /// Say whether you may do something, as in `can-i sync applications 'shop/*'`
    CanI { action: String, resource: String, object: String },
    /// Make an API token, which does not expire
    GenerateToken {
        /// [default: your own]
        #[arg(short, long)]
        account: Option<String>,
    },
}

impl Verb {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let user = || api.get(Address::new(&["session", "userinfo"]));

        match self {
            Self::GetUserInfo(output) => {
                let user = user().await?;
                let values = cells(&user, ["/username", "/iss", "/groups"]);
                output
                    .one(&user, || facts(["Username", "Issuer", "Groups"].into_iter().zip(values)))
            }
            Self::List(output) => {
                let accounts = api.list(Address::new(&["account"])).await?;
                output.list(accounts, ["NAME", "ENABLED", "CAPABILITIES"], |it| {
                    Ok(cells(it, ["/name", "/enabled", "/capabilities"]))
                })
            }
            Self::CanI { action, resource, object } => {
                let path: Vec<_> = ["account", "can-i", &resource, &action]
                    .into_iter()
                    .chain(object.split('/'))
                    .collect();
                say(text(&api.get(Address::new(&path)).await?["value"]))
            }
            Self::GenerateToken { account } => {
                let name = match account {
                    Some(name) => name,
                    None => text(&user().await?["username"]).to_owned(),
                };
                let answer =
                    api.post(Address::new(&["account", &name, "token"]), &json!({})).await?;
                say(text(&answer["token"]))
            }
        }
    }
}

#[derive(clap::Args)]
pub struct Context {
    /// The login that later commands use [default: list them]
    name: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Context {
    pub fn run(self) -> anyhow::Result<()> {
        let mut logins = self.connection.logins()?;
        let Some(name) = self.name else {
            let mark = |name| if logins.current.as_ref() == Some(name) { '*' } else { ' ' };
            return logins
                .servers
                .keys()
                .try_for_each(|name| say(format_args!("{} {name}", mark(name))));
        };

        ensure!(logins.servers.contains_key(&name), "there is no login for {name}");
        logins.current = Some(name);
        logins.save()
    }
}
