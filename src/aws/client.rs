//! The SDK clients of one region, and the one way to call them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::error::Error;
use std::rc::Rc;

use aws_config::{Region, SdkConfig};
use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::{ErrorMetadata, ProvideErrorMetadata};
use futures::{FutureExt, TryFutureExt};
use tokio::sync::Semaphore;

use super::account::Account;
use super::rehearsal::DryRun;
use super::whole_reply::WholeReply;
use super::{rates, rehearsal, settings};
use crate::engine::cloud::Reply;
use crate::model::failure::Result;
use crate::runtime::limiter::Limiter;
use crate::runtime::retry::{Attempt, DRY_RUN_PASSED, Fault, NO_ANSWER, NO_CREDENTIALS, Op, Retry, RetryLimit};

/// The most calls that a process has under way at once.
static CONNECTIONS: Semaphore = Semaphore::const_new(96);

const CREDENTIALS: RetryLimit = RetryLimit { attempts: 5, per_attempt: std::time::Duration::from_secs(600) };
pub const IDENTIFY: Op = Op::new("sts", "GetCallerIdentity");

macro_rules! clients {
    ($($name:ident: $sdk:ident,)*) => {
        #[derive(Default)]
        struct Clients {
            $($name: OnceCell<$sdk::Client>,)*
        }

        impl Aws {
            $(pub(super) fn $name(&self) -> &$sdk::Client {
                let config = || $sdk::config::Builder::from(&self.config_for(stringify!($name))).interceptor(WholeReply);
                self.clients.$name.get_or_init(|| $sdk::Client::from_conf(config().interceptor(DryRun { is_on: self.is_rehearsal }).build()))
            })*
        }
    };
}

clients! {
    amp: aws_sdk_amp,
    apigateway: aws_sdk_apigateway,
    autoscaling: aws_sdk_autoscaling,
    cloudformation: aws_sdk_cloudformation,
    ec2: aws_sdk_ec2,
    ecr: aws_sdk_ecr,
    efs: aws_sdk_efs,
    eks: aws_sdk_eks,
    elb: aws_sdk_elasticloadbalancing,
    elbv2: aws_sdk_elasticloadbalancingv2,
    events: aws_sdk_eventbridge,
    fsx: aws_sdk_fsx,
    iam: aws_sdk_iam,
    kms: aws_sdk_kms,
    lambda: aws_sdk_lambda,
    logs: aws_sdk_cloudwatchlogs,
    organizations: aws_sdk_organizations,
    route53: aws_sdk_route53,
    secrets: aws_sdk_secretsmanager,
    sqs: aws_sdk_sqs,
    ssm: aws_sdk_ssm,
    sts: aws_sdk_sts,
    tagging: aws_sdk_resourcegroupstagging,
}

pub struct Aws {
    pub account: Rc<Account>,
    pub region: String,
    config: SdkConfig,
    clients: Clients,
    s3: OnceCell<aws_sdk_s3::Client>,
    limiter: Limiter,
    limit: RetryLimit,
    /// Every change that it sends is a dry run.
    is_rehearsal: bool,
    rehearsal: OnceCell<Box<Aws>>,
    pub(super) heeds_dry_run: tokio::sync::OnceCell<bool>,
    pub(super) big_search: RefCell<Option<super::tagging::other::BigSearch>>,
    /// By volume.
    pub(super) snapshots: RefCell<HashMap<String, super::ec2::volume_snapshot::Attempt>>,
    /// False once the region has refused `IncludeManagedResources`.
    pub(super) knows_managed_resources: Cell<bool>,
}

impl Aws {
    pub(super) fn new(account: Rc<Account>, region: &str) -> Self {
        Self {
            config: account.config.to_builder().region(Region::new(region.to_owned())).build(),
            account,
            region: region.to_owned(),
            clients: Clients::default(),
            s3: OnceCell::new(),
            limiter: Limiter::default(),
            limit: settings::within_max_attempts(RetryLimit::NORMAL),
            is_rehearsal: false,
            rehearsal: OnceCell::new(),
            heeds_dry_run: Default::default(),
            big_search: RefCell::default(),
            snapshots: RefCell::default(),
            knows_managed_resources: Cell::new(true),
        }
    }

