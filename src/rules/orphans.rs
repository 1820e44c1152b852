//! What Kubernetes made and no cluster claims.
//!
//! A controller's tag or name shows that Kubernetes made a resource, and not that it is unwanted. So only kinds that
//! hold no data can be proven dead, and only when AWS shows that whatever they served is gone.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::clusters::Cluster;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::reads::Read;
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};

#[derive(Clone, Debug)]
pub struct Orphan {
    pub resource: Rc<Resource>,
    pub proof: Proof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// What it served is gone, and nothing uses it.
    Dead,
    /// A workload that is scaled to zero looks the same as one that was deleted.
    HoldsData,
    /// Its OIDC issuer is no cluster of this account, but may be one of another.
    IssuerMayLive,
    /// Nothing shows which node it was made for.
    NodeUnknown,
    /// It is a VPC in which nothing runs. It may be waiting for the next job.
    IdleNetwork,
    /// A plan to delete it has found a reason why it stays.
    Held,
}

/// An orphan that is `Dead` here must still pass a plan of its delete.
pub fn find(inventory: &Inventory, clusters: &[Cluster]) -> Vec<Orphan> {
    let claimed: BTreeSet<&String> = clusters.iter().flat_map(|cluster| &cluster.members).map(|it| &it.id).collect();
    let is_unclaimed = |at: Idx| {
        let resource = &inventory[at];
        resource.kubernetes_sign.is_some()
            && resource.state == State::Idle
            && resource.untouchable.is_none()
            && inventory.marks(at).is_empty()
            && !claimed.contains(&resource.id)
            && !marks::is_kept(resource)
    };
    let is_used = |at: Idx| {
        let mut users = inventory.sources(at, Relation::is_use);
        users.any(|user| !(is_unclaimed(user) && inventory[user].kind.role == Role::Interface))
    };
    let unused = inventory.all().filter(|&at| is_unclaimed(at) && !is_used(at));
    unused.filter_map(|at| Some(Orphan { resource: inventory[at].clone(), proof: proof(inventory, at)? })).collect()
}

/// None if what it serves is alive, or is for another region to judge.
fn proof(inventory: &Inventory, at: Idx) -> Option<Proof> {
    let resource = &inventory[at];
    if resource.data.is_some() {
        return Some(Proof::HoldsData);
    }
    if resource.kind.global {
        let mut issuers = inventory.targets(at, Relation::Trusts).chain([at]);
        let has_cluster = issuers.any(|provider| inventory.targets(provider, Relation::PartOf).next().is_some());
        return (!has_cluster && !inventory.is_regionless(at)).then_some(Proof::IssuerMayLive);
    }
    if resource.kind.role != Role::Interface {
        return Some(Proof::Dead);
    }
    match resource.links_out(Relation::MadeBy).next() {
        Some(node) if !inventory.resolve(node).is_empty() => None,
        Some(node) if inventory.findings.reads.has_value(&Read::All(node.kind)) => Some(Proof::Dead),
        _ => Some(Proof::NodeUnknown),
    }
}
