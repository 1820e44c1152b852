//! `teardown gardener`.

mod delete;
mod edits;
mod wait;

use serde_json::Value;

use super::context::Context;
use super::kubernetes::{Report, Server, Stop};
use super::parse;
use crate::kube::gardener::SHOOTS;
use crate::kube::{Collection, Kube};
use crate::outcome::{Ending, Problem};

/// Undo what a test did to Gardener's CloudProfiles and Shoots
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown gardener clean-profile aws --image gardenlinux:0.0.1 --yes\n  teardown gardener delete dev --namespace garden-team --yes"
)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    server: Server,
    /// The project's namespace; else the context's
    #[arg(long, short, global = true, value_name = "NAME", value_parser = parse::object_name)]
    namespace: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    CleanProfile(edits::CleanProfile),
    SetVersion(edits::SetVersion),
    SetShoot(edits::SetShoot),
    Maintain(edits::Maintain),
    Wait(wait::Args),
    Delete(delete::Args),
}

struct Garden {
    context: Context,
    kube: Kube,
    namespace: String,
    report: Report,
}

impl Garden {
    fn shoots(&self) -> Collection<'_> {
        SHOOTS.within(&self.namespace)
    }

    fn missing(&self, what: &str) -> Stop {
        Stop(
            Ending::Failed,
            Problem::new(
                "NotFound",
                format!("{} has no {what}", self.kube.server),
                "check the name, --namespace and --context",
            ),
        )
    }

    async fn shoot(&self, name: &str) -> Result<Value, Stop> {
        let found = self.context.limits.bound(self.kube.get(self.shoots(), name)).await??;
        found.ok_or_else(|| self.missing(&format!("Shoot {}/{name}", self.namespace)))
    }
}

impl Args {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let kube = self.server.connect().await?;
        let namespace = self.namespace.unwrap_or_else(|| kube.namespace.clone());
        let mut garden = Garden { context, kube, namespace, report: Report::new("gardener") };
        let (command, outcome) = match self.command {
            Command::CleanProfile(args) => ("gardener clean-profile", args.run(&mut garden).await),
            Command::SetVersion(args) => ("gardener set-version", args.run(&mut garden).await),
            Command::SetShoot(args) => ("gardener set-shoot", args.run(&mut garden).await),
            Command::Maintain(args) => ("gardener maintain", args.run(&mut garden).await),
            Command::Wait(args) => ("gardener wait", args.run(&mut garden).await),
            Command::Delete(args) => match args.run(&mut garden).await {
                Ok(Some(verification)) => return Ok(verification.run(garden.context).await),
                other => ("gardener delete", other.map(|_| Ending::DryRun)),
            },
        };
        Ok(Report { command, ..garden.report }.deliver(&garden.context, outcome))
    }
}
