//! From the arguments of `teardown nodes` to its commands.

use crate::cli::nodes::{Args, Command, Drain, Machines, Reap, Status};
use crate::commands::context::Context;
use crate::commands::nodes::{self, drain, reap, status, watch_spot};
use crate::kube::{Access, Kube};
use crate::model::error::Error;
use crate::report::Report;
use crate::rules::eviction::Options;
use crate::rules::node_health::Thresholds;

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
