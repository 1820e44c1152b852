//! `teardown nodes status` and `teardown nodes wait`.

use std::time::Duration;

use jiff::Timestamp;
use kube::api::ListParams;
use serde_json::json;

use super::Machines;
use crate::cli::context::Context;
use crate::cli::kubernetes::{Report, Stop};
use crate::cli::parse;
use crate::failure::{Class, Failure};
use crate::kube::Kube;
use crate::kube::health::{self, Counts, DEPLOYMENTS, MACHINES, Status, Thresholds, Verdict};
use crate::kube::node::{NODES, Node};
use crate::outcome::{Ending, Problem};
use crate::words::inert;

const POLL: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The number of nodes, for a cluster without a machine controller
    #[arg(long, value_name = "N")]
    expect: Option<usize>,
    /// How long machines may take to become ready nodes
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse::duration)]
    scale_up_threshold: Duration,
    /// How long nodes may take to drain
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = parse::duration)]
    scale_down_threshold: Duration,
    #[command(flatten)]
    machines: Machines,
}

impl Args {
    pub async fn run(self, context: &Context, kube: &Kube, wait: bool) -> Result<Ending, Problem> {
        let seed = self.machines.connect(kube).await?;
        let mut report = Report::new(if wait { "nodes wait" } else { "nodes status" });
        let outcome = context.limits.bound(self.watch(kube, &seed, wait, &mut report)).await;
        let late = if report.lines.is_empty() { Ending::Failed } else { Ending::Incomplete };
        Ok(report.deliver(context, outcome.unwrap_or_else(|cut| Err(cut.explain(late).into()))))
    }

    async fn watch(&self, kube: &Kube, seed: &Kube, wait: bool, report: &mut Report) -> Result<Ending, Stop> {
        let thresholds = Thresholds { scale_up: self.scale_up_threshold, scale_down: self.scale_down_threshold };
        let mut progressing_since = None;
        loop {
            let (verdict, counts) = match self.judge(kube, seed).await {
                // An API server that was there may be restarting with its node.
                Err(failure) if wait && failure.class == Class::Transient && !report.lines.is_empty() => continue,
                judged => judged?,
            };
            let now = Timestamp::now();
            progressing_since = verdict.scaling.map(|_| progressing_since.unwrap_or(now));
            let overdue = verdict.overdue(&thresholds, progressing_since.unwrap_or(now), now);
            let is_final = !wait || overdue.is_some() || verdict.status == Status::True;
            let verdict = overdue.unwrap_or(verdict);
            let line = format!("{}: {}", verdict.status, verdict.reason);
            if !is_final && report.lines.first() != Some(&line) {
                tracing::info!("{}", inert(&line));
            }
            report.lines = vec![line];
            report.fields = json!({"status": verdict.status, "reason": verdict.reason, "nodes": counts});
            if is_final {
                return Ok(if verdict.status == Status::True { Ending::Clean } else { Ending::Incomplete });
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn judge(&self, kube: &Kube, seed: &Kube) -> Result<(Verdict, Counts), Failure> {
        let mut nodes: Vec<Node> = kube.list(NODES, &ListParams::default()).await?;
        nodes.retain(health::is_managed);
        if let Some(expected) = self.expect {
            return Ok((health::of_expected(&nodes, expected), health::count(&nodes, expected)));
        }
        let deployments = seed.all(DEPLOYMENTS.within(self.machines.namespace())).await?;
        let counts = health::count(&nodes, health::desired(&deployments));
        if deployments.is_empty() {
            return Ok((
                Verdict::unhealthy("no MachineDeployment was found; check --machine-namespace, or pass --expect N"),
                counts,
            ));
        }
        let adds_up = counts.ready == counts.desired && counts.registered == counts.desired;
        let machines = if adds_up { Vec::new() } else { seed.all(MACHINES.within(self.machines.namespace())).await? };
        Ok((health::of_machines(&nodes, &deployments, &machines), counts))
    }
}
