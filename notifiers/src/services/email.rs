//! Mail, over SMTP.

use std::net::IpAddr;

use argosy_model::error_chain;
use argosy_scripts::tera::{Escape, Markup};
use lettre::message::{Mailbox, Mailboxes, MultiPart, SinglePart};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};

use super::{Attempt, Failure, Kind};
use crate::fields::Fields;

pub(super) const KIND: Kind = Kind {
    name: "email",
    required_settings: &["host", "from"],
    other_settings: &["port", "username", "password", "html", "insecure_skip_verify", "tls"],
    fields: &["subject", "body", "html"],
    rate: 10.0,
    escape: |field| if field == "html" { Escape::text(Markup::Html) } else { Escape::NONE },
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let message = message(attempt)?;
    let sent = match transport(attempt, true)?.send(message.clone()).await {
        // Nothing was sent yet: the relay offers no login, and may need none.
        Err(error)
            if error.is_client() && error.to_string().contains("authentication mechanism") =>
        {
            transport(attempt, false)?.send(message).await
        }
        sent => sent,
    };

    sent.map(drop).map_err(|error| {
        // RFC 5321's "too much data", and RFC 3463's class of content errors.
        let (reason, is_too_large) =
            (error.to_string(), error.status().map(u16::from) == Some(552));
        if is_too_large || reason.contains("5.6.") {
            Failure::Permanent(reason)
        } else {
            Failure::retry(reason)
        }
    })
}

pub(super) fn message(attempt: &Attempt) -> Result<Message, Failure> {
    let (settings, fields) = (attempt.settings(), attempt.fields());
    let not_an_address = |text: &str| Failure::Permanent(format!("{text:?} is not a mail address"));
    let from = settings.text("from");
    let from: Mailbox =
        from.trim().parse().map_err(|_| Failure::retry(not_an_address(&from).to_string()))?;
    let to = &attempt.to.recipient;
    let to: Mailboxes = to.parse().map_err(|_| not_an_address(to))?;
    let builder = Message::builder()
        .message_id(Some(format!("<{}@{}>", attempt.id, from.email.domain())))
        .date(attempt.created.into())
        .subject(one_line(&fields.text("subject")))
        .from(from);

    let builder = to.into_iter().fold(builder, lettre::message::MessageBuilder::to);
    let body = fields.text_or("body", &attempt.content.message);
    let message = match fields.text("html") {
        html if !html.is_empty() => {
            builder.multipart(MultiPart::alternative_plain_html(body, html))
        }
        _ if settings.flag("html") => builder.singlepart(SinglePart::html(body)),
        _ => builder.singlepart(SinglePart::plain(body)),
    };
    message.map_err(|error| Failure::Permanent(error_chain(&error)))
}

fn one_line(text: &str) -> String {
    let lines = text.split(char::is_control).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" ").trim().to_owned()
}

fn transport(
    attempt: &Attempt,
    logs_in: bool,
) -> Result<AsyncSmtpTransport<Tokio1Executor>, Failure> {
    let settings = attempt.settings();
    let (host, port) = (settings.text("host"), settings.text_or("port", "25"));
    let port =
        port.trim().parse().map_err(|_| Failure::retry(format!("{port:?} is not a port")))?;
    let tls = match tls_mode(settings, port).as_str() {
        "implicit" => Tls::Wrapper(tls_parameters(attempt, &host)?),
        "starttls" => Tls::Required(tls_parameters(attempt, &host)?),
        "opportunistic" => Tls::Opportunistic(tls_parameters(attempt, &host)?),
        "none" => Tls::None,
        other => {
            let known = "implicit, starttls, opportunistic or none";
            return Err(Failure::retry(format!("tls is {other:?}; it must be {known}")));
        }
    };

    let mut builder = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(host)
        .port(port)
        .tls(tls)
        .timeout(Some(attempt.service.timeout));

    if logs_in && settings.get("username").is_set() {
        builder = builder
            .credentials(Credentials::new(settings.text("username"), settings.text("password")));
    }
    Ok(builder.build())
}

/// Unless `tls` says otherwise, a password leaves this machine only encrypted.
pub(super) fn tls_mode(settings: Fields, port: u16) -> String {
    let host = settings.text("host");
    let is_local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
    let usual = match port {
        465 => "implicit",
        587 => "starttls",
        _ if settings.get("username").is_set() && !is_local => "starttls",
        _ => "opportunistic",
    };
    settings.text_or("tls", usual)
}

fn tls_parameters(attempt: &Attempt, host: &str) -> Result<TlsParameters, Failure> {
    let settings = attempt.settings();
    let failed = |error| Failure::retry(format!("could not set up TLS: {error}"));
    let insecure = settings.flag("insecure_skip_verify") || settings.flag("insecureSkipVerify");
    let mut builder =
        TlsParameters::builder(host.to_owned()).dangerous_accept_invalid_certs(insecure);

    if let Some(pem) = attempt.transport.certificates(host) {
        builder =
            builder.add_root_certificate(Certificate::from_pem(pem.as_bytes()).map_err(failed)?);
    }
    builder.build().map_err(failed)
}
