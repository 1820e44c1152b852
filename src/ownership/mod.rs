//! Decides whose each resource is and whether it goes. Pure, and the only maker of [`Owned`].

mod claims;
mod holders;
mod namesakes;
mod sparing;
mod stays;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::inventory::{Idx, Inventory};
use crate::kind::Role;
use crate::marks;
use crate::resource::{Protection, Resource, Tie};
use crate::target::{Memory, Selector, Target};

pub use claims::{Basis, Claim, Claims, claim};
pub use namesakes::{homes, rests_on_mark_alone};

/// Proof that a resource is the target's and is to go. Deleters take nothing else.
#[derive(Clone, Debug)]
pub struct Owned(Rc<Resource>);

impl std::ops::Deref for Owned {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.0
    }
}

/// Proof that a resource is only lent to the target, with the marks to take off it.
#[derive(Clone, Debug)]
pub struct Borrowed {
    resource: Rc<Resource>,
    keys: Vec<String>,
}

impl Borrowed {
    pub fn resource(&self) -> &Rc<Resource> {
        &self.resource
    }

    /// Never empty: EC2 reads an empty list as "every tag".
    pub fn keys(&self) -> &[String] {
        &self.keys
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stay {
    /// On purpose, so the run can still be clean. Otherwise it is blocked.
    pub kept: bool,
    pub reason: String,
    pub hint: Option<String>,
    /// What holds it, the nearest cause first.
    pub by: Vec<Idx>,
}

impl Stay {
    fn kept(reason: impl Into<String>) -> Self {
        Self { kept: true, reason: reason.into(), hint: None, by: Vec::new() }
    }

    fn blocked(reason: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kept: false, reason: reason.into(), hint: Some(hint.into()), by: Vec::new() }
    }
}

/// Why a whole run must not start.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub code: &'static str,
    pub message: String,
    pub hint: String,
}

#[derive(Debug, Default)]
pub struct Verdicts {
    pub claims: Claims,
    /// Every claimed resource that is not here goes. Foreign ones are here if they block or were used.
    pub stays: BTreeMap<Idx, Stay>,
    /// Foreign holders that may leave by themselves.
    pub awaited: BTreeSet<Idx>,
    /// Foreign, and among the stays only because the cluster used them.
    pub used: BTreeSet<Idx>,
    pub untag: Vec<Borrowed>,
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
        self.stays.values().any(|stay| !stay.kept)
    }
}

/// What every rule reads.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub inventory: &'a Inventory,
    pub target: &'a Target,
    pub memory: &'a Memory,
}

pub fn judge(case: Case) -> Result<Verdicts, Refusal> {
    let claims = claim(case);
    if let Some(refusal) = &claims.refusal {
        return Err(refusal.clone());
    }
    let (mut stays, mut awaited) = stays::decide(case, &claims);
    if let Some((at, stay)) = guarded_control_plane(case, &claims) {
        let reason = format!("nothing is deleted while {} stays", case.inventory[at]);
        for other in claims.ours() {
            stays.insert(other, Stay { kept: false, reason: reason.clone(), hint: None, by: vec![at] });
        }
        stays.insert(at, stay);
        awaited.clear();
    }
    let mut used = stays::merely_used(case, &claims);
    used.retain(|at, _| !stays.contains_key(at));
    let mut verdicts = Verdicts { claims, stays, awaited, used: used.keys().copied().collect(), untag: Vec::new() };
    verdicts.stays.extend(used);
    let sees_all = !case.inventory.is_pending() && case.inventory.failed_lists().next().is_none();
    if sees_all && !verdicts.is_blocked() {
        verdicts.untag = verdicts.claims.borrowed().filter_map(|at| returnable(case, &verdicts, at)).collect();
    }
    Ok(verdicts)
}

/// Keep or protection on the control plane speaks for the whole cluster.
fn guarded_control_plane(case: Case, claims: &Claims) -> Option<(Idx, Stay)> {
    let Case { inventory, target, .. } = case;
    let by_name: &[String] = match &target.selector {
        Selector::Cluster { names, .. } => names,
        Selector::Vpc(_) => &[],
        Selector::Group { .. } | Selector::Resources(_) => return None,
    };
    let named = by_name.iter().flat_map(|name| inventory.mentioning(name)).copied();
    let in_scope = named.filter(|&at| inventory.vpc_of(at).is_none_or(|vpc| claims.vpcs.contains(vpc)));
    in_scope.chain(claims.ours()).filter(|&at| inventory[at].kind.role == Role::ControlPlane).find_map(|at| {
        let cluster = &inventory[at];
        let stay = if let Some(failure) = &cluster.unread {
            Stay::blocked(format!("could not be read ({failure})"), failure.hint())
        } else if marks::is_kept(cluster) {
            Stay::blocked(format!("tagged {}", marks::KEEP), "remove the tag, then run again")
        } else if cluster.protection == Protection::On && !target.disable_protection {
            stays::protected()
        } else {
            return None;
        };
        Some((at, stay))
    })
}

/// The marks to remove from a borrowed resource, unless a later run would then take it for ours.
fn returnable(case: Case, verdicts: &Verdicts, at: Idx) -> Option<Borrowed> {
    let Case { inventory, target, .. } = case;
    let resource = &inventory[at];
    let ours = inventory.marks(at).iter().filter(|mark| target.is_named(&mark.cluster));
    let keys: Vec<String> =
        ours.map(|mark| mark.key.clone().filter(|key| !key.starts_with("aws:"))).collect::<Option<_>>()?;
    let remains = |other: Idx| verdicts.claims.is_ours(other) && !verdicts.goes(other);
    let in_our_vpc = inventory.vpc_of(at).and_then(|vpc| inventory.find(vpc)).is_some_and(remains);
    let still_tied =
        inventory.ties(at).chain(inventory.tied_to(at)).any(|(tie, other)| tie != Tie::Names && remains(other));
    let still_marked =
        target.has_all_tags(&resource.tags) || marks::holodeck_name(resource).is_some_and(|name| target.is_named(name));
    let allowed = target.bounds.as_ref().is_none_or(|bounds| bounds.changes.contains(&resource.id))
        && !target.skipped.contains(resource.kind.name)
        && !marks::is_kept(resource)
        && !case.memory.given_up.contains_key(&resource.id)
        && namesakes::doubt(case, &verdicts.claims, at).is_none();
    (allowed && !(keys.is_empty() || in_our_vpc || still_tied || still_marked))
        .then(|| Borrowed { resource: resource.clone(), keys })
}
