//! Which clusters have expired. When in doubt, a cluster is kept. Pure.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use globset::GlobMatcher;
use jiff::Timestamp;

use crate::census::Cluster;
use crate::inventory::{Idx, Inventory};
use crate::kind::Role;
use crate::marks;
use crate::ownership::Verdicts;
use crate::resource::{Resource, State, Tie};
use crate::words;

pub struct Policy {
    pub older_than: Duration,
    pub tags: Vec<(String, String)>,
    pub matching: Vec<GlobMatcher>,
    pub excluded: Vec<GlobMatcher>,
    /// No value: any value.
    pub excluded_tags: Vec<(String, Option<String>)>,
    pub max_live: usize,
}

#[derive(Debug)]
pub enum Ruling {
    NotSelected,
    Expired(String),
    Spared(String),
    /// Spared, for a reason that someone should look into.
    Doubtful(String),
    /// Spared, and these are to be stamped so that it starts to age.
    Undated(Vec<Rc<Resource>>),
}

impl Policy {
    fn selects(&self, cluster: &Cluster) -> bool {
        let any_name = |globs: &[GlobMatcher]| {
            cluster.target.names().iter().any(|name| globs.iter().any(|glob| glob.is_match(name)))
        };
        let bears_excluded = |member: &Rc<Resource>| {
            self.excluded_tags.iter().any(|(key, value)| {
                member.tag(key).is_some_and(|found| value.as_deref().is_none_or(|value| value == found))
            })
        };
        (self.matching.is_empty() || any_name(&self.matching))
            && !any_name(&self.excluded)
            && !cluster.members.iter().any(bears_excluded)
            && self.tags.iter().all(|(key, value)| cluster.bears(key, value))
    }

    pub fn rule(&self, inventory: &Inventory, cluster: &Cluster, now: Timestamp) -> Ruling {
        if !self.selects(cluster) {
            return Ruling::NotSelected;
        }
        if let Some(kept) = cluster.members.iter().find(|member| marks::is_kept(member)) {
            return Ruling::Spared(format!("{kept} is tagged {}", marks::KEEP));
        }
        if let Some(doubt) = unseen(inventory, cluster) {
            return Ruling::Doubtful(doubt);
        }
        if cluster.members.is_empty() {
            return Ruling::Spared("only its marks on borrowed resources are here, and they tell no age".to_owned());
        }
        by_expiry(cluster, now).unwrap_or_else(|| self.by_age(cluster, now))
    }

    fn by_age(&self, cluster: &Cluster, now: Timestamp) -> Ruling {
        let unstamped: Vec<_> =
            cluster.undated().into_iter().filter(|member| member.tag(marks::FIRST_SEEN).is_none()).cloned().collect();
        if !unstamped.is_empty() {
            return Ruling::Undated(unstamped);
        }
        let Some(born) = cluster.born() else {
            return Ruling::Doubtful(format!(
                "its age is unknown: it has no date, or a {} tag that cannot be read",
                marks::FIRST_SEEN
            ));
        };
        let age = Duration::try_from(now.duration_since(born)).ok();
        match age.filter(|age| *age >= self.older_than) {
            Some(age) => Ruling::Expired(format!("{} old", words::duration(age))),
            None => Ruling::Spared(format!("only {} old", words::duration(age.unwrap_or_default()))),
        }
    }
}

/// What was not read may hold a keep tag, or show the cluster to be young.
fn unseen(inventory: &Inventory, cluster: &Cluster) -> Option<String> {
    if let Some((kind, _)) = inventory.failed_lists().next() {
        return Some(format!("the list of {} failed", kind.name));
    }
    let nearby = cluster.vpcs.iter().flat_map(|vpc| inventory.in_vpc(vpc)).map(|&at| &inventory[at]);
    let unread = cluster.members.iter().chain(nearby).find(|resource| resource.unread.is_some())?;
    Some(format!("{unread} could not be read"))
}

/// A date alone lasts through that day, in UTC.
fn parse_expiry(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().or_else(|_| format!("{text}T23:59:59Z").parse()).ok()
}

fn by_expiry(cluster: &Cluster, now: Timestamp) -> Option<Ruling> {
    let mut latest = None;
    for member in &cluster.members {
        let Some(text) = member.tag(marks::EXPIRES) else { continue };
        let Some(expiry) = parse_expiry(text) else {
            return Some(Ruling::Doubtful(format!(
                "the tag {}={text} on {member} is neither RFC 3339 nor a date",
                marks::EXPIRES
            )));
        };
        latest = latest.max(Some(expiry));
    }
    let latest = latest?;
    if latest > now {
        return Some(Ruling::Spared(format!("expires at {latest}")));
    }
    // A stray from an earlier cluster of this name may bear a date long past.
    let speaks_for_all = cluster.anchors().iter().any(|anchor| anchor.tag(marks::EXPIRES).is_some());
    speaks_for_all.then(|| Ruling::Expired(format!("expired at {latest}")))
}

/// Something live and foreign that these leftovers serve or are attached to.
/// `targets` are the ids and addresses that their balancers send traffic to.
pub fn live_dependent(inventory: &Inventory, verdicts: &Verdicts, targets: &BTreeSet<String>) -> Option<Idx> {
    let is_live = |at: &Idx| {
        let resource = &inventory[*at];
        let at_work = matches!(resource.state, State::Running | State::InUse)
            || matches!(resource.kind.role, Role::Balancing | Role::Launcher);
        at_work && !verdicts.claims.is_ours(*at) && !verdicts.awaited.contains(at)
    };
    let holders = verdicts.stays.values().flat_map(|stay| &stay.by).copied();
    let tenants = verdicts.claims.tenants.values().flatten().copied();
    let in_our_vpcs = || verdicts.claims.vpcs.iter().flat_map(|vpc| inventory.in_vpc(vpc)).copied();
    let served = in_our_vpcs().filter(|&at| targets.iter().any(|target| inventory[at].goes_by(target)));
    let routed_through_ours = verdicts
        .claims
        .ours()
        .any(|at| inventory.sources(at, Tie::RoutesTo).any(|table| !verdicts.claims.is_ours(table)));
    let routed = in_our_vpcs().filter(|_| routed_through_ours);
    // A group that a foreign launcher's template names, or a role in use, shows up as a holder.
    holders.chain(tenants).chain(served).chain(routed).find(is_live)
}
