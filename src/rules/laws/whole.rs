//! Applies the table of rules. A resource that stays must go on working, so everything that it needs stays too, and so
//! does everything whose delete would remove it.
//!
//! One worklist starts from what the rules spare, and follows [`keeps`] until nothing more stays.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::contrary::{self, Hold};
use super::table::{RULES, Spares};
use super::unknown::Unread;
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::relation::{self, Relation};
use crate::model::resource::State;
use crate::model::target::Scope;
use crate::model::verdict::{Bond, GivenUp, Reason, Stay};
use crate::rules::Judge;
use crate::rules::ownership::{Basis, Claim};

#[derive(Clone, Debug)]
pub struct Staying {
    pub stay: Stay,
    /// What holds it, the nearest cause first.
    pub by: Vec<Idx>,
    rank: Rank,
}

/// The order in which causes spread. What stays for several gets the first, so a keep never turns into exit 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Kept,
    Blocked,
    Held,
    /// By someone who only lives in the same VPC.
    Tenant,
    Unread,
    /// A member of a stack that could never be deleted without it.
    InStack,
    /// By a holder that may leave by itself.
    Passing,
    PassingTenant,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// It stays only because something needs it.
    Itself,
    /// It stays for its own sake, so its members and children stay too.
    WithMembers,
}

enum Cause {
    Own(Stay),
    Hold(Hold),
    /// The nearest resource on the way here that the report lists.
    Through(Bond, Idx),
}

struct Visit {
    at: Idx,
    extent: Extent,
    cause: Cause,
}

pub struct Sparing<'a> {
    judge: Judge<'a>,
    pub stays: BTreeMap<Idx, Staying>,
    /// Other people's holders that may leave by themselves, and that are all that keeps something from going.
    pub awaited: BTreeSet<Idx>,
    worklist: BTreeMap<Rank, VecDeque<Visit>>,
    visited: BTreeSet<(Idx, Extent)>,
    /// Each resource with each of its causes.
    causes: BTreeSet<(Idx, Idx)>,
}

/// The reason of the first rule that spares this resource by itself.
fn own_reason(judge: Judge, at: Idx) -> Option<Stay> {
    let is_ours = judge.claims.is_ours(at);
    RULES.iter().find_map(|rule| {
        let stay = match rule.spares {
            Spares::NotOurs(spares) if !is_ours => spares(judge, at),
            Spares::Keeps(spares) if is_ours => spares(judge, at).map(Stay::Keep),
            Spares::Blocks(spares) if is_ours => spares(judge, at).map(Stay::Block),
            Spares::KeepsOrBlocks(spares) if is_ours => spares(judge, at),
            _ => None,
        };
        stay.inspect(|_| tracing::trace!(rule = rule.name, id = judge.inventory[at].id, "a rule spares a resource"))
    })
}

impl<'a> Sparing<'a> {
    pub fn of(judge: Judge<'a>, unread: &Unread) -> Self {
        let (stays, awaited, worklist, visited, causes) = Default::default();
        let mut sparing = Self { judge, stays, awaited, worklist, visited, causes };
        let own = judge.claims.all().filter_map(|at| Some((at, own_reason(judge, at)?)));
        // A saved plan leaves out the mount targets that stay with their file system, which is no reason for exit 3.
        let (unplanned_mounts, own): (Vec<_>, Vec<_>) =
            own.partition(|(at, stay)| matches!(stay.reason(), Reason::OutsidePlan) && is_mount(judge, *at));
        for (at, stay) in own {
            sparing.add_own(if stay.is_kept() { Rank::Kept } else { Rank::Blocked }, at, stay);
        }
        for (&at, (read, failure)) in unread {
            sparing.add_own(Rank::Unread, at, Stay::Block(Reason::Unread(read.clone(), failure.clone())));
        }
        for rule in RULES {
            if let Spares::Held(holds) = rule.spares {
                holds(judge).into_iter().for_each(|hold| sparing.add_hold(hold));
            }
        }
        sparing.spread();
        sparing.spare_mount_targets(unplanned_mounts);
        sparing.stop_everything();
        sparing
    }

