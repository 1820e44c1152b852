//! `teardown nodes reap`.

use std::cell::RefCell;
use std::time::Duration;

use async_trait::async_trait;
use kube::api::ListParams;
use serde_json::json;

use super::Machines;
use crate::aws::kinds::instance;
use crate::cli::context::Context;
use crate::cli::kubernetes::{Report, Stop};
use crate::cli::parse;
use crate::discovery::{Depth, Discovery, TagCache};
use crate::engine::{Run, Setup};
use crate::failure::Failure;
use crate::kube::Kube;
use crate::kube::node::{NODES, Node};
use crate::kube::reap::{Cap, Reaper, Terminator};
use crate::limits::Limits;
use crate::outcome::{Ending, Outcome, Place, Problem, Summary};
use crate::report::progress::Display;
use crate::target::Selector;

const TERMINATION_LIMIT: Duration = Duration::from_secs(10 * 60);

/// Drain each node that has the Terminating condition, and remove its Machine or instance
#[derive(clap::Args)]
#[command(
    after_help = "It runs until it is stopped, or for --timeout if that is given.\n\nExamples:\n  teardown nodes reap --selector machine.openshift.io/interruptible-instance\n  teardown nodes reap --selector karpenter.sh/capacity-type=spot --max-unhealthy 40%"
)]
pub struct Args {
    /// Only nodes with these labels
    #[arg(long, short = 'l', value_name = "LABELS", default_value = "")]
    selector: String,
    /// Reap nothing while more of the selected nodes than this are terminating
    #[arg(long, value_name = "N|N%", default_value = "100%")]
    max_unhealthy: Cap,
    /// How long a drain may take; EC2 gives two minutes' notice
    #[arg(long, value_name = "DURATION", default_value = "90s", value_parser = parse::positive_duration)]
    drain_timeout: Duration,
    #[command(flatten)]
    machines: Machines,
}

impl Args {
    pub async fn run(self, context: &Context, kube: &Kube) -> Result<Ending, Problem> {
        let (machines, record, mut report) =
            (self.machines.connect(kube).await?, RefCell::default(), Report::new("nodes reap"));
        // A bad selector or a missing right is told at once, and not retried for ever.
        let check = context.limits.bound(kube.list::<Node>(NODES, &ListParams::default().labels(&self.selector))).await;
        if let Err(stop) = check.map_err(Stop::from).and_then(|listed| Ok(listed?)) {
            return Ok(report.deliver(context, Err(stop)));
        }
        let reaper = Reaper {
            kube,
            machines: &machines,
            machine_namespace: self.machines.namespace(),
            terminator: context,
            selector: &self.selector,
            cap: self.max_unhealthy,
            drain_timeout: self.drain_timeout,
            dry_run: context.common.dry_run,
            record: &record,
        };
        tracing::info!("watching for terminating nodes");
        let ending = context.serve(reaper.run()).await;
        let record = record.take();
        let in_words = |result: &Result<String, Failure>| result.clone().unwrap_or_else(|failure| failure.to_string());
        report.lines = record.iter().map(|(node, result)| format!("{node}: {}", in_words(result))).collect();
        report.fields["nodes"] = record
            .iter()
            .map(|(node, result)| json!({"node": node, "done": result.is_ok(), "detail": in_words(result)}))
            .collect();
        Ok(report.deliver(
            context,
            Ok(if record.values().any(Result::is_err) { ending.max(Ending::Incomplete) } else { ending }),
        ))
    }
}

/// Through the engine, so that keep and protection hold here too.
#[async_trait(?Send)]
impl Terminator for Context {
    async fn terminate(&self, zone: &str, id: &str) -> crate::failure::Result<()> {
        let in_zone = zone
            .split_inclusive(|letter: char| letter.is_ascii_digit())
            .next()
            .and_then(|region| parse::region(region).ok());
        let context = Self {
            limits: Limits::new(TERMINATION_LIMIT, self.limits.interrupt.clone()),
            common: self.common.clone(),
            started: self.started,
        };
        let terminating = async {
            let session = context
                .connect(&mut Place { region: in_zone.or(self.common.region.first().cloned()), ..Place::default() })
                .await?;
            let (aws, cache) = (session.region(session.home_region()), TagCache::default());
            let target = context.target(Selector::Resources(vec![(&instance::KIND, id.to_owned())]));
            let discovery = Discovery::of(&aws, &target, &cache);
            let run = Run::plan(
                Setup { cloud: &aws, looker: &discovery, settle: Duration::ZERO },
                target,
                Depth::Full,
                &context.limits,
            )
            .await?;
            Ok::<_, Summary>(
                run.execute(&context.limits, &Display::start(false, true, "terminating an instance")).await,
            )
        };
        let summary = terminating.await.unwrap_or_else(|summary| summary);
        let stays = summary
            .items
            .iter()
            .find(|item| item.resource.id == id && (item.outcome.is_left() || item.outcome == Outcome::Kept));
        match summary
            .errors
            .first()
            .map(ToString::to_string)
            .or(stays.map(|item| item.reason.clone().unwrap_or_default()))
        {
            Some(cause) => Err(Failure::fatal("teardown", "InstanceStays", format!("{id}: {cause}"))),
            None => Ok(()),
        }
    }
}
