//! `teardown nodes`.

mod drain;
mod reap;
mod status;
mod watch_spot;

use std::path::PathBuf;

use super::context::Context;
use super::kubernetes::Server;
use super::parse;
use crate::kube::{Access, Kube};
use crate::outcome::{Ending, Problem};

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
    WatchSpot(watch_spot::Args),
    Reap(reap::Args),
    Drain(drain::Args),
    /// Say whether the cluster has the nodes that it should: True, False or Progressing
    #[command(
        after_help = "Examples:\n  teardown nodes status --expect 3\n  teardown nodes status --machine-kubeconfig seed.yaml --machine-namespace shoot--team--dev"
    )]
    Status(status::Args),
    /// Wait until `nodes status` is True
    #[command(after_help = "Examples:\n  teardown nodes wait --expect 3 --timeout 10m")]
    Wait(status::Args),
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

impl Machines {
    async fn connect(&self, own: &Kube) -> Result<Kube, Problem> {
        match self.machine_kubeconfig.clone() {
            Some(path) => {
                Kube::connect(&Access { kubeconfig: Some(path), context: self.machine_context.clone() }).await
            }
            None => Ok(own.clone()),
        }
    }

    fn namespace(&self) -> &str {
        self.machine_namespace.as_deref().unwrap_or_default()
    }
}

impl Args {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let kube = self.server.connect().await?;
        match self.command {
            Command::WatchSpot(args) => args.run(&context, &kube).await,
            Command::Reap(args) => args.run(&context, &kube).await,
            Command::Drain(args) => Ok(args.run(context, &kube).await),
            Command::Status(args) => args.run(&context, &kube, false).await,
            Command::Wait(args) => args.run(&context, &kube, true).await,
        }
    }
}
