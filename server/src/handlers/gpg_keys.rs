//! The public keys that signatures are checked with.

use argosy_model::names::label;

use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::messages::{
    Empty, GnuPGPublicKey, GnuPGPublicKeyCreateRequest, GnuPGPublicKeyCreateResponse,
    GnuPGPublicKeyList, GnuPGPublicKeyQuery,
};
use crate::stored::{Document, Stored};

const KEYS: &str = "argocd-gpg-keys-cm";

async fn described(call: &Call, armored: &str) -> Outcome<Vec<GnuPGPublicKey>> {
    let keys = call.api.backend().sources.public_keys(armored).await?.into_iter();
    Ok(keys
        .map(|key| GnuPGPublicKey {
            key_id: key.id,
            fingerprint: key.fingerprint,
            owner: key.owner,
            key_data: armored.to_owned(),
        })
        .collect())
}

pub async fn list(call: Call, query: GnuPGPublicKeyQuery) -> Outcome<GnuPGPublicKeyList> {
    let (config, mut items) = (call.api.config(), Vec::new());
    let stored: Vec<_> = config.config_map(KEYS).into_iter().flat_map(|map| &map.data).collect();

    for (id, armored) in stored {
        let wanted = |key: &GnuPGPublicKey| {
            key.key_id.eq_ignore_ascii_case(id)
                && key.fingerprint.ends_with(&query.key_id.to_uppercase())
        };
        items.extend(described(&call, armored).await?.into_iter().filter(wanted));
    }
    Ok(GnuPGPublicKeyList { items })
}

pub async fn get(call: Call, query: GnuPGPublicKeyQuery) -> Outcome<GnuPGPublicKey> {
    let missing = CallError::not_found("key", &query.key_id);
    list(call, query).await?.items.pop().ok_or(missing)
}

pub async fn create(
    call: Call,
    request: GnuPGPublicKeyCreateRequest,
) -> Outcome<GnuPGPublicKeyCreateResponse> {
    let armored = &request.publickey.key_data;
    let given = described(&call, armored).await?;
    if given.is_empty() || armored.contains("PRIVATE KEY") {
        return Err(CallError::invalid("keyData must be an ASCII-armored public key"));
    }

    let config = call.api.config();
    let is_stored = |key: &GnuPGPublicKey| {
        config.config_map(KEYS).is_some_and(|map| map.data.contains_key(&key.key_id))
    };
    let (skipped, items): (Vec<_>, Vec<_>) =
        given.into_iter().partition(|key| is_stored(key) && !request.upsert);

    let add = |map: &mut Document| {
        map.labels.insert(label::PART_OF.to_owned(), "argocd".to_owned());
        map.data.extend(items.iter().map(|key| (key.key_id.clone(), armored.clone())));
        Ok(())
    };
    Stored::ConfigMap(KEYS).edit(call.hub(), &add).await?;

    let skipped = skipped.into_iter().map(|key| key.key_id).collect();
    Ok(GnuPGPublicKeyCreateResponse { created: GnuPGPublicKeyList { items }, skipped })
}

pub async fn delete(call: Call, query: GnuPGPublicKeyQuery) -> Outcome<Empty> {
    let remove = |map: &mut Document| {
        let removed = map
            .data
            .remove(&query.key_id)
            .or_else(|| map.data.remove(&query.key_id.to_uppercase()));
        removed.map(drop).ok_or_else(|| CallError::not_found("key", &query.key_id))
    };
    Stored::ConfigMap(KEYS).edit(call.hub(), &remove).await.map(|()| Empty {})
}
