//! A call that did not succeed, once retrying it is of no more use.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Something still holds the resource. The engine waits and asks again.
    Blocked,
    /// Still failing after every retry.
    Transient,
    Denied,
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
}

impl Failure {
    /// An organization's policy refused it, and no right in the account would help.
    pub fn is_by_scp(&self) -> bool {
        self.class == Class::Denied && self.message.to_lowercase().contains("service control policy")
    }

    pub fn fatal(operation: &str, code: &str, message: impl Into<String>) -> Self {
        Self {
            operation: operation.to_owned(),
            code: code.to_owned(),
            message: message.into(),
            class: Class::Fatal,
            was_read: true,
        }
    }
}

pub type Result<T> = std::result::Result<T, Failure>;
