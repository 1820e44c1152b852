//! The arguments of `teardown nodes`.

use std::path::PathBuf;
use std::time::Duration;

use super::server::Server;
use crate::input::parse;
use crate::input::values::Cap;

/// Drain nodes, handle spot interruptions, and judge node health
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown nodes status --expect 3\n  teardown nodes drain node-1 --yes")]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub server: Server,
}

#[derive(clap::Subcommand)]
pub enum Command {
    WatchSpot(WatchSpot),
    Reap(Reap),
    Drain(Drain),
    /// Say whether the cluster has the nodes that it should: True, False or Progressing
    #[command(
        after_help = "Examples:\n  teardown nodes status --expect 3\n  teardown nodes status --machine-kubeconfig seed.yaml \\\n    --machine-namespace shoot--team--dev"
    )]
    Status(Status),
    /// Wait until `nodes status` is True
    #[command(after_help = "Examples:\n  teardown nodes wait --expect 3 --timeout 10m")]
    Wait(Status),
}

/// Where the Machines are.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Machines {
    /// The cluster that holds the Machines, if it is another
    #[arg(long, value_name = "FILE")]
    pub machine_kubeconfig: Option<PathBuf>,
    /// That kubeconfig's context
    #[arg(long, value_name = "NAME", requires = "machine_kubeconfig")]
    pub machine_context: Option<String>,
    /// The Machines' namespace; for Gardener, the Shoot's technical id
    #[arg(long, short = 'n', visible_alias = "namespace", value_name = "NAME", value_parser = parse::object_name)]
    pub machine_namespace: Option<String>,
}

/// On a node: watch for a spot interruption, and set the node's Terminating condition
#[derive(clap::Args)]
#[command(
    after_help = "It runs until it is stopped, or for --timeout if that is given.\n\nExamples:\n  teardown nodes watch-spot --node node-1"
)]
pub struct WatchSpot {
    /// This node's name
    #[arg(long, value_name = "NAME", value_parser = parse::object_name)]
    pub node: String,
    /// How often to ask the instance metadata service
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = parse::positive_duration)]
    pub poll_interval: Duration,
}

/// Drain each node that has the Terminating condition, and remove its Machine or instance
#[derive(clap::Args)]
#[command(
    after_help = "It runs until it is stopped, or for --timeout if that is given.\n\nExamples:\n  teardown nodes reap --selector machine.openshift.io/interruptible-instance\n  teardown nodes reap --selector karpenter.sh/capacity-type=spot \\\n    --max-unhealthy 40%"
)]
pub struct Reap {
    /// Only nodes with these labels
    #[arg(long, short = 'l', value_name = "LABELS", default_value = "")]
    pub selector: String,
    /// Reap nothing while more of the selected nodes than this are terminating
    #[arg(long, value_name = "N|N%", default_value = "100%")]
    pub max_unhealthy: Cap,
    /// How long a drain may take; EC2 gives two minutes' notice
    #[arg(long, value_name = "DURATION", default_value = "90s", value_parser = parse::positive_duration)]
    pub drain_timeout: Duration,
    #[command(flatten)]
    pub machines: Machines,
}

/// Cordon a node and evict its pods, within their disruption budgets
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown nodes drain node-1 --dry-run\n  teardown nodes drain node-1 --delete-emptydir-data --timeout 10m --yes"
)]
pub struct Drain {
    /// The node's name
    #[arg(value_parser = parse::object_name)]
    pub node: String,
    /// Also evict pods that no controller would make again
    #[arg(long)]
    pub force: bool,
    /// Also evict pods that have emptyDir data
    #[arg(long)]
    pub delete_emptydir_data: bool,
    /// Cap each pod's grace period
    #[arg(long, value_name = "DURATION", value_parser = parse::positive_duration)]
    pub grace_period: Option<Duration>,
}

#[derive(clap::Args)]
pub struct Status {
    /// The number of nodes, for a cluster without a machine controller
    #[arg(long, value_name = "N")]
    pub expect: Option<usize>,
    /// How long machines may take to become ready nodes
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse::duration)]
    pub scale_up_threshold: Duration,
    /// How long nodes may take to drain
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = parse::duration)]
    pub scale_down_threshold: Duration,
    #[command(flatten)]
    pub machines: Machines,
}
