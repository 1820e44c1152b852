//! Who we are in one account, and the way into each of its regions.

use std::rc::Rc;

use aws_config::identity::IdentityCache;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;

use super::arn::{Arn, last_part, path_part};
use super::client::Aws;
use super::credentials::{Renewable, Source};
use super::kinds::{iam_role, iam_user};
use crate::failure::{Failure, Result};
use crate::limiter::Limiter;
use crate::outcome::Problem;
use crate::retry::{Op, Patience};

const IDENTIFY: Op = Op::new("sts", "GetCallerIdentity");
pub const LIST_REGIONS: Op = Op::new("ec2", "DescribeRegions");
const LIST_ACCOUNTS: Op = Op::new("organizations", "ListAccounts");

#[derive(Clone)]
pub struct Session {
    pub(super) config: SdkConfig,
    pub(super) credentials: Renewable,
    /// IAM and Route 53 count calls for the whole account.
    pub(super) global_limiter: Rc<Limiter>,
    pub account: String,
    pub partition: String,
    caller_arn: String,
}

impl Session {
    /// Reads the standard chain. Makes no call to AWS.
    pub async fn configure(profile: Option<&str>, region: Option<&str>) -> std::result::Result<Self, Problem> {
        let mut loader = aws_config::defaults(BehaviorVersion::latest())
            .retry_config(RetryConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .identity_cache(IdentityCache::no_cache())
            .no_credentials();
        if let Some(profile) = profile {
            loader = loader.profile_name(profile);
        }
        if let Some(region) = region {
            loader = loader.region(Region::new(region.to_owned()));
        }
        let config = loader.load().await;
        let region = config.region().filter(|region| !region.as_ref().is_empty()).cloned();
        let region = region
            .ok_or_else(|| Problem::new("NoRegion", "no AWS region is set", "pass --region, or set AWS_REGION"))?;
        Ok(Self::with(&config, Source::Chain { profile: profile.map(str::to_owned), region }))
    }

    fn with(config: &SdkConfig, source: Source) -> Self {
        let credentials = Renewable::new(source);
        Self {
            config: config
                .to_builder()
                .credentials_provider(SharedCredentialsProvider::new(credentials.clone()))
                .build(),
            credentials,
            global_limiter: Rc::default(),
            account: String::new(),
            partition: String::new(),
            caller_arn: String::new(),
        }
    }

    /// The first contact. It needs no permission, so it fails only for want of credentials or an endpoint.
    pub async fn identify(mut self) -> Result<Self> {
        let aws = self.region(self.home_region()).with_patience(Patience::SHORT);
        let identity = aws.call(&IDENTIFY, || aws.sts().get_caller_identity().send()).await?;
        let (account, arn) = identity.and_then(|identity| identity.account.zip(identity.arn)).unwrap_or_default();
        let Some(parsed) = Arn::parse(&arn) else {
            return Err(Failure::fatal(&IDENTIFY.iam_action(), "BadReply", "the endpoint did not answer as AWS does"));
        };
        (self.account, self.partition) = (account, parsed.partition.to_owned());
        self.caller_arn = arn;
        Ok(self)
    }

    pub async fn assume(&self, role_arn: &str, external_id: Option<&str>) -> Result<Self> {
        let source = Source::Role {
            arn: role_arn.to_owned(),
            external_id: external_id.map(str::to_owned),
            base: Box::new(self.config.clone()),
            base_credentials: self.credentials.clone(),
        };
        Self::with(&self.config, source).identify().await
    }

    pub fn home_region(&self) -> &str {
        self.config.region().map_or("", AsRef::as_ref)
    }

    pub fn region(&self, region: &str) -> Aws {
        Aws::new(self.clone(), region)
    }

    /// The kind and name of the role or user that calls.
    pub fn caller(&self) -> Option<(&'static str, String)> {
        match Arn::parse(&self.caller_arn)?.split().0 {
            "assumed-role" => Some((iam_role::KIND.name, path_part(&self.caller_arn, 1).to_owned())),
            "user" => Some((iam_user::KIND.name, last_part(&self.caller_arn).to_owned())),
            _ => None,
        }
    }

    pub async fn enabled_regions(&self) -> Result<Vec<String>> {
        let aws = self.region(self.home_region());
        let reply = aws.call(&LIST_REGIONS, || aws.ec2().describe_regions().send()).await?;
        let regions = reply.and_then(|reply| reply.regions).unwrap_or_default();
        let enabled = regions.into_iter().filter(|region| region.opt_in_status() != Some("not-opted-in"));
        Ok(enabled.filter_map(|region| region.region_name).collect())
    }

    pub async fn organization_accounts(&self) -> Result<Vec<String>> {
        let aws = self.region(self.home_region());
        let accounts = pages!(aws, LIST_ACCOUNTS, aws.organizations().list_accounts(), accounts)?;
        let is_active = |state: Option<&str>| state.is_none_or(|state| state == "ACTIVE");
        let active = accounts.into_iter().filter(|account| is_active(account.state().map(|state| state.as_str())));
        Ok(active.filter_map(|account| account.id).collect())
    }
}
