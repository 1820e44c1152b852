//! A call that did not succeed, once retrying it is of no more use.

/// Our code for a change that was sent as a dry run, and that succeeded.
pub const DRY_RUN_IGNORED: &str = "DryRunIgnored";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Something still holds the resource. The engine waits and asks again.
    Blocked,
    /// AWS is updating the resource, which may take an hour. The engine waits for as long as it may.
    Busy,
    /// Still failing after every retry.
    Transient,
    Denied,
    /// A dry run passed, or only deletion protection refused the delete. Either way, the caller is permitted.
    Permitted,
    /// Missing, wrong or expired for good: the run stops.
    Credentials,
    Fatal,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{operation}: {code}: {message}")]
pub struct Failure {
    /// The IAM action, such as `ec2:DeleteVpc`.
    pub operation: String,
    pub code: String,
    pub message: String,
    pub class: Class,
    pub was_read: bool,
    /// For a search of the other regions, those in which it failed.
    pub regions: Vec<String>,
}

impl Failure {
    /// An organization's policy refused it, and no right in the account would help.
    pub fn is_by_scp(&self) -> bool {
        self.class == Class::Denied && self.message.to_lowercase().contains("service control policy")
    }

    /// CloudFormation cannot assume the stack's service role, so nobody can delete the stack without giving another.
    pub fn is_for_a_lost_role(&self) -> bool {
        self.class == Class::Fatal && self.message.contains("is invalid or cannot be assumed")
    }

    /// Whether the refusal of a trial delete shows that the caller is permitted. An unlisted code does not.
    pub fn shows_permission(&self) -> bool {
        matches!(self.class, Class::Blocked | Class::Busy | Class::Permitted)
    }

    pub fn fatal(operation: &str, code: &str, message: impl Into<String>) -> Self {
        Self {
            operation: operation.to_owned(),
            code: code.to_owned(),
            message: message.into(),
            class: Class::Fatal,
            was_read: true,
            regions: Vec::new(),
        }
    }
}

pub type Result<T> = std::result::Result<T, Failure>;
