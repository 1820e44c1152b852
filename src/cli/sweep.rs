//! `teardown sweep`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::parser::ValueSource;
use clap::{CommandFactory, Parser};
use futures::future::join_all;
use globset::GlobMatcher;

use super::context::Context;
use super::reach::{Reach, Survey};
use super::{Cli, Command, confirm, parse};
use crate::outcome::{Ending, Problem};
use crate::report;
use crate::report::sweep::Entry;
use crate::sweep::policy::{Policy, Ruling};
use crate::sweep::{GitHub, Sweeper, Swept, config};
use crate::target::Selector;

/// Remove every cluster that has expired
#[derive(clap::Args)]
#[command(after_help = "Examples:
  teardown sweep --older-than 6h --match 'ci-*' --dry-run
  teardown sweep --older-than 6h --tag purpose=e2e --all-regions --data delete --yes -q
  teardown sweep --config teardown.toml --shard 0/4 --yes")]
pub struct Args {
    /// The age at which a cluster expires, unless its teardown:expires tag says otherwise
    #[arg(long, value_name = "DURATION", value_parser = parse::duration)]
    older_than: Option<Duration>,
    /// Only clusters with this tag on the control plane, the VPC or every instance; repeat to require more
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    tag: Vec<(String, String)>,
    /// Only clusters whose name matches; repeatable
    #[arg(long = "match", id = "match", value_name = "GLOB", value_parser = parse::glob)]
    matching: Vec<GlobMatcher>,
    /// Not clusters whose name matches; repeatable
    #[arg(long, value_name = "GLOB", value_parser = parse::glob)]
    exclude: Vec<GlobMatcher>,
    /// Not clusters with this tag on any resource; repeatable
    #[arg(long, value_name = "K[=V]", value_parser = parse::key_or_pair)]
    exclude_tag: Vec<(String, Option<String>)>,
    /// Consider every cluster
    #[arg(long)]
    all: bool,
    /// If more live clusters than this have expired in an account, remove none of them
    #[arg(long, value_name = "N", default_value = "25")]
    max_live: usize,
    /// Read the policy from this file; flags win
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    reach: Reach,
}

impl Args {
    pub async fn run(mut self: Box<Self>, mut context: Context) -> Result<Ending, Problem> {
        if let Some(path) = self.config.clone() {
            let cli = with_config(std::env::args_os().collect(), &path)?;
            if let Command::Sweep(merged) = cli.command {
                (self, context.common) = (merged, cli.common);
            }
        }
        let policy = self.policy()?;
        let mut survey = self.reach.survey(&context).await;
        let github = GitHub::from_environment();
        let template = context.target(Selector::Resources(Vec::new()));
        let sweeper = Sweeper { policy: &policy, github: &github, template: &template, settle: context.common.settle };
        let selecting = join_all(survey.accounts.iter().map(|(_, regions)| sweeper.select(regions)));
        let mut selected = Vec::new();
        match context.limits.bound(selecting).await {
            Ok(accounts) => {
                for ((account, _), (regions, too_many)) in survey.accounts.iter().zip(accounts) {
                    selected.push(regions);
                    too_many.into_iter().for_each(|problem| {
                        survey.summary.add(Ending::Incomplete, problem.at(&account.session.account, None))
                    });
                }
            }
            Err(cut) => survey.summary.add_cut(cut, Ending::Failed),
        }
        let hold = hold(&mut context, &mut survey, &selected).await;
        let display = context.display(true, "checking again");
        let regions =
            survey.accounts.iter().zip(&mut selected).flat_map(|((account, regions), selected)| {
                regions.iter().zip(selected).map(move |pair| (account, pair))
            });
        let problems = join_all(regions.map(|(account, (region, selected))| {
            sweeper.remove(account, region, selected, hold, &context.limits, &display)
        }))
        .await;
        drop(display);
        problems.into_iter().flatten().for_each(|problem| survey.summary.add(Ending::Incomplete, problem));

        let entries = entries(&survey, &selected);
        let mut summary = survey.summary.clone();
        summary.ending = summary.ending.max(hold.filter(|&hold| hold == Ending::DryRun).unwrap_or_default());
        report::sweep::gather(&entries, &mut summary);
        summary.not_checked = template.skipped.iter().copied().collect();
        summary.warnings.iter().for_each(|warning| report::print_warning(warning));
        let text = report::sweep::text(
            &entries,
            &survey.extent(),
            context.common.quiet,
            context.started.elapsed(),
            context.layout(),
        );
        Ok(context.deliver(&report::sweep::document(&entries, &summary), &text, &summary.errors, summary.ending))
    }

