//! The notifier's flags.

use std::time::Duration;

use argosy_model::duration;
use argosy_notifiers::NotifierOptions;

#[derive(clap::Args)]
#[group(id = "notifications")]
pub struct Flags {
    /// How many resources have their notification triggers evaluated at the same time
    #[arg(long, env = "ARGOSY_NOTIFICATION_WORKERS", default_value = "4", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    notification_workers: u16,
    /// How long a notification is tried before it is given up and reported
    #[arg(
        long,
        env = "ARGOSY_NOTIFICATION_EXPIRY",
        default_value = "24h",
        value_name = "DURATION"
    )]
    #[arg(value_parser = expiry)]
    notification_expiry: Duration,
    /// Also read notification settings in the Applications' own namespaces
    #[arg(long, env = "ARGOSY_SELF_SERVICE_NOTIFICATIONS")]
    self_service_notifications: bool,
}

fn expiry(text: &str) -> Result<Duration, &'static str> {
    let sensible = Duration::from_secs(1)..=Duration::from_hours(720);
    duration::parse(text)
        .ok()
        .filter(|expiry| sensible.contains(expiry))
        .ok_or("it must be from 1s to 720h")
}

impl Flags {
    pub fn options(&self) -> NotifierOptions {
        NotifierOptions {
            workers: self.notification_workers.into(),
            expiry: self.notification_expiry,
            self_service: self.self_service_notifications,
        }
    }
}
