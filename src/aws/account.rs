//! What all the regions of one account share.

use aws_config::SdkConfig;
use aws_credential_types::provider::SharedCredentialsProvider;

use super::credentials::{Renewable, Source};
use crate::runtime::limiter::Limiter;

pub struct Account {
    pub id: String,
    pub partition: String,
    pub caller_arn: String,
    pub(super) config: SdkConfig,
    pub(super) credentials: Renewable,
    /// IAM and Route 53 count calls for the whole account.
    pub(super) limiter: Limiter,
    pub(super) zones: super::route53::zones::Known,
    pub(super) retried_zones: super::route53::zones::Retried,
    pub(super) regions: super::regions::Regions,
    pub(super) elsewhere: super::elsewhere::Cache,
}

impl Account {
    /// One whose identity has not been asked for yet.
    pub(super) fn unknown(config: &SdkConfig, source: Source) -> Self {
        let credentials = Renewable::new(source);
        Self {
            id: String::new(),
            partition: String::new(),
            caller_arn: String::new(),
            config: config
                .to_builder()
                .credentials_provider(SharedCredentialsProvider::new(credentials.clone()))
                .build(),
            credentials,
            limiter: Limiter::default(),
            zones: Default::default(),
            retried_zones: Default::default(),
            elsewhere: Default::default(),
            regions: Default::default(),
        }
    }
}
