//! Exports spans by OTLP over HTTP, to the endpoint in the config and nowhere else.

use std::time::Duration;

use anyhow::anyhow;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use reqwest::Url;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::registry::LookupSpan;

const EXPORT_WAIT: Duration = Duration::from_secs(5);

pub struct Exporter(SdkTracerProvider);

impl Exporter {
    /// Spans go out in batches from the library's own thread, whose queue drops when it is full.
    pub fn start(endpoint: &str) -> anyhow::Result<Self> {
        let mut url = Url::parse(endpoint)?;
        if url.path() == "/" {
            url.set_path("/v1/traces");
        }
        let exporter = SpanExporter::builder()
            .with_http()
            .with_http_client(direct_client()?)
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(url)
            .with_timeout(EXPORT_WAIT)
            .build()?;
        let resource = Resource::builder().with_service_name("xivmcp").build();
        Ok(Self(
            SdkTracerProvider::builder()
                .with_resource(resource)
                .with_batch_exporter(exporter)
                .build(),
        ))
    }

    /// Log lines stay on this machine: they hold what plugins' programs print.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        tracing_opentelemetry::layer()
            .with_tracer(self.0.tracer("xivmcp"))
            .with_location(false)
            .with_threads(false)
            .with_filter(filter_fn(|metadata: &Metadata| metadata.is_span()))
    }

    pub fn finish(&self, deadline: Duration) {
        if let Err(error) = self.0.shutdown_with_timeout(deadline) {
            tracing::warn!(%error, "the last traces were not exported");
        }
    }
}

/// Follows no proxy variable and no redirect.
fn direct_client() -> anyhow::Result<reqwest::blocking::Client> {
    let builder = reqwest::blocking::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(EXPORT_WAIT);
    // A blocking client cannot be built inside the async runtime.
    let built = std::thread::spawn(|| builder.build()).join();
    Ok(built.map_err(|_| anyhow!("the HTTP client could not be built"))??)
}
