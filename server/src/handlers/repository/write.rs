//! Stores and removes repositories and credential templates.

use std::sync::Arc;

use argosy_model::names::label::SECRET_TYPE;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fields::{self, CREDENTIALS, ROUTING};
use super::{Entry, RepositoryKind, requested, state};
use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::handlers::edit::needs_upsert;
use crate::json::to_json;
use crate::messages::{Address, Empty, NamesRepository, RepoAccessQuery};
use crate::names::secret_name;
use crate::stored::{Document, Stored};

impl RepositoryKind {
    fn document(
        self,
        given: &(impl NamesRepository + Serialize),
        mut secret: Document,
    ) -> Document {
        secret.labels.insert(SECRET_TYPE.to_owned(), self.label().to_owned());
        if secret.get("url").is_empty() {
            secret.set("url", given.address().url);
        }
        fields::write(&mut secret, &to_json(given));
        secret
    }

    pub async fn validate(self, call: Call, query: RepoAccessQuery) -> Outcome<Empty> {
        self.probe(&call, &self.document(&query, Document::default())).await.map(|()| Empty {})
    }

    pub async fn create<T>(self, call: Call, given: T, may_update: bool) -> Outcome<T>
    where
        T: NamesRepository + Serialize + DeserializeOwned,
    {
        let address @ Address { url, project } = given.address();
        let is_same = |entry: &Entry| entry.has_url(url) && entry.text("project") == project;
        let existing = self.entries(&call).into_iter().find(is_same);

        let before = existing.as_ref().map(|entry| Document::of(&entry.0)).unwrap_or_default();
        let after = self.document(&given, before.clone());
        let Some(existing) = existing else {
            let name = secret_name(self.label(), &requested(address)?);
            return self.store(&call, &name, &before, &after).await;
        };

        // Comes first, or the answer would tell whether a guessed password is the stored one.
        call.rights().require(self.resource(), "update", &existing.object())?;
        if after != before && !may_update {
            return Err(needs_upsert(self.label()));
        }
        self.store(&call, &existing.0.metadata.name, &before, &after).await
    }

    pub async fn update<T>(self, call: Call, given: T) -> Outcome<T>
    where
        T: NamesRepository + Serialize + DeserializeOwned,
    {
        let existing = self.named(&call, given.address())?;
        call.rights().require(self.resource(), "update", &existing.object())?;

        let before = Document::of(&existing.0);
        let mut after = self.document(&given, before.clone());
        after.set("project", before.get("project"));
        keep_credentials(&before, &mut after)?;

        self.store(&call, &existing.0.metadata.name, &before, &after).await
    }

    pub async fn delete(self, call: Call, query: impl NamesRepository) -> Outcome<Empty> {
        let entry = self.named(&call, query.address())?;
        call.rights().require(self.resource(), "delete", &entry.object())?;

        Stored::Secret(&entry.0.metadata.name).delete(call.hub(), &entry.0.metadata.uid).await?;
        Ok(Empty {})
    }

    async fn store<T: DeserializeOwned>(
        self,
        call: &Call,
        name: &str,
        before: &Document,
        after: &Document,
    ) -> Outcome<T> {
        if !self.has_templates() {
            self.probe(call, after).await?;
        }

        Stored::Secret(name).replace(call.hub(), before, after).await?;
        fields::shown(self, &after.to_secret(name))
    }

    async fn probe(self, call: &Call, secret: &Document) -> Outcome<()> {
        let repository = self.resolve(call, &Arc::new(secret.to_secret("requested")))?;
        let borrowed = repository.inherited_creds || repository.use_azure_workload_identity;
        if borrowed
            && (repository.use_azure_workload_identity
                || ROUTING.iter().any(|key| !secret.get(key).is_empty()))
        {
            // Or a tenant could send the installation's credentials through a proxy of their own.
            let step = "rerouting credentials that are not the project's own needs the right outside any project";
            call.rights()
                .require(self.resource(), "create", &repository.url)
                .map_err(|error| error.during(step))?;
        }

        state::probe(call, &repository).await
    }
}

/// A client that read the repository got no credentials, and must not wipe them by sending it
/// back. Nor may it send them somewhere new without knowing them.
fn keep_credentials(before: &Document, after: &mut Document) -> Outcome<()> {
    let has_any = |secret: &Document| CREDENTIALS.iter().any(|key| !secret.get(key).is_empty());
    if has_any(after) || !has_any(before) {
        return Ok(());
    }

    let set = |value: &str| !matches!(value, "" | "false");
    if let Some(key) =
        ROUTING.iter().find(|key| set(after.get(key)) && before.get(key) != after.get(key))
    {
        return Err(CallError::invalid(format!("to change {key}, send the credentials again")));
    }

    let username = after.get("username").is_empty().then_some("username");
    for key in CREDENTIALS.into_iter().chain(username) {
        after.set(key, before.get(key));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn omitted_credentials_stay_unless_they_would_travel_another_way() {
        let updated = |given: Value| {
            let mut before = Document::default();
            fields::write(&mut before, &json!({"username": "ann", "password": "old"}));
            let mut after = before.clone();
            fields::write(&mut after, &given);
            keep_credentials(&before, &mut after)
                .map(|()| format!("{}:{}", after.get("username"), after.get("password")))
        };

        assert_eq!(updated(json!({"name": "shop"})).unwrap(), "ann:old");
        assert_eq!(updated(json!({"sshPrivateKey": "key"})).unwrap(), ":");
        assert_eq!(updated(json!({"password": "new", "proxy": "http://proxy"})).unwrap(), ":new");
        assert!(updated(json!({"proxy": "http://proxy"})).is_err());
    }
}
