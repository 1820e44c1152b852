//! `teardown nodes status` and `teardown nodes wait`.

use std::time::Duration;

use jiff::Timestamp;

use super::Machines;
use crate::commands::context::Context;
use crate::kube::gardener::{MACHINE_DEPLOYMENTS, MACHINES};
use crate::kube::{Kube, NODES};
use crate::model::error::{Error, Exit};
use crate::model::failure::{Class, Failure};
use crate::model::node::Node;
use crate::report::Report;
use crate::report::kubernetes::{self, Finding};
use crate::rules::node_health::{self, Counts, Health, Status, Thresholds};

const POLL: Duration = Duration::from_secs(2);

pub struct Request {
    pub expected: Option<usize>,
    pub thresholds: Thresholds,
    pub machines: Machines,
    pub waits: bool,
}

pub async fn run(context: &Context, kube: &Kube, request: Request) -> Result<Report, Error> {
    let (seed, mut finding) = (request.machines.connect(kube).await?, None);
    let outcome = context.limits.bound(request.watch(kube, &seed, &mut finding)).await;
    let late = if finding.is_none() { Exit::Failed } else { Exit::Incomplete };
    let command = if request.waits { "nodes wait" } else { "nodes status" };
    Ok(kubernetes::report(command, finding.as_ref(), outcome.unwrap_or_else(|cut| Err(cut.error(late)))))
}

impl Request {
    async fn watch(&self, kube: &Kube, seed: &Kube, latest: &mut Option<Finding>) -> Result<Exit, Error> {
        let mut progressing_since = None;
        loop {
            let (health, counts) = match self.judge(kube, seed).await {
                // An API server that was there may be restarting with its node.
                Err(failure) if self.waits && failure.class == Class::Transient && latest.is_some() => continue,
                judged => judged?,
            };
            let now = Timestamp::now();
            progressing_since = (health.status() == Status::Progressing).then(|| progressing_since.unwrap_or(now));
            let overdue = health.overdue(&self.thresholds, progressing_since.unwrap_or(now), now);
            let is_final = !self.waits || overdue.is_some() || health == Health::Ready;
            let finding = Finding::health(overdue.as_ref().unwrap_or(&health), counts);
            if !is_final && latest.as_ref().map(Finding::text) != Some(finding.text()) {
                tracing::info!("{}", finding.text().trim_end());
            }
            *latest = Some(finding);
            if is_final {
                return Ok(if health == Health::Ready { Exit::Clean } else { Exit::Incomplete });
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn judge(&self, kube: &Kube, seed: &Kube) -> Result<(Health, Counts), Failure> {
        let mut nodes: Vec<Node> = kube.all(NODES).await?;
        nodes.retain(node_health::is_managed);
        if let Some(expected) = self.expected {
            return Ok((node_health::of_expected(&nodes, expected), node_health::count(&nodes, expected)));
        }
        let deployments = seed.all(MACHINE_DEPLOYMENTS.within(&self.machines.namespace)).await?;
        let counts = node_health::count(&nodes, node_health::desired(&deployments));
        let adds_up = counts.ready == counts.desired && counts.registered == counts.desired;
        let machines = if adds_up || deployments.is_empty() {
            Vec::new()
        } else {
            seed.all(MACHINES.within(&self.machines.namespace)).await?
        };
        Ok((node_health::of_machines(&nodes, &deployments, &machines), counts))
    }
}
