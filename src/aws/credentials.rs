//! Caches credentials in a way that the retry helper can empty when AWS calls them expired.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{self, ProvideCredentials, future};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use tokio::sync::Mutex;
use tokio::time::Instant;

const RENEW_AHEAD: Duration = Duration::from_secs(60);
/// Many calls learn of one expiry at once, and short-lived credentials are always near theirs.
const RENEW_AT_MOST_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub enum Source {
    Chain {
        profile: Option<String>,
        region: Region,
        uses_fips: bool,
        http_client: SharedHttpClient,
    },
    Role {
        arn: String,
        session_name: String,
        external_id: Option<String>,
        base: Box<SdkConfig>,
        base_credentials: Renewable,
    },
}

#[derive(Debug)]
struct Cache {
    source: Source,
    rejected: AtomicBool,
    current: Mutex<Option<(Credentials, Instant)>>,
}

#[derive(Clone, Debug)]
pub struct Renewable(Arc<Cache>);

impl Renewable {
    pub fn new(source: Source) -> Self {
        Self(Arc::new(Cache { source, rejected: AtomicBool::new(false), current: Mutex::new(None) }))
    }

    pub fn renew(&self) {
        self.0.rejected.store(true, Ordering::Relaxed);
        if let Source::Role { base_credentials, .. } = &self.0.source {
            base_credentials.renew();
        }
    }

    pub async fn get(&self) -> provider::Result {
        let mut current = self.0.current.lock().await;
        if let Some((credentials, loaded)) = current.as_ref() {
            let expiring = credentials.expiry().is_some_and(|expiry| expiry <= SystemTime::now() + RENEW_AHEAD);
            let rejected = self.0.rejected.load(Ordering::Relaxed);
            if !rejected && (!expiring || loaded.elapsed() < RENEW_AT_MOST_EVERY) {
                return Ok(credentials.clone());
            }
        }
        let fresh = self.load().await?;
        self.0.rejected.store(false, Ordering::Relaxed);
        *current = Some((fresh.clone(), Instant::now()));
        Ok(fresh)
    }

    /// The providers are built anew, so that a credentials file which was rewritten is read again.
    async fn load(&self) -> provider::Result {
        match &self.0.source {
            Source::Chain { profile, region, uses_fips, http_client } => {
                let config = ProviderConfig::default()
                    .with_region(Some(region.clone()))
                    .with_use_fips(Some(*uses_fips))
                    .with_http_client(http_client.clone());
                // An explicit profile wins over keys in the environment, as it does in the AWS CLI.
                if let Some(profile) = profile {
                    let provider = ProfileFileCredentialsProvider::builder().configure(&config).profile_name(profile);
                    return provider.build().provide_credentials().await;
                }
                let chain = DefaultCredentialsChain::builder().configure(config).region(region.clone());
                chain.build().await.provide_credentials().await
            }
            Source::Role { arn, session_name, external_id, base, .. } => {
                let mut role = AssumeRoleProvider::builder(arn).session_name(session_name).configure(base);
                if let Some(id) = external_id {
                    role = role.external_id(id);
                }
                role.build().await.provide_credentials().await
            }
        }
    }
}

impl ProvideCredentials for Renewable {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(self.get())
    }
}
