//! Does it go? Weighs each claim against the user's wishes and the laws, and is the only maker of proofs.

mod proofs;
mod reasons;

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use super::laws::whole::{Sparing, Staying};
use super::laws::{contrary, evidence, unknown};
use super::ownership::{Claims, namesakes};
use crate::model::inventory::{Idx, Inventory};
use crate::model::marks;
use crate::model::related::{Obstacle, Related};
use crate::model::verdict::{BlockReason, Refusal, Stay};
use crate::rules::related;

pub use proofs::{Borrowed, Member, Owned};

#[derive(Debug, Default)]
pub struct Verdicts {
    pub claims: Claims,
    /// Every claimed resource that is not here goes. Foreign ones are here if they block or were used.
    pub stays: BTreeMap<Idx, Staying>,
    /// Foreign holders that may leave by themselves.
    pub awaited: BTreeSet<Idx>,
    /// Foreign, and among the stays only because the cluster used them.
    pub used: BTreeSet<Idx>,
    pub untag: Vec<Borrowed>,
    pub related: Vec<Related>,
    pub obstacles: Vec<Obstacle>,
}

impl Verdicts {
    pub fn goes(&self, at: Idx) -> bool {
        self.claims.is_ours(at) && !self.stays.contains_key(&at)
    }

    pub fn going(&self) -> impl Iterator<Item = Idx> + '_ {
        self.claims.ours().filter(|&at| self.goes(at))
    }

    pub fn owned(&self, inventory: &Inventory, at: Idx) -> Option<Owned> {
        self.goes(at).then(|| Owned(inventory[at].clone()))
    }

    pub fn is_blocked(&self) -> bool {
        self.stays.values().any(|staying| !staying.stay.is_kept())
    }
}

/// None unless it is ours and can bear tags.
pub fn member(claims: &Claims, inventory: &Inventory, at: Idx) -> Option<Member> {
    (claims.is_ours(at) && inventory[at].kind.taggable).then(|| Member(inventory[at].clone()))
}

pub fn judge(case: Case) -> Result<Verdicts, Refusal> {
    let claims = related::settled_claims(case);
    if let Some(refusal) = &claims.refusal {
        return Err(refusal.clone());
    }
    let (mut stays, mut awaited) = stays(case, &claims);
    let guarded = reasons::guarded_control_plane(case, &claims);
    let stays_whole = guarded.is_some();
    if let Some((at, reason)) = guarded {
        let stay = Stay::Block(BlockReason::ControlPlaneStays(case.inventory[at].clone()));
        stays.extend(claims.ours().map(|other| (other, Staying { stay: stay.clone(), by: vec![at] })));
        stays.insert(at, Stay::Block(reason).into());
        awaited.clear();
    }
    let mut used = reasons::merely_used(case, &claims);
    used.retain(|at, _| !stays.contains_key(at));
    let mut verdicts = Verdicts { claims, stays, awaited, used: used.keys().copied().collect(), ..Verdicts::default() };
    verdicts.stays.extend(used.into_iter().map(|(at, stay)| (at, stay.into())));
    let sees_all = !case.inventory.is_pending() && case.inventory.failed_lists().next().is_none();
    if sees_all && !verdicts.is_blocked() {
        verdicts.untag = verdicts.claims.borrowed().filter_map(|at| returnable(case, &verdicts, at)).collect();
    }
    let found = related::of_whole_cluster(case, &verdicts.claims, |whole, claims, signs| {
        if case.target.reach.whole {
            (related::list(whole, claims, &signs), Vec::new())
        } else {
            (Vec::new(), related::obstacles(whole, claims, &signs, |at| verdicts.goes(at)))
        }
    });
    (verdicts.related, verdicts.obstacles) = found.unwrap_or_default();
    verdicts.related.iter_mut().for_each(|related| related.must_stay |= stays_whole);
    Ok(verdicts)
}

/// What stays, and which foreign holders are worth waiting for.
fn stays(case: Case, claims: &Claims) -> (BTreeMap<Idx, Staying>, BTreeSet<Idx>) {
    let inventory = case.inventory;
    let mut sparing = Sparing::new(case, claims);
    let closed = unknown::closed_stacks(inventory, claims);
    let in_closed = |at: Idx| unknown::may_be_member(inventory, at, &closed).map(Stay::Block);
    let own = claims
        .all
        .keys()
        .filter_map(|&at| Some((at, reasons::own_reason(case, claims, at).or_else(|| in_closed(at))?)));
    // What is kept on purpose spreads first: it would stay even if nothing were blocked.
    let (kept, blocked): (Vec<_>, Vec<_>) = own.partition(|(_, stay)| stay.is_kept());
    sparing.spare(kept);
    sparing.spare(blocked);
    let (passing, lasting): (Vec<_>, Vec<_>) =
        contrary::holds(case, claims).into_iter().partition(|hold| contrary::may_leave(inventory, hold.holder));
    sparing.hold(&lasting);
    let unseen = claims.ours().filter_map(|at| Some((at, Stay::Block(unknown::unread_list(case, claims, at)?))));
    sparing.spare(unseen.collect::<Vec<_>>());
    let maybe_used = unknown::unread_users(case, claims, |at| sparing.stays.contains_key(&at));
    sparing.spare(maybe_used.into_iter().map(|(at, reason)| (at, Stay::Block(reason))));
    let awaited =
        passing.iter().filter(|hold| !sparing.stays.contains_key(&hold.held)).map(|hold| hold.holder).collect();
    sparing.hold(&passing);
    (sparing.stays, awaited)
}

/// The marks to remove from a borrowed resource.
fn returnable(case: Case, verdicts: &Verdicts, at: Idx) -> Option<Borrowed> {
    let Case { inventory, target, memory } = case;
    let resource = &inventory[at];
    let ours = inventory.marks(at).iter().filter(|mark| target.reach.is_named(&mark.cluster));
    let keys: Vec<String> =
        ours.map(|mark| mark.key.clone().filter(|key| !key.starts_with("aws:"))).collect::<Option<_>>()?;
    let allowed = target.may_change(&resource.id)
        && !target.skipped.contains(resource.kind.name)
        && !marks::is_kept(resource)
        && !memory.given_up.contains_key(&resource.id)
        && namesakes::doubt(case, &verdicts.claims, at).is_none()
        && !evidence::needs_its_marks(case, verdicts, at);
    (allowed && !keys.is_empty()).then(|| Borrowed { resource: resource.clone(), keys })
}
