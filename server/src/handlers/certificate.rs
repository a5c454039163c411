//! What repository servers are trusted by: TLS certificates and SSH host keys.

use argosy_model::names::label;
use argosy_model::{Config, glob};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use sha2::{Digest, Sha256};

use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::messages::{
    RepositoryCertificate, RepositoryCertificateCreateRequest, RepositoryCertificateList,
    RepositoryCertificateQuery,
};
use crate::stored::{Document, Stored};

const TLS_MAP: &str = "argocd-tls-certs-cm";
const SSH_MAP: &str = "argocd-ssh-known-hosts-cm";
const KNOWN_HOSTS: &str = "ssh_known_hosts";

#[derive(Clone, PartialEq)]
struct Trusted {
    host: String,
    /// An SSH key's algorithm; none for TLS.
    algorithm: Option<String>,
    /// PEM, or an SSH key in base64.
    data: String,
}

impl Trusted {
    fn all(config: &Config) -> Vec<Self> {
        let tls = config.config_map(TLS_MAP).into_iter().flat_map(|map| &map.data);
        let tls =
            tls.map(|(host, pem)| Self { host: host.clone(), algorithm: None, data: pem.clone() });
        let known_hosts =
            config.config_map(SSH_MAP).and_then(|map| map.get(KNOWN_HOSTS)).unwrap_or_default();
        tls.chain(known_hosts.lines().filter_map(Self::from_line)).collect()
    }

    fn from_line(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace().map(str::to_owned);
        let host = words.next().filter(|host| !host.starts_with(['#', '@']))?;
        Some(Self { host, algorithm: Some(words.next()?), data: words.next()? })
    }

    fn from_request(item: &RepositoryCertificate) -> Outcome<Self> {
        let data = BASE64_STANDARD
            .decode(&item.cert_data.0)
            .ok()
            .and_then(|data| String::from_utf8(data).ok());
        let algorithm = match item.cert_type.as_str() {
            "https" => None,
            "ssh" => Some(item.cert_sub_type.clone()),
            _ => return Err(CallError::invalid("certType must be https or ssh")),
        };

        let trusted =
            Self { host: item.server_name.clone(), algorithm, data: data.unwrap_or_default() };
        let is_word = |text: &String| {
            !text.is_empty() && text.chars().all(|character| character.is_ascii_graphic())
        };
        if !is_word(&trusted.host) || !trusted.algorithm.iter().all(is_word) {
            return Err(CallError::invalid("serverName and certSubType must each be one word"));
        }

        if trusted.content().is_none() || trusted.data.contains("PRIVATE KEY") {
            return Err(CallError::invalid(format!(
                "the data for {} is not a PEM certificate or an SSH public key",
                trusted.host
            )));
        }

        Ok(trusted)
    }

    fn content(&self) -> Option<Vec<u8>> {
        match self.algorithm {
            Some(_) => BASE64_STANDARD.decode(&self.data).ok().filter(|key| !key.is_empty()),
            None => {
                CertificateDer::from_pem_slice(self.data.as_bytes()).ok().map(|der| der.to_vec())
            }
        }
    }

    fn kind(&self) -> &'static str {
        if self.algorithm.is_some() { "ssh" } else { "https" }
    }

    fn is_for(&self, other: &Self) -> bool {
        self.host == other.host && self.algorithm == other.algorithm
    }

    fn matches(&self, query: &RepositoryCertificateQuery) -> bool {
        let fits =
            |pattern: &str, actual: &str| pattern.is_empty() || glob::matches(pattern, actual);

        (self.host == query.host_name_pattern || fits(&query.host_name_pattern, &self.host))
            && fits(&query.cert_type, self.kind())
            && fits(&query.cert_sub_type, self.algorithm.as_deref().unwrap_or_default())
    }

    fn shown(&self) -> RepositoryCertificate {
        let fingerprint =
            BASE64_STANDARD_NO_PAD.encode(Sha256::digest(self.content().unwrap_or_default()));
        RepositoryCertificate {
            server_name: self.host.clone(),
            cert_type: self.kind().to_owned(),
            cert_sub_type: self.algorithm.clone().unwrap_or_default(),
            cert_info: format!("SHA256:{fingerprint}"),
            ..RepositoryCertificate::default()
        }
    }
}

pub fn list(call: &Call, query: &RepositoryCertificateQuery) -> RepositoryCertificateList {
    let all = Trusted::all(&call.api.config());
    let items = all.iter().filter(|one| one.matches(query)).map(Trusted::shown).collect();
    RepositoryCertificateList { items }
}

pub async fn create(
    call: Call,
    request: RepositoryCertificateCreateRequest,
) -> Outcome<RepositoryCertificateList> {
    let given: Vec<_> =
        request.certificates.items.iter().map(Trusted::from_request).collect::<Outcome<_>>()?;

    let stored = Trusted::all(&call.api.config());
    let conflict = given.iter().find(|new| stored.iter().any(|old| old.is_for(new) && old != *new));
    if let Some(conflict) = conflict.filter(|_| !request.upsert) {
        return Err(super::edit::needs_upsert(&format!("certificate of {}", conflict.host)));
    }
    replace(&call, &given, &given).await
}

pub async fn delete(
    call: Call,
    query: RepositoryCertificateQuery,
) -> Outcome<RepositoryCertificateList> {
    if query.host_name_pattern.is_empty() {
        return Err(CallError::invalid("hostNamePattern is missing; * stands for every host"));
    }
    let mut matching = Trusted::all(&call.api.config());
    matching.retain(|one| one.matches(&query));
    replace(&call, &matching, &[]).await
}

async fn replace(
    call: &Call,
    old: &[Trusted],
    new: &[Trusted],
) -> Outcome<RepositoryCertificateList> {
    for (map, kind) in [(TLS_MAP, "https"), (SSH_MAP, "ssh")] {
        let [old, new] =
            [old, new].map(|all| all.iter().filter(|one| one.kind() == kind).collect::<Vec<_>>());
        let change = |map: &mut Document| {
            if map.data.is_empty() {
                map.labels.insert(label::PART_OF.to_owned(), "argocd".to_owned());
            }
            if kind == "ssh" {
                replace_keys(map, &old, &new);
            } else {
                replace_certificates(map, &old, &new);
            }
            Ok(())
        };
        if !old.is_empty() {
            Stored::ConfigMap(map).edit(call.hub(), &change).await?;
        }
    }

    Ok(RepositoryCertificateList { items: old.iter().map(Trusted::shown).collect() })
}

fn replace_certificates(map: &mut Document, old: &[&Trusted], new: &[&Trusted]) {
    map.data.retain(|host, _| !old.iter().any(|old| old.host == *host));
    map.data.extend(new.iter().map(|new| (new.host.clone(), new.data.clone())));
}

fn replace_keys(map: &mut Document, old: &[&Trusted], new: &[&Trusted]) {
    let stays = |line: &&str| {
        Trusted::from_line(line).is_none_or(|key| !old.iter().any(|old| old.is_for(&key)))
    };
    let kept = map.get(KNOWN_HOSTS).lines().filter(stays).map(str::to_owned);
    let added = new.iter().map(|key| {
        format!("{} {} {}", key.host, key.algorithm.as_deref().unwrap_or_default(), key.data)
    });
    let text: String = kept.chain(added).map(|line| line + "\n").collect();
    map.set(KNOWN_HOSTS, text);
}
