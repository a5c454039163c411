//! Checks the OpenPGP signature of a commit or annotated tag, with `gpgv`.

use std::collections::HashSet;
use std::time::Duration;

use argosy_model::Config;
use base64::Engine;
use gix::ObjectId;
use gix::objs::{CommitRef, Kind};
use tokio::process::Command;

use super::{Mirrors, Revision};
use crate::SourceError;
use crate::cache::{Freshness, Key};
use crate::error::Result;
use crate::process;

const BEGIN: &[u8] = b"-----BEGIN PGP SIGNATURE-----";

const SEAL: &str = "Argocd-gpg-seal";
const UNSEALED_COMMITS: usize = 5_000;

#[derive(Clone, Debug, Default)]
pub struct PublicKey {
    pub id: String,
    pub fingerprint: String,
    pub owner: String,
}

impl Mirrors {
    /// `allowed` are the project's key ids. If `target` names an annotated tag of this commit, it is
    /// the tag that must be signed, also when a sync has pinned the commit.
    pub async fn verify(
        &self,
        revision: &Revision,
        target: &str,
        allowed: &[&str],
        config: &Config,
        freshness: Freshness,
    ) -> Result<()> {
        let tag = revision.mirror.last_listing().and_then(|listing| listing.resolve(target));
        let id =
            tag.filter(|id| *id == revision.named || revision.is_at(*id)).unwrap_or(revision.named);
        self.verify_object(revision, id, allowed, config, freshness).await
    }

    /// Every ancestor, as far back as the commits that seal what came before them.
    pub async fn verify_history(
        &self,
        revision: &Revision,
        allowed: &[&str],
        config: &Config,
        freshness: Freshness,
    ) -> Result<()> {
        let (mut pending, mut seen) = (vec![revision.commit], HashSet::new());

        while let Some(id) = pending.pop() {
            if seen.len() > UNSEALED_COMMITS {
                return Err(SourceError::Limit(format!(
                    "more than {UNSEALED_COMMITS} commits follow the last one with {SEAL}"
                )));
            }
            self.verify_object(revision, id, allowed, config, freshness).await?;

            let (_, bytes) = revision.objects.object(id)?;
            let malformed = |_| SourceError::Invalid(format!("commit {id} is malformed"));
            let commit = CommitRef::from_bytes(&bytes, gix::hash::Kind::Sha1).map_err(malformed)?;
            if !commit
                .message_trailers()
                .any(|trailer| trailer.token.eq_ignore_ascii_case(SEAL.as_bytes()))
            {
                pending.extend(commit.parents().filter(|parent| seen.insert(*parent)));
            }
        }
        Ok(())
    }

