//! The one HTTP client that every AWS call of a process shares.

use std::time::Duration;

use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;

use crate::model::error::Error;
use crate::runtime::identity;

/// Each service in each region is a host, and so is each bucket. An idle connection is an open file.
const IDLE_FOR_EACH_HOST: usize = 16;
const LONGEST_IDLE: Duration = Duration::from_secs(12);

/// It also trusts the certificates in the file `ca_bundle`.
pub fn client(ca_bundle: Option<&str>) -> Result<SharedHttpClient, Error> {
    // macOS starts a process with a soft limit of 256 open files. The run can do with less than it asks for here.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let context = trusting(ca_bundle).map_err(|cause| {
        Error::usage(
            format!("cannot use the CA bundle {}: {cause}", ca_bundle.unwrap_or_default()),
            "point AWS_CA_BUNDLE, or the profile's ca_bundle, at a file of PEM certificates",
        )
    })?;
    let pooled = Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = Connector::builder()
            .proxy_config(ProxyConfig::from_env())
            .pool_max_idle_per_host(IDLE_FOR_EACH_HOST)
            .pool_idle_timeout(LONGEST_IDLE);
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.tls_provider(Provider::Rustls(CryptoMode::AwsLc)).tls_context(context.clone()).build()
    });
    Ok(http_client_fn(move |settings, components| {
        SharedHttpConnector::new(NamingTheRun(pooled.http_connector(settings, components)))
    }))
}

/// CloudTrail records `User-Agent`, and the SDK puts an application's name only into another header.
#[derive(Debug)]
struct NamingTheRun(SharedHttpConnector);

impl HttpConnector for NamingTheRun {
    fn call(&self, mut request: HttpRequest) -> HttpConnectorFuture {
        let sdk = request.headers().get("user-agent").unwrap_or_default();
        let agent = format!("teardown/{} run/{} {sdk}", identity::VERSION, identity::run_id());
        request.headers_mut().insert("user-agent", agent.trim_end().to_owned());
        self.0.call(request)
    }
}

fn trusting(ca_bundle: Option<&str>) -> Result<TlsContext, Box<dyn std::error::Error>> {
    let Some(path) = ca_bundle else { return Ok(TlsContext::default()) };
    let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let pem = std::fs::read(in_home.unwrap_or_else(|| path.into()))?;
    // The SDK panics on a certificate that it cannot parse, so another client tries them first.
    let certificates = reqwest::Certificate::from_pem_bundle(&pem).map_err(|_| "it is not valid PEM")?;
    if certificates.is_empty() {
        return Err("it holds no certificate".into());
    }
    reqwest::Client::builder().tls_certs_only(certificates).build().map_err(|_| "a certificate in it is not valid")?;
    Ok(TlsContext::builder().with_trust_store(TrustStore::default().with_pem_certificate(pem)).build()?)
}