    pub(super) fn policy(&self) -> Result<Policy, Problem> {
        let older_than = self
            .older_than
            .ok_or_else(|| Problem::usage("a sweep needs an age", "pass --older-than, such as --older-than 6h"))?;
        if !self.all
            && self.tag.is_empty()
            && self.matching.is_empty()
            && self.exclude.is_empty()
            && self.exclude_tag.is_empty()
        {
            return Err(Problem::usage(
                "this sweep would consider every cluster, production included",
                "narrow it with --tag or --match, or pass --all",
            ));
        }
        Ok(Policy {
            older_than,
            tags: self.tag.clone(),
            matching: self.matching.clone(),
            excluded: self.exclude.clone(),
            excluded_tags: self.exclude_tag.clone(),
            max_live: self.max_live,
        })
    }
}

fn entries<'a>(survey: &'a Survey, selected: &'a [Vec<Vec<Swept>>]) -> Vec<Entry<'a>> {
    let regions =
        survey.accounts.iter().zip(selected).flat_map(|((_, regions), selected)| regions.iter().zip(selected));
    let all = regions.flat_map(|(region, selected)| {
        selected.iter().map(|swept| Entry { account: &region.aws.session.account, region: &region.aws.region, swept })
    });
    all.filter(|entry| !matches!(entry.swept.ruling, Ruling::NotSelected)).collect()
}

/// How each cluster's run ends if it may change nothing.
async fn hold(context: &mut Context, survey: &mut Survey, selected: &[Vec<Vec<Swept>>]) -> Option<Ending> {
    if context.common.dry_run {
        return Some(Ending::DryRun);
    }
    let entries = entries(survey, selected);
    let count = |wanted: fn(&Ruling) -> bool| entries.iter().filter(|entry| wanted(&entry.swept.ruling)).count();
    let (expired, undated) =
        (count(|ruling| matches!(ruling, Ruling::Expired(_))), count(|ruling| matches!(ruling, Ruling::Undated(_))));
    if expired + undated == 0 {
        return None;
    }
    let stamps = if undated > 0 { format!(", and stamp {undated} undated") } else { String::new() };
    let question = format!("Remove {}{stamps}?", crate::words::count(expired, "expired cluster"));
    let (ending, problem) = confirm::require(context, &report::sweep::table(&entries), &question).await.err()?;
    survey.summary.add(ending, problem);
    Some(ending)
}

/// Parses the command line again, with the file's settings wherever no flag was given.
pub(super) fn with_config(mut arguments: Vec<OsString>, path: &Path) -> Result<Cli, Problem> {
    let unusable = |error: clap::Error| {
        let message = error.to_string();
        let cause = message.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned();
        Problem::new("BadConfig", format!("{}: {cause}", path.display()), "mend that setting")
    };
    let matches = Cli::command().try_get_matches_from(&arguments).map_err(unusable)?;
    let source = |flag: &str| matches.subcommand().and_then(|(_, sweep)| sweep.value_source(&flag.replace('-', "_")));
    let given = |flag: &str| matches!(source(flag), Some(ValueSource::CommandLine | ValueSource::EnvVariable));
    for (flag, values) in config::open(path)? {
        // These flags answer the same question as the setting does.
        let overruled = matches!(
            (flag.as_str(), given("region"), given("role-arn")),
            ("all-regions", true, _) | ("organization-role", _, true)
        );
        if given(&flag) || overruled {
            continue;
        }
        arguments.extend(values.is_empty().then(|| format!("--{flag}").into()));
        arguments.extend(values.iter().map(|value| format!("--{flag}={value}").into()));
    }
    Cli::try_parse_from(arguments).map_err(unusable)
}
