//! The commands that a report prints. Each is whole: pasted, it reaches the same account and region with the same care.

use std::collections::BTreeSet;

use super::words::quoted;
use crate::model::outcome::{Place, Summary};
use crate::model::target::{DataPolicy, Scope, Target};

#[derive(Clone, Copy)]
pub struct Commands<'a> {
    pub place: &'a Place,
    /// None if no scan succeeded.
    pub target: Option<&'a Target>,
}

fn flag(name: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    // A value that starts with a dash would be read as another flag.
    let words = |value: String| {
        if value.starts_with('-') { vec![format!("{name}={value}")] } else { vec![name.to_owned(), value] }
    };
    values.into_iter().map(Into::into).flat_map(words).collect()
}

fn switches(all: &[(&str, bool)]) -> Vec<String> {
    all.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| (*name).to_owned()).collect()
}

/// The words that say which cluster is meant.
fn which(target: &Target) -> Vec<String> {
    let mut words: Vec<String> = match target.names() {
        [name] if !name.starts_with('-') => vec![name.clone()],
        names => flag("--id", names),
    };
    words.extend(flag("--vpc", &target.vpcs));
    words.extend(flag("--also-tagged", target.reach.also_tagged.iter().map(|(key, value)| format!("{key}={value}"))));
    words
}

fn data_flags(data: Option<DataPolicy>, snapshots_volumes: bool) -> Vec<String> {
    [flag("--data", data.map(<&str>::from)), switches(&[("--snapshot-volumes", snapshots_volumes)])].concat()
}

impl<'a> Commands<'a> {
    pub fn new(place: &'a Place, summary: &'a Summary) -> Self {
        Self { place, target: summary.target.as_ref() }
    }

    pub fn teardown(&self, command: &str, words: impl IntoIterator<Item = String>) -> String {
        let all =
            words.into_iter().chain(flag("--region", &self.place.region)).chain(self.place.access.iter().cloned());
        all.fold(format!("teardown {command}"), |line, word| format!("{line} {}", quoted(&word)))
    }

    pub fn aws(&self, words: &[String]) -> String {
        let profile = self.place.access.iter().skip_while(|word| *word != "--profile").nth(1);
        let all = words.iter().cloned().chain(flag("--region", &self.place.region)).chain(flag("--profile", profile));
        all.fold("aws".to_owned(), |line, word| format!("{line} {}", quoted(&word)))
    }

    /// The command that removes this target.
    pub fn removing(&self, target: &Target) -> String {
        let (scope, given) = (target.scope(), target.reach.given.iter().map(|(_, id)| id.clone()));
        let (command, mut words) = match scope {
            Scope::Cluster | Scope::ControllerLeftovers => ("cluster", which(target)),
            Scope::Vpc => ("vpc", given.collect()),
            Scope::SecurityGroup => (
                "security-group",
                given.chain(flag("--cluster", target.names())).chain(flag("--vpc", &target.vpcs)).collect(),
            ),
            Scope::Resources | Scope::ResourcesWithPlumbing => ("resource", given.collect()),
        };
        words.extend(switches(&[
            ("--controller-leftovers", scope == Scope::ControllerLeftovers),
            ("--with-plumbing", scope == Scope::ResourcesWithPlumbing),
            ("--with-related", target.reach.with_related),
            ("--disable-protection", target.disable_protection),
        ]));
        words.extend(data_flags(target.data, target.snapshots_volumes));
        let required: BTreeSet<_> = target.approval.iter().flat_map(|approval| &approval.tags).collect();
        words.extend(flag("--require-tag", required.into_iter().map(|(key, value)| format!("{key}={value}"))));
        words.extend(flag(
            "--max-age",
            self.place.max_age.map(|age| humantime::format_duration(age).to_string().replace(' ', "")),
        ));
        self.teardown(command, words)
    }

    /// This run's own command, with a change.
    pub fn again(&self, change: impl FnOnce(&mut Target)) -> Option<String> {
        let mut target = self.target?.clone();
        change(&mut target);
        Some(self.removing(&target))
    }

    /// Such as `keep` or `expire`, for this cluster.
    pub fn about(&self, command: &str, cluster: &Target, flags: &[&str]) -> String {
        self.teardown(command, which(cluster).into_iter().chain(flags.iter().map(|&flag| flag.to_owned())))
    }
}
