//! Which of the common flags each command takes. They are global, so that they may stand before the command too.

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};

const WHERE: &[&str] = &["region", "profile", "account", "role_arn", "external_id", "session_name"];
const KINDS: &[&str] = &["only", "skip", "exclude_region"];
const ASKS: &[&str] = &["dry_run", "yes"];
const JUDGES: &[&str] = &["data", "disable_protection", "snapshot_volumes"];
const DELETES: &[&str] = &["data", "disable_protection", "snapshot_volumes", "settle"];
const REPORTS: &[&str] =
    &["timeout", "output", "report", "metrics_file", "github_actions", "log_format", "verbose", "quiet"];

fn flags_of(path: &str) -> &'static [&'static [&'static str]] {
    match path {
        "cluster" | "vpc" | "resource" | "sweep" => &[WHERE, KINDS, ASKS, DELETES, REPORTS],
        "security-group" => &[WHERE, KINDS, ASKS, &["data", "settle"], REPORTS],
        "verify" | "explain" | "list" => &[WHERE, KINDS, JUDGES, REPORTS],
        "orphans" => &[WHERE, KINDS, REPORTS],
        "expire" | "keep" => &[WHERE, KINDS, ASKS, REPORTS],
        "gardener delete" => &[WHERE, KINDS, ASKS, JUDGES, REPORTS],
        "nodes reap" => &[WHERE, &["dry_run", "disable_protection"], REPORTS],
        "nodes watch-spot" => &[&["dry_run"], REPORTS],
        "nodes status" | "nodes wait" | "gardener wait" => &[REPORTS],
        "iam-policy" => &[&["only", "skip", "region", "account", "data", "disable_protection", "snapshot_volumes"]],
        "kinds" => &[&["only", "skip", "output"]],
        "" | "nodes" | "gardener" | "completions" | "man" => &[],
        _ => &[ASKS, REPORTS],
    }
}

fn applies(arg: &Arg, path: &str) -> bool {
    flags_of(path).iter().any(|flags| flags.contains(&arg.get_id().as_str()))
}

pub fn hide_the_rest(root: Command) -> Command {
    let common: Vec<Arg> = root.get_arguments().filter(|arg| arg.is_global_set()).cloned().collect();
    narrow(root.mut_args(|arg| arg.hide(true)), "", &common)
}

/// A command's own copy of a global flag takes the place of its parent's.
fn narrow(command: Command, path: &str, common: &[Arg]) -> Command {
    command.mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        let own = common.iter().map(|arg| worded_for(path.trim(), arg.clone()).hide(!applies(arg, path.trim())));
        narrow(inner.args(own), &path, common)
    })
}

/// The help of the flags whose meaning or values depend on the command.
fn worded_for(path: &str, arg: Arg) -> Arg {
    let help = match (arg.get_id().as_str(), path) {
        ("output", "cluster" | "vpc" | "security-group" | "resource") => {
            "text or json; or, for a dry run's graph, dot or mermaid"
        }
        ("output", "list" | "orphans") => "text, json or csv",
        ("output", _) => "text or json",
        ("data", "resource") => {
            "keep leaves data even if you name it. delete also takes the data in a stack or on an instance, and purge its backups"
        }
        ("data", "iam-policy") => "Allow what a run with keep, delete or purge needs",
        ("data", _) => {
            "keep, delete, or purge (backups too). Without it, volumes, buckets and other data stay, with exit 3"
        }
        ("region", "iam-policy") => "Allow changes only in this region, and to IAM and DNS; repeatable",
        ("account", "iam-policy") => "Allow calls only in this account",
        _ => return arg,
    };
    arg.help(help).hide_possible_values(true)
}

/// A flag that is accepted and ignored would let its user believe that it had an effect.
pub fn refuse_the_rest(root: &Command, matches: &ArgMatches) -> Result<(), clap::Error> {
    let chain: Vec<_> = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).collect();
    let path = Vec::from_iter(chain.iter().map(|(name, _)| *name)).join(" ");
    let is_given = |arg: &Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    match root.get_arguments().find(|arg| arg.is_global_set() && is_given(arg) && !applies(arg, &path)) {
        Some(arg) => {
            let flag = arg.get_long().unwrap_or_default();
            let message = format!("--{flag} has no effect on `teardown {path}`, so leave it out\n");
            Err(clap::Error::raw(ErrorKind::UnknownArgument, message))
        }
        None => Ok(()),
    }
}
