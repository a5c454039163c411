//! Pushover. The recipient is a user's or a group's key.

use argosy_scripts::tera::Escape;
use reqwest::Method;

use super::{Attempt, Failure, Kind, http};
use crate::message::shorten;

pub(super) const KIND: Kind = Kind {
    name: "pushover",
    required_settings: &["token"],
    other_settings: &["apiURL"],
    fields: &[],
    rate: 1.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let settings = attempt.settings();
    let (token, message) = (settings.text("token"), shorten(&attempt.content.message, 1_024));
    let form = [("token", token.trim()), ("user", &attempt.to.recipient), ("message", &message)];

    let url =
        http::join(&settings.text_or("apiURL", "https://api.pushover.net"), "1/messages.json");
    http::call(attempt.request(Method::POST, &url)?.form(&form)).await.map(drop)
}
