//! The reads that the rules in `table` name. Most follow from what each kind declares about itself: how it is found,
//! and which kinds it links to.

use std::collections::BTreeSet;

use crate::model::detail::Detail;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::marks;
use crate::model::reads::{Read, by_id};
use crate::model::relation::{Relation, Spares};
use crate::model::resource::{Link, State};
use crate::rules::Judge;
use crate::rules::ownership::{Basis, namesakes};

/// Its protection, its members, its contents, and whatever else costs a call of its own.
pub fn about_its_details(judge: Judge, at: Idx) -> Vec<Read> {
    let resource = &judge.inventory[at];
    let has_details = judge.inventory.abilities(resource.kind).inspects && resource.state != State::Deleting;
    if has_details { vec![Read::Details(resource.kind, resource.id.clone())] } else { Vec::new() }
}

/// Only a launch template shows which profile, key pair and state store the cluster used.
pub fn about_what_it_carries(judge: Judge, at: Idx) -> Vec<Read> {
    let resource = &judge.inventory[at];
    let is_evidence =
        judge.target.scope().is_by_name() && resource.kind.linked_kinds(Relation::Carries).next().is_some();
    if is_evidence { vec![Read::Links(resource.kind, resource.id.clone())] } else { Vec::new() }
}

/// Its own tags, and the lists that find more of the target under it. These matter even if it stays.
pub fn about_its_tags_and_parts(judge: Judge, at: Idx) -> Vec<Read> {
    let (inventory, resource) = (judge.inventory, &judge.inventory[at]);
    let children = inventory.kinds().filter(|kind| kind.found == Found::Under(resource.kind));
    let mut reads = vec![Read::Tags(resource.kind, resource.id.clone())];
    reads.extend(children.map(|kind| Read::Children(kind, resource.id.clone())));
    if resource.kind.role == Role::Stack {
        reads.push(Read::Details(resource.kind, resource.id.clone()));
        // Its delete would take along a member of an unknown kind, which may have a keep tag.
        let unknown = inventory.kinds().filter(|kind| kind.found == Found::Searched);
        reads.extend(unknown.filter(|kind| !judge.target.skips(kind)).map(Read::All));
    }
    reads
}

/// Its holders, parts and owners, any of which may be kept or be someone else's.
pub fn about_its_neighbours(judge: Judge, at: Idx) -> Vec<Read> {
    let (inventory, resource) = (judge.inventory, &judge.inventory[at]);
    let is_owner = |relation: Relation| {
        relation == Relation::RequestedBy
            || (relation.meaning().spares != Spares::No
                && !matches!(relation, Relation::PointsAt | Relation::Aliases | Relation::ResolvesIn))
    };
    let unseen = resource.links.iter().filter(|link| inventory.resolve(link).is_empty());
    let mut reads: Vec<Read> =
        unseen.filter(|link| link.inbound || is_owner(link.relation)).filter_map(by_id).collect();
    let neighbours = inventory.sources(at, Relation::Carries).chain(inventory.targets(at, Relation::is_part));
    reads.extend(neighbours.map(|other| Read::Tags(inventory[other].kind, inventory[other].id.clone())));
    if resource.kind.role == Role::Group {
        reads.push(Read::RulesNaming(resource.kind, resource.id.clone()));
    }
    reads
}

