//! `teardown nodes watch-spot`.

use std::time::Duration;

use tokio::time::{MissedTickBehavior, interval};

use crate::commands::context::Context;
use crate::kube::Kube;
use crate::kube::spot::{self, Metadata, Notice};
use crate::model::error::{Error, Exit};
use crate::report::Report;
use crate::report::kubernetes::{self, Finding};
use crate::report::words::inert;

const ENDPOINT_VARIABLE: &str = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
const LINK_LOCAL_ENDPOINT: &str = "http://169.254.169.254";

pub async fn run(context: &Context, kube: &Kube, node: &str, poll_interval: Duration) -> Result<Report, Error> {
    let disabled = std::env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("true"));
    let endpoint = std::env::var(ENDPOINT_VARIABLE)
        .ok()
        .filter(|url| !url.is_empty())
        .or((!disabled).then(|| LINK_LOCAL_ENDPOINT.to_owned()));
    let endpoint = endpoint.ok_or_else(|| {
        Error::usage("AWS_EC2_METADATA_DISABLED is set", format!("unset it, or set {ENDPOINT_VARIABLE}"))
    })?;
    let mut metadata = Metadata::new(&endpoint)
        .map_err(|error| Error::usage(error.to_string(), format!("check {ENDPOINT_VARIABLE}")))?;
    let kube = kube.impatient();
    let (mut marked, mut notice) = (false, None);
    let watching = async {
        let mut ticks = interval(poll_interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        tracing::info!("watching for an interruption of node {}", node);
        // A stopped instance comes back, with this process or a new one, and then has no notice.
        let mut may_be_stale = true;
        loop {
            ticks.tick().await;
            match metadata.notice().await {
                Ok(None) if marked || notice.is_none() => {
                    if may_be_stale && !context.options.dry_run {
                        may_be_stale = spot::clear(&kube, node).await.is_err();
                    }
                    if !notice.as_ref().is_some_and(Notice::terminates) {
                        (marked, notice) = (false, None);
                    }
                }
                Ok(found) => notice = found.or(notice.take()),
                Err(cause) => tracing::warn!("cannot read the instance metadata: {}", inert(&cause)),
            }
            let Some(notice) = notice.as_ref().filter(|_| !marked) else { continue };
            match if context.options.dry_run { Ok(()) } else { spot::mark(&kube, node, notice).await } {
                Ok(()) => {
                    (marked, may_be_stale) = (true, true);
                    tracing::info!(
                        "node {} is interrupted, and {} marked",
                        node,
                        if context.options.dry_run { "would be" } else { "is" }
                    );
                }
                Err(failure) => {
                    tracing::warn!("cannot mark the node, and will try again: {}", inert(&failure.to_string()))
                }
            }
        }
    };
    let exit = context.serve(watching).await;
    let exit = if notice.is_some() && !marked { exit.max(Exit::Incomplete) } else { exit };
    let finding = Finding::Spot { node: node.to_owned(), interrupted: notice.is_some() };
    Ok(kubernetes::report("nodes watch-spot", Some(&finding), Ok(exit)))
}
