//! The one retry helper. It classes an error by operation and code, never by a blanket `*.NotFound`.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use backoff::ExponentialBackoff;
use backoff::backoff::Backoff;
use futures::future::{LocalBoxFuture, OptionFuture};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::model::failure::{Class, Failure, Result};
use crate::runtime::limiter::Bucket;

const THROTTLED: &[&str] = &[
    "RequestLimitExceeded",
    "Throttling",
    "ThrottlingException",
    "ThrottledException",
    "RequestThrottled",
    "RequestThrottledException",
    "TooManyRequestsException",
    "EC2ThrottledException",
    "SlowDown",
    "LimitExceededException",
    "PriorRequestNotComplete",
    "DependencyThrottle",
];
const TRANSIENT: &[&str] = &[
    "RequestTimeout",
    "RequestTimeoutException",
    "InternalError",
    "InternalFailure",
    "InternalServiceException",
    "ServerInternal",
    "ServiceUnavailable",
    "Unavailable",
    NO_ANSWER,
    // Someone else is changing the same resource, or its tags.
    "ConcurrentModification",
    "ConcurrentModificationException",
    "InvalidParameterException: conflicting conditional operation",
    "OperationAborted",
    "OperationAbortedException",
    "ResourceContention",
    "ResourceInUse",
    "TooManyUpdates",
];
const EXPIRED: &[&str] = &["ExpiredToken", "ExpiredTokenException", "RequestExpired"];
const BAD_CREDENTIALS: &[&str] = &[
    "AuthFailure",
    "InvalidClientTokenId",
    "UnrecognizedClientException",
    "SignatureDoesNotMatch",
    "Unauthorized",
    NO_CREDENTIALS,
];
const DENIED: &[&str] = &["UnauthorizedOperation", "AccessDenied", "AccessDeniedException", "Forbidden"];

/// Our code for a timeout, a refused connection or a dropped one.
pub const NO_ANSWER: &str = "NoAnswer";
pub const NO_CREDENTIALS: &str = "NoCredentials";
pub const DRY_RUN_PASSED: &str = "DryRunOperation";
const RENEWALS: u32 = 2;

/// What a server, or the lack of one, said to one attempt.
#[derive(Clone, Debug)]
pub struct Fault {
    pub code: String,
    pub message: String,
    pub status: Option<u16>,
}

impl Fault {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), status: None }
    }

    /// A pattern is `Code`, or `Code: words in the message`.
    fn is_among(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| match pattern.split_once(": ") {
            Some((code, words)) => self.code == code && self.message.to_lowercase().contains(words),
            None => self.code == *pattern,
        })
    }
}

pub fn is_read(operation: &str) -> bool {
    ["describe", "list", "get"].iter().any(|verb| operation.to_lowercase().starts_with(verb))
}

/// An operation, and what its error codes mean.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub service: &'static str,
    pub name: &'static str,
    gone: &'static [&'static str],
    blocked: &'static [&'static str],
    busy: &'static [&'static str],
    protected: &'static [&'static str],
    is_repeatable: bool,
    permission: Option<&'static str>,
    /// Further IAM actions that it needs.
    pub also_needs: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Meaning {
    Gone,
    Throttled,
    Expired,
    Fails(Class),
}

impl Op {
    pub const fn new(service: &'static str, name: &'static str) -> Self {
        Self {
            service,
            name,
            gone: &[],
            blocked: &[],
            busy: &[],
            protected: &[],
            is_repeatable: true,
            permission: None,
            also_needs: &[],
        }
    }