    fn is_kept(&self, at: Idx) -> bool {
        self.stays.get(&at).is_some_and(|staying| staying.stay.is_kept())
    }

    fn add_own(&mut self, rank: Rank, at: Idx, stay: Stay) {
        let extent = match stay.reason() {
            // A saved plan leaves out a stack that had to stay, and may still name its members.
            Reason::OutsidePlan => Extent::Itself,
            // Nobody wants this stack kept. It only cannot be deleted, so its members go singly.
            Reason::GivenUp(GivenUp::Failed(failure)) if failure.is_for_a_lost_role() => Extent::Itself,
            _ => Extent::WithMembers,
        };
        self.worklist.entry(rank).or_default().push_back(Visit { at, extent, cause: Cause::Own(stay) });
    }

    fn add_hold(&mut self, hold: Hold) {
        let inventory = self.judge.inventory;
        // A stack that imports from ours may use any of its members.
        let is_import = [hold.held, hold.holder].iter().all(|&at| inventory[at].kind.role == Role::Stack);
        let extent = if is_import { Extent::WithMembers } else { Extent::Itself };
        let rank = if contrary::may_leave(inventory, hold.holder) {
            if hold.as_tenant { Rank::PassingTenant } else { Rank::Passing }
        } else if hold.as_tenant {
            Rank::Tenant
        } else {
            Rank::Held
        };
        self.worklist.entry(rank).or_default().push_back(Visit { at: hold.held, extent, cause: Cause::Hold(hold) });
    }

    fn spread(&mut self) {
        while let Some(mut first) = self.worklist.first_entry() {
            let rank = *first.key();
            match first.get_mut().pop_front() {
                Some(visit) => self.visit(rank, visit),
                None => drop(first.remove()),
            }
        }
    }

    fn visit(&mut self, rank: Rank, Visit { at, extent, cause }: Visit) {
        let (judge, mut nearest) = (self.judge, at);
        match cause {
            Cause::Own(stay) => {
                if !self.is_kept(at) || stay.is_kept() {
                    self.stays.insert(at, Staying { stay, by: Vec::new(), rank });
                }
                // What is borrowed, and a network that is not ours, count as any other holder does.
                let is_others_network = !judge.claims.is_ours(at) && judge.inventory[at].kind.is_network();
                if is_others_network || judge.claims.claim(at) == Some(&Claim::Borrowed) {
                    return;
                }
            }
            Cause::Hold(_) if self.is_kept(at) && extent == Extent::Itself => return,
            Cause::Hold(_) if self.is_kept(at) => {}
            Cause::Hold(hold) => self.record_hold(rank, hold),
            Cause::Through(bond, other) if judge.claims.is_ours(at) => self.record(rank, at, bond, other),
            // The way to a gateway of ours may lead through someone else's subnet and route table.
            Cause::Through(_, other) => nearest = other,
        }
        if self.visited.contains(&(at, extent)) {
            return;
        }
        self.visited.insert((at, extent));
        for next in keeps(judge, at, extent, rank) {
            let visit = Visit { at: next.at, extent: next.extent, cause: Cause::Through(next.bond, nearest) };
            self.worklist.entry(next.rank).or_default().push_back(visit);
        }
    }

    fn record_hold(&mut self, rank: Rank, hold: Hold) {
        let holder = Reason::Holder(Box::new(contrary::describe(self.judge.inventory, &hold)));
        self.stays.entry(hold.holder).or_insert(Staying { stay: Stay::Keep(holder), by: Vec::new(), rank });
        self.record(rank, hold.held, if hold.as_tenant { Bond::SharesVpcWith } else { Bond::HeldBy }, hold.holder);
        if self.stays.get(&hold.held).is_some_and(|staying| staying.rank >= Rank::Passing) {
            self.awaited.insert(hold.holder);
        }
    }

