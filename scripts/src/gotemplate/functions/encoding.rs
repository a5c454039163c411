//! JSON, Base64, Base32 and digests. As in Sprig, a decoder that fails gives its error as text.

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{DecodeError, Engine};
use data_encoding::BASE32;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::{Function, Outcome, ok};
use crate::gotemplate::json::{self, Style};
use crate::gotemplate::{Value, literal};

pub(super) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

pub(super) const FUNCTIONS: &[Function] =
    &[
        Function::new("toJson", 1, |a| ok(json::write(a.value(0), Style::Compact)))
            .alias(&["mustToJson"]),
        Function::new("toPrettyJson", 1, |a| ok(json::write(a.value(0), Style::Indented)))
            .alias(&["mustToPrettyJson"]),
        Function::new("toRawJson", 1, |a| ok(json::write(a.value(0), Style::Raw)))
            .alias(&["mustToRawJson"]),
        Function::new("fromJson", 1, |a| Ok(from_json(a.text(0)?).unwrap_or_default())),
        Function::new("mustFromJson", 1, |a| from_json(a.text(0)?)),
        Function::new("b64enc", 1, |a| ok(BASE64.encode(a.text(0)?))),
        Function::new("b64dec", 1, |a| ok(from_base64(a.text(0)?))),
        Function::new("b32enc", 1, |a| ok(BASE32.encode(a.text(0)?.as_bytes()))),
        Function::new("b32dec", 1, |a| ok(from_base32(a.text(0)?))),
        Function::new("sha1sum", 1, |a| ok(hex::encode(Sha1::digest(a.text(0)?)))),
        Function::new("sha256sum", 1, |a| ok(hex::encode(Sha256::digest(a.text(0)?)))),
        Function::new("sha512sum", 1, |a| ok(hex::encode(Sha512::digest(a.text(0)?)))),
        Function::new("adler32sum", 1, |a| {
            ok(adler2::adler32_slice(a.text(0)?.as_bytes()).to_string())
        }),
    ];

fn from_json(text: &str) -> Outcome {
    Ok(Value::decoded(&serde_json::from_str(text).map_err(|error| error.to_string())?))
}

fn from_base64(text: &str) -> String {
    let text = text.replace(['\r', '\n'], "");
    let is_foreign = |own: char| !own.is_ascii_alphanumeric() && !"+/=".contains(own);
    let position = match BASE64.decode(&text) {
        Ok(bytes) => return literal::lossy(&bytes),
        Err(DecodeError::InvalidByte(position, _)) => position,
        Err(_) if text.ends_with('=') => text.len(),
        Err(_) => text.len() / 4 * 4,
    };
    format!("illegal base64 data at input byte {}", text.find(is_foreign).unwrap_or(position))
}

fn from_base32(text: &str) -> String {
    let text = text.replace(['\r', '\n'], "");
    let is_foreign = |own: char| !matches!(own, 'A'..='Z' | '2'..='7' | '=');
    match BASE32.decode(text.as_bytes()) {
        Ok(bytes) => literal::lossy(&bytes),
        Err(error) => {
            format!(
                "illegal base32 data at input byte {}",
                text.find(is_foreign).unwrap_or(error.position)
            )
        }
    }
}
