//! Tells apart clusters that share a name, by the VPCs that their resources lie in or serve.

use std::collections::BTreeSet;

use super::{Basis, Case, Claims, Refusal, Stay};
use crate::inventory::{Idx, Inventory};
use crate::marks;
use crate::resource::Tie;

/// The VPC that a resource lies in, or else those of whatever uses it or is part of it.
pub fn homes(inventory: &Inventory, at: Idx) -> BTreeSet<&str> {
    let (mut homes, mut seen, mut queue) = (BTreeSet::new(), BTreeSet::from([at]), vec![at]);
    while let Some(next) = queue.pop() {
        if let Some(vpc) = inventory.vpc_of(next).or(inventory[next].tag(marks::HOME)) {
            homes.insert(vpc);
            continue;
        }
        let users = inventory.tied_to(next).filter(|(tie, _)| !matches!(tie, Tie::PointsAt | Tie::Follows));
        let owners = inventory
            .ties(next)
            .filter(|(tie, _)| matches!(tie, Tie::DiesWith | Tie::ChildOf) || inventory[next].kind.is_network());
        queue.extend(users.chain(owners).map(|(_, other)| other).filter(|&other| seen.insert(other)));
    }
    homes
}

pub(super) fn fix_vpcs(case: Case, marked: impl Iterator<Item = Idx>, claims: &mut Claims) {
    let Case { inventory, target, memory } = case;
    let found: BTreeSet<String> = marked.filter_map(|at| inventory.vpc_of(at)).map(str::to_owned).collect();
    claims.vpcs = if !target.vpcs.is_empty() {
        target.vpcs.clone()
    } else if let Some(fixed) = &memory.vpcs {
        fixed.clone()
    } else {
        let given = target.given_ids().into_iter().filter_map(|id| inventory.vpc_of(inventory.find(id)?));
        let all: BTreeSet<String> = found.iter().cloned().chain(given.map(str::to_owned)).collect();
        if all.len() > 1 && !found.is_empty() {
            let vpcs: Vec<&str> = all.iter().map(String::as_str).collect();
            claims.refusal = Some(Refusal {
                code: "Ambiguous",
                message: format!(
                    "the marks of {} lead into {} VPCs, so several clusters may share the name: {}",
                    target.names().join(" and "),
                    vpcs.len(),
                    vpcs.join(", ")
                ),
                hint: "pick with --vpc ID; repeat it if one cluster spans them".to_owned(),
            });
        }
        all
    };
    claims.namesake_vpcs = found.difference(&claims.vpcs).cloned().collect();
}

/// Whether it belongs with a VPC that is not this run's.
pub(super) fn is_outside(case: Case, claims: &Claims, at: Idx) -> bool {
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

/// Whether nothing but a mark, which a namesake would bear too, ties it to the target.
pub fn rests_on_mark_alone(inventory: &Inventory, claims: &Claims, at: Idx) -> bool {
    let mut parents = inventory.ties(at).filter(|(tie, _)| matches!(tie, Tie::MemberOf | Tie::ChildOf | Tie::DiesWith));
    let has_regional_parent = parents.any(|(_, parent)| claims.is_ours(parent) && !inventory[parent].kind.global);
    inventory.vpc_of(at).is_none()
        && !has_regional_parent
        && claims.basis(at).is_none_or(|basis| basis == Basis::Marked)
}

/// Why a marked resource that lies in no VPC may be a namesake's.
pub(super) fn doubt(case: Case, claims: &Claims, at: Idx) -> Option<Stay> {
    let Case { inventory, target, .. } = case;
    if !rests_on_mark_alone(inventory, claims, at) {
        return None;
    }
    let hint = format!("if it is this cluster's, run `teardown resource {}`", inventory[at].id);
    let region = target.names().iter().find_map(|name| inventory.findings.elsewhere.get(name));
    if let Some(region) = region.filter(|_| inventory[at].kind.global) {
        return Some(Stay::blocked(format!("may belong to the cluster of the same name in {region}"), hint));
    }
    let vpc = claims.namesake_vpcs.first()?;
    let homes = homes(inventory, at);
    let surely_ours = !homes.is_empty() && homes.iter().all(|&home| claims.vpcs.contains(home));
    (!surely_ours).then(|| Stay::blocked(format!("may belong to the cluster of the same name in {vpc}"), hint))
}
