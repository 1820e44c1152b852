//! The one error that leaves a command. `report/` gives it its code, message and hint.

use super::failure::Failure;
use super::kind::Kind;
use super::verdict::Refusal;

/// The rows of the exit code table, from the best to the one that wins over all others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Clean,
    DryRun,
    Incomplete,
    /// Wrong usage, ambiguous or not confirmed.
    Refused,
    Failed,
    /// With the exit code that the signal calls for.
    Interrupted(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Clean | Self::DryRun => 0,
            Self::Failed => 1,
            Self::Refused => 2,
            Self::Incomplete => 3,
            Self::Interrupted(code) => code,
        }
    }
}

/// What ends any command early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Signal(u8),
    Deadline,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Call(Failure),
    /// A list of this kind failed.
    List(&'static Kind, Failure),
    /// This role could not be assumed.
    Role(String, Failure),
    Cut(Cut),
    Refusal(Refusal),
    NoticeUndelivered {
        owner: Option<String>,
        event: super::notice::Event,
        cause: String,
    },
    /// Without a failure, the cluster has nothing that can be tagged.
    NoticeUnrecorded {
        cluster: String,
        failure: Option<Failure>,
    },
    /// Bad input and the like, which only the place that found it can describe.
    Own {
        code: &'static str,
        message: String,
        hint: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub exit: Exit,
    pub cause: Box<Cause>,
    /// Where it happened, if the run covers several places.
    pub account: Option<String>,
    pub region: Option<String>,
}

impl Error {
    pub fn new(exit: Exit, cause: Cause) -> Self {
        Self { exit, cause: Box::new(cause), account: None, region: None }
    }

    pub fn own(exit: Exit, code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(exit, Cause::Own { code, message: message.into(), hint: hint.into() })
    }

    pub fn data_vanished(data: &super::resource::Resource) -> Self {
        let message = format!("{data} holds data and was to stay, but something else deleted it during the run");
        Self::own(
            Exit::Incomplete,
            "DataVanished",
            message,
            "look in CloudTrail for who did, and restore it from a backup",
        )
    }

    /// Nothing was changed.
    pub fn refused(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::own(Exit::Refused, code, message, hint)
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refused("Usage", message, hint)
    }

    pub fn exiting(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    pub fn at(self, account: &str, region: Option<&str>) -> Self {
        Self { account: Some(account.to_owned()), region: region.map(str::to_owned), ..self }
    }

    /// Whether a reader would take the two for one. A missing permission fails many reads in the same way.
    pub fn repeats(&self, other: &Self) -> bool {
        let same_call = match (&*self.cause, &*other.cause) {
            (Cause::List(_, one) | Cause::Call(one), Cause::List(_, other) | Cause::Call(other)) => {
                one == other || (one.was_read && (&one.operation, &one.code) == (&other.operation, &other.code))
            }
            _ => false,
        };
        (same_call || self.cause == other.cause) && (&self.account, &self.region) == (&other.account, &other.region)
    }
}

impl Cut {
    /// `late` is the exit if it was time that ran out.
    pub fn error(self, late: Exit) -> Error {
        Error::new(if let Self::Signal(code) = self { Exit::Interrupted(code) } else { late }, Cause::Cut(self))
    }
}

/// Outside a scan, which says so itself, running out of time leaves a job incomplete.
impl From<Cut> for Error {
    fn from(cut: Cut) -> Self {
        cut.error(Exit::Incomplete)
    }
}

/// Being unable to read is exit 1, and a refused change leaves the job incomplete.
impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(if failure.was_read { Exit::Failed } else { Exit::Incomplete }, Cause::Call(failure))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(Exit::Refused, Cause::Refusal(refusal))
    }
}
