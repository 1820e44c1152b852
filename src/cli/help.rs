//! Every command accepts every common flag. Its help shows only those that do something there.

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command};

const WHERE: &[&str] = &["region", "profile", "account", "role_arn", "external_id", "session_name"];
const KINDS: &[&str] = &["only", "skip"];
const ASKS: &[&str] = &["dry_run", "yes"];
const JUDGES: &[&str] = &["data"];
const DELETES: &[&str] = &["data", "disable_protection", "snapshot_volumes", "settle"];
const REPORTS: &[&str] =
    &["timeout", "output", "report", "metrics_file", "github_actions", "log_format", "verbose", "quiet"];

fn flags_of(path: &str) -> &'static [&'static [&'static str]] {
    match path {
        "cluster" | "vpc" | "resource" | "sweep" => &[WHERE, KINDS, ASKS, DELETES, REPORTS],
        "security-group" => &[WHERE, KINDS, ASKS, &["settle"], REPORTS],
        "verify" | "explain" => &[WHERE, KINDS, JUDGES, REPORTS],
        "list" => &[WHERE, KINDS, REPORTS],
        "expire" | "keep" => &[WHERE, KINDS, ASKS, REPORTS],
        "gardener delete" => &[WHERE, KINDS, ASKS, JUDGES, REPORTS],
        "nodes reap" => &[WHERE, &["dry_run", "disable_protection"], REPORTS],
        "nodes watch-spot" => &[&["dry_run"], REPORTS],
        "nodes status" | "nodes wait" | "gardener wait" => &[REPORTS],
        "iam-policy" => &[KINDS, &["region", "account", "data", "disable_protection", "snapshot_volumes"]],
        "kinds" => &[KINDS, &["output"]],
        "" | "nodes" | "gardener" | "completions" | "man" => &[],
        _ => &[ASKS, REPORTS],
    }
}

pub fn narrowed(root: Command) -> Command {
    let common: Vec<Arg> = root.get_arguments().filter(|arg| arg.is_global_set()).cloned().collect();
    narrow(root.mut_args(|arg| arg.hide(true)), "", &common)
}

/// A command's own copy of a global flag takes the place of its parent's.
fn narrow(command: Command, path: &str, common: &[Arg]) -> Command {
    command.mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        let applies = |arg: &Arg| flags_of(path.trim()).iter().any(|flags| flags.contains(&arg.get_id().as_str()));
        narrow(inner.args(common.iter().map(|arg| arg.clone().hide(!applies(arg)))), &path, common)
    })
}

/// For the words that other tools use.
pub fn tip(error: &clap::Error) -> Option<&'static str> {
    let said = |kind| error.get(kind).map(ToString::to_string);
    if said(ContextKind::InvalidArg).is_some_and(|flag| ["--force", "-f", "--auto-approve"].contains(&flag.as_str())) {
        return Some("To go ahead without being asked, pass --yes.");
    }
    (error.kind() == ErrorKind::InvalidSubcommand && said(ContextKind::SuggestedSubcommand).is_none())
        .then_some("To remove a cluster, run `teardown cluster NAME`.")
}