/// The stack that it is or may be a member of, which may be kept, protected or imported from.
pub fn about_its_stack(judge: Judge, at: Idx) -> Vec<Read> {
    let (inventory, resource) = (judge.inventory, &judge.inventory[at]);
    let mut reads = Vec::new();
    for kind in inventory.kinds_playing(Role::Stack) {
        if resource.kind.role == Role::ControlPlane {
            // CDK makes a control plane with a custom resource, which leaves the stack's tag only on its groups.
            let groups = inventory.targets(at, Relation::Needs).filter(|&it| inventory[it].kind.role == Role::Group);
            let stacks = groups.flat_map(|group| inventory.targets(group, Relation::MadeIn));
            reads.extend(stacks.map(|stack| Read::Details(kind, inventory[stack].id.clone())).chain([Read::All(kind)]));
        }
        reads.extend(inventory.stacks_above(at).map(|stack| Read::Details(kind, inventory[stack].id.clone())));
        if let Some(stack) = resource.tag(marks::STACK) {
            let read = if inventory.find(stack).is_some() { Read::Details } else { Read::ById };
            reads.push(read(kind, stack.to_owned()));
        } else if resource.kind.global && resource.kind.taggable {
            // CloudFormation does not tag IAM resources or zones with their stack.
            let ours = inventory.of_kind(kind).iter().filter(|&&stack| judge.claims.is_ours(stack));
            reads.extend(ours.map(|&stack| Read::Details(kind, inventory[stack].id.clone())));
            reads.push(Read::All(kind));
        }
    }
    reads
}

/// Whoever lives in its VPC. A tenant keeps the whole network, and a user keeps what it uses.
pub fn about_its_vpc(judge: Judge, at: Idx) -> Vec<Read> {
    let (inventory, resource) = (judge.inventory, &judge.inventory[at]);
    let Some(vpc) = inventory.vpc_of(at) else { return Vec::new() };
    let serves_all = resource.kind.is_network() || matches!(judge.claims.basis(at), Some(Basis::Inside(_)));
    let mut reads = Vec::new();
    for kind in inventory.kinds() {
        match kind.found {
            Found::InVpc if serves_all || kind.is_guard() || kind.may_use(resource.kind) => {
                reads.push(Read::InVpc(kind, vpc.to_owned()));
            }
            Found::Listed if serves_all && (kind.is_machine() || kind.role == Role::Balancing) => {
                reads.push(Read::All(kind));
            }
            // An idle Fargate profile uses a subnet, and has no interface there.
            Found::Under(parent) if parent.role == Role::ControlPlane && kind.may_use(resource.kind) => {
                let parents = inventory.of_kind(parent).iter().filter(|&&it| inventory.vpc_of(it) == Some(vpc));
                reads.extend(parents.map(|&it| Read::Children(kind, inventory[it].id.clone())));
            }
            _ => {}
        }
    }
    reads
}

/// A load balancer or address is all that shows a record to be ours, so the records must be known before it goes.
/// A record in turn may lead to something alive that is someone else's.
pub fn about_dns(judge: Judge, at: Idx) -> Vec<Read> {
    let Judge { inventory, target, .. } = judge;
    let (resource, mut reads) = (&inventory[at], Vec::new());
    for kind in inventory.kinds().filter(|kind| target.scope().lists(kind) && !target.skips(kind)) {
        if kind.linked_kinds(Relation::PointsAt).any(|to| to == resource.kind) {
            reads.push(Read::All(kind));
        }
        // A record that holds its private address means it only in a zone that its VPC resolves.
        let has_a_record = inventory.sources(at, Relation::PointsAt).any(|record| inventory[record].kind == kind);
        if has_a_record
            && let Some(vpc) = inventory.vpc_of(at)
            && resource.kind.role != Role::Balancing
        {
            reads.extend(kind.linked_kinds(Relation::ChildOf).map(Read::All).chain(private_zones_of(inventory, vpc)));
        }
        // Likewise, a VPC is all that shows an untagged private zone to be ours.
        if kind.linked_kinds(Relation::ResolvesIn).any(|to| to == resource.kind) {
            reads.push(Read::All(kind));
            reads.extend(private_zones_of(inventory, &resource.id));
        }
    }
    // A zone and its records are judged by what this very scan has read of that zone.
    for zone in inventory.targets(at, Relation::ChildOf).chain([at]).map(|it| &inventory[it]) {
        let is_its_record =
            |kind: &&Kind| kind.is_record() && kind.linked_kinds(Relation::ChildOf).any(|it| it == zone.kind);
        reads.extend(inventory.kinds().filter(is_its_record).map(|kind| Read::Children(kind, zone.id.clone())));
        reads.extend(zone.is_private_zone().then(|| Read::Details(zone.kind, zone.id.clone())));
    }
    let values = || resource.links_out(Relation::PointsAt);
    for link in values() {
        // An elastic IP is no answer, since it matters who has it.
        let is_found = |same: &Link| same.kind.found != Found::ByTag && !inventory.resolve(same).is_empty();
        if link.kind.found != Found::ByTag && !values().any(|same| same.other == link.other && is_found(same)) {
            reads.push(Read::All(link.kind));
        }
    }
    reads
}

