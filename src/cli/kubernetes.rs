//! What the `nodes` and `gardener` commands share: the way to an API server, and their report.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::context::Context;
use crate::failure::Failure;
use crate::kube::{Access, Kube};
use crate::limits::Cut;
use crate::outcome::{Ending, Problem};
use crate::report::json::SCHEMA;
use crate::words::inert;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Server {
    /// The kubeconfig; else KUBECONFIG, the usual file, or the pod's own account
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
}

impl Server {
    pub async fn connect(&self) -> Result<Kube, Problem> {
        Kube::connect(&Access { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() }).await
    }
}

/// Why a command ended early.
pub struct Stop(pub Ending, pub Problem);

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        // As in AWS: being unable to look is exit 1, and a refused change leaves the job incomplete.
        let is_read = matches!(failure.operation.as_str(), "kubernetes:get" | "kubernetes:list");
        Self(if is_read { Ending::Failed } else { Ending::Incomplete }, (&failure).into())
    }
}

impl From<Cut> for Stop {
    fn from(cut: Cut) -> Self {
        cut.explain(Ending::Incomplete).into()
    }
}

impl From<(Ending, Problem)> for Stop {
    fn from((ending, problem): (Ending, Problem)) -> Self {
        Self(ending, problem)
    }
}

/// A command's result, filled in as it goes.
pub struct Report {
    pub command: &'static str,
    pub lines: Vec<String>,
    pub fields: Value,
}

impl Report {
    pub fn new(command: &'static str) -> Self {
        Self { command, lines: Vec::new(), fields: json!({}) }
    }

    pub fn deliver(self, context: &Context, outcome: Result<Ending, Stop>) -> Ending {
        let (ending, errors) =
            outcome.map_or_else(|Stop(ending, problem)| (ending, vec![problem]), |ending| (ending, Vec::new()));
        let mut document =
            json!({"schema": SCHEMA, "command": self.command, "result": ending.result(), "errors": errors});
        for (field, value) in self.fields.as_object().into_iter().flatten() {
            document[field] = value.clone();
        }
        context.deliver(
            &document,
            &self.lines.iter().map(|line| inert(line) + "\n").collect::<String>(),
            &errors,
            ending,
        )
    }
}
