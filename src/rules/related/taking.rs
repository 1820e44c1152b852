//! What `--with-related` takes: what the cluster depended on, that is named for it, and that nobody else uses.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::is_at_work;
use crate::model::detail::Detail;
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::related::{Naming, OtherUser, has_whole_words};
use crate::model::relation::Relation;
use crate::model::target::Scope;
use crate::model::verdict::{Evidence, Reason};
use crate::rules::laws::contrary;
use crate::rules::ownership::{self, Basis, Claims};
use crate::rules::signs::{self, Signs};
use crate::rules::{Case, Judge};

/// How `--with-related` decides, whether or not the run has that flag.
#[derive(Default)]
pub struct Choice {
    pub taken: BTreeMap<Idx, Evidence>,
    /// The candidates that it leaves, each with its other user, unless it is left for being kept or shared.
    pub spared: BTreeMap<Idx, Option<OtherUser>>,
    /// What needs `teardown:related` for a later run to take the same.
    pub to_tag: BTreeSet<Idx>,
}

fn candidates(case: Case, claims: &Claims, signs: &Signs) -> BTreeMap<Idx, Evidence> {
    let inventory = case.inventory;
    let goes_by_itself = |at: Idx| {
        let (resource, kind) = (&inventory[at], inventory[at].kind);
        let is_part = |relation: Relation| relation.is_in_stack() || relation == Relation::DiesWith;
        let is_whole = !resource.built_in
            && resource
                .tag(marks::STACK)
                .is_none_or(|stack| stack == resource.id || resource.tag(marks::RETAINED).is_some())
            && resource.links_out(is_part).next().is_none()
            && inventory.targets(at, is_part).next().is_none();
        is_whole
            && claims.claim(at).is_none()
            && kind.found != Found::Searched
            && (kind.role == Role::Vpc || !kind.is_network())
    };
    let evidence = |(&at, connection): (&Idx, &_)| {
        let naming = signs.named.get(&at).filter(|naming| naming.is_deliberate())?;
        Some((at, Evidence::Related(Clone::clone(connection), naming.clone())))
    };
    let depended_on = signs.connected.iter().filter(|(_, connection)| connection.is_dependence());
    depended_on.filter_map(evidence).filter(|&(at, _)| goes_by_itself(at)).collect()
}

/// The claims as if nothing else used what is related. A scan goes by these, to find out whether anything does.
pub fn claims_before_usage_check(case: Case, own: &Claims, signs: &Signs) -> Option<Claims> {
    let candidates = candidates(case, own, signs);
    (case.target.scope() == Scope::Cluster && !candidates.is_empty()).then(|| ownership::claim_with(case, &candidates))
}

/// `own` are the claims without anything related.
pub fn choose(case: Case, own: &Claims) -> Choice {
    if case.target.scope() != Scope::Cluster {
        // `--controller-leftovers` takes nothing related, and deletes what shows it to be.
        let to_tag = super::of_whole_cluster(case, own, |whole, claims, _| choose(whole, claims).to_tag);
        return Choice { to_tag: to_tag.unwrap_or_default(), ..Choice::default() };
    }
    let signs = signs::find(case, own);
    let taken = candidates(case, own, &signs);
    let mut choice = Choice { taken, ..Choice::default() };
    // A candidate that is dropped counts as someone else's, and may use another candidate. So repeat until none drops.
    while !choice.taken.is_empty() {
        let (claims, before) = (ownership::claim_with(case, &choice.taken), choice.taken.len());
        for (used, user) in used_by_others(case, own, &claims, &signs) {
            // If someone else uses a security group, its VPC has to stay too.
            let vpc = if claims.basis(used) == Some(Basis::Related) { case.inventory.vpc_around(used) } else { None };
            for root in [claims.root_of(used)].into_iter().chain(vpc) {
                if choice.taken.remove(&root).is_some() {
                    choice.spared.insert(root, user.clone());
                }
            }
        }
        if choice.taken.len() == before {
            // A member that the stack retains outlives it, and may wait for a later run with `--data`.
            let is_retained = |at: Idx| case.inventory.targets(at, Relation::RetainedBy).next().is_some();
            let in_stack = |&at: &Idx| {
                (is_retained(at) && case.inventory[at].kind.found != Found::Searched)
                    || (signs.connected.contains_key(&at) && case.inventory.stacks_above(at).next().is_some())
            };
            let members = claims.ours().filter(in_stack).filter(|&at| choice.taken.contains_key(&claims.root_of(at)));
            let members = members
                .filter(|&at| !case.inventory[at].kind.is_network() || case.inventory[at].kind.role == Role::Vpc);
            choice.to_tag = members.chain(choice.taken.keys().copied()).collect();
            break;
        }
    }
    choice
}

