//! Keeps what the server needs in its Secrets: a signing key, the first admin password, a
//! certificate, and Dex's configuration. Replicas may race; a conflict leaves one winner.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use argosy_cluster::Hub;
use argosy_model::names::label;

use super::accounts::{self, ADMIN, Account};
use super::sso::dex;
use super::{password, tokens};
use crate::error::Outcome;
use crate::listener::tls::{self, PemPair};
use crate::stored::{Document, SERVER_SECRET, Stored, server_secret};

const RETRY: Duration = Duration::from_secs(5);
const FIRST_PASSWORD: Stored = Stored::Secret("argocd-initial-admin-secret");

struct Keeper {
    hub: Hub,
    certificate: Option<PemPair>,
    /// The admin's password, from when its hash may be stored until it is published.
    unpublished: Option<FirstPassword>,
}

struct FirstPassword {
    text: String,
    hash: String,
}

/// Runs until dropped, since an administrator resets a password by removing its key.
pub(crate) async fn keep_secrets(hub: Hub, certificate: Option<PemPair>) {
    if hub.client().is_read_only() {
        return std::future::pending().await;
    }

    let mut changes = hub.config_changes();
    let mut keeper = Keeper { hub, certificate, unpublished: None };
    loop {
        changes.mark_unchanged();
        if let Err(error) = keeper.supply().await {
            tracing::error!(%error, "could not write the server's Secrets");
            tokio::time::sleep(RETRY).await;
        } else if changes.changed().await.is_err() {
            return std::future::pending().await;
        }
    }
}

impl Keeper {
    async fn supply(&mut self) -> Outcome<()> {
        let config = self.hub.config();
        let admin = Account::find(&config, ADMIN).filter(Account::is_enabled);
        if self.unpublished.is_none() && admin.is_some_and(|admin| admin.password_hash().is_none())
        {
            let text: String = tokens::random_text::<32>()
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .take(20)
                .collect();
            self.unpublished = Some(FirstPassword { hash: password::hash(&text).await?, text });
        }

        let certificate = self.certificate.as_ref().filter(|_| tls::holder(&config).is_none());
        let lacks_key = server_secret(&config, tokens::SIGNING_KEY).is_none();
        if lacks_key || certificate.is_some() || self.unpublished.is_some() {
            self.fill_server_secret(certificate).await?;
            self.unpublished = None;
        }

        dex::publish(&self.hub).await
    }

    /// The hash goes first, so that a password works as soon as anybody can read it.
    async fn fill_server_secret(&self, certificate: Option<&PemPair>) -> Outcome<()> {
        let (first, ours) = (self.unpublished.as_ref(), AtomicBool::new(false));
        let fill = |secret: &mut Document| {
            fill_gaps(secret, certificate, first);
            let stored = secret.get(&accounts::key(ADMIN, "password"));
            ours.store(first.is_some_and(|first| first.hash == stored), Ordering::Relaxed);
            Ok(())
        };

        SERVER_SECRET.edit(&self.hub, &fill).await?;
        let Some(first) = first.filter(|_| ours.load(Ordering::Relaxed)) else { return Ok(()) };
        let publish = |secret: &mut Document| {
            secret.set("password", &first.text);
            Ok(())
        };
        FIRST_PASSWORD.edit(&self.hub, &publish).await?;
        tracing::info!("the admin's password is in the Secret argocd-initial-admin-secret");
        Ok(())
    }
}

fn fill_gaps(secret: &mut Document, certificate: Option<&PemPair>, first: Option<&FirstPassword>) {
    if *secret == Document::default() {
        // Argo CD reads only a Secret with this label, should the installation move back.
        secret.labels.insert(label::PART_OF.to_owned(), "argocd".to_owned());
    }

    if secret.get(tokens::SIGNING_KEY).is_empty() {
        secret.set(tokens::SIGNING_KEY, tokens::random_text::<32>());
    }

    if let Some(pair) =
        certificate.filter(|_| secret.get("tls.crt").is_empty() || secret.get("tls.key").is_empty())
    {
        secret.set("tls.crt", &pair.certificate);
        secret.set("tls.key", &pair.key);
    }

    if let Some(first) = first.filter(|_| secret.get(&accounts::key(ADMIN, "password")).is_empty())
    {
        accounts::store_password(secret, ADMIN, &first.hash);
    }
}
