//! Unknown is not absent: what a scan could not read holds back whatever depends on it.

use crate::model::error::{Cause, Error, Exit};
use crate::model::failure::Class;
use crate::model::inventory::{Gap, Idx, Inventory};
use crate::model::kind::{Found, Role};
use crate::model::outcome::Warning;
use crate::model::relation::Meaning;
use crate::model::resource::Link;
use crate::model::verdict::BlockReason;
use crate::rules::Case;
use crate::rules::ownership::{Basis, Claims};

/// Whether nothing may be deleted on the strength of this scan.
pub fn is_unusable(inventory: &Inventory) -> bool {
    inventory.is_blind() || inventory.failed_lists().any(|(_, failure)| failure.class == Class::Credentials)
}

pub fn list_errors(inventory: &Inventory) -> Vec<Error> {
    let mut failed: Vec<_> = inventory.failed_lists().collect();
    // One cause fails every list alike.
    let mut told = std::collections::BTreeSet::new();
    failed.retain(|(_, failure)| failure.class != Class::Credentials || told.insert(&failure.code));
    failed.into_iter().map(|(kind, failure)| Error::new(Exit::Failed, Cause::List(kind, failure.clone()))).collect()
}

/// An error for each that is claimed or lies in our VPC, and a warning for each other.
pub fn unread_resources(inventory: &Inventory, claims: &Claims) -> (Vec<Error>, Vec<Warning>) {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for at in inventory.all() {
        let Some(failure) = inventory[at].unread.clone() else { continue };
        if claims.all.contains_key(&at) || inventory.vpc_of(at).is_some_and(|vpc| claims.vpcs.contains(vpc)) {
            errors.push(Error::from(failure).exiting(Exit::Failed));
        } else {
            warnings.push(Warning::Unread { resource: inventory[at].to_string(), failure });
        }
    }
    (errors, warnings)
}

/// A stack's member, or an owner, that could not be read.
pub fn unread_relative(inventory: &Inventory, at: Idx) -> Option<BlockReason> {
    let gap = |link: &Link| inventory.gap(link.kind).filter(|_| inventory.resolve(link).is_empty());
    let mut members = inventory[at].links_in(Meaning::is_membership).filter(|link| link.kind.found != Found::Searched);
    if let Some(member) = members.find(|link| matches!(gap(link), Some(Gap::Skipped))) {
        return Some(BlockReason::UnreadMember(member.kind, member.other.clone()));
    }
    let mut owners = inventory[at].links_out(|meaning| meaning.b_must_be_read);
    let owner = owners.find(|link| matches!(gap(link), Some(Gap::Failed(_) | Gap::Skipped)))?;
    Some(BlockReason::UnreadOwner(owner.kind, owner.other.clone()))
}

/// A list that failed may hide a holder, a tenant or a route that something kept depends on.
pub fn unread_list(case: Case, claims: &Claims, at: Idx, vpc_stays: bool) -> Option<BlockReason> {
    let (resource, kind) = (&case.inventory[at], case.inventory[at].kind);
    let (unseen, failure) = case.inventory.failed_lists().find(|(unseen, _)| {
        let in_vpc = unseen.found == Found::InVpc || unseen.role == Role::Balancing;
        (kind.role == Role::Vpc && in_vpc)
            || (kind.is_network() && (unseen.role == Role::Uplink || (vpc_stays && unseen.is_network())))
            || (matches!(claims.basis(at), Some(Basis::Inside(_))) && unseen.role == Role::Uplink)
            || unseen.may_use_unseen(kind)
            || unseen.found == Found::Under(kind)
            || resource.links_in(|meaning| !meaning.is_inseparable()).any(|link| link.kind == *unseen)
    })?;
    Some(BlockReason::UnreadList(unseen, failure.clone()))
}
