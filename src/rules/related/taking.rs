//! What `--with-related` takes: whatever has both signs, and no other user.

use std::collections::BTreeMap;

use super::listing::is_at_work;
use super::signs::{self, Signs};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::Link;
use crate::model::verdict::Evidence;
use crate::rules::Case;
use crate::rules::laws::contrary;
use crate::rules::ownership::{self, Basis, Claims};

fn candidates(case: Case, claims: &Claims, signs: &Signs) -> BTreeMap<Idx, Evidence> {
    let inventory = case.inventory;
    let goes_by_itself = |at: Idx| {
        let (resource, kind) = (&inventory[at], inventory[at].kind);
        let is_part = |relation: Relation| relation.is_in_stack() || relation == Relation::DiesWith;
        let is_whole = !resource.built_in
            && resource.tag(marks::STACK).is_none()
            && resource.links_out(is_part).next().is_none()
            && inventory.targets(at, is_part).next().is_none();
        is_whole
            && claims.claim(at).is_none()
            && kind.found != Found::Searched
            && (kind.role == Role::Vpc || !kind.is_network())
    };
    let evidence =
        |(&at, tie): (&Idx, &_)| Some((at, Evidence::Related(Clone::clone(tie), signs.named.get(&at)?.clone())));
    signs.tied.iter().filter_map(evidence).filter(|&(at, _)| goes_by_itself(at)).collect()
}

/// The claims as if nothing else used what is related. A scan goes by these, to find out whether anything does.
pub fn claims_before_usage_check(case: Case) -> Claims {
    let claims = ownership::claim(case);
    if !case.target.reach.with_related {
        return claims;
    }
    ownership::claim_with(case, &candidates(case, &claims, &signs::find(case, &claims)))
}

pub fn claims_after_usage_check(case: Case) -> Claims {
    let own = ownership::claim(case);
    if !case.target.reach.with_related || own.refusal().is_some() {
        return own;
    }
    let signs = signs::find(case, &own);
    let mut taken = candidates(case, &own, &signs);
    // What is dropped becomes a stranger, and may be the user of another.
    loop {
        let (claims, before) = (ownership::claim_with(case, &taken), taken.len());
        for used in used_by_others(case, &own, &claims, &signs) {
            taken.remove(&root_of(&claims, used));
        }
        if taken.len() == before {
            return claims;
        }
    }
}

/// What it is ours through, in the end.
fn root_of(claims: &Claims, at: Idx) -> Idx {
    let parent = |&inner: &Idx| match claims.basis(inner)? {
        Basis::Through(_, parent) | Basis::Inside(parent) => Some(parent),
        _ => None,
    };
    std::iter::successors(Some(at), parent).take(claims.all().count() + 1).last().unwrap_or(at)
}

/// `own` are the claims without anything related.
fn used_by_others(case: Case, own: &Claims, claims: &Claims, signs: &Signs) -> Vec<Idx> {
    let inventory = case.inventory;
    let is_used = |&at: &Idx| {
        let resource = &inventory[at];
        let is_foreign = |other: Idx| !claims.is_ours(other);
        let lives_there =
            matches!(claims.basis(at), Some(Basis::Inside(_))) && is_at_work(inventory, at) && !signs.has(at);
        let is_trusted_elsewhere = |link: &Link| inventory.resolve(link).iter().any(|&provider| is_foreign(provider));
        lives_there
            || marks::is_kept(resource)
            || case.memory.lent.contains(&resource.id)
            || contrary::against(case, claims, at).is_some()
            || inventory.sources(at, |it: Relation| it.is_rule() || it == Relation::RoutesTo).any(is_foreign)
            || resource.links_out(Relation::Trusts).any(is_trusted_elsewhere)
    };
    let holds = contrary::holds(case, claims).into_iter().filter(|hold| !contrary::may_leave(inventory, hold.holder));
    let mut used: Vec<Idx> = holds.map(|hold| hold.held).filter(|&at| !own.is_ours(at)).collect();
    used.extend(claims.ours().filter(|&at| !own.is_ours(at)).filter(is_used));
    used.extend(
        claims
            .tenants()
            .iter()
            .filter(|(_, tenants)| tenants.iter().any(|&it| !contrary::may_leave(inventory, it)))
            .map(|(&vpc, _)| vpc),
    );
    // A group that a stranger uses speaks for its VPC too.
    let spared: Vec<Idx> = used.iter().copied().filter(|&at| claims.basis(at) == Some(Basis::Related)).collect();
    used.extend(spared.into_iter().filter_map(|at| inventory.vpc_around(at)));
    used
}