/// Each resource that only `--with-related` would take and that must stay, with its other user if it has one.
fn used_by_others(case: Case, own: &Claims, claims: &Claims, signs: &Signs) -> Vec<(Idx, Option<OtherUser>)> {
    let inventory = case.inventory;
    let by = |user: Idx| Some(OtherUser::Resource(inventory[user].clone()));
    let holds =
        contrary::holds(case.with(claims)).into_iter().filter(|hold| !contrary::may_leave(inventory, hold.holder));
    let mut used: Vec<_> =
        holds.filter(|hold| !own.is_ours(hold.held)).map(|hold| (hold.held, by(hold.holder))).collect();
    for at in claims.ours().filter(|&at| !own.is_ours(at)) {
        if marks::is_kept(&inventory[at]) || case.memory.lent.contains(&inventory[at].id) {
            used.push((at, None));
        } else if let Some(user) = other_user(case, claims, signs, at) {
            used.push((at, Some(user)));
        }
    }
    for (&vpc, tenants) in claims.tenants() {
        used.extend(tenants.iter().find(|&&it| !contrary::may_leave(inventory, it)).map(|&tenant| (vpc, by(tenant))));
    }
    used
}

fn other_user(case: Case, claims: &Claims, signs: &Signs, at: Idx) -> Option<OtherUser> {
    let (inventory, resource) = (case.inventory, &case.inventory[at]);
    let is_foreign = |other: &Idx| !claims.is_ours(*other);
    // All that a stack made along with the control plane is there for the cluster.
    let is_for_the_cluster = signs.named.get(&claims.root_of(at)) == Some(&Naming::MadeCluster);
    if let (Detail::Role { other_principals }, false) = (&resource.detail, is_for_the_cluster)
        && let Some(principal) = other_principals.first()
    {
        return Some(OtherUser::Principal(principal.clone()));
    }
    let judge = case.with(claims);
    let by_record = || Some(contrary::leads_elsewhere(judge, at)?.reason().clone());
    let reason =
        contrary::part_of_another(judge, at).or_else(|| contrary::serves_another(judge, at)).or_else(by_record);
    match reason {
        Some(Reason::LeadsTo(user) | Reason::Serves(user) | Reason::PartOf(user)) => {
            return Some(OtherUser::Resource(user));
        }
        Some(Reason::LeadsToOtherRegion(host)) => return Some(OtherUser::Principal(host)),
        _ => {}
    }
    let issuers = inventory.targets(at, Relation::Trusts);
    let mut users = inventory.sources(at, |it: Relation| it.is_rule() || it == Relation::RoutesTo).chain(issuers);
    if let Some(user) = users.find(is_foreign) {
        return Some(OtherUser::Resource(inventory[user].clone()));
    }
    let is_unexplained = !is_for_the_cluster && !signs.connected.contains_key(&at);
    (is_unexplained && has_a_job_of_its_own(judge, at)).then(|| OtherUser::Resource(resource.clone()))
}

/// Whether something that merely lies in a related VPC or stack appears to work for someone else.
fn has_a_job_of_its_own(judge: Judge, at: Idx) -> bool {
    if !matches!(judge.claims.basis(at), Some(Basis::Inside(_) | Basis::Through(Relation::MemberOf, _))) {
        return false;
    }
    let (resource, stems) = (&judge.inventory[at], judge.target.reach.name_stems());
    let has_the_clusters_name = resource.names().any(|name| stems.iter().any(|stem| has_whole_words(name, stem)));
    match resource.detail {
        Detail::Role { .. } | Detail::Queue { .. } => !has_the_clusters_name,
        // A name does not show that a machine is the cluster's.
        _ if resource.kind.is_machine() => is_at_work(judge.inventory, at),
        _ => is_at_work(judge.inventory, at) && !has_the_clusters_name,
    }
}