/// Where a load balancer, target group or event rule sends to.
pub fn about_its_targets(judge: Judge, at: Idx) -> Vec<Read> {
    let inventory = judge.inventory;
    let with_target_groups = inventory.targets(at, Relation::Needs).chain([at]).map(|other| &inventory[other]);
    let senders = with_target_groups.filter(|it| it.kind.linked_kinds(Relation::SendsTo).next().is_some());
    let mut reads: Vec<Read> = senders.map(|it| Read::Links(it.kind, it.id.clone())).collect();
    // Only a queue's tags show whose it is.
    for queue in inventory[at].links_out(Relation::SendsTo).filter(|link| link.kind.is_listed_without_tags()) {
        let read = if inventory.resolve(queue).is_empty() { Read::ById } else { Read::Tags };
        reads.push(read(queue.kind, queue.other.clone()));
    }
    if inventory[at].kind.role == Role::Balancing {
        let is_behind = |kind: &&Kind| kind.linked_kinds(Relation::Uses).any(|used| used.role == Role::Balancing);
        let launchers = inventory.kinds_playing(Role::Launcher).filter(is_behind);
        let listed = inventory.kinds_playing(Role::Balancing).filter(|kind| kind.found == Found::Listed);
        reads.extend(listed.chain(launchers).map(Read::All));
    }
    reads
}

/// IAM and DNS belong to the whole account, so a cluster in any region may own or use them.
pub fn about_other_regions(judge: Judge, at: Idx) -> Vec<Read> {
    let Judge { inventory, target, .. } = judge;
    let (resource, mut reads) = (&inventory[at], Vec::new());
    if namesakes::may_serve_another_region(judge.case(), judge.claims, at) {
        reads.extend(target.names().iter().cloned().map(Read::Namesakes));
    }
    if resource.kind.global && resource.kind.role == Role::Attachable && !judge.goes_with_its_owner(at) {
        reads.push(Read::UsersElsewhere);
    }
    // A bucket's keys may name another cluster, which matters if that cluster has a machine anywhere.
    if let Detail::Bucket { folders, domains } = &resource.detail
        && (!folders.is_empty() || domains.iter().any(|domain| !target.reach.is_named(domain)))
    {
        let machines = inventory.kinds().filter(|kind| matches!(kind.role, Role::Instance | Role::ControlPlane));
        reads.extend(machines.map(Read::All).chain([Read::UsersElsewhere]));
    }
    // The issuers that a role trusts, and the clusters that they belong to.
    let issuers = resource.links_out(Relation::Trusts).map(|link| link.kind);
    reads.extend(issuers.flat_map(|kind| kind.linked_kinds(Relation::PartOf).chain([kind])).map(Read::All));
    reads
}

