//! The flags for comparing and syncing.

use std::path::PathBuf;
use std::time::Duration;

use argosy_model::backoff::Backoff;
use argosy_model::duration;
use argosy_reconciler::ReconcilerOptions;
use argosy_reconciler::health::Customizations;

#[derive(clap::Args)]
#[group(id = "reconciler")]
pub struct Flags {
    /// Compare beside a running Argo CD, write and send nothing, and log where the verdicts differ
    #[arg(long, env = "ARGOSY_OBSERVE")]
    pub observe: bool,
    /// A folder of health rules and actions, laid out as GROUP/KIND/health.lua or health.rhai
    #[arg(long, env = "ARGOSY_CUSTOMIZATIONS", value_name = "DIR")]
    customizations: Option<PathBuf>,
    /// Terminate a sync that takes longer, retries included; 0 means never
    #[arg(long, env = "ARGOSY_SYNC_TIMEOUT", default_value = "0", value_parser = duration::parse, value_name = "TIME")]
    sync_timeout: Duration,
    /// The first pause between heals of drift that keeps coming back
    #[arg(long, env = "ARGOSY_SELF_HEAL_BACKOFF", default_value = "2s", value_parser = duration::parse, value_name = "TIME")]
    self_heal_backoff: Duration,
    /// How many times longer each further pause is
    #[arg(long, env = "ARGOSY_SELF_HEAL_BACKOFF_FACTOR", default_value = "3", value_parser = clap::value_parser!(u32).range(1..), value_name = "N")]
    self_heal_backoff_factor: u32,
    /// The longest such pause
    #[arg(long, env = "ARGOSY_SELF_HEAL_BACKOFF_CAP", default_value = "5m", value_parser = duration::parse, value_name = "TIME")]
    self_heal_backoff_cap: Duration,
    /// Render and push for Applications that have a sourceHydrator
    #[arg(long, env = "ARGOSY_HYDRATOR", default_value = "true")]
    pub hydrator: bool,
}

impl Flags {
    pub fn customizations(&self) -> anyhow::Result<Customizations> {
        let loaded = self.customizations.as_deref().map(Customizations::load).transpose()?;
        Ok(loaded.unwrap_or_default())
    }

    pub fn options(&self) -> anyhow::Result<ReconcilerOptions> {
        Ok(ReconcilerOptions {
            observe: self.observe,
            sync_timeout: Some(self.sync_timeout).filter(|timeout| !timeout.is_zero()),
            heal_backoff: Backoff::new(
                self.self_heal_backoff,
                self.self_heal_backoff_factor.into(),
                self.self_heal_backoff_cap,
            ),
            customizations: self.customizations()?,
        })
    }
}
