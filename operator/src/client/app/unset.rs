//! `argosy app unset`.

use serde_json::Value;

use super::Name;
use super::edit::change_spec;
use super::fields::{Field, Given, OF_SOURCE, SourceChoice};
use crate::client::api::Api;

#[derive(clap::Args)]
#[command(args = OF_SOURCE.iter().map(Field::flag_that_unsets))]
pub struct Unset {
    /// NAME or NAMESPACE/NAME
    pub(super) name: Name,
    #[command(flatten)]
    fields: Given,
    #[command(flatten)]
    source: SourceChoice,
}

impl Unset {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        change_spec(api, &self.name, |spec| self.apply(spec)).await
    }

    pub(super) fn apply(&self, spec: &mut Value) -> anyhow::Result<()> {
        let source = self.source.find(spec)?;

        for field in OF_SOURCE {
            field.unset(source, &self.fields.0);
        }
        Ok(())
    }
}
