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
}

impl Failure {
    pub fn fatal(operation: &str, code: &str, message: impl Into<String>) -> Self {
        Self { operation: operation.to_owned(), code: code.to_owned(), message: message.into(), class: Class::Fatal }
    }

    pub fn hint(&self) -> String {
        let in_cluster = self.operation.starts_with("kubernetes:");
        match self.class {
            Class::Denied if in_cluster => "grant the right that the message names, then run again".to_owned(),
            Class::Credentials | Class::Transient if in_cluster => {
                "check the kubeconfig and the network, then run again".to_owned()
            }
            Class::Denied => format!("allow {}, then run again", self.operation),
            Class::Credentials => "set or renew the AWS credentials (or pass --profile), then run again".to_owned(),
            Class::Transient => "check the network and AWS_ENDPOINT_URL, then run again".to_owned(),
            Class::Blocked | Class::Fatal => "mend what the message names, then run again".to_owned(),
        }
    }
}

pub type Result<T> = std::result::Result<T, Failure>;
