//! A reviewed plan on disk. It bounds a later run, which still judges ownership afresh.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::options::Options;
use crate::model::consent::{Bounds, Roster};
use crate::model::error::{Error, Exit};
use crate::model::outcome::{Outcome, Place, Summary};
use crate::model::resource::Tags;
use crate::model::target::{DataPolicy, Scope, Target};
use crate::report::{json, reasons, words};
use crate::runtime::clock;
use crate::runtime::files;

const VERSION: u64 = 1;
/// Enough for about 80,000 resources.
const LIMIT_MB: u64 = 16;

/// Read first, and without holding the rest.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    id: String,
    /// For the reviewer.
    #[serde(default)]
    what: String,
    /// It tells the resource from a later one of the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    created: Option<jiff::Timestamp>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedPlan {
    version: u64,
    #[serde(default)]
    saved: Option<jiff::Timestamp>,
    clusters: Vec<String>,
    account: String,
    region: String,
    vpcs: BTreeSet<String>,
    also_tagged: Tags,
    controller_leftovers: bool,
    data: Option<DataPolicy>,
    disable_protection: bool,
    #[serde(default)]
    with_related: bool,
    #[serde(default)]
    snapshot_volumes: bool,
    #[serde(default)]
    only: Vec<String>,
    #[serde(default)]
    skip: Vec<String>,
    #[serde(default)]
    excluded_regions: Vec<String>,
    #[serde(default)]
    strict: bool,
    delete: Vec<Entry>,
    change: Vec<Entry>,
}

impl SavedPlan {
    pub fn save(
        path: &Path,
        options: &Options,
        target: &Target,
        place: &Place,
        summary: &Summary,
    ) -> Result<(), Error> {
        let delete = summary.with(Outcome::WouldDelete).map(|item| Entry {
            id: item.resource.id.clone(),
            what: format!("{}: {}", item.resource.kind.name, reasons::evidence(item)),
            created: item.resource.created,
        });
        let change = summary.changes.iter().map(|change| {
            let (action, detail) = reasons::deed(&change.deed);
            Entry { id: change.id.clone(), what: format!("{action}: {detail}"), created: None }
        });
        let plan = Self {
            version: VERSION,
            saved: Some(clock::now()),
            clusters: target.names().to_vec(),
            account: place.account.clone().unwrap_or_default(),
            region: place.region.clone().unwrap_or_default(),
            vpcs: target.vpcs.clone(),
            also_tagged: target.reach.also_tagged.clone(),
            controller_leftovers: target.scope() == Scope::ControllerLeftovers,
            data: target.data,
            disable_protection: target.disable_protection,
            with_related: target.reach.with_related,
            snapshot_volumes: target.snapshots_volumes,
            only: options.only.clone(),
            skip: options.skip.clone(),
            excluded_regions: options.excluded_regions.clone(),
            strict: target.is_strict,
            delete: delete.collect(),
            change: change.collect(),
        };
        files::write_atomically(path, &json::pretty(&plan)).map_err(|error| error.exiting(Exit::Failed))
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let unusable =
            |cause: String, hint: &str| Error::refused("BadPlan", format!("{} {cause}", path.display()), hint);
        let malformed = |error: serde_json::Error| {
            unusable(
                format!("is not a saved plan: {}", words::shortened(&error.to_string())),
                "make one with --save-plan",
            )
        };
        let text = files::read_text(path, LIMIT_MB)?;
        match serde_json::from_str::<Versioned>(&text).map_err(malformed)?.version {
            Some(version) if version != VERSION => Err(unusable(
                format!("has plan version {version}, and this teardown reads {VERSION}"),
                "upgrade teardown",
            )),
            _ => serde_json::from_str(&text).map_err(malformed),
        }
    }

    /// Adds the plan's `--only`, `--skip` and `--exclude-region` to those of the command line.
    pub fn narrow(&self, options: &mut Options) {
        if options.only.is_empty() {
            options.only.clone_from(&self.only);
        }
        for (given, saved) in [(&mut options.skip, &self.skip), (&mut options.excluded_regions, &self.excluded_regions)]
        {
            given.retain(|word| !saved.contains(word));
            given.extend_from_slice(saved);
        }
    }

    /// The plan's own options hold wherever the command line gives none.
    pub fn bound(&self, target: &mut Target, place: &Place) -> Result<(), Error> {
        let [account, region] = [&place.account, &place.region].map(|part| part.as_deref().unwrap_or_default());
        let as_set = |names: &[String]| names.iter().cloned().collect::<BTreeSet<_>>();
        if (self.account.as_str(), self.region.as_str()) != (account, region)
            || as_set(&self.clusters) != as_set(target.names())
        {
            let message = format!(
                "the plan is for {} in account {}, region {}, but this run is for {} in account {account}, region {region}",
                self.clusters.join(" and "),
                self.account,
                self.region,
                target.names().join(" and ")
            );
            return Err(Error::refused("WrongPlan", message, "run it where it was made, or make a new plan"));
        }
        if self.controller_leftovers {
            target.reach.scope = Scope::ControllerLeftovers;
        }
        if target.reach.also_tagged.is_empty() {
            target.reach.also_tagged.clone_from(&self.also_tagged);
        }
        if target.vpcs.is_empty() {
            target.vpcs.clone_from(&self.vpcs);
        }
        if self.with_related && target.scope().is_whole() {
            target.reach.with_related = true;
        }
        target.snapshots_volumes |= self.snapshot_volumes;
        target.data = target.data.or(self.data);
        target.disable_protection |= self.disable_protection;
        target.is_strict |= self.strict;
        if target.snapshots_volumes && target.data == Some(DataPolicy::Keep) {
            return Err(Error::usage(
                "--snapshot-volumes deletes the volumes that it saves, and --data keep forbids that",
                "make a new plan with one of the two",
            ));
        }
        let deletes = Roster(self.delete.iter().map(|it| (it.id.clone(), it.created)).collect());
        target.bounds = Some(Bounds {
            saved: self.saved,
            deletes,
            changes: self.change.iter().map(|entry| entry.id.clone()).collect(),
        });
        Ok(())
    }
}

#[test]
fn a_bad_plan_is_refused() {
    for (text, words) in [(r#"{"version": 2}"#, "upgrade"), ("[1", "not a saved plan"), ("{}", "not a saved plan")] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let error = SavedPlan::open(file.path()).err().unwrap();
        let entry = crate::report::errors::ErrorEntry::from(&error);
        assert_eq!(error.exit, Exit::Refused);
        assert!(format!("{entry} {}", entry.hint).contains(words), "{text}: {entry}");
    }
}
