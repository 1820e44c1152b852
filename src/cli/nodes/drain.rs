//! `teardown nodes drain`.

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::kubernetes::{Report, Stop};
use crate::cli::{confirm, parse};
use crate::kube::Kube;
use crate::kube::drain::{Drain, Options, Record};
use crate::kube::node::NODES;
use crate::outcome::{Ending, Outcome, Problem};
use crate::words::{self, inert};

/// Cordon a node and evict its pods, within their disruption budgets
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown nodes drain node-1 --dry-run\n  teardown nodes drain node-1 --delete-emptydir-data --timeout 10m --yes"
)]
pub struct Args {
    /// The node's name
    #[arg(value_parser = parse::object_name)]
    node: String,
    /// Also evict pods that no controller would make again
    #[arg(long)]
    force: bool,
    /// Also evict pods that have emptyDir data
    #[arg(long)]
    delete_emptydir_data: bool,
    /// Cap each pod's grace period
    #[arg(long, value_name = "DURATION", value_parser = parse::positive_duration)]
    grace_period: Option<std::time::Duration>,
}

fn lines(record: &Record) -> Vec<String> {
    let line = |(pod, (outcome, why)): (&String, &(Outcome, String))| {
        format!("  {:<13}{pod}  {why}", <&str>::from(*outcome)).trim_end().to_owned()
    };
    record.borrow().iter().map(line).collect()
}

impl Args {
    pub async fn run(self, mut context: Context, kube: &Kube) -> Ending {
        let (mut report, record) = (Report::new("nodes drain"), Record::default());
        let options = Options {
            force: self.force,
            delete_emptydir_data: self.delete_emptydir_data,
            longest_grace: self.grace_period,
        };
        let outcome = drain(&mut context, Drain { kube, node: &self.node, options, record: &record }).await;
        let state = match outcome {
            Ok(Ending::Clean) => "is drained",
            Ok(Ending::DryRun) => "would be drained",
            _ => "is not drained",
        };
        report.lines = lines(&record);
        report.lines.push(format!("Node {} {state}.", self.node));
        let pods = record
            .take()
            .into_iter()
            .map(|(pod, (outcome, why))| json!({"kind": "pod", "id": pod, "outcome": outcome, "reason": why}));
        report.fields = json!({"node": self.node, "resources": pods.collect::<Vec<_>>()});
        report.deliver(&context, outcome)
    }
}

async fn drain(context: &mut Context, drain: Drain<'_>) -> Result<Ending, Stop> {
    if context.limits.bound(drain.kube.get(NODES, drain.node)).await??.is_none() {
        crate::report::print_warning(&format!(
            "{} has no node {}, so there is nothing to drain",
            drain.kube.server, drain.node
        ));
        return Ok(Ending::Clean);
    }
    let pods = context.limits.bound(drain.plan()).await??;
    if context.common.dry_run {
        return Ok(Ending::DryRun);
    }
    let blocked =
        || Stop(Ending::Incomplete, Problem::new("PodsLeft", "some pods cannot be evicted", "see each pod's reason"));
    let question = format!(
        "Cordon {} on {} and evict {}?",
        drain.node,
        drain.kube.server,
        words::count(pods.ok_or_else(blocked)?.len(), "pod")
    );
    confirm::require(
        context,
        &lines(drain.record).iter().map(|line| inert(line) + "\n").collect::<String>(),
        &question,
    )
    .await?;
    let _display = context.display(true, "evicting pods");
    context.limits.bound(drain.run()).await??.then_some(Ending::Clean).ok_or_else(blocked)
}