    fn record(&mut self, rank: Rank, at: Idx, bond: Bond, cause: Idx) {
        let other = self.judge.inventory[cause].clone();
        let stay = match rank {
            Rank::Kept => Stay::Keep(Reason::For(bond, other)),
            // Nobody asked to keep these, and they may be the whole running cluster.
            Rank::InStack if other.stack().is_some() && self.is_kept(cause) => Stay::Block(Reason::InStack(other)),
            _ => Stay::Block(Reason::For(bond, other)),
        };
        let staying = self.stays.entry(at).or_insert(Staying { stay, by: Vec::new(), rank });
        let is_new_cause = at != cause && !self.causes.contains(&(at, cause)) && !self.causes.contains(&(cause, at));
        if is_new_cause && rank != Rank::Kept && matches!(staying.stay, Stay::Block(Reason::For(..))) {
            self.causes.insert((at, cause));
            staying.by.push(cause);
        }
    }

    /// A file system that stays keeps each mount target that holds nothing which goes. That is known only at the end.
    fn spare_mount_targets(&mut self, unplanned: Vec<(Idx, Stay)>) {
        let Judge { inventory, claims, .. } = self.judge;
        for mount in claims.ours() {
            let goes = |at: Idx| claims.is_ours(at) && !self.stays.contains_key(&at);
            let mut systems = inventory.targets(mount, Relation::Exposes);
            let Some(system) = systems.find(|&it| claims.is_ours(it) && !goes(it)) else { continue };
            let interfaces = || inventory.sources(mount, Relation::DiesWith);
            let mut needed = interfaces().chain([mount]).flat_map(|part| inventory.targets(part, Relation::Needs));
            if goes(mount) && !needed.any(goes) {
                let rank = if self.is_kept(system) { Rank::Kept } else { Rank::Blocked };
                self.record(rank, mount, Bond::StaysWith, system);
                // It needs no way out of its subnet, so only its interface stays with it.
                interfaces().for_each(|part| self.record(rank, part, Bond::StaysWith, mount));
            }
        }
        for (at, stay) in unplanned {
            if !self.stays.contains_key(&at) {
                self.add_own(Rank::Blocked, at, stay);
            }
        }
        self.spread();
    }

    /// Applies the rules that are about the run as a whole.
    fn stop_everything(&mut self) {
        let judge = self.judge;
        let blocked = |reason: Reason, by: Vec<Idx>| Staying { stay: Stay::Block(reason), by, rank: Rank::Blocked };
        let stop =
            RULES.iter().find_map(|rule| if let Spares::Everything(stop) = rule.spares { stop(judge) } else { None });
        if let Some((head, reason)) = stop {
            let for_its_sake = blocked(Reason::ControlPlaneStays(judge.inventory[head].clone()), vec![head]);
            self.stays.extend(judge.claims.ours().map(|at| (at, for_its_sake.clone())));
            self.stays.insert(head, blocked(reason, Vec::new()));
            self.awaited.clear();
        }
        for rule in RULES {
            if let Spares::Unclaimed(machines) = rule.spares {
                self.stays.extend(machines(judge).into_iter().map(|at| (at, blocked(Reason::StillRuns, Vec::new()))));
            }
        }
    }
}

/// A mount target, or its interface.
fn is_mount(judge: Judge, at: Idx) -> bool {
    let inventory = judge.inventory;
    inventory.owners(at).chain([at]).any(|it| inventory.targets(it, Relation::Exposes).next().is_some())
}

/// A resource that must stay because another does.
struct Follower {
    at: Idx,
    extent: Extent,
    bond: Bond,
    rank: Rank,
}