    /// The public keys in ASCII-armored text.
    pub async fn public_keys(&self, armored: &str) -> Result<Vec<PublicKey>> {
        let transport = &self.common.transport;
        let (folder, failed) =
            (transport.disk.scratch_folder()?, |error| SourceError::tool("gpg", error));

        let mut command =
            Command::new(process::locate("gpg", &transport.search_path).map_err(failed)?);
        command
            .args(["--homedir=.", "--batch", "--no-autostart", "--with-colons", "--show-keys"])
            .env_clear()
            .current_dir(folder.path());
        let output = process::run(&mut command, &dearmor(armored), Duration::from_secs(30))
            .await
            .map_err(failed)?;

        let mut keys = Vec::<PublicKey>::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let field = |number| line.split(':').nth(number).unwrap_or_default().to_owned();
            match (field(0).as_str(), keys.last_mut()) {
                ("pub", _) => keys.push(PublicKey { id: field(4), ..PublicKey::default() }),
                ("fpr", Some(key)) if key.fingerprint.is_empty() => key.fingerprint = field(9),
                ("uid", Some(key)) if key.owner.is_empty() => key.owner = field(9),
                _ => {}
            }
        }
        Ok(keys)
    }

    async fn verify_object(
        &self,
        revision: &Revision,
        id: ObjectId,
        allowed: &[&str],
        config: &Config,
        freshness: Freshness,
    ) -> Result<()> {
        let stored = config.config_map("argocd-gpg-keys-cm");
        let keys: Vec<&String> = stored.iter().flat_map(|keys| keys.data.values()).collect();
        let key = Key::of(id.as_bytes()).with_json(&(allowed, &keys));
        let check = || {
            self.common
                .lanes
                .run(&revision.access, self.check_signature(revision, id, allowed, &keys))
        };
        self.signatures.get(key, freshness, check).await
    }

    async fn check_signature(
        &self,
        revision: &Revision,
        id: ObjectId,
        allowed: &[&str],
        keys: &[&String],
    ) -> Result<()> {
        let (kind, object) = revision.objects.object(id)?;
        let refused =
            |message| SourceError::Signature { revision: format!("{kind} {id}"), message };
        let parts = if kind == Kind::Tag { split_tag(&object) } else { split_commit(&object) };
        let (signed, signature) =
            parts.ok_or_else(|| refused("it has no OpenPGP signature".into()))?;
        let keyring: Vec<u8> = keys.iter().flat_map(|armored| dearmor(armored)).collect();
        let status = self.gpgv(&signed, &signature, &keyring).await?;
        judge(&status, allowed).map_err(refused)
    }

    async fn gpgv(&self, signed: &[u8], signature: &[u8], keyring: &[u8]) -> Result<String> {
        let transport = &self.common.transport;
        let folder = transport.disk.scratch_folder()?;
        for (name, bytes) in [("signature", signature), ("keyring", keyring)] {
            std::fs::write(folder.path().join(name), bytes).map_err(SourceError::storage)?;
        }

        let failed = |error| SourceError::tool("gpgv", error);
        let mut command =
            Command::new(process::locate("gpgv", &transport.search_path).map_err(failed)?);
        command.args(["--homedir=.", "--status-fd=1", "--keyring=./keyring", "signature", "-"]);
        command.env_clear().current_dir(folder.path());

        let output =
            process::run(&mut command, signed, Duration::from_secs(30)).await.map_err(failed)?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// The signed bytes and the signature, which is a header whose further lines are indented.
fn split_commit(object: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let (mut signed, mut signature) = (Vec::new(), Vec::new());
    let (mut in_headers, mut in_signature) = (true, false);
    for line in object.split_inclusive(|byte| *byte == b'\n') {
        in_headers &= line != b"\n";
        let start: &[u8] = if in_signature { b" " } else { b"gpgsig " };
        let part = line.strip_prefix(start).filter(|_| in_headers);
        in_signature = part.is_some();
        match part {
            Some(part) => signature.extend(part),
            None => signed.extend(line),
        }
    }

    signature.starts_with(BEGIN).then_some((signed, signature))
}

fn split_tag(object: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let (signed, signature) =
        object.split_at(object.windows(BEGIN.len()).rposition(|at| at == BEGIN)?);
    Some((signed.into(), signature.into()))
}

/// `gpgv` reads binary keys only. What does not decode is no key, and so verifies nothing.
fn dearmor(armored: &str) -> Vec<u8> {
    let blocks = armored.split("-----BEGIN PGP PUBLIC KEY BLOCK-----").skip(1);
    let decoded = blocks.filter_map(|block| {
        let lines = block.lines().map(str::trim).take_while(|line| !line.starts_with("-----"));
        let body: String =
            lines.filter(|line| !line.contains(':') && !line.starts_with('=')).collect();
        base64::prelude::BASE64_STANDARD.decode(body).ok()
    });
    decoded.flatten().collect()
}

fn judge(status: &str, allowed: &[&str]) -> Result<(), String> {
    let report = |word: &str| {
        status
            .lines()
            .find_map(|line| line.strip_prefix("[GNUPG:] ")?.strip_prefix(word)?.strip_prefix(' '))
    };
    let faults = [
        ("NO_PUBKEY", "is not in argocd-gpg-keys-cm"),
        ("BADSIG", "did not sign this content"),
        ("EXPKEYSIG", "has expired"),
        ("REVKEYSIG", "is revoked"),
        ("EXPSIG", "made a signature that has expired"),
    ];

    if let Some((line, fault)) =
        faults.into_iter().find_map(|(word, fault)| Some((report(word)?, fault)))
    {
        return Err(format!("key {} {fault}", line.split(' ').next().unwrap_or_default()));
    }

    let valid = report("GOODSIG").and(report("VALIDSIG")).ok_or("its signature cannot be read")?;
    // The first field is the key that signed, the last its primary key.
    let fingerprints =
        [valid.split(' ').next(), valid.rsplit(' ').next()].map(Option::unwrap_or_default);
    let permits = |id: &&str| {
        id.len() >= 16 && fingerprints.iter().any(|whole| whole.ends_with(&id.to_uppercase()))
    };
    if allowed.iter().any(permits) {
        return Ok(());
    }
    Err(format!(
        "key {} is not among the project's signatureKeys or sourceIntegrity keys",
        fingerprints[1]
    ))
}