    pub const fn gone(self, gone: &'static [&'static str]) -> Self {
        Self { gone, ..self }
    }

    pub const fn blocked(self, blocked: &'static [&'static str]) -> Self {
        Self { blocked, ..self }
    }

    /// The codes with which AWS refuses it during an update.
    pub const fn busy(self, busy: &'static [&'static str]) -> Self {
        Self { busy, ..self }
    }

    /// The codes with which AWS refuses it for deletion protection, after it has checked the caller's rights.
    pub const fn protected(self, protected: &'static [&'static str]) -> Self {
        Self { protected, ..self }
    }

    /// For a call that creates something and takes no client token. After a lost reply it is not sent again.
    pub const fn not_repeatable(self) -> Self {
        Self { is_repeatable: false, ..self }
    }

    /// For the few operations whose IAM action has another name.
    pub const fn permitted_by(self, action: &'static str) -> Self {
        Self { permission: Some(action), ..self }
    }

    pub const fn needing(self, also_needs: &'static [&'static str]) -> Self {
        Self { also_needs, ..self }
    }

    pub fn reads(&self) -> bool {
        is_read(self.name)
    }

    pub fn iam_action(&self) -> String {
        let service = if self.service.starts_with("elb") { "elasticloadbalancing" } else { self.service };
        format!("{service}:{}", self.permission.unwrap_or(self.name))
    }

    fn meaning(&self, fault: &Fault) -> Meaning {
        if fault.is_among(self.gone) {
            Meaning::Gone
        } else if fault.is_among(self.busy) {
            Meaning::Fails(Class::Busy)
        } else if fault.is_among(self.blocked) {
            Meaning::Fails(Class::Blocked)
        } else if fault.is_among(self.protected) || fault.code == DRY_RUN_PASSED {
            Meaning::Fails(Class::Permitted)
        } else if fault.is_among(THROTTLED) || fault.status == Some(429) {
            Meaning::Throttled
        } else if fault.is_among(TRANSIENT) || matches!(fault.status, Some(500 | 502 | 503 | 504)) {
            Meaning::Fails(Class::Transient)
        } else if fault.is_among(EXPIRED) {
            Meaning::Expired
        } else if fault.is_among(BAD_CREDENTIALS) {
            Meaning::Fails(Class::Credentials)
        } else if fault.is_among(DENIED) {
            Meaning::Fails(Class::Denied)
        } else {
            Meaning::Fails(Class::Fatal)
        }
    }

    /// Whether asking again may help with a fault inside a successful reply.
    pub fn may_pass(&self, fault: &Fault) -> bool {
        matches!(self.meaning(fault), Meaning::Throttled | Meaning::Fails(Class::Transient))
    }

    /// Classes a fault that will not be retried, such as one inside a successful reply. Gone is `Ok`.
    pub fn settle(&self, fault: Fault) -> Result<()> {
        let class = match self.meaning(&fault) {
            Meaning::Gone => return Ok(()),
            Meaning::Throttled => Class::Transient,
            Meaning::Expired => Class::Credentials,
            Meaning::Fails(class) => class,
        };
        Err(Failure {
            operation: self.iam_action(),
            code: fault.code,
            message: fault.message,
            class,
            was_read: self.reads(),
            regions: Vec::new(),
        })
    }
}

#[derive(Clone, Copy)]
pub struct RetryLimit {
    pub attempts: u32,
    pub per_attempt: Duration,
}

impl RetryLimit {
    /// About half a minute of delays in all.
    pub const NORMAL: Self = Self { attempts: 10, per_attempt: Duration::from_secs(30) };
    /// For a first contact, where a dead endpoint should be reported within seconds.
    pub const SHORT: Self = Self { attempts: 4, per_attempt: Duration::from_secs(4) };
}

/// Delays that double, up to a limit.
pub struct Delays(ExponentialBackoff);

impl Delays {
    pub fn new(first: Duration, longest: Duration) -> Self {
        // Its own deadline reads the real clock, and its own jitter cannot be seeded.
        Self(ExponentialBackoff {
            current_interval: first,
            multiplier: 2.0,
            randomization_factor: 0.0,
            max_interval: longest,
            max_elapsed_time: None,
            ..ExponentialBackoff::default()
        })
    }

    pub fn peek(&self) -> Duration {
        self.0.current_interval
    }

    pub fn next(&mut self) -> Duration {
        self.0.next_backoff().unwrap_or_default()
    }
}

