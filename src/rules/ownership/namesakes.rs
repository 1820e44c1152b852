//! Tells apart clusters that share a name, by the VPCs that their resources lie in or serve.

use std::collections::BTreeSet;

use super::{Basis, Claims};
use crate::model::inventory::{Idx, Inventory, Namesake};
use crate::model::marks::{self, Mark};
use crate::model::reads::Read;
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::model::verdict::{Reason, Refusal};
use crate::rules::Case;

/// The VPC that a resource lies in, or else those of whatever uses it or is part of it.
pub fn homes(inventory: &Inventory, at: Idx) -> BTreeSet<&str> {
    let (mut homes, mut seen, mut queue) = (BTreeSet::new(), BTreeSet::from([at]), vec![at]);
    while let Some(next) = queue.pop() {
        if let Some(vpc) = inventory.vpc_of(next).or(inventory[next].tag(marks::HOME)) {
            homes.insert(vpc);
            continue;
        }
        queue.extend(inventory.placing(next).iter().filter(|&&other| seen.insert(other)));
    }
    homes
}

/// Whether a resource that evidence has led to shows that a cluster of the target's name lives in its VPC.
pub(super) fn shows_a_cluster(case: Case, at: Idx) -> bool {
    let ours: Vec<&Mark> =
        case.inventory.marks(at).iter().filter(|it| case.target.reach.is_named(&it.cluster)).collect();
    ours.is_empty() || ours.into_iter().any(|mark| mark.shows_a_cluster_on(&case.inventory[at]))
}

pub(super) fn fix_vpcs(case: Case, marked: impl Iterator<Item = Idx>, claims: &mut Claims) {
    let Case { inventory, target, memory } = case;
    let (signs, others): (Vec<Idx>, Vec<Idx>) = marked.partition(|&at| shows_a_cluster(case, at));
    let vpcs_of = |all: &[Idx]| all.iter().filter_map(|&at| inventory.vpc_of(at)).map(str::to_owned).collect();
    let found: BTreeSet<String> = vpcs_of(&signs);
    claims.vpcs = if !target.vpcs.is_empty() {
        target.vpcs.clone()
    } else if let Some(fixed) = &memory.vpcs {
        fixed.clone()
    } else {
        let given = case.given().filter_map(|at| inventory.vpc_of(at));
        let all: BTreeSet<String> = found.iter().cloned().chain(given.map(str::to_owned)).collect();
        // Resources that the user gave by id are never ambiguous, whatever tags an earlier run has left on them.
        if all.len() > 1 && !found.is_empty() && !target.scope().is_exact() {
            let (names, vpcs) = (target.names().to_vec(), all.iter().cloned().collect());
            claims.refusal = Some(Refusal::Ambiguous { names, vpcs });
        }
        if all.is_empty() { vpcs_of(&others) } else { all }
    };
    claims.namesake_vpcs = found.difference(&claims.vpcs).cloned().collect();
}

/// Whether it belongs with a VPC that is not this run's.
pub fn is_outside(case: Case, claims: &Claims, at: Idx) -> bool {
    let inventory = case.inventory;
    match inventory.vpc_of(at) {
        Some(vpc) => !claims.vpcs.contains(vpc),
        None if claims.namesake_vpcs.is_empty() => false,
        None => {
            let homes = homes(inventory, at);
            !homes.is_empty() && homes.iter().all(|&vpc| claims.namesake_vpcs.contains(vpc))
        }
    }
}

/// Whether only an ownership tag connects it to the target. Another cluster of the same name would use the same tag.
pub fn rests_on_mark_alone(inventory: &Inventory, claims: &Claims, at: Idx) -> bool {
    let mut parents = inventory.targets(at, Relation::is_part);
    // Nothing shows that a related stack serves this region's cluster alone.
    if inventory[at].kind.global
        && let Some(Basis::Through(Relation::MemberOf, stack)) = claims.basis(at)
        && claims.basis(stack) == Some(Basis::Related)
    {
        return true;
    }
    let has_regional_parent = parents.any(|parent| claims.is_ours(parent) && !inventory[parent].kind.global);
    inventory.vpc_of(at).is_none()
        && !has_regional_parent
        && claims.basis(at).is_none_or(|basis| matches!(basis, Basis::Marked | Basis::Related))
}

/// Why a tagged resource outside any VPC may belong to another cluster of the same name.
pub fn doubt(case: Case, claims: &Claims, at: Idx) -> Option<Reason> {
    let Case { inventory, target, .. } = case;
    if !rests_on_mark_alone(inventory, claims, at) {
        return None;
    } else if may_be_in_an_unread_region(case, claims, at) {
        return Some(Reason::OnlyIamAndDns);
    }

    let namesakes = inventory.findings.namesakes.iter().filter(|it| target.reach.is_named(&it.cluster));
    let namesake = namesakes.max_by_key(|it| it.is_alive || it.is_kept);
    let is_at_stake = |it: &&Namesake| inventory[at].kind.global || it.is_alive || it.is_kept;
    if let Some(namesake) = namesake.filter(is_at_stake)
        && may_serve_another_region(case, claims, at)
    {
        return Some(Reason::Namesake(namesake.region.clone()));
    }
    let vpc = claims.namesake_vpcs.first()?;
    let homes = homes(inventory, at);
    let surely_ours = !homes.is_empty() && homes.iter().all(|&home| claims.vpcs.contains(home));
    (!surely_ours).then(|| Reason::Namesake(vpc.clone()))
}

/// Whether a cluster of the same name in another region may be its owner. IAM and DNS belong to the whole account, and
/// a cluster may keep a bucket, a key or a backup in a region where it has no machine.
pub fn may_serve_another_region(case: Case, claims: &Claims, at: Idx) -> bool {
    let inventory = case.inventory;
    let is_far_data = is_reachable_from_afar(&inventory[at]) && !had_machines(case, claims);
    (inventory.is_regionless(at) || is_far_data) && rests_on_mark_alone(inventory, claims, at)
}

fn had_machines(case: Case, claims: &Claims) -> bool {
    case.memory.consent.as_ref().map_or(claims.has_machines, |consent| consent.had_machines)
}

/// Under an `--exclude-region` glob, IAM and DNS go only with a cluster that has something in a region that was read.
fn may_be_in_an_unread_region(case: Case, claims: &Claims, at: Idx) -> bool {
    case.target.excluded_regions.has_glob()
        && may_serve_another_region(case, claims, at)
        && case.inventory.is_regionless(at)
        && !had_machines(case, claims)
        && claims.ours().all(|own| case.inventory.is_regionless(own))
}

/// Whether it is data that a cluster in another region could use.
pub fn is_reachable_from_afar(resource: &Resource) -> bool {
    resource.is_data() && !resource.kind.global && !resource.is_volume() && resource.named_for.is_none()
}

/// Whether it is known not to belong to another cluster of the same name. Only then may its tags be changed.
pub fn is_surely_ours(case: Case, claims: &Claims, at: Idx) -> bool {
    let is_searched = |name: &String| case.inventory.findings.reads.has_value(&Read::Namesakes(name.clone()));
    doubt(case, claims, at).is_none()
        && (!may_serve_another_region(case, claims, at) || case.target.names().iter().all(is_searched))
}
