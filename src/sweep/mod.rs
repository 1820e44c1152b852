//! Finds every expired cluster of many accounts and regions, and removes each as a whole.

pub mod config;
mod github;
pub mod policy;
mod removal;
pub mod shard;

use std::collections::BTreeSet;

use futures::future::join_all;
use tokio::time::Instant;

use crate::aws::{Aws, Session};
use crate::census::{self, Cluster};
use crate::cloud::Cloud;
use crate::discovery::{Depth, Discovery, Look, Looker, TagCache};
use crate::engine::add_list_failures;
use crate::outcome::{Problem, Summary};
use crate::target::Memory;

pub use github::GitHub;
pub use removal::{Sweeper, Swept};

/// One region of one account, after the one discovery that serves all its clusters.
pub struct Surveyed {
    pub aws: Aws,
    pub look: Look,
    pub clusters: Vec<Cluster>,
    /// Why the clusters that have only global resources might live in a region that could not be read.
    pub doubt: Option<String>,
}

/// One account, and the regions of it that this process looks after.
pub struct Account {
    pub session: Session,
    pub regions: Vec<String>,
    /// The one region that answers for clusters with nothing but global resources.
    pub home: String,
    pub cache: TagCache,
}

impl Account {
    pub async fn survey(&self, skipped: &BTreeSet<&'static str>) -> Vec<Surveyed> {
        let began = Instant::now();
        join_all(self.regions.iter().map(async |region| {
            let aws = self.session.region(region);
            let discovery = Discovery {
                cloud: &aws,
                targets: Vec::new(),
                skipped: skipped.clone(),
                whole_region: true,
                cache: &self.cache,
                not_before: Some(began),
            };
            let look = discovery.look(Memory::default(), Depth::Full).await;
            let mut clusters = if look.inventory.is_blind() { Vec::new() } else { census::take(&look.inventory) };
            clusters.retain(|cluster| *region == self.home || !cluster.is_only_global());
            let homeless = clusters.iter().filter(|cluster| cluster.is_only_global());
            let elsewhere = aws.elsewhere(&homeless.map(|cluster| cluster.name().to_owned()).collect()).await;
            clusters.retain(|cluster| !(cluster.is_only_global() && elsewhere.found.contains_key(cluster.name())));
            Surveyed { aws, look, clusters, doubt: elsewhere.warnings.into_iter().next() }
        }))
        .await
    }
}

impl Surveyed {
    /// What could not be read, each with its account and region in the message.
    pub fn problems(&self) -> Vec<Problem> {
        let inventory = &self.look.inventory;
        let mut summary = Summary::default();
        add_list_failures(&self.look, &mut summary);
        if inventory.is_blind() {
            summary.errors.truncate(1); // A region that denies one call denies them all.
        }
        let unread = inventory
            .all()
            .filter(|&at| !inventory[at].kind.is_slow_to_find())
            .filter_map(|at| inventory[at].unread.as_ref());
        summary.errors.extend(unread.map(Problem::from));
        summary
            .errors
            .into_iter()
            .map(|problem| problem.at(&self.aws.session.account, Some(&self.aws.region)))
            .collect()
    }
}