/// What must stay if this resource does.
fn keeps(judge: Judge, at: Idx, extent: Extent, rank: Rank) -> Vec<Follower> {
    let (Judge { inventory, claims, .. }, resource) = (judge, &judge.inventory[at]);
    let needed = if rank == Rank::Kept { Bond::NeededBy } else { Bond::HeldBy };
    let mut all = Vec::new();
    let mut add = |at, extent, bond| all.push(Follower { at, extent, bond, rank });
    for (relation, other) in inventory.relations(at).filter(|(relation, _)| relation.meaning().keeps_b) {
        let is_import = inventory[other].kind.role == Role::Stack && relation == Relation::Needs;
        let bond = if relation.takes_along() && !resource.built_in { Bond::WouldDelete } else { needed };
        add(other, if is_import { Extent::WithMembers } else { Extent::Itself }, bond);
    }
    // No link shows which endpoints, gateways and peerings a machine's workloads use.
    if resource.kind.is_machine() && claims.is_ours(at) {
        inventory.vpc_around(at).into_iter().for_each(|vpc| add(vpc, Extent::WithMembers, needed));
    }
    if rank != Rank::Kept {
        evidence_for(judge, at).into_iter().for_each(|evidence| add(evidence, Extent::Itself, Bond::HeldBy));
    }
    parts_of(judge, at, extent).into_iter().for_each(|(part, extent)| add(part, extent, Bond::StaysWith));
    all.extend(members_of(judge, at, rank));
    all
}

/// The resource that shows a blocked DNS record or private zone to be the target's. It stays, so that a rerun
/// can still find the record or zone.
fn evidence_for(judge: Judge, record: Idx) -> Option<Idx> {
    let Some(Basis::Through(relation, evidence)) = judge.claims.basis(record) else { return None };
    let in_our_zone = judge.inventory.targets(record, Relation::is_part).any(|zone| judge.claims.is_ours(zone));
    let is_its_only_evidence = matches!(relation, Relation::PointsAt | Relation::ResolvesIn) || relation.is_vouching();
    (is_its_only_evidence && !in_our_zone).then_some(evidence)
}

/// The parts that stay with a resource, each with its own extent.
fn parts_of(judge: Judge, at: Idx, extent: Extent) -> Vec<(Idx, Extent)> {
    let Judge { inventory, target, claims, .. } = judge;
    let (role, mut parts) = (inventory[at].kind.role, Vec::new());
    if !claims.is_ours(at) && role != Role::Vpc {
        return parts;
    }
    if role == Role::Vpc && extent == Extent::WithMembers {
        let network = inventory.inside(at).into_iter().filter(|&it| inventory[it].kind.is_network());
        parts.extend(network.filter(|&it| claims.is_ours(it)).map(|it| (it, Extent::Itself)));
    }
    // `security-group` detaches interfaces only in order to delete their group.
    let keeps_users = target.scope() == Scope::SecurityGroup && role == Role::Group;
    for (relation, other) in inventory.related_to(at) {
        match relation.meaning().spares {
            relation::Spares::Always => parts.push((other, extent)),
            relation::Spares::IfWhole if extent == Extent::WithMembers => parts.push((other, extent)),
            _ if keeps_users && relation == Relation::Needs && claims.is_ours(other) => {
                parts.push((other, Extent::Itself))
            }
            _ => {}
        }
    }
    parts
}

/// A stack that stays keeps the members that only it can delete. One with custom resources keeps all its members,
/// since it could never be deleted once their handlers or their cluster had gone.
fn members_of(judge: Judge, at: Idx, rank: Rank) -> Vec<Follower> {
    let (Judge { inventory, claims, .. }, resource) = (judge, &judge.inventory[at]);
    let (Some(stack), true) = (resource.stack(), claims.is_ours(at)) else { return Vec::new() };
    let needs_all = stack.has_custom_resources && resource.state == State::Idle;
    let rank = if rank == Rank::Kept && !needs_all { rank } else { rank.max(Rank::InStack) };
    let must_stay =
        |&member: &Idx| claims.is_ours(member) && (needs_all || inventory[member].kind.found == Found::Searched);
    let members = inventory.sources(at, Relation::MemberOf).filter(must_stay);
    members.map(|at| Follower { at, extent: Extent::WithMembers, bond: Bond::StaysWith, rank }).collect()
}
