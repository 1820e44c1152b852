//! The arguments of `teardown nodes`.

use std::path::PathBuf;
use std::time::Duration;

use super::server::Server;
use crate::commands::context::Context;
use crate::commands::nodes::{self, drain, reap, status, watch_spot};
use crate::commands::parse;
use crate::kube::reap::Cap;
use crate::kube::{Access, Kube};
use crate::model::error::Error;
use crate::report::Report;
use crate::rules::eviction::Options;
use crate::rules::node_health::Thresholds;

/// Drain nodes, handle spot interruptions, and judge node health
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown nodes status --expect 3\n  teardown nodes drain node-1 --yes")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    server: Server,
}

#[derive(clap::Subcommand)]
enum Command {
    WatchSpot(WatchSpot),
    Reap(Reap),
    Drain(Drain),
    /// Say whether the cluster has the nodes that it should: True, False or Progressing
    #[command(
        after_help = "Examples:\n  teardown nodes status --expect 3\n  teardown nodes status --machine-kubeconfig seed.yaml --machine-namespace shoot--team--dev"
    )]
    Status(Status),
    /// Wait until `nodes status` is True
    #[command(after_help = "Examples:\n  teardown nodes wait --expect 3 --timeout 10m")]
    Wait(Status),
}

/// Where the Machines are.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Machines {
    /// The cluster that holds the Machines, if it is another
    #[arg(long, value_name = "FILE")]
    machine_kubeconfig: Option<PathBuf>,
    /// That kubeconfig's context
    #[arg(long, value_name = "NAME", requires = "machine_kubeconfig")]
    machine_context: Option<String>,
    /// The Machines' namespace; for Gardener, the Shoot's technical id
    #[arg(long, short = 'n', visible_alias = "namespace", value_name = "NAME", value_parser = parse::object_name)]
    machine_namespace: Option<String>,
}

impl From<Machines> for nodes::Machines {
    fn from(args: Machines) -> Self {
        Self {
            access: args
                .machine_kubeconfig
                .map(|path| Access { kubeconfig: Some(path), context: args.machine_context }),
            namespace: args.machine_namespace.unwrap_or_default(),
        }
    }
}

/// On a node: watch for a spot interruption, and set the node's Terminating condition
#[derive(clap::Args)]
#[command(
    after_help = "It runs until it is stopped, or for --timeout if that is given.\n\nExamples:\n  teardown nodes watch-spot --node node-1"
)]
struct WatchSpot {
    /// This node's name
    #[arg(long, value_name = "NAME", value_parser = parse::object_name)]
    node: String,
    /// How often to ask the instance metadata service
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = parse::positive_duration)]
    poll_interval: Duration,
}

/// Drain each node that has the Terminating condition, and remove its Machine or instance
#[derive(clap::Args)]
#[command(
    after_help = "It runs until it is stopped, or for --timeout if that is given.\n\nExamples:\n  teardown nodes reap --selector machine.openshift.io/interruptible-instance\n  teardown nodes reap --selector karpenter.sh/capacity-type=spot --max-unhealthy 40%"
)]
struct Reap {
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

/// Cordon a node and evict its pods, within their disruption budgets
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown nodes drain node-1 --dry-run\n  teardown nodes drain node-1 --delete-emptydir-data --timeout 10m --yes"
)]
struct Drain {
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
    grace_period: Option<Duration>,
}

#[derive(clap::Args)]
struct Status {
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

impl Status {
    fn request(self, waits: bool) -> status::Request {
        let thresholds = Thresholds { scale_up: self.scale_up_threshold, scale_down: self.scale_down_threshold };
        status::Request { expected: self.expect, thresholds, machines: self.machines.into(), waits }
    }
}

impl Args {
    pub async fn dispatch(self, context: &mut Context) -> Result<Report, Error> {
        let kube = Kube::connect(&self.server.into()).await?;
        match self.command {
            Command::WatchSpot(args) => watch_spot::run(context, &kube, &args.node, args.poll_interval).await,
            Command::Reap(Reap { selector, max_unhealthy: cap, drain_timeout, machines }) => {
                reap::run(context, &kube, reap::Request { selector, cap, drain_timeout, machines: machines.into() })
                    .await
            }
            Command::Drain(Drain { node, force, delete_emptydir_data, grace_period: longest_grace }) => Ok(drain::run(
                context,
                &kube,
                &node,
                Options { force, delete_emptydir_data, longest_grace, ignores_budgets: false },
            )
            .await),
            Command::Status(args) => status::run(context, &kube, args.request(false)).await,
            Command::Wait(args) => status::run(context, &kube, args.request(true)).await,
        }
    }
}
