//! The command line: one small file a command.

mod cluster;
mod common;
mod confirm;
mod context;
mod expire;
mod explain;
mod gardener;
mod guards;
mod inside;
mod kubernetes;
mod list;
mod nodes;
mod offline;
mod parse;
mod reach;
mod remove;
mod sweep;
mod targets;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};

use crate::limits::Interrupt;
use crate::outcome::{Ending, Problem};
use crate::report;
use common::Common;
use context::Context;

const EXIT_CODES: &str = "Exit codes:
  0    verified gone, nothing there, or a dry run
  1    could not look
  2    wrong usage, ambiguous or not confirmed; nothing was changed
  3    something is left
  130  interrupted (143 for SIGTERM)";

/// Remove everything a Kubernetes cluster has in AWS, whoever made it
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
    Cluster(Box<cluster::Args>),
    Vpc(targets::Vpc),
    SecurityGroup(targets::SecurityGroup),
    Resource(targets::Resources),
    Verify(targets::Verify),
    Explain(explain::Args),
    List(list::Args),
    Sweep(Box<sweep::Args>),
    Expire(expire::Args),
    Nodes(Box<nodes::Args>),
    Gardener(Box<gardener::Args>),
    IamPolicy(offline::IamPolicy),
    Kinds(offline::Kinds),
    Completions(offline::Completions),
    Man(offline::Man),
}

/// Runs the `teardown` command with this process's arguments.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    report::progress::start_logging(
        cli.common.verbose,
        cli.common.quiet,
        cli.common.log_format == common::LogFormat::Json,
    );
    // The work runs on this thread. The one worker serves connections and signals, however busy it is.
    let ending = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .map_err(|error| Problem::new("NoRuntime", error.to_string(), "check the process's limits"));
    let ending = ending.and_then(|runtime| {
        let ending = runtime.block_on(dispatch(cli));
        // A prompt may still be reading.
        runtime.shutdown_background();
        ending
    });
    ExitCode::from(
        ending
            .unwrap_or_else(|usage| {
                report::print_problem(&usage);
                Ending::Refused
            })
            .exit_code(),
    )
}

/// An `Err` is wrong usage.
async fn dispatch(cli: Cli) -> Result<Ending, Problem> {
    let draws =
        matches!(cli.command, Command::Cluster(_) | Command::Vpc(_) | Command::SecurityGroup(_) | Command::Resource(_));
    cli.common.check(draws)?;
    let context = Context::new(cli.common, listen_for_signals());
    match cli.command {
        Command::Cluster(args) => args.run(context).await,
        Command::Vpc(args) => args.run(context).await,
        Command::SecurityGroup(args) => args.run(context).await,
        Command::Resource(args) => args.run(context).await,
        Command::Verify(args) => args.run(context).await,
        Command::Explain(args) => args.run(context).await,
        Command::List(args) => args.run(context).await,
        Command::Sweep(args) => args.run(context).await,
        Command::Expire(args) => args.run(context).await,
        Command::Nodes(args) => args.run(context).await,
        Command::Gardener(args) => args.run(context).await,
        Command::IamPolicy(args) => args.run(&context),
        Command::Kinds(args) => args.run(&context),
        Command::Completions(args) => args.run(),
        Command::Man(args) => args.run(),
    }
}

/// The first signal ends the run with its report, and the second ends the process.
fn listen_for_signals() -> Interrupt {
    let interrupt = Interrupt::default();
    if let (Ok(mut sigint), Ok(mut sigterm)) = (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
        let interrupt = interrupt.clone();
        tokio::spawn(async move {
            let mut next = async || tokio::select! { _ = sigint.recv() => 130, _ = sigterm.recv() => 143 };
            interrupt.raise(next().await);
            std::process::exit(next().await.into());
        });
    }
    interrupt
}
