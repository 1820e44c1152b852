//! Decides for each claimed resource whether it goes or stays, by the user's flags and the rules in `laws`.
//!
//! Every write to AWS takes a proof. Only this module makes one, and only [`judge`] makes the verdicts that it takes.

mod proofs;

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use super::laws::data;
use super::laws::unknown::{self, Unread};
use super::laws::whole::{Sparing, Staying};
use super::ownership::{self, Claim, Claims, namesakes};
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::related::{Obstacle, Related};
use crate::model::verdict::Refusal;
use crate::rules::related::{self, Choice};

pub use proofs::{Borrowed, Member, Owned};

#[derive(Debug)]
pub struct Verdicts {
    claims: Claims,
    stays: BTreeMap<Idx, Staying>,
    /// The claimed resources that hold data.
    pub data: BTreeSet<Idx>,
    pub unread: Unread,
    /// Other people's holders that may leave by themselves.
    pub awaited: BTreeSet<Idx>,
    pub untag: Vec<Borrowed>,
    /// What is to be tagged `teardown:related` before anything goes.
    pub to_tag_related: Vec<Member>,
    pub related: Vec<Related>,
    pub obstacles: Vec<Obstacle>,
}

impl Verdicts {
    pub fn claims(&self) -> &Claims {
        &self.claims
    }

    /// Each claimed resource that does not go, and each resource of someone else's that is in the way.
    pub fn stays(&self) -> &BTreeMap<Idx, Staying> {
        &self.stays
    }

    pub fn goes(&self, at: Idx) -> bool {
        self.claims.is_ours(at) && !self.stays.contains_key(&at)
    }

    pub fn going(&self) -> impl Iterator<Item = Idx> + '_ {
        self.claims.ours().filter(|&at| self.goes(at))
    }

    /// The proof that the resource may be deleted.
    pub fn owned(&self, inventory: &Inventory, at: Idx) -> Option<Owned> {
        self.goes(at).then(|| Owned(inventory[at].clone()))
    }

    pub fn is_blocked(&self) -> bool {
        self.stays.values().any(|staying| !staying.stay.is_kept())
    }
}

/// The proof that a resource may be tagged.
pub fn member(claims: &Claims, inventory: &Inventory, at: Idx) -> Option<Member> {
    // A member that only its stack lists has no ARN by which to tag it.
    let has_address = inventory[at].kind.found != Found::Searched || inventory[at].id.starts_with("arn:");
    (claims.is_ours(at) && inventory[at].kind.taggable && has_address).then(|| Member(inventory[at].clone()))
}

/// The same for a keep tag, which may also go on a control plane that has a second name.
pub fn keepable(claims: &Claims, inventory: &Inventory, at: Idx) -> Option<Member> {
    let has_two_names =
        inventory[at].kind.role == Role::ControlPlane && matches!(claims.claim(at), Some(Claim::Contested(_)));
    member(claims, inventory, at).or_else(|| has_two_names.then(|| Member(inventory[at].clone())))
}

pub fn judge(case: Case) -> Result<Verdicts, Refusal> {
    let own = ownership::claim(case);
    if let Some(refusal) = own.refusal() {
        return Err(refusal.clone());
    }
    let choice = related::choose(case, &own);
    let claims = if case.target.reach.with_related { ownership::claim_with(case, &choice.taken) } else { own };
    let mut verdicts = weigh(case, claims);
    let sees_all = case.inventory.failed_searches().next().is_none();
    if sees_all && !verdicts.is_blocked() {
        verdicts.untag = verdicts.claims.borrowed().filter_map(|at| returnable(case, &verdicts, at)).collect();
    }
    if case.memory.has_begun() || verdicts.going().next().is_some() {
        verdicts.to_tag_related = to_tag_related(case, &verdicts, &choice);
    }
    let found = related::of_whole_cluster(case, &verdicts.claims, |whole, claims, signs| {
        if case.target.scope().is_whole() {
            (related::list(whole, claims, &signs, &choice), Vec::new())
        } else {
            (Vec::new(), related::obstacles(whole, claims, &signs, |at| verdicts.goes(at)))
        }
    });
    (verdicts.related, verdicts.obstacles) = found.unwrap_or_default();
    Ok(verdicts)
}

fn weigh(case: Case, claims: Claims) -> Verdicts {
    let unread = unknown::unread(case.with(&claims));
    let Sparing { stays, awaited, .. } = Sparing::of(case.with(&claims), &unread);
    let data = claims.all().filter(|&at| data::is_data(case.with(&claims), at)).collect();
    let (untag, to_tag_related, related, obstacles) = Default::default();
    Verdicts { claims, stays, data, unread, awaited, untag, to_tag_related, related, obstacles }
}

/// The related resources that still lack `teardown:related`, and on which this run may write it.
fn to_tag_related(case: Case, verdicts: &Verdicts, choice: &Choice) -> Vec<Member> {
    let Case { inventory, target, memory } = case;
    let is_due = |&at: &Idx| {
        let resource = &inventory[at];
        resource.kind.taggable
            && resource.tag(marks::RELATED).is_none()
            && (target.may_change(&resource.id) || verdicts.goes(at))
            && !memory.untaggable.contains(&resource.id)
    };
    choice.to_tag.iter().copied().filter(is_due).map(|at| Member(inventory[at].clone())).collect()
}

/// The ownership tags to remove from a borrowed resource. None if it must keep them.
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
        && inventory.tags_failure(at).is_none()
        && namesakes::is_surely_ours(case, &verdicts.claims, at)
        && !needs_its_marks(case, verdicts, at);
    (allowed && !keys.is_empty()).then(|| Borrowed { resource: resource.clone(), keys })
}

/// Whether a rerun would mistake a borrowed resource for the target's own, once its `shared` tag had been removed.
fn needs_its_marks(case: Case, verdicts: &Verdicts, at: Idx) -> bool {
    let (inventory, reach) = (case.inventory, &case.target.reach);
    let remains = |other: Idx| verdicts.claims().is_ours(other) && !verdicts.goes(other);
    let mut relatives = inventory.relations(at).chain(inventory.related_to(at));
    inventory.vpc_around(at).is_some_and(remains)
        || relatives.any(|(relation, other)| !relation.is_rule() && remains(other))
        || reach.has_all_tags(&inventory[at].tags)
        || marks::holodeck_name(&inventory[at]).is_some_and(|name| reach.is_named(name))
}