pub struct Retry<'a> {
    pub limit: RetryLimit,
    pub buckets: Vec<Rc<Bucket>>,
    /// Drops cached credentials.
    pub renew: &'a dyn Fn(),
    pub jitter: &'a dyn Fn() -> f64,
    /// Waiting for one of these is not part of an attempt's time.
    pub connections: Option<&'a Semaphore>,
    /// Asks afresh whether the credentials are accepted.
    pub identity_works: Option<&'a dyn Fn() -> LocalBoxFuture<'a, bool>>,
}

pub type Attempt<'a, T> = LocalBoxFuture<'a, std::result::Result<T, Fault>>;

impl Retry<'_> {
    pub fn new(limit: RetryLimit) -> Self {
        Self {
            limit,
            buckets: Vec::new(),
            renew: &|| {},
            jitter: &fastrand::f64,
            connections: None,
            identity_works: None,
        }
    }

    async fn settle(&self, op: &Op, fault: Fault) -> Result<()> {
        let Err(failure) = op.settle(fault) else { return Ok(()) };
        match self.identity_works.filter(|_| failure.class == Class::Credentials && failure.code != NO_CREDENTIALS) {
            // Services also refuse single resources with the codes of bad credentials.
            Some(works) if works().await => Err(Failure { class: Class::Fatal, ..failure }),
            _ => Err(failure),
        }
    }

    /// Returns `None` when the operation's subject is already gone.
    ///
    /// Throttling is retried without a count: the run's deadline ends that.
    pub async fn call<'f, T>(&self, op: &Op, attempt: &dyn Fn() -> Attempt<'f, T>) -> Result<Option<T>> {
        let mut delays = Delays::new(Duration::from_millis(100), Duration::from_secs(8));
        let (mut failures, mut renewals) = (0, 0);
        loop {
            for bucket in &self.buckets {
                bucket.take().await;
            }
            let connection = OptionFuture::from(self.connections.map(Semaphore::acquire)).await;
            let answer = timeout(self.limit.per_attempt, attempt()).await;
            drop(connection);
            let fault = match answer {
                Ok(Ok(reply)) => {
                    self.buckets.iter().for_each(|bucket| bucket.succeeded());
                    return Ok(Some(reply));
                }
                Ok(Err(fault)) => fault,
                Err(_) => Fault::new(NO_ANSWER, format!("no answer within {} s", self.limit.per_attempt.as_secs())),
            };
            let meaning = op.meaning(&fault);
            tracing::debug!(operation = op.name, code = ?fault.code, ?meaning, "call failed");
            match meaning {
                Meaning::Throttled => self.buckets.iter().for_each(|bucket| bucket.throttled()),
                Meaning::Fails(Class::Transient) if op.is_repeatable && failures + 1 < self.limit.attempts => {
                    failures += 1
                }
                Meaning::Expired if renewals < RENEWALS => {
                    renewals += 1;
                    (self.renew)();
                }
                _ => return self.settle(op, fault).await.map(|()| None),
            }
            sleep(delays.next().mul_f64(0.5 + (self.jitter)())).await;
        }
    }
}

/// Reads every page. Only a missing token ends a list: an empty page may carry one.
pub async fn all_pages<T>(
    op: &Op,
    page: impl AsyncFn(Option<String>) -> Result<Option<(Vec<T>, Option<String>)>>,
) -> Result<Vec<T>> {
    let (mut all, mut token, mut seen) = (Vec::new(), None, HashSet::new());
    loop {
        // Only a list about one parent can be gone, and then so are its earlier pages.
        let Some((items, next)) = page(token).await? else { return Ok(Vec::new()) };
        all.extend(items);
        token = next.filter(|token| !token.is_empty());
        match &token {
            None => return Ok(all),
            Some(token) if seen.insert(token.clone()) => {}
            Some(_) => return Err(Failure::fatal(&op.iam_action(), "EndlessList", "a page token came back twice")),
        }
    }
}
