//! The command line: clap's structs, and the dispatch.

mod applicable;
mod cluster;
mod common;
mod gardener;
mod help;
mod inside;
mod named;
mod nodes;
mod offline;
mod server;
mod sweep;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands;
use crate::commands::context::Context;
use crate::commands::deliver::{deliver, print};
use crate::commands::options::Options;
use crate::model::error::{Error, Exit};
use crate::report;
use crate::runtime::limits::Interrupt;
use common::Common;

const EXIT_CODES: &str = "Exit codes:
  0    verified gone, nothing there, or a dry run
  1    could not read AWS, or could not deliver a notice
  2    wrong usage, ambiguous or not confirmed; nothing was changed
  3    something is left
  130  interrupted (143 for SIGTERM, 129 for SIGHUP)";

/// Delete everything a Kubernetes cluster has in AWS, whoever made it
#[derive(Parser)]
#[command(name = "teardown", version, max_term_width = 110, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Cluster(Box<cluster::Cluster>),
    Vpc(named::Vpc),
    SecurityGroup(named::SecurityGroup),
    Resource(named::Resources),
    Verify(cluster::Verify),
    Explain(cluster::Explain),
    List(Box<sweep::List>),
    Orphans(sweep::Orphans),
    Sweep(Box<sweep::Sweep>),
    Expire(cluster::Expire),
    Keep(cluster::Keep),
    Nodes(Box<nodes::Args>),
    Gardener(Box<gardener::Args>),
    IamPolicy(offline::IamPolicy),
    Kinds(offline::Kinds),
    Completions(offline::Completions),
    Man(offline::Man),
}

fn command() -> clap::Command {
    help::arrange(applicable::hide_the_rest(Cli::command()))
}

fn parse(words: impl IntoIterator<Item = impl Into<std::ffi::OsString> + Clone>) -> Result<Cli, clap::Error> {
    let matches = command().try_get_matches_from(words)?;
    applicable::refuse_the_rest(&Cli::command(), &matches)?;
    Cli::from_arg_matches(&matches)
}

/// For the words that other tools use.
fn tip(error: &clap::Error) -> Option<&'static str> {
    let said = |kind| error.get(kind).map(ToString::to_string);
    if said(ContextKind::InvalidArg).is_some_and(|flag| ["--force", "-f", "--auto-approve"].contains(&flag.as_str())) {
        return Some("To go ahead without being asked, pass --yes.");
    }
    (error.kind() == ErrorKind::InvalidSubcommand && said(ContextKind::SuggestedSubcommand).is_none())
        .then_some("To delete a cluster, run `teardown cluster NAME`.")
}

/// Runs the `teardown` command with this process's arguments.
pub fn main() -> ExitCode {
    crate::kube::proxy::restart_with_tidy_variables();
    let cli = match parse(std::env::args_os()) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            if let Some(tip) = tip(&error) {
                report::print_aside(&format!("{tip}\n"));
            }
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    report::progress::start_logging(
        cli.common.verbose,
        cli.common.quiet,
        cli.common.log_format == common::LogFormat::Json,
    );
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
    let draws =
        matches!(cli.command, Command::Cluster(_) | Command::Vpc(_) | Command::SecurityGroup(_) | Command::Resource(_));
    let options = Options::from(cli.common);
    options.check(draws, matches!(cli.command, Command::List(_) | Command::Orphans(_)))?;
    let context = &mut Context::new(options, Interrupt::on_signals());
    let report = match cli.command {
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
            commands::list::list(context, args.policy.into(), config.as_deref(), args.sort.map(Into::into)).await?
        }
        Command::Keep(args) => commands::tagging::keep(context, args.which.into(), args.remove).await?,
        Command::Sweep(mut args) => {
            let config = args.policy.config.take();
            commands::sweep::sweep(context, (*args).into(), config.as_deref()).await?
        }
        Command::Orphans(args) => commands::orphans::orphans(context, args.extent.into()).await,
        Command::Expire(args) => args.dispatch(context).await?,
        Command::Nodes(args) => args.dispatch(context).await?,
        Command::Gardener(args) => args.dispatch(context).await?,
        Command::IamPolicy(args) => {
            if let Some(path) = &args.config {
                commands::sweep::config::fill_in(path, &mut Default::default(), &mut context.options)?;
            }
            let request =
                commands::offline::PolicyRequest { read_only: args.read_only, least: args.least, part: args.part };
            return Ok(print(context, commands::offline::iam_policy(&context.options, request)?).await);
        }
        Command::Kinds(args) => commands::offline::kinds(&context.options, args.markdown),
        Command::Completions(args) => return Ok(print(context, args.run()).await),
        Command::Man(args) => return args.run().map(|()| Exit::Clean),
    };
    Ok(deliver(context, &report).await)
}
