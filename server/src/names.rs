//! Names and URLs that come from callers.

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

use crate::error::{CallError, Outcome};

/// Whether Kubernetes accepts it as an object's name.
pub(crate) fn is_name(name: &str) -> bool {
    let is_label = |label: &str| {
        let plain = label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        plain && !label.is_empty() && !label.starts_with('-') && !label.ends_with('-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

pub(crate) fn check_name(field: &str, name: &str) -> Outcome<()> {
    if is_name(name) {
        return Ok(());
    }
    let rule =
        "lower-case letters, digits, '-' and '.', at most 253, with a letter or digit at each end";
    Err(CallError::invalid(format!("{field} must be {rule}")))
}

/// A Secret's name that depends only on what it is for, so that two creations collide.
pub(crate) fn secret_name(prefix: &str, identity: &str) -> String {
    format!("{prefix}-{}", hex::encode(Sha256::digest(identity).split_at(8).0))
}

/// Masks the credentials of each URL in the text. Over HTTP a lone user name is often a token.
pub(crate) fn without_password(text: &str) -> String {
    static CREDENTIALS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(://[^/:@\s]*:|(?i-u:https?)://)[^/\s]*@").ok());
    match &*CREDENTIALS {
        Some(pattern) if text.contains('@') => pattern.replace_all(text, "${1}xxxxx@").into_owned(),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_in_urls_are_masked() {
        for (url, masked) in [
            ("https://ann:p@ss@git.example/a.git", "https://xxxxx@git.example/a.git"),
            ("shop/https://token@git.example/a", "shop/https://xxxxx@git.example/a"),
            ("socks5://ann:pass@proxy:1080", "socks5://ann:xxxxx@proxy:1080"),
            ("ssh://git@git.example:22/a", "ssh://git@git.example:22/a"),
            ("https://git.example/a@b", "https://git.example/a@b"),
        ] {
            assert_eq!(without_password(url), masked);
        }
    }

    #[test]
    fn a_name_cannot_add_a_part_to_a_policy_object() {
        assert!(is_name("web-1.shop"));
        for name in ["", "a/b", "..", "-a", "A", "a b", "*", &"a".repeat(254)] {
            assert!(!is_name(name), "{name}");
        }
    }
}
