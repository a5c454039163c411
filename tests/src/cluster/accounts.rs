//! Users of the local clusters, and their credentials in the forms that clients take.

use std::{
    fs,
    path::PathBuf,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::Cluster;

/// The API server reads its tokens once, so it is given a supply.
const SPARE_ACCOUNTS: usize = 1000;

/// Keeps other users of the machine out of the clusters.
static TOKEN_SECRET: LazyLock<String> =
    LazyLock::new(|| format!("{:032x}", rand::random::<u128>()));

#[derive(Clone, Debug)]
pub struct Account {
    /// The name in audit events.
    pub user: String,
    pub token: String,
}

impl Account {
    /// A new user with every right in every cluster, whose requests can be told from all others.
    pub fn fresh() -> Self {
        static TAKEN: AtomicUsize = AtomicUsize::new(0);
        let number = TAKEN.fetch_add(1, Ordering::Relaxed);
        assert!(number < SPARE_ACCOUNTS, "the supply of accounts is used up");
        Self::numbered(number)
    }

    pub(super) fn admin() -> Self {
        Self::named("admin".to_owned())
    }

    fn numbered(number: usize) -> Self {
        Self::named(format!("operator-{number}"))
    }

    fn named(user: String) -> Self {
        Self { token: format!("{user}-{}", *TOKEN_SECRET), user }
    }
}

pub(super) fn token_file() -> String {
    let accounts = (0..SPARE_ACCOUNTS).map(Account::numbered).chain([Account::admin()]);
    let line = |Account { user, token }| format!("{token},{user},{user},system:masters");
    accounts.map(line).collect::<Vec<_>>().join("\n")
}

impl Cluster {
    /// Makes a ServiceAccount, which has no rights until a role is bound to it.
    pub fn service_account(&self, name: &str, namespace: &str) -> Account {
        let metadata = json!({"name": name, "namespace": namespace});
        self.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let issued = self.request("POST", &path, Some(json!({"spec": {}})));
        let issued = issued.expect("could not issue a token");

        Account {
            user: format!("system:serviceaccount:{namespace}:{name}"),
            token: issued["status"]["token"].as_str().unwrap_or_default().to_owned(),
        }
    }

    /// The `config` of a cluster Secret that points here.
    pub fn credentials(&self, account: &Account) -> Value {
        json!({"bearerToken": account.token, "tlsClientConfig": {"caData": self.ca_data()}})
    }

    /// The authority's certificate in base64.
    pub fn ca_data(&self) -> String {
        BASE64_STANDARD.encode(&self.authority.certificate)
    }

    /// Writes a kubeconfig, and returns its path.
    pub fn kubeconfig_for(&self, account: &Account) -> PathBuf {
        let path = self.home.join(format!("{}.kubeconfig", account.user.replace(':', "-")));
        // Renamed into place, as another process may be reading an earlier copy.
        let draft = self.home.join(crate::unique_name());
        let written = fs::write(&draft, kubeconfig(&[self], account).to_string());
        written.and_then(|()| fs::rename(&draft, &path)).expect("could not write a kubeconfig");
        path
    }

    /// A kubeconfig with an administrator's context for each cluster. The first is current.
    pub fn joint_kubeconfig(clusters: &[&Self]) -> Value {
        kubeconfig(clusters, &Account::admin())
    }
}

fn kubeconfig(clusters: &[&Cluster], account: &Account) -> Value {
    let address = |cluster: &&Cluster| {
        let tls =
            json!({"server": cluster.server, "certificate-authority-data": cluster.ca_data()});
        json!({"name": cluster.name, "cluster": tls})
    };
    let context = |cluster: &&Cluster| json!({"name": cluster.name, "context": {"cluster": cluster.name, "user": account.user}});

    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": clusters.first().map(|cluster| &cluster.name),
        "clusters": clusters.iter().map(address).collect::<Vec<_>>(),
        "contexts": clusters.iter().map(context).collect::<Vec<_>>(),
        "users": [{"name": account.user, "user": {"token": account.token}}],
    })
}
