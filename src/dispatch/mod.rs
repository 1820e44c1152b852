//! Starts the process, and hands the parsed arguments to their command.

mod cluster;
mod gardener;
mod nodes;

use std::process::ExitCode;

use crate::aws::policy::Job;
use crate::cli::cluster::Guards;
use crate::cli::common::LogFormat;
use crate::cli::offline::IamPolicy;
use crate::cli::server::Server;
use crate::cli::sweep::Sort;
use crate::cli::{self, Cli, Command};
use crate::commands;
use crate::commands::context::Context;
use crate::commands::deliver::{deliver, print};
use crate::commands::list::Order;
use crate::commands::offline::PolicyRequest;
use crate::input::sweep::Settings;
use crate::kube::Access;
use crate::model::error::{Error, Exit};
use crate::report;
use crate::runtime::limits::Interrupt;

/// Runs the `teardown` command with this process's arguments.
pub fn main() -> ExitCode {
    crate::kube::proxy::restart_with_tidy_variables();
    let cli = match cli::parse(std::env::args_os()) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            if let Some(tip) = cli::tip(&error) {
                report::print_aside(&format!("{tip}\n"));
            }
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    report::progress::start_logging(cli.common.verbose, cli.common.quiet, cli.common.log_format == LogFormat::Json);
    // The work runs on this thread. The one worker serves connections and signals, however busy it is.
    let exit = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .map_err(|error| Error::refused("NoRuntime", error.to_string(), "check the process's limits"));
    let exit = exit.and_then(|runtime| {
        let exit = runtime.block_on(dispatch(cli));
        // A prompt may still be reading.
        runtime.shutdown_background();
        exit
    });
    ExitCode::from(
        exit.unwrap_or_else(|usage| {
            report::print_error(&usage);
            usage.exit
        })
        .code(),
    )
}

fn one<T>(plain: Option<T>, flagged: Option<T>) -> Result<T, Error> {
    plain.or(flagged).ok_or_else(|| Error::usage("no id is given", "give one"))
}

/// An `Err` is wrong usage.
async fn dispatch(cli: Cli) -> Result<Exit, Error> {
    let (command, options) = cli.checked()?;
    let context = &mut Context::new(options, Interrupt::on_signals());
    let report = match command {
        Command::Cluster(args) => args.dispatch(context).await?,
        Command::Vpc(args) => commands::named::vpc(context, one(args.name, args.id)?, args.guards.try_into()?).await?,
        Command::SecurityGroup(args) => {
            commands::named::security_group(
                context,
                one(args.name, args.id)?,
                args.cluster,
                args.vpc,
                args.guards.try_into()?,
            )
            .await?
        }
        Command::Resource(args) => {
            commands::named::resources(context, args.resources, args.with_plumbing, args.guards.try_into()?).await?
        }
        Command::Verify(args) => commands::cluster::verify(context, args.which.into(), args.strict).await?,
        Command::Explain(args) => {
            let which = commands::cluster::Which { names: args.cluster, vpcs: args.vpc, also_tagged: args.also_tagged };
            commands::explain::explain(context, which, args.resource).await?
        }
        Command::List(mut args) => {
            let config = args.policy.config.take();
            let settings = Settings { guards: Guards::of_the_environment()?, ..args.policy.into() };
            commands::list::list(context, settings, config.as_deref(), args.sort.map(Into::into)).await?
        }
        Command::Keep(args) => commands::tagging::keep(context, args.which.into(), args.remove).await?,
        Command::Sweep(mut args) => {
            let config = args.policy.config.take();
            let settings = Settings { guards: Guards::of_the_environment()?, ..(*args).into() };
            commands::sweep::sweep(context, settings, config.as_deref()).await?
        }
        Command::Orphans(args) => commands::orphans::orphans(context, args.extent.into()).await,
        Command::Expire(args) => args.dispatch(context).await?,
        Command::Nodes(args) => args.dispatch(context).await?,
        Command::Gardener(args) => args.dispatch(context).await?,
        Command::IamPolicy(args) => {
            let policy = commands::offline::iam_policy(&mut context.options, args.into())?;
            return Ok(print(context, policy).await);
        }
        Command::Kinds(args) => commands::offline::kinds(&context.options, args.markdown),
        Command::Completions(args) => return Ok(print(context, args.run()).await),
        Command::Man(args) => return args.run().map(|()| Exit::Clean),
    };
    Ok(deliver(context, &report).await)
}

impl From<IamPolicy> for PolicyRequest {
    fn from(args: IamPolicy) -> Self {
        let jobs = [
            (args.read_only, Job::Read),
            (args.owner, Job::Owner),
            (args.controller_leftovers, Job::ControllerLeftovers),
        ];
        Self {
            job: jobs.into_iter().find(|(is_given, _)| *is_given).map_or(Job::Remove, |(_, job)| job),
            least: args.least || args.owner || args.controller_leftovers,
            lifts_keep: args.lift_keep,
            part: args.part,
            config: args.config,
        }
    }
}

impl From<Sort> for Order {
    fn from(sort: Sort) -> Self {
        match sort {
            Sort::Cost => Self::Cost,
            Sort::Age => Self::Age,
            Sort::Name => Self::Name,
        }
    }
}

impl From<Server> for Access {
    fn from(server: Server) -> Self {
        Self { kubeconfig: server.kubeconfig, context: server.context }
    }
}