    /// The region that serves this service's calls. The SDK finds a global service's by itself, but not behind a custom
    /// endpoint.
    pub(super) fn home_of(&self, service: &str) -> &str {
        match (self.account.partition.as_str(), service) {
            ("aws", "iam" | "route53" | "organizations") => "us-east-1",
            ("aws-us-gov", "iam" | "route53" | "organizations") => "us-gov-west-1",
            ("aws-cn", "iam") => "cn-north-1",
            ("aws-cn", "route53" | "organizations") => "cn-northwest-1",
            _ => &self.region,
        }
    }

    fn config_for(&self, service: &str) -> SdkConfig {
        let home = self.home_of(service);
        let uses_fips = self.config.use_fips() == Some(true) && settings::has_fips_endpoint(service, home);
        self.config.to_builder().region(Region::new(home.to_owned())).use_fips(uses_fips).build()
    }

    /// A custom endpoint seldom answers for `BUCKET.HOST`.
    pub(super) fn s3(&self) -> &aws_sdk_s3::Client {
        let config = || {
            aws_sdk_s3::config::Builder::from(&self.config_for("s3"))
                .force_path_style(self.config.endpoint_url().is_some())
        };
        self.s3.get_or_init(|| {
            aws_sdk_s3::Client::from_conf(
                config().interceptor(WholeReply).interceptor(DryRun { is_on: self.is_rehearsal }).build(),
            )
        })
    }

    pub(super) fn with_retry_limit(self, limit: RetryLimit) -> Self {
        Self { limit: settings::within_max_attempts(limit), ..self }
    }

    pub(super) fn rehearsal(&self) -> &Self {
        let twin = || {
            Self { is_rehearsal: true, ..Self::new(self.account.clone(), &self.region) }
                .with_retry_limit(RetryLimit::SHORT)
        };
        self.rehearsal.get_or_init(|| Box::new(twin()))
    }

    pub(super) fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.account.partition, self.region, self.account.id)
    }

    /// Makes a call through the retry helper. None: its subject is already gone.
    pub(super) async fn call<T, E, F>(&self, op: &Op, send: impl Fn() -> F) -> Result<Option<T>>
    where
        E: ProvideErrorMetadata + Error + 'static,
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
    {
        self.attempt(op, &|| send().map_err(fault).boxed_local()).await
    }

    async fn attempt<'f, T>(&self, op: &Op, attempt: &dyn Fn() -> Attempt<'f, T>) -> Result<Option<T>> {
        let limiter = if rates::is_global(op) { &self.account.limiter } else { &self.limiter };
        self.load_credentials(op).await?;
        let identity_works = || self.identity_works().boxed_local();
        let retry = Retry {
            connections: Some(&CONNECTIONS),
            identity_works: (op.service != IDENTIFY.service).then_some(&identity_works),
            limit: self.limit,
            buckets: rates::buckets(op)
                .into_iter()
                .map(|(name, rate)| limiter.bucket(op.service, name, rate))
                .collect(),
            renew: &|| self.account.credentials.renew(),
            jitter: &fastrand::f64,
        };
        match retry.call(op, attempt).await {
            // An action of several calls goes on to rehearse the next.
            Err(failure) if self.is_rehearsal && failure.code == DRY_RUN_PASSED => Ok(None),
            Ok(Some(_)) if self.is_rehearsal && !op.reads() => Err(rehearsal::carried_out(&op.iam_action())),
            result => result,
        }
    }

    /// Under a limit of its own, since a credential helper may wait for a person.
    async fn load_credentials(&self, op: &Op) -> Result<()> {
        let load = || self.account.credentials.get().map_err(|error| unanswered(&error)).boxed_local();
        Retry::new(CREDENTIALS).call(op, &load).await.map(drop)
    }

    /// As `call`, for an operation that reports its members' faults inside a successful reply. Those that may pass
    /// are retried.
    pub(super) async fn call_for_each<T, E, F>(
        &self,
        op: &Op,
        send: impl Fn() -> F,
        faults: impl Fn(&T) -> Vec<Fault>,
    ) -> Result<Reply>
    where
        E: ProvideErrorMetadata + Error + 'static,
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
    {
        let attempt = async || {
            let found = faults(&send().await.map_err(fault)?);
            found.iter().find(|fault| op.may_pass(fault)).cloned().map_or(Ok(found), Err)
        };
        let found = self.attempt(op, &|| attempt().boxed_local()).await?;
        found.iter().flatten().try_for_each(|fault| op.settle(fault.clone()))?;
        Ok(found.into())
    }

    async fn identity_works(&self) -> bool {
        let ask = || self.sts().get_caller_identity().send().map_err(fault).boxed_local();
        Retry::new(RetryLimit::SHORT).call(&IDENTIFY, &ask).await.is_ok()
    }

    /// Makes a call whose reply holds nothing of interest.
    pub(super) async fn change<T, E, F>(&self, op: &Op, send: impl Fn() -> F) -> Result<Reply>
    where
        E: ProvideErrorMetadata + Error + 'static,
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
    {
        self.call(op, send).await.map(Reply::from)
    }
}

