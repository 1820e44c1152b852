//! Who we are in one account, and the way into each of its regions.

use std::rc::Rc;

use aws_config::identity::IdentityCache;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::{BehaviorVersion, Region};

use super::account::Account;
use super::client::{Aws, IDENTIFY};
use super::clock::SetClock;
use super::credentials::Source;
use super::iam::{iam_role, iam_user};
use super::settings::{self, Profiles};
use crate::facts::arn::{Arn, last_part, path_part};
use crate::model::error::{Error, Exit};
use crate::model::failure::{Failure, Result};
use crate::runtime::retry::{Op, RetryLimit};

const LIST_ACCOUNTS: Op = Op::new("organizations", "ListAccounts");

#[derive(Clone)]
pub struct Session {
    pub account: Rc<Account>,
}

impl Session {
    /// Reads the standard chain. Makes no call to AWS.
    pub async fn configure(profile: Option<&str>, region: Option<&str>) -> std::result::Result<Self, Error> {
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
        let profiles = Profiles::load(profile).await;
        let http_client = super::http::client(profiles.ca_bundle().as_deref())?;
        let config = loader.http_client(http_client.clone()).load().await;
        let region = config.region().filter(|region| !region.as_ref().is_empty()).cloned();
        if profile.is_some() {
            profiles.require_profile()?;
        }
        let region = region.ok_or_else(|| {
            Error::own(Exit::Failed, "NoRegion", "no AWS region is set", "pass --region, or set AWS_REGION")
        })?;
        // A custom endpoint is used as it is given, and the SDK would refuse it together with FIPS.
        let uses_fips = config.use_fips() == Some(true) && config.endpoint_url().is_none();
        if uses_fips {
            settings::require_fips_endpoints(region.as_ref())?;
            tracing::warn!(
                "AWS has no FIPS endpoints for the tag search, for the list of buckets or outside the US, so those calls do not use them"
            );
        }
        let source = Source::Chain { profile: profile.map(str::to_owned), region, uses_fips, http_client };
        Ok(Self::with(&config.into_builder().use_fips(uses_fips).build(), source))
    }

    /// A better error for credentials that failed, if the profile needs something that only the AWS CLI can do.
    pub async fn profile_error(&self, profile: Option<&str>) -> Option<Error> {
        if profile.is_none() && std::env::var_os("AWS_ACCESS_KEY_ID").is_some() {
            return None;
        }
        let (profiles, uses_fips) = (Profiles::load(profile).await, self.account.config.use_fips() == Some(true));
        profiles.mfa_error().or_else(|| if uses_fips { profiles.sso_error() } else { None })
    }

    fn with(config: &aws_config::SdkConfig, source: Source) -> Self {
        Self { account: Rc::new(Account::unknown(config, source)) }
    }

    /// The first contact. It needs no permission, so it fails only for want of credentials or an endpoint.
    pub async fn identify(&self) -> Result<Self> {
        let aws = self.region(self.home_region()).with_retry_limit(RetryLimit::SHORT);
        let identity =
            aws.call(&IDENTIFY, || aws.sts().get_caller_identity().customize().interceptor(SetClock).send()).await?;
        let (account, arn) = identity.and_then(|identity| identity.account.zip(identity.arn)).unwrap_or_default();
        let Some(parsed) = Arn::parse(&arn) else {
            return Err(Failure::fatal(&IDENTIFY.iam_action(), "BadReply", "the endpoint did not answer as AWS does"));
        };
        let account = Account {
            id: account,
            partition: parsed.partition.to_owned(),
            caller_arn: arn.clone(),
            config: self.account.config.clone(),
            credentials: self.account.credentials.clone(),
            limiter: Default::default(),
            zones: Default::default(),
            retried_zones: Default::default(),
            elsewhere: Default::default(),
            regions: Default::default(),
        };
        Ok(Self { account: Rc::new(account) })
    }

    pub async fn assume(&self, role_arn: &str, external_id: Option<&str>, session_name: &str) -> Result<Self> {
        let source = Source::Role {
            arn: role_arn.to_owned(),
            session_name: session_name.to_owned(),
            external_id: external_id.map(str::to_owned),
            base: Box::new(self.account.config.clone()),
            base_credentials: self.account.credentials.clone(),
        };
        Self::with(&self.account.config, source).identify().await
    }

    pub fn home_region(&self) -> &str {
        self.account.config.region().map_or("", AsRef::as_ref)
    }

    pub fn region(&self, region: &str) -> Aws {
        Aws::new(self.account.clone(), region)
    }

    /// The kind and name of the role or user that calls.
    pub fn caller(&self) -> Option<(&'static str, String)> {
        match Arn::parse(&self.account.caller_arn)?.split().0 {
            "assumed-role" => Some((iam_role::KIND.name, path_part(&self.account.caller_arn, 1).to_owned())),
            "user" => Some((iam_user::KIND.name, last_part(&self.account.caller_arn).to_owned())),
            _ => None,
        }
    }

    pub async fn organization_accounts(&self) -> Result<Vec<String>> {
        let aws = self.region(self.home_region());
        let accounts = pages!(aws, LIST_ACCOUNTS, aws.organizations().list_accounts(), accounts)?;
        let is_active = |state: Option<&str>| state.is_none_or(|state| state == "ACTIVE");
        let active = accounts.into_iter().filter(|account| is_active(account.state().map(|state| state.as_str())));
        Ok(active.filter_map(|account| account.id).collect())
    }
}