/// The instances whose protection is not read before their delete, in a cluster that has too many to read quickly.
///
/// AWS refuses to terminate a protected instance, so an accepted delete proves that it had no protection. Until then
/// the plan holds back every other delete. That only works for an instance that goes first: a
/// scaling group ignores protection, and a stack, fleet or DNS record would be deleted before AWS had been asked.
pub fn uninspected(judge: Judge) -> BTreeSet<Idx> {
    let Judge { inventory, target, memory, claims } = judge;
    let goes_first = |&at: &Idx| {
        let is_owner = |it: Relation| it.takes_along() || matches!(it, Relation::MadeBy | Relation::RequestedBy);
        let mut parts = inventory.sources(at, Relation::DiesWith).chain([at]);
        inventory[at].links_out(is_owner).next().is_none()
            && inventory[at].tag(marks::STACK).is_none()
            && inventory.stacks_above(at).next().is_none()
            && parts.all(|part| inventory.sources(part, Relation::PointsAt).next().is_none())
    };
    let mut all = BTreeSet::new();
    if !target.is_unreviewed || target.disable_protection {
        return all;
    }
    for kind in inventory.kinds() {
        let Some(most) = inventory.abilities(kind).inspects_at_most else { continue };
        let ours: Vec<Idx> = inventory.of_kind(kind).iter().copied().filter(|&at| claims.is_ours(at)).collect();
        if ours.len() > most {
            // After a refusal the protection is read, so that the report can name it.
            let untried = ours.into_iter().filter(|&at| !memory.given_up.contains_key(&inventory[at].id));
            all.extend(untried.filter(goes_first));
        }
    }
    all
}

/// The reads that show which private zones are associated with this VPC, and with which others.
pub fn private_zones_of(inventory: &Inventory, vpc: &str) -> Vec<Read> {
    let Some(kind) = inventory.private_zones().next().map(|at| inventory[at].kind) else { return Vec::new() };
    let listed =
        inventory.findings.private_zones.get(vpc).into_iter().flatten().filter(|id| inventory.find(id).is_some());
    listed.map(|id| Read::Details(kind, id.clone())).chain([Read::PrivateZones(kind, vpc.to_owned())]).collect()
}

/// A keep tag or protection on the control plane stops the whole run.
pub fn about_the_control_plane(judge: Judge) -> Vec<Read> {
    let Judge { inventory, target, claims, .. } = judge;
    let mut reads = Vec::new();
    if !target.scope().follows_cluster() {
        return reads;
    }
    for kind in inventory.kinds_playing(Role::ControlPlane) {
        reads.push(Read::All(kind));
        let ours = inventory.of_kind(kind).iter().filter(|&&at| claims.claim(at).is_some());
        reads.extend(ours.map(|&at| Read::Tags(kind, inventory[at].id.clone())));
        if !target.skips(kind) {
            continue;
        }
        // The list may fail and be excused. A control plane then still shows in its interfaces.
        let owners = claims.all().flat_map(|at| inventory[at].links_out(Relation::DiesWith));
        reads.extend(owners.filter(|link| link.kind == kind).filter_map(by_id));
    }
    reads
}

/// A stack cannot be tagged, so its members have to record that the cluster passed a guard or a sweep's policy.
pub fn about_the_approval(judge: Judge) -> Vec<Read> {
    let Some(approval) = judge.target.approval_to_record() else {
        return Vec::new();
    };
    let stacks = judge.claims.ours().map(|at| &judge.inventory[at]).filter(|it| it.kind.role == Role::Stack);
    stacks.filter(|it| !approval.is_evident_from(it)).map(|it| Read::Details(it.kind, it.id.clone())).collect()
}

/// The lists that show the users, parts and owners of any resource of this kind.
pub fn about_its_users(judge: Judge, used: &'static Kind) -> Vec<Read> {
    let inventory = judge.inventory;
    let mut reads = Vec::new();
    for kind in inventory.kinds() {
        let is_part_of = |part: &Kind, whole: &Kind| part.linked_kinds(Relation::is_part).any(|it| it == whole);
        if is_part_of(kind, used) || is_part_of(used, kind) {
            reads.push(Read::All(kind));
        }
        if !kind.may_use(used) || used.linked_from.contains(&kind) {
            continue;
        }
        match kind.found {
            // Its users of these kinds lie in the same VPC, or have their interfaces there.
            Found::InVpc | Found::Under(_) if used.found == Found::InVpc => {}
            _ if used.found == Found::InVpc && !inventory.abilities(kind).reads_links => reads.push(Read::All(kind)),
            _ => reads.push(Read::Users(kind)),
        }
    }
    reads
}