fn fault<E: ProvideErrorMetadata + Error + 'static>(error: SdkError<E, HttpResponse>) -> Fault {
    let status = error.raw_response().map(|response| response.status().as_u16());
    match (&error, error.code()) {
        (SdkError::ServiceError(_), Some(code)) => {
            Fault { status, ..Fault::new(code, error.message().unwrap_or_default()) }
        }
        (SdkError::ServiceError(_), None) => Fault {
            status,
            ..Fault::new("BadReply", format!("HTTP {}, with no error code", status.unwrap_or_default()))
        },
        (SdkError::ConstructionFailure(_), _) => Fault::new("BadRequest", causes(&error)),
        _ => unanswered(&error),
    }
}

/// Missing credentials arrive looking like a network fault; only the chain of causes tells them apart.
fn unanswered(error: &(dyn Error + 'static)) -> Fault {
    let mut chain = std::iter::successors(Some(error), |&error| error.source());
    match chain.find_map(|cause| cause.downcast_ref::<CredentialsError>()) {
        Some(CredentialsError::CredentialsNotLoaded(_)) => Fault::new(NO_CREDENTIALS, "no AWS credentials were found"),
        Some(cause) if may_pass(cause) => Fault::new(NO_ANSWER, causes(cause)),
        Some(cause) => Fault::new(NO_CREDENTIALS, causes(cause)),
        None => Fault::new(NO_ANSWER, causes(error)),
    }
}

/// A provider hides its service's error in a chain of causes, whose types differ from one provider to the next.
fn may_pass(error: &CredentialsError) -> bool {
    const SIGNS: [&str; 8] = [
        "Throttling",
        "TooManyRequests",
        "InternalFailure",
        "InternalError",
        "InternalServer",
        "ServiceUnavailable",
        "IDPCommunicationError",
        "dispatch failure",
    ];
    let words = causes(error);
    matches!(error, CredentialsError::ProviderTimedOut(_)) || SIGNS.iter().any(|sign| words.contains(sign))
}

fn causes(error: &(dyn Error + 'static)) -> String {
    // The SDK's own text for an error that its model lacks is a debug dump.
    let describe = |error: &(dyn Error + 'static)| match error.downcast_ref::<ErrorMetadata>() {
        Some(answer) => format!("{}: {}", answer.code().unwrap_or_default(), answer.message().unwrap_or_default()),
        None => error.to_string(),
    };
    let mut words: Vec<String> = std::iter::successors(Some(error), |&error| error.source()).map(describe).collect();
    words.retain(|words| !words.starts_with("unhandled error") && words != "service error");
    words.dedup();
    words.join(": ")
}
