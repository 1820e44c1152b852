//! Unknown is not absent: what a scan could not read holds back whatever depends on it.

use std::collections::BTreeMap;

use super::{Law, contrary};
use crate::model::error::{Cause, Error, Exit};
use crate::model::failure::{Class, Failure};
use crate::model::inventory::{Gap, Idx, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::marks;
use crate::model::outcome::Warning;
use crate::model::related::has_whole_words;
use crate::model::relation::Meaning;
use crate::model::resource::{Hidden, Link, Resource, Tags};
use crate::model::verdict::{BlockReason, Evidence};
use crate::rules::Case;
use crate::rules::ownership::{Basis, Claims};

/// This many refusals and no success mean a missing permission, not some strangers' own policies.
const REFUSALS_THAT_PROVE_A_DENIAL: usize = 3;

/// Whether nothing may be deleted on the strength of this scan.
pub fn is_unusable(inventory: &Inventory) -> bool {
    (Law::Unknown.holds() && inventory.is_blind())
        || inventory.failed_lists().any(|(_, failure)| failure.class == Class::Credentials)
}

pub fn list_errors(inventory: &Inventory) -> Vec<Error> {
    let mut failed: Vec<_> = inventory.failed_lists().collect();
    // One cause fails every list alike.
    let mut told = std::collections::BTreeSet::new();
    failed.retain(|(_, failure)| failure.class != Class::Credentials || told.insert(&failure.code));
    failed.into_iter().map(|(kind, failure)| Error::new(Exit::Failed, Cause::List(kind, failure.clone()))).collect()
}

fn is_named_like(resource: &Resource, names: &[String]) -> bool {
    names.iter().any(|name| has_whole_words(resource.api_name(), name))
}

/// Gives what could not be read the tags that the tag search shows, which a resource's own policy cannot hide.
pub fn fill_from_search(listed: &mut [Resource], mut searched: BTreeMap<String, Tags>) {
    for resource in listed.iter_mut().filter(|resource| resource.unread.is_some()) {
        (resource.tags, resource.hidden) = (searched.remove(&resource.id).unwrap_or_default(), Hidden::TagsFromSearch);
    }
}

/// The failure of a whole kind, if none of its members could be read or vouched for. `read` more were read and dropped.
pub fn failure_of_kind(listed: &[Resource], read: usize, names: &[String]) -> Option<Failure> {
    let is_dark = |resource: &Resource| resource.unread.is_some() && resource.hidden == Hidden::Tags;
    let is_suspicious =
        listed.len() >= REFUSALS_THAT_PROVE_A_DENIAL || listed.iter().any(|it| is_named_like(it, names));
    listed.first()?.unread.clone().filter(|_| read == 0 && is_suspicious && listed.iter().all(is_dark))
}

/// An error for each that is or may well be ours, and a warning for each other whose tags nobody could tell.
pub fn unread_resources(case: Case, claims: &Claims) -> (Vec<Error>, Vec<Warning>) {
    let (inventory, mut errors, mut warnings) = (case.inventory, Vec::new(), Vec::new());
    for at in inventory.all().filter(|_| Law::Unknown.holds()) {
        let resource = &inventory[at];
        let Some(failure) = resource.unread.clone() else { continue };
        let is_near = claims.all.contains_key(&at) || inventory.vpc_of(at).is_some_and(|vpc| claims.vpcs.contains(vpc));
        let is_refused = matches!(failure.class, Class::Denied | Class::Fatal);
        let error = |exit| Error::from(failure.clone()).exiting(exit);
        match resource.hidden {
            // In a sweep it may be another cluster's.
            Hidden::Details if !claims.is_ours(at) => {}
            Hidden::Details => errors.push(error(if is_refused { Exit::Incomplete } else { Exit::Failed })),
            _ if is_near => errors.push(error(Exit::Failed)),
            Hidden::TagsFromSearch => {}
            _ if !is_refused || is_named_like(resource, case.target.names()) => errors.push(error(Exit::Failed)),
            _ if resource.kind.taggable => warnings.push(Warning::Unread { resource: resource.to_string(), failure }),
            _ => warnings.push(Warning::UnreadZone { zone: resource.api_name().to_owned(), failure }),
        }
    }
    (errors, warnings)
}

/// The kind of control plane that this interface belongs to, if that could not be read.
pub fn unread_control_plane(inventory: &Inventory, at: Idx) -> Option<BlockReason> {
    let mut owners =
        inventory[at].links_out(Meaning::is_inseparable).filter(|link| link.kind.role == Role::ControlPlane);
    let owner = owners.find(|link| inventory.resolve(link).is_empty() && inventory.gap(link.kind).is_some())?;
    Law::Unknown.holds().then_some(BlockReason::UnreadControlPlane(owner.kind))
}

/// What is global may be a namesake's while any region is unknown.
pub fn unread_region(inventory: &Inventory) -> Option<BlockReason> {
    let (region, failure) = inventory.findings.unread_regions.first().filter(|_| Law::Unknown.holds())?;
    Some(BlockReason::UnreadRegion(region.clone(), failure.clone()))
}

/// What may be used by something that stays, and whose links could not be read. A stranger that we may not read
/// counts only for what holds data, as a key does: any one of them would otherwise hold back every group and role.
pub fn unread_users(case: Case, claims: &Claims, stays: impl Fn(Idx) -> bool) -> Vec<(Idx, BlockReason)> {
    let inventory = case.inventory;
    let counts = |&user: &Idx| {
        Law::Unknown.holds() && inventory[user].unlinked.is_some() && (!claims.is_ours(user) || stays(user))
    };
    let users: Vec<Idx> = inventory.all().filter(counts).collect();
    let is_denied =
        |user: Idx| inventory[user].unlinked.as_ref().is_some_and(|failure| failure.class != Class::Transient);
    let reason = |at: Idx| {
        let used = &inventory[at];
        let user = users.iter().find(|&&user| {
            inventory[user].kind.may_use(used.kind) && (claims.is_ours(user) || used.data.is_some() || !is_denied(user))
        });
        let by_one = user.and_then(|&user| {
            Some(BlockReason::UnreadUser(inventory[user].clone(), inventory[user].unlinked.clone()?))
        });
        let mut unseen = inventory
            .findings
            .unseen_users
            .values()
            .filter(|_| Law::Unknown.holds() && (used.data.is_some() || contrary::is_indirect(claims, at)));
        by_one.or_else(|| {
            unseen
                .find(|(kind, _)| kind.may_use_unseen(used.kind) || used.kind.may_be_part_of(kind))
                .map(|(kind, failure)| BlockReason::UnreadList(kind, failure.clone()))
        })
    };
    claims
        .ours()
        .filter(|&at| (claims.basis(at) != Some(Basis::Given) || inventory[at].data.is_some()) && !stays(at))
        .filter_map(|at| Some((at, reason(at)?)))
        .collect()
}

/// Whether it is a stack whose members could not be listed.
pub fn is_closed(it: &Resource) -> bool {
    it.kind.role == Role::Stack && it.unread.is_some() && it.links_in(Meaning::is_membership).next().is_none()
}

pub fn closed_stacks(inventory: &Inventory, claims: &Claims) -> Vec<Idx> {
    claims.ours().filter(|&at| Law::Unknown.holds() && is_closed(&inventory[at])).collect()
}

/// A member's own tags tell its stack, except in IAM.
pub fn may_be_member(inventory: &Inventory, at: Idx, stacks: &[Idx]) -> Option<BlockReason> {
    let resource = &inventory[at];
    let is_made_in = |stack: Idx| {
        resource.tag(marks::STACK) == Some(&inventory[stack].id)
            || inventory.targets(at, Meaning::is_origin).any(|origin| origin == stack)
    };
    let &stack = stacks.iter().find(|&&stack| (resource.kind.global && resource.kind.taggable) || is_made_in(stack))?;
    Some(BlockReason::UnreadOwner(inventory[stack].kind, inventory[stack].api_name().to_owned()))
}

/// A stack's member, or an owner, that could not be read.
pub fn unread_relative(inventory: &Inventory, at: Idx) -> Option<BlockReason> {
    let gap =
        |link: &Link| inventory.gap(link.kind).filter(|_| Law::Unknown.holds() && inventory.resolve(link).is_empty());
    let mut members = inventory[at].links_in(Meaning::is_membership).filter(|link| link.kind.found != Found::Searched);
    if let Some(member) = members.find(|link| matches!(gap(link), Some(Gap::Skipped))) {
        return Some(BlockReason::UnreadMember(member.kind, member.other.clone()));
    }
    // A record may lead to something alive that no list showed.
    let leads_somewhere = inventory.targets(at, Meaning::is_pointing).next().is_some();
    let unresolved = inventory[at].links_out(Meaning::is_pointing).filter(|_| !leads_somewhere);
    let mut owners = inventory[at].links_out(|meaning| meaning.b_must_be_read).chain(unresolved);
    let owner = owners.find(|link| matches!(gap(link), Some(Gap::Failed(_) | Gap::Skipped)))?;
    Some(BlockReason::UnreadOwner(owner.kind, owner.other.clone()))
}

/// A list that failed may hide a holder, a tenant or a route that something kept depends on.
pub fn unread_list(case: Case, claims: &Claims, at: Idx) -> Option<BlockReason> {
    let (resource, kind) = (&case.inventory[at], case.inventory[at].kind);
    let is_needed = |unseen: &Kind| {
        let shows = |it: &Resource| it.kind == unseen || it.links_out(Meaning::is_need).any(|link| link.kind == unseen);
        case.inventory.all().any(|at| shows(&case.inventory[at]))
    };
    let is_tagged_only = matches!(claims.all.get(&at), Some((_, Evidence::AlsoTagged(_) | Evidence::Related(..))));
    // A launcher may keep a subnet that is not ours, and with it that subnet's way out.
    let serves_launchers = kind.role == Role::Subnet || case.inventory.sources(at, Meaning::is_route).next().is_some();
    // The search for a cluster's marks also shows which parts are kept. With no name, nothing searched.
    let may_hide = |meaning: Meaning| !meaning.is_inseparable() || case.target.names().is_empty();
    let (unseen, failure) = case.inventory.failed_lists().find(|(unseen, _)| {
        let in_vpc = unseen.found == Found::InVpc || unseen.role == Role::Balancing;
        (kind.role == Role::Vpc && in_vpc)
            || (kind.is_network() && (unseen.is_network() || unseen.role == Role::Balancing))
            || (matches!(claims.basis(at), Some(Basis::Inside(_))) && unseen.role == Role::Uplink)
            || unseen.may_use_unseen(kind)
            || (kind.role == Role::Group && unseen.found == Found::ByTag && unseen.may_use(kind) && is_needed(unseen))
            || (serves_launchers && unseen.launches_into_subnets())
            || unseen.found == Found::Under(kind)
            || resource.links_in(|_| true).any(|link| link.kind == *unseen && may_hide(link.relation.meaning()))
            || unseen.may_be_part_of(kind)
            || (is_tagged_only
                && (kind.may_be_part_of(unseen)
                    || unseen.role == Role::ControlPlane
                    || (kind.role == Role::Balancing && unseen.role == Role::Balancing)))
    })?;
    Law::Unknown.holds().then(|| BlockReason::UnreadList(unseen, failure.clone()))
}
