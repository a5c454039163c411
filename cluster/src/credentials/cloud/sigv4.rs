//! AWS Signature Version 4, for GET requests to STS with the signature in the query.

use std::collections::BTreeMap;
use std::fmt::Write;

use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::resource::escape;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

pub(super) struct Keys {
    pub id: String,
    pub secret: String,
    pub session: Option<String>,
    pub expires: Option<DateTime<Utc>>,
}

pub(super) struct Sts {
    /// A scheme and a host.
    pub address: String,
    pub region: String,
}

impl Sts {
    /// A URL that performs `action` as the owner of `keys`, if it is sent with `headers`.
    pub fn presign(
        &self,
        keys: &Keys,
        action: &[(&str, &str)],
        headers: &[(&str, &str)],
        now: DateTime<Utc>,
    ) -> String {
        let host = self.address.split_once("://").map_or(&*self.address, |(_, host)| host);
        let headers: BTreeMap<_, _> = headers.iter().copied().chain([("host", host)]).collect();
        let signed_headers = headers.keys().copied().collect::<Vec<_>>().join(";");
        let time = now.format("%Y%m%dT%H%M%SZ").to_string();
        let scope = format!("{}/{}/sts/aws4_request", now.format("%Y%m%d"), self.region);
        let credential = format!("{}/{scope}", keys.id);
        let signing = [
            ("X-Amz-Algorithm", ALGORITHM),
            ("X-Amz-Credential", &credential),
            ("X-Amz-Date", &time),
            ("X-Amz-Expires", "60"),
            ("X-Amz-SignedHeaders", &signed_headers),
        ];
        let session = keys.session.as_deref().map(|token| ("X-Amz-Security-Token", token));
        let query = sorted_query(action.iter().copied().chain(signing).chain(session));

        let mut request = format!("GET\n/\n{query}\n");
        for (name, value) in &headers {
            let _ = writeln!(request, "{name}:{value}");
        }
        let _ = write!(request, "\n{signed_headers}\n{}", hex::encode(Sha256::digest("")));
        let statement =
            format!("{ALGORITHM}\n{time}\n{scope}\n{}", hex::encode(Sha256::digest(request)));
        let secret = format!("AWS4{}", keys.secret).into_bytes();
        let signature =
            scope.split('/').chain([&*statement]).fold(secret, |key, text| sign(&key, text));
        format!("{}/?{query}&X-Amz-Signature={}", self.address, hex::encode(signature))
    }
}

fn sorted_query<'a>(parameters: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let sorted: BTreeMap<_, _> = parameters.collect();
    let pairs: Vec<_> =
        sorted.iter().map(|(name, value)| format!("{name}={}", escape(value))).collect();
    pairs.join("&")
}

fn sign(key: &[u8], text: &str) -> Vec<u8> {
    // HMAC takes a key of any length.
    let mac = Hmac::<Sha256>::new_from_slice(key);
    mac.map(|mac| mac.chain_update(text).finalize().into_bytes().to_vec()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected signature is what botocore computes for the same request.
    #[test]
    fn a_signature_agrees_with_the_aws_sdk() {
        let keys = Keys {
            id: "AKID".into(),
            secret: "secret".into(),
            session: Some("a/b+c=".into()),
            expires: None,
        };
        let sts = Sts {
            address: "https://sts.eu-west-1.amazonaws.com".into(),
            region: "eu-west-1".into(),
        };
        let action = [("Action", "GetCallerIdentity"), ("Version", "2011-06-15")];
        let now = "2026-01-02T03:04:05Z".parse().unwrap();
        let url = sts.presign(&keys, &action, &[("x-k8s-aws-id", "prod")], now);
        assert_eq!(
            url.rsplit_once("X-Amz-Signature=").unwrap().1,
            "4f7b758bbb5ef65b6de0eff644048d6ebd8fc41cc1665b71eade44b3d0f0012f"
        );
    }
}
