//! The command line: clap's structs, and the help.

mod applicable;
pub mod cluster;
pub mod common;
pub mod gardener;
mod help;
pub mod inside;
pub mod named;
pub mod nodes;
pub mod offline;
pub mod server;
pub mod sweep;
#[cfg(test)]
mod tests;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::input::options::Options;
use crate::model::error::Error;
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
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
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

impl Cli {
    /// Refuses common flags that do not go together, or not with this command.
    pub fn checked(self) -> Result<(Command, Options), Error> {
        let draws = matches!(
            self.command,
            Command::Cluster(_) | Command::Vpc(_) | Command::SecurityGroup(_) | Command::Resource(_)
        );
        let options = Options::from(self.common);
        options.check(draws, matches!(self.command, Command::List(_) | Command::Orphans(_)))?;
        Ok((self.command, options))
    }
}

fn command() -> clap::Command {
    help::arrange(applicable::hide_the_rest(Cli::command()))
}

pub fn parse(words: impl IntoIterator<Item = impl Into<std::ffi::OsString> + Clone>) -> Result<Cli, clap::Error> {
    let words: Vec<std::ffi::OsString> = words.into_iter().map(Into::into).collect();
    let is_short = words.iter().any(|word| word == "-h");
    let command = if is_short { command().mut_subcommands(help::shorten) } else { command() };
    let matches = command.try_get_matches_from(words)?;
    applicable::refuse_the_rest(&Cli::command(), &matches)?;
    Cli::from_arg_matches(&matches)
}

/// For the words that other tools use.
pub fn tip(error: &clap::Error) -> Option<&'static str> {
    let said = |kind| error.get(kind).map(ToString::to_string);
    if said(ContextKind::InvalidArg).is_some_and(|flag| ["--force", "-f", "--auto-approve"].contains(&flag.as_str())) {
        return Some("To go ahead without being asked, pass --yes.");
    }
    if said(ContextKind::InvalidSubcommand).is_some_and(|word| word == "version") {
        return Some("For the version, run `teardown --version`.");
    }
    (error.kind() == ErrorKind::InvalidSubcommand && said(ContextKind::SuggestedSubcommand).is_none())
        .then_some("To delete a cluster, run `teardown cluster NAME`.")
}
