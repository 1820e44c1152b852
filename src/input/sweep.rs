//! What `list` and `sweep` are asked to cover, and the checks on it.

use std::time::Duration;

use globset::GlobMatcher;

use super::exclusions;
use super::parse::{self, Meanings};
use crate::model::error::Error;
use crate::model::exclusions::has_excluded_tag;
use crate::model::inventory::Inventory;
use crate::model::marks;
use crate::model::outcome::Warning;
use crate::rules::expiry::Policy;
use crate::rules::guards::Guards;
use crate::rules::shard::Shard;

const DEFAULT_MAX_LIVE: usize = 25;
pub(super) const URL_VARIABLE: &str = "TEARDOWN_NOTIFY_URL";

/// As the flags or a config file give them.
#[derive(Default)]
pub struct Settings {
    pub older_than: Option<Duration>,
    pub tags: Vec<(String, String)>,
    pub matching: Vec<GlobMatcher>,
    pub excluded: Vec<GlobMatcher>,
    pub excluded_tags: Vec<Meanings<(String, Option<String>)>>,
    pub all: bool,
    pub max_live: Option<usize>,
    pub with_related: bool,
    pub grace: Option<Duration>,
    pub notify_url: Option<String>,
    pub notify_command: Option<String>,
    pub owner_keys: Vec<String>,
    pub extent: Extent,
    /// Those of the environment.
    pub guards: Guards,
}

/// Which accounts and regions.
#[derive(Default)]
pub struct Extent {
    pub all_regions: bool,
    pub only_accounts: Vec<String>,
    pub excluded_accounts: Vec<String>,
    pub organization_role: Option<String>,
    pub shard: Option<Shard>,
}

impl Settings {
    pub fn policy(&self) -> Result<Policy, Error> {
        let older_than = self
            .older_than
            .ok_or_else(|| Error::usage("a sweep needs an age", "pass --older-than, such as --older-than 6h"))?;
        if !self.all
            && self.tags.is_empty()
            && self.matching.is_empty()
            && self.excluded.is_empty()
            && self.excluded_tags.is_empty()
        {
            return Err(Error::usage(
                "this sweep would consider every cluster, production included",
                "narrow it with --tag or --match, or pass --all",
            ));
        }
        Ok(self.policy_at(older_than))
    }

    /// The URL may also come from the environment, where it stays out of the process list and the config file.
    pub fn webhook(&self, is_dry_run: bool) -> Result<Option<String>, Error> {
        let from_environment =
            std::env::var(URL_VARIABLE).ok().filter(|url| !url.trim().is_empty() && self.grace.is_some());
        let url = self.notify_url.clone().or(from_environment);
        match (self.grace.is_some(), url.is_some() || self.notify_command.is_some()) {
            (true, false) if !is_dry_run => Err(Error::usage(
                "--grace starts when a notice is delivered, and there is nowhere to deliver one",
                format!("pass --notify-url or --notify-command, or set {URL_VARIABLE}"),
            )),
            (false, true) => {
                Err(Error::usage("notices are sent only with a grace period", "pass --grace, such as --grace 1d"))
            }
            _ => Ok(url),
        }
    }

    /// A warning for each exclusion that matches nothing in these regions, since it may be mistyped.
    pub fn idle_exclusions(&self, regions: &[&Inventory]) -> Vec<Warning> {
        if self.extent.shard.is_some() {
            return Vec::new(); // It may match in another shard.
        }
        let mut idle = Vec::new();
        for glob in &self.excluded {
            let text = glob.glob().glob();
            let stands_for_others = exclusions::patterns(text).len() > 1;
            if !stands_for_others && !regions.iter().flat_map(|it| it.cluster_names()).any(|name| glob.is_match(name)) {
                idle.push(format!("--exclude {text} matches no cluster"));
            }
        }
        for Meanings(tags) in &self.excluded_tags {
            let mut resources = regions.iter().flat_map(|it| it.findings.resources.values());
            if let Some((key, value)) = tags.first()
                && !resources.any(|it| tags.iter().any(|tag| has_excluded_tag(it, tag)))
            {
                let value = value.as_ref().map(|value| format!("={value}")).unwrap_or_default();
                idle.push(format!("--exclude-tag {key}{value} matches no resource that was read"));
            }
        }
        idle.into_iter().map(|fact| Warning::Own(format!("{fact}; check its spelling"))).collect()
    }

    pub fn policy_at(&self, older_than: Duration) -> Policy {
        // A plain `list` shows no sweep, so no guard narrows it.
        let guards = if self.older_than.is_some() { self.guards.clone() } else { Guards::default() };
        Policy {
            older_than,
            max_age: guards.max_age,
            grace: self.grace.unwrap_or_default(),
            owner_keys: if self.owner_keys.is_empty() {
                marks::OWNER_KEYS.map(str::to_owned).into()
            } else {
                self.owner_keys.clone()
            },
            tags: [self.tags.clone(), guards.required_tags].concat(),
            matching: self.matching.clone(),
            excluded: self.excluded.clone(),
            excluded_tags: parse::all_meanings(self.excluded_tags.clone()),
            max_live: self.max_live.unwrap_or(DEFAULT_MAX_LIVE),
        }
    }
}
