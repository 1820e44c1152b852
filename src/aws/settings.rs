//! Settings of the AWS CLI that the SDK does not apply for us: FIPS, retries, a CA bundle and an MFA device.

use aws_config::profile::ProfileSet;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_smithy_runtime_api::client::http::SharedHttpClient;

use crate::model::error::{Error, Exit};
use crate::runtime::retry::RetryLimit;

/// The regions in which every service that teardown calls has a FIPS endpoint, except the tag search, which has none.
const FIPS_REGIONS: [&str; 6] = ["us-east-1", "us-east-2", "us-west-1", "us-west-2", "us-gov-east-1", "us-gov-west-1"];

pub fn has_fips_endpoint(service: &str, region: &str) -> bool {
    service != "tagging" && FIPS_REGIONS.contains(&region)
}

/// Refuses a region in which the run could not keep to FIPS endpoints.
pub fn require_fips_endpoints(region: &str) -> Result<(), Error> {
    if FIPS_REGIONS.contains(&region) {
        return Ok(());
    }
    Err(Error::usage(
        format!("FIPS endpoints are turned on, and AWS has none in {region} for some services that teardown calls"),
        format!("set AWS_USE_FIPS_ENDPOINT=false for this run, or choose one of {}", FIPS_REGIONS.join(", ")),
    ))
}

/// `AWS_MAX_ATTEMPTS` limits the retries of server errors. Throttling is still retried until the deadline.
pub fn within_max_attempts(limit: RetryLimit) -> RetryLimit {
    let attempts = std::env::var("AWS_MAX_ATTEMPTS").ok().and_then(|text| text.trim().parse().ok());
    RetryLimit { attempts: attempts.unwrap_or(limit.attempts), ..limit }
}

/// The AWS config files, and the profile that the run uses.
pub struct Profiles {
    /// None if the files cannot be parsed, which the SDK reports when it needs them.
    files: Option<ProfileSet>,
    name: String,
}

impl Profiles {
    pub async fn load(chosen: Option<&str>) -> Self {
        let (fs, env, paths) = Default::default();
        let files = aws_config::profile::load(&fs, &env, &paths, None).await.ok();
        let name = chosen.or(files.as_ref().map(ProfileSet::selected_profile)).unwrap_or("default").to_owned();
        Self { files, name }
    }

    fn get(&self, profile: &str, key: &str) -> Option<&str> {
        self.files.as_ref()?.get_profile(profile)?.get(key)
    }

    /// For a missing profile, the SDK would only say that it found no region or no credentials.
    pub fn require_profile(&self) -> Result<(), Error> {
        let Some(files) = self.files.as_ref().filter(|files| files.get_profile(&self.name).is_none()) else {
            return Ok(());
        };
        let known: std::collections::BTreeSet<&str> = files.profiles().collect();
        let hint = match Vec::from_iter(known).join(", ") {
            none if none.is_empty() => "leave out --profile, or make it with `aws configure --profile`".to_owned(),
            known => format!("pass one of {known}"),
        };
        let message = format!("the AWS config files have no profile {}", self.name);
        Err(Error::own(Exit::Failed, "NoCredentials", message, hint))
    }

    /// What to tell a user whose credentials failed, if the profile or one of its sources names an MFA device.
    pub fn mfa_error(&self) -> Option<Error> {
        const LONGEST_CHAIN: usize = 8;
        let chain = std::iter::successors(Some(self.name.as_str()), |name| self.get(name, "source_profile"));
        let profile = chain.take(LONGEST_CHAIN).find(|name| self.get(name, "mfa_serial").is_some())?;
        let name = shlex::try_quote(&self.name).ok()?;
        Some(Error::own(
            Exit::Failed,
            "NoCredentials",
            format!("the profile {profile} has an mfa_serial, and teardown cannot ask for an MFA code"),
            format!(
                "run `eval \"$(aws configure export-credentials --profile {name} --format env)\"`, \
                 and then run teardown without --profile"
            ),
        ))
    }

    /// A client that also trusts the certificates in `AWS_CA_BUNDLE` or the profile's `ca_bundle`, if either is set.
    pub fn http_client(&self) -> Result<Option<SharedHttpClient>, Error> {
        let by_variable = std::env::var("AWS_CA_BUNDLE").ok().filter(|path| !path.is_empty());
        let Some(path) = by_variable.as_deref().or(self.get(&self.name, "ca_bundle")) else { return Ok(None) };
        let context = trusting(path).map_err(|cause| {
            Error::usage(
                format!("cannot use the CA bundle {path}: {cause}"),
                "point AWS_CA_BUNDLE, or the profile's ca_bundle, at a file of PEM certificates",
            )
        })?;
        Ok(Some(Builder::new().build_with_connector_fn(move |settings, components| {
            let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
            connector.set_connector_settings(settings.cloned());
            connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
            connector.tls_provider(Provider::Rustls(CryptoMode::AwsLc)).tls_context(context.clone()).build()
        })))
    }
}

fn trusting(path: &str) -> Result<TlsContext, Box<dyn std::error::Error>> {
    let pem = std::fs::read(path)?;
    // The SDK panics on a certificate that it cannot parse, so another client tries them first.
    let certificates = reqwest::Certificate::from_pem_bundle(&pem).map_err(|_| "it is not valid PEM")?;
    if certificates.is_empty() {
        return Err("it holds no certificate".into());
    }
    reqwest::Client::builder().tls_certs_only(certificates).build().map_err(|_| "a certificate in it is not valid")?;
    Ok(TlsContext::builder().with_trust_store(TrustStore::default().with_pem_certificate(pem)).build()?)
}
