//! Settings of the AWS CLI that the SDK does not apply for us: FIPS, retries, a CA bundle and an MFA device.

use aws_config::profile::ProfileSet;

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
        self.export_error(
            format!("the profile {profile} has an mfa_serial, and teardown cannot ask for an MFA code"),
            "",
        )
    }

    /// What to tell a user whose credentials failed, if the profile uses IAM Identity Center with FIPS turned on.
    pub fn sso_error(&self) -> Option<Error> {
        ["sso_session", "sso_start_url"].into_iter().find_map(|key| self.get(&self.name, key))?;
        let message = "the SSO profile gave no credentials, and IAM Identity Center may have no FIPS endpoint";
        self.export_error(message.to_owned(), "AWS_USE_FIPS_ENDPOINT=false ")
    }

    /// `setting` stands before the command that exports the credentials.
    fn export_error(&self, message: String, setting: &str) -> Option<Error> {
        let name = shlex::try_quote(&self.name).ok()?;
        let hint = format!(
            "run `eval \"$({setting}aws configure export-credentials --profile {name} --format env)\"`, \
             and then run teardown without --profile"
        );
        Some(Error::own(Exit::Failed, "NoCredentials", message, hint))
    }

    /// The file that `AWS_CA_BUNDLE` or the profile's `ca_bundle` names.
    pub fn ca_bundle(&self) -> Option<String> {
        let by_variable = std::env::var("AWS_CA_BUNDLE").ok().filter(|path| !path.is_empty());
        by_variable.or_else(|| self.get(&self.name, "ca_bundle").map(str::to_owned))
    }
}
