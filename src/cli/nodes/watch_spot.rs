//! `teardown nodes watch-spot`.

use std::time::Duration;

use serde_json::json;
use tokio::time::{MissedTickBehavior, interval};

use crate::cli::context::Context;
use crate::cli::kubernetes::Report;
use crate::cli::parse;
use crate::kube::Kube;
use crate::kube::spot::{self, Metadata};
use crate::outcome::{Ending, Problem};
use crate::retry::Patience;
use crate::words::inert;

const ENDPOINT_VARIABLE: &str = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
const LINK_LOCAL_ENDPOINT: &str = "http://169.254.169.254";

/// On a node: watch for a spot interruption, and set the node's Terminating condition
#[derive(clap::Args)]
#[command(
    after_help = "It runs until it is stopped, or for --timeout if that is given.\n\nExamples:\n  teardown nodes watch-spot --node node-1"
)]
pub struct Args {
    /// This node's name
    #[arg(long, value_name = "NAME", value_parser = parse::object_name)]
    node: String,
    /// How often to ask the instance metadata service
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = parse::positive_duration)]
    poll_interval: Duration,
}

impl Args {
    pub async fn run(self, context: &Context, kube: &Kube) -> Result<Ending, Problem> {
        let disabled = std::env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("true"));
        let endpoint = std::env::var(ENDPOINT_VARIABLE)
            .ok()
            .filter(|url| !url.is_empty())
            .or((!disabled).then(|| LINK_LOCAL_ENDPOINT.to_owned()));
        let endpoint = endpoint.ok_or_else(|| {
            Problem::usage("AWS_EC2_METADATA_DISABLED is set", format!("unset it, or set {ENDPOINT_VARIABLE}"))
        })?;
        let mut metadata = Metadata::new(&endpoint)
            .map_err(|error| Problem::usage(error.to_string(), format!("check {ENDPOINT_VARIABLE}")))?;
        let kube = Kube { patience: Patience::SHORT, ..kube.clone() };
        let (mut marked, mut notice) = (false, None);
        let watching = async {
            let mut ticks = interval(self.poll_interval);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            tracing::info!("watching for an interruption of node {}", self.node);
            while !marked {
                ticks.tick().await;
                match metadata.notice().await {
                    Ok(found) => notice = found.or(notice.take()),
                    Err(cause) => tracing::warn!("cannot read the instance metadata: {}", inert(&cause)),
                }
                let Some(notice) = &notice else { continue };
                match if context.common.dry_run { Ok(()) } else { spot::mark(&kube, &self.node, notice).await } {
                    Ok(()) => marked = true,
                    Err(failure) => {
                        tracing::warn!("cannot mark the node, and will try again: {}", inert(&failure.to_string()))
                    }
                }
            }
            tracing::info!(
                "node {} is interrupted, and {} marked",
                self.node,
                if context.common.dry_run { "would be" } else { "is" }
            );
            // A DaemonSet would only start it again.
            std::future::pending::<()>().await;
        };
        let ending = context.serve(watching).await;
        let report = Report {
            fields: json!({"node": self.node, "interrupted": notice.is_some()}),
            ..Report::new("nodes watch-spot")
        };
        Ok(report
            .deliver(context, Ok(if notice.is_some() && !marked { ending.max(Ending::Incomplete) } else { ending })))
    }
}
