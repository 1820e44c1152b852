//! Every cluster of one account, from one scan of each region.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures::future::join_all;
use tokio::time::Instant;

use super::cloud::Cloud;
use super::discovery::{Discovery, Scan, Scanner, Subject, TagCache};
use crate::model::error::{Error, Exit};
use crate::model::kind::Kind;
use crate::model::memory::Memory;
use crate::model::outcome::Place;
use crate::model::regions::ExcludedRegions;
use crate::rules::clusters::{self, Cluster};
use crate::rules::laws::unknown;

/// One account, and the regions of it that this process covers.
pub struct Account {
    pub id: String,
    pub caller: Option<(&'static str, String)>,
    pub clouds: Vec<(String, Rc<dyn Cloud>)>,
    /// The one region that answers for clusters with nothing but global resources.
    pub home: String,
    pub excluded_regions: ExcludedRegions,
    pub cache: Rc<TagCache>,
    /// The flags that lead a printed command to this account.
    pub access: Vec<String>,
}

/// One region, after the one scan that serves all its clusters.
pub struct Surveyed {
    pub region: String,
    pub cloud: Rc<dyn Cloud>,
    pub scan: Scan,
    pub clusters: Vec<Cluster>,
}

impl Account {
    pub async fn survey(&self, skipped: &BTreeSet<&'static str>, also_lists: &[&'static Kind]) -> Vec<Surveyed> {
        let began = Instant::now();
        join_all(self.clouds.iter().map(async |(region, cloud)| {
            let discovery = Discovery {
                cloud: cloud.clone(),
                subject: Subject {
                    targets: Vec::new(),
                    skipped: skipped.clone(),
                    excluded_regions: self.excluded_regions.clone(),
                    whole_region: true,
                    also_lists: also_lists.to_vec(),
                },
                cache: self.cache.clone(),
                not_before: Some(began),
            };
            let scan = discovery.scan(Memory::default()).await;
            let mut clusters = if scan.inventory.is_blind() { Vec::new() } else { clusters::all(&scan.inventory) };
            let is_only_global = |cluster: &Cluster| cluster.is_only_global(&scan.inventory);
            // Under a glob, such a cluster may be alive in a region that the run may not read.
            let shows_global = *region == self.home && !self.excluded_regions.has_glob();
            clusters.retain(|cluster| shows_global || !is_only_global(cluster));
            let homeless = clusters.iter().filter(|cluster| is_only_global(cluster));
            let names: Vec<String> = homeless.map(|cluster| cluster.name().to_owned()).collect();
            // Such a cluster is shown in its own region. If that is unknown it is shown here, and a sweep spares it.
            if let Ok(namesakes) = cloud.namesakes(&names, &discovery.subject.other_regions(began)).await {
                clusters.retain(|it| !(is_only_global(it) && namesakes.iter().any(|other| other.cluster == it.name())));
            }
            Surveyed { region: region.clone(), cloud: cloud.clone(), scan, clusters }
        }))
        .await
    }

    pub fn place(&self, command: &'static str, region: &str, cluster: Option<&Cluster>) -> Place {
        Place {
            command,
            subject: cluster.map(|it| format!("cluster {}", it.target.names().join(" + "))).unwrap_or_default(),
            cluster: cluster.map(|it| it.name().to_owned()),
            account: Some(self.id.clone()),
            region: Some(region.to_owned()),
            access: self.access.clone(),
            max_age: None,
        }
    }
}

impl Surveyed {
    /// What could not be read.
    pub fn errors(&self, account: &str) -> Vec<Error> {
        let inventory = &self.scan.inventory;
        let mut errors = unknown::search_errors(inventory);
        if inventory.is_blind() {
            errors.truncate(1); // A region that denies one call denies them all.
        }
        let may_be_a_clusters = |&at: &_| inventory[at].vpc.is_some() || !inventory.marks(at).is_empty();
        errors.extend(
            inventory.all().filter(may_be_a_clusters).filter_map(|at| Some(inventory.tags_failure(at)?.into())),
        );
        errors.into_iter().map(|error| error.exiting(Exit::Failed).at(account, Some(&self.region))).collect()
    }
}
