//! `argosy app unset`.

use anyhow::Context;
use serde_json::{Value, json};

use super::Name;
use super::edit::{change_spec, image_name};
use crate::client::api::Api;
use crate::client::output::text;

#[derive(clap::Args)]
pub struct Unset {
    /// NAME or NAMESPACE/NAME
    pub(super) name: Name,
    /// Which of several sources to change, from 1
    #[arg(long, value_name = "N")]
    source_position: Option<std::num::NonZeroUsize>,
    /// A Helm parameter
    #[arg(short, long, value_name = "KEY")]
    parameter: Vec<String>,
    /// A Helm value file
    #[arg(long, value_name = "FILE")]
    values: Vec<String>,
    #[arg(long, value_name = "IMAGE")]
    kustomize_image: Vec<String>,
    #[arg(long)]
    nameprefix: bool,
    #[arg(long)]
    namesuffix: bool,
}

impl Unset {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        change_spec(api, &self.name, |spec| self.apply(spec)).await
    }

    fn apply(&self, spec: &mut Value) -> anyhow::Result<()> {
        let place = self
            .source_position
            .map_or("/source".into(), |it| format!("/sources/{}", it.get() - 1));
        let source = spec
            .pointer_mut(&place)
            .context("there is no such source; choose one with --source-position")?;

        let mut remove = |list: &str, unwanted: &[String], key: fn(&Value) -> &str| {
            if let Some(Value::Array(items)) = source.pointer_mut(list) {
                items.retain(|item| !unwanted.iter().any(|it| it == key(item)));
            }
        };
        remove("/helm/parameters", &self.parameter, |it| text(&it["name"]));
        remove("/helm/valueFiles", &self.values, text);
        remove("/kustomize/images", &self.kustomize_image, |it| image_name(text(it)));

        for (field, unset) in
            [("/kustomize/namePrefix", self.nameprefix), ("/kustomize/nameSuffix", self.namesuffix)]
        {
            if let Some(value) = source.pointer_mut(field).filter(|_| unset) {
                *value = json!(null);
            }
        }

        Ok(())
    }
}
