//! How a run came out, as plain data for every report to draw on.

use std::rc::Rc;

use serde::Serialize;

use crate::failure::Failure;
use crate::limits::Cut;
use crate::ownership::Refusal;
use crate::resource::Resource;

/// What a run was about, and where.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub command: &'static str,
    /// Such as `cluster atlas`.
    pub subject: String,
    pub cluster: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Deleted,
    AlreadyGone,
    WouldDelete,
    Kept,
    Blocked,
    Failed,
    Unconfirmed,
}

impl Outcome {
    /// Still there, and not on purpose.
    pub fn is_left(self) -> bool {
        !matches!(self, Self::Deleted | Self::AlreadyGone | Self::Kept)
    }
}

#[derive(Clone, Debug)]
pub struct Item {
    pub resource: Rc<Resource>,
    pub evidence: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub hint: Option<String>,
    pub blocked_by: Vec<String>,
    /// Listed only because it blocks or was used.
    pub foreign: bool,
}

impl Item {
    pub fn new(resource: Rc<Resource>, evidence: String, outcome: Outcome) -> Self {
        Self { resource, evidence, outcome, reason: None, hint: None, blocked_by: Vec::new(), foreign: false }
    }
}

/// A change to a resource that stays.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub id: String,
    pub action: &'static str,
    pub detail: String,
    pub done: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub operation: String,
    pub code: String,
    pub message: String,
    pub hint: String,
    /// Where it happened, if the run covers several places.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

/// The operation of a problem that no call to a server caused.
const OWN_OPERATION: &str = "teardown";

impl Problem {
    pub fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            operation: OWN_OPERATION.to_owned(),
            code: code.to_owned(),
            message: message.into(),
            hint: hint.into(),
            account: None,
            region: None,
        }
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("Usage", message, hint)
    }

    pub fn at(self, account: &str, region: Option<&str>) -> Self {
        Self { account: Some(account.to_owned()), region: region.map(str::to_owned), ..self }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place: Vec<&str> = self.account.iter().chain(&self.region).map(String::as_str).collect();
        if !place.is_empty() {
            write!(out, "{}: ", place.join(" "))?;
        }
        if self.operation != OWN_OPERATION {
            write!(out, "{}: {}: ", self.operation, self.code)?;
        }
        out.write_str(&self.message)
    }
}

impl From<&Failure> for Problem {
    fn from(failure: &Failure) -> Self {
        Self { operation: failure.operation.clone(), ..Self::new(&failure.code, &failure.message, failure.hint()) }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.code, refusal.message, refusal.hint)
    }
}

/// The rows of the exit code table, from the best to the one that wins over all others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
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

impl Ending {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Clean | Self::DryRun => 0,
            Self::Failed => 1,
            Self::Refused => 2,
            Self::Incomplete => 3,
            Self::Interrupted(code) => code,
        }
    }

    pub fn result(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::DryRun | Self::Refused => "planned",
            Self::Incomplete => "incomplete",
            Self::Failed => "failed",
            Self::Interrupted(_) => "interrupted",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub ending: Ending,
    pub items: Vec<Item>,
    pub changes: Vec<Change>,
    /// What is done inside the cluster before anything in AWS is deleted.
    pub preparations: Vec<Change>,
    pub not_checked: Vec<&'static str>,
    pub errors: Vec<Problem>,
    pub warnings: Vec<String>,
    /// What a name that matched nothing may have meant.
    pub similar_names: Vec<String>,
}

impl Summary {
    pub fn of_problem(ending: Ending, problem: Problem) -> Self {
        Self { ending, errors: vec![problem], ..Self::default() }
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.outcome == outcome)
    }

    pub fn has_leftovers(&self) -> bool {
        self.items.iter().any(|item| item.outcome.is_left())
    }

    pub fn monthly_usd(&self, outcome: Outcome) -> f64 {
        self.with(outcome).fold(0.0, |sum, item| sum + item.resource.monthly_usd)
    }

    pub fn add_cut(&mut self, cut: Cut, late: Ending) {
        let (ending, problem) = cut.explain(late);
        self.add(ending, problem);
    }

    /// Records a problem, and lets its ending count if that is the graver one.
    pub fn add(&mut self, ending: Ending, problem: Problem) {
        self.ending = self.ending.max(ending);
        if !self.errors.contains(&problem) {
            self.errors.push(problem);
        }
    }
}

impl Cut {
    /// `late` is the ending if it was time that ran out.
    pub fn explain(self, late: Ending) -> (Ending, Problem) {
        match self {
            Self::Signal(code) => {
                (Ending::Interrupted(code), Problem::new("Interrupted", "stopped by a signal", "run again to finish"))
            }
            Self::Deadline => (late, Problem::new("Timeout", "ran out of time", "run again, or raise --timeout")),
        }
    }

    pub fn summary(self, late: Ending) -> Summary {
        let (ending, problem) = self.explain(late);
        Summary::of_problem(ending, problem)
    }
}
