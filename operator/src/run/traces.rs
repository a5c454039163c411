//! Optional export of spans, by OTLP over HTTP.

use anyhow::Context;
use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;

use crate::logging::BoxedLayer;

#[derive(Clone, clap::Args)]
#[group(id = "traces")]
#[command(next_help_heading = "Traces")]
pub struct Flags {
    /// An OpenTelemetry collector's HTTP port, as HOST:4318 or a URL
    #[arg(long = "otlp-address", env = "ARGOSY_OTLP_ADDRESS", value_name = "ADDR")]
    pub address: Option<String>,
    /// Use plain HTTP for an address without a scheme
    #[arg(long = "otlp-insecure", env = "ARGOSY_OTLP_INSECURE", default_value = "true")]
    plain_http: bool,
    /// Headers for the collector
    #[arg(long = "otlp-headers", env = "ARGOSY_OTLP_HEADERS", hide_env_values = true)]
    #[arg(value_name = "KEY=VALUE,...", value_delimiter = ',', value_parser = pair)]
    headers: Vec<(String, String)>,
    /// Attributes of every span
    #[arg(long = "otlp-attrs", env = "ARGOSY_OTLP_ATTRS")]
    #[arg(value_name = "KEY:VALUE,...", value_delimiter = ',', value_parser = pair)]
    attributes: Vec<(String, String)>,
}

pub struct Traces(Option<SdkTracerProvider>);

impl Traces {
    pub async fn start(flags: &Flags) -> anyhow::Result<Self> {
        let Some(endpoint) = flags.endpoint() else { return Ok(Self(None)) };
        let flags = flags.clone();
        // The exporter's HTTP client blocks, and may not be built on an async thread.
        let provider = tokio::task::spawn_blocking(move || provider(endpoint, flags)).await?;
        Ok(Self(Some(provider.context("could not set up --otlp-address")?)))
    }

    pub fn layer(&self) -> Option<BoxedLayer> {
        let layer = tracing_opentelemetry::layer().with_tracer(self.0.as_ref()?.tracer("argosy"));
        Some(layer.with_filter(Targets::new().with_target("argosy", Level::INFO)).boxed())
    }

    pub async fn flush(self) {
        if let Some(provider) = self.0 {
            let _ = tokio::task::spawn_blocking(move || provider.shutdown()).await;
        }
    }
}

impl Flags {
    fn endpoint(&self) -> Option<String> {
        let address = self.address.as_deref().filter(|address| !address.is_empty())?;
        let address = address.trim_end_matches('/').trim_end_matches("/v1/traces");
        let scheme = match (address.contains("://"), self.plain_http) {
            (true, _) => "",
            (false, true) => "http://",
            (false, false) => "https://",
        };
        Some(format!("{scheme}{address}/v1/traces"))
    }
}

fn provider(endpoint: String, flags: Flags) -> anyhow::Result<SdkTracerProvider> {
    let exporter = SpanExporter::builder().with_http().with_endpoint(endpoint);
    let exporter = exporter.with_headers(flags.headers.into_iter().collect()).build()?;
    let attributes = flags.attributes.into_iter().map(|(key, value)| KeyValue::new(key, value));
    let resource = Resource::builder().with_service_name("argosy").with_attributes(attributes);
    Ok(SdkTracerProvider::builder()
        .with_batch_exporter(exporter)
        .with_resource(resource.build())
        .build())
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once(['=', ':']).ok_or("expected KEY=VALUE")?;
    Ok((key.trim().into(), value.trim().into()))
}
