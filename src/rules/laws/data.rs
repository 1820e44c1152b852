//! Data goes only when the user has said so. Whatever is not known to be disposable counts as data.

use crate::model::detail::Detail;
use crate::model::inventory::Idx;
use crate::model::kind::Found;
use crate::model::marks;
use crate::model::related::has_whole_words;
use crate::model::relation::Relation;
use crate::model::resource::Data;
use crate::model::target::DataPolicy;
use crate::model::verdict::{BlockReason, Contrary, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::ownership::{Basis, Claims};

pub fn data_in(case: Case, at: Idx) -> Option<Data> {
    let (Case { inventory, memory, .. }, resource) = (case, &case.inventory[at]);
    let parent = memory.parents.get(&resource.id);
    // Of an unknown kind, only the tag of a stack that has gone shows that it was retained.
    let outlived_its_stack = resource.kind.found == Found::Searched
        && resource.tag(marks::STACK).is_some_and(|stack| inventory.find(stack).is_none());
    let is_retained = inventory.targets(at, Relation::RetainedBy).next().is_some()
        || resource.tag(marks::RETAINED).is_some()
        || parent.is_some_and(|parent| parent.retains && inventory.find(&parent.id).is_none())
        || outlived_its_stack;
    if is_retained && !resource.is_data() { Some(Data::Retained) } else { resource.data }
}

/// Why the run's flags do not let this data go.
pub fn spared_data(case: Case, at: Idx) -> Option<Stay> {
    let (Case { inventory, target, .. }, data) = (case, data_in(case, at)?);
    let is_retained = inventory.targets(at, Relation::RetainedBy).next().is_some();
    // Naming a resource agrees to its delete. Naming a stack does not agree to deleting what the stack retains.
    let is_named = target.reach.gives(&inventory[at]) && target.scope().is_exact();
    let comes_with_named = target.scope().is_exact() && !is_retained && data != Data::Retained;
    match (data, target.data) {
        (_, Some(DataPolicy::Keep)) => Some(Stay::Keep(KeepReason::Data)),
        _ if is_named || comes_with_named || target.snapshots(&inventory[at]) => None,
        (Data::ClusterState, _) | (_, Some(DataPolicy::Purge)) => None,
        (Data::Backup, Some(DataPolicy::Delete)) => Some(Stay::Keep(KeepReason::Backup)),
        (_, Some(DataPolicy::Delete)) => None,
        (data, None) => Some(Stay::Block(BlockReason::Undecided(data))),
    }
}

/// An ownership tag on a container does not cover what others put in it, or a copy that was made of it.
pub fn someone_elses(case: Case, claims: &Claims, at: Idx) -> Option<Contrary> {
    let resource = &case.inventory[at];
    if claims.basis(at) == Some(Basis::Given) {
        return None;
    }
    if resource.tag(marks::VELERO).is_some() && !is_restored_here(case, claims, at) {
        return Some(Contrary::VeleroCopy);
    }
    let Detail::Bucket { folders } = &resource.detail else { return None };
    let names = case.target.names();
    // The key `dev-2/config` is no sign of a cluster `dev` if ours is `dev-2`.
    let is_ours =
        |folder: &str, other: &str| names.iter().any(|it| has_whole_words(it, other) && has_whole_words(folder, it));
    let is_named = |other: &String| folders.iter().any(|it| has_whole_words(it, other) && !is_ours(it, other));
    live_clusters(case).into_iter().find(is_named).map(Contrary::HoldsObjectsOf)
}

pub fn is_restored_here(case: Case, claims: &Claims, volume: Idx) -> bool {
    let Case { inventory, memory, .. } = case;
    let mut nodes = inventory.sources(volume, Relation::Needs).chain(inventory.owners(volume));
    inventory[volume].is_volume()
        && (memory.restored_here.contains(&inventory[volume].id) || nodes.any(|node| claims.is_ours(node)))
}

/// The names of the other clusters that have a machine, in any region.
fn live_clusters(case: Case) -> std::collections::BTreeSet<String> {
    let of = |at: Idx| match &case.inventory[at].detail {
        Detail::Elsewhere { clusters } => clusters.clone(),
        _ if case.inventory[at].kind.is_machine() => {
            case.inventory.marks(at).iter().map(|it| it.cluster.clone()).collect()
        }
        _ => Vec::new(),
    };
    case.inventory.all().flat_map(of).filter(|name| !case.target.reach.is_named(name)).collect()
}
