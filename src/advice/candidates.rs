//! What a `resource` command might be given, and which row of `decisions` each belongs to. Pure.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::neighbours;
use crate::model::detail::Detail;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::outcome::{Item, Summary, Warning, Why};
use crate::model::related::{OtherUser, Related, has_whole_words};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::model::target::Reach;
use crate::model::verdict::{Holder, Reason, Stay};
use crate::rules::ownership::namesakes;
use crate::rules::{dns, signs};

#[derive(Clone)]
pub struct Candidate {
    pub resource: Rc<Resource>,
    pub row: Why,
    /// Whatever it contains may go too, even a machine, because it is named for the cluster.
    pub is_named: bool,
    /// The id of a user that has to be deleted first, or by the same command.
    pub other_user: Option<String>,
}

impl Candidate {
    pub fn new(resource: &Rc<Resource>, row: Why) -> Self {
        // Naming data is consent to delete it, so it never hides among other things.
        let row = if resource.data.is_some() { Why::OtherData } else { row };
        Self { resource: resource.clone(), row, is_named: false, other_user: None }
    }
}

/// `inventory` is that of the run's last scan, and `elsewhere` the result of [`neighbours::alive_elsewhere`].
pub fn all(
    inventory: &Inventory,
    reach: &Reach,
    summary: &Summary,
    elsewhere: Option<&BTreeSet<String>>,
) -> Vec<Candidate> {
    let mut all: Vec<Candidate> = summary.items.iter().filter_map(|item| of_item(inventory, reach, item)).collect();
    let may_be_for_another_region = |related: &Related| {
        let is_its_name = |cluster: &String| {
            // `dev-2-node` has the name `dev` only as a part of `dev-2`.
            let is_shorter = reach.names.iter().any(|name| name != cluster && has_whole_words(name, cluster));
            !is_shorter && neighbours::is_named_for(&related.resource, cluster)
        };
        is_named_for_any_region(inventory, related) && elsewhere.is_none_or(|clusters| clusters.iter().any(is_its_name))
    };
    let related =
        summary.related.iter().filter(|it| !is_machine_elsewhere(summary, it) && !may_be_for_another_region(it));
    all.extend(related.flat_map(|related| of_related(inventory, reach, related)));
    for warning in &summary.warnings {
        if let Warning::LeftUnused { kind, id, .. } = warning {
            // The last scan had no reason to read it again.
            let known = inventory.find(id).map(|at| inventory[at].clone());
            all.push(Candidate::new(&known.unwrap_or_else(|| Rc::new(Resource::new(kind, id))), Why::Used));
        }
    }
    all.retain(|it| {
        it.resource.kind.found != Found::Searched && inventory.findings.kinds.contains_key(it.resource.kind)
    });
    // The network at an uplink's other end may be anyone's.
    all.retain(|it| it.resource.kind.role != Role::Uplink);
    all.retain(|it| !is_of_a_second_issuer(inventory, summary, &it.resource));
    all.sort_by(|a, b| a.resource.id.cmp(&b.resource.id));
    all.dedup_by(|a, b| a.resource.id == b.resource.id);
    all
}

/// Whether it has the cluster's name, and a cluster in any region could use it: IAM, DNS, or data such as a bucket.
pub fn is_named_for_any_region(inventory: &Inventory, related: &Related) -> bool {
    let is_regionless = inventory.find(&related.resource.id).is_some_and(|at| inventory.is_regionless(at));
    let is_far_data = related.connection.is_none() && namesakes::is_reachable_from_afar(&related.resource);
    related.naming.as_ref().is_some_and(|naming| naming.is_deliberate()) && (is_regionless || is_far_data)
}

/// A control plane shows which OIDC issuer is the cluster's, so any other, and a role that trusts it, is someone else's.
fn is_of_a_second_issuer(inventory: &Inventory, summary: &Summary, resource: &Resource) -> bool {
    let Some(at) = inventory.find(&resource.id) else { return false };
    let itself = (resource.kind.name == "oidc-provider").then_some(at);
    let mut issuers = inventory.targets(at, Relation::Trusts).chain(itself);
    issuers.any(|issuer| summary.own().all(|it| it.id != inventory[issuer].id))
        && summary.own().any(|it| it.kind.role == Role::ControlPlane)
}

/// A server such as `dev-jenkins`, outside every VPC that the report mentions, is someone else's workload.
fn is_machine_elsewhere(summary: &Summary, related: &Related) -> bool {
    let mut mentioned =
        summary.related.iter().map(|it| &it.resource).chain(summary.items.iter().map(|it| &it.resource));
    related.resource.kind.is_machine()
        && related.connection.is_none()
        && !mentioned.any(|it| Some(&it.id) == related.resource.vpc.as_ref())
}

fn of_item(inventory: &Inventory, reach: &Reach, item: &Item) -> Option<Candidate> {
    let resource = &item.resource;
    match item.stay.as_ref()? {
        Stay::Block(Reason::StillRuns) => {
            let row = if marks::read(resource).is_empty() { Why::OnlyNamed } else { Why::Shared };
            Some(Candidate { is_named: true, ..Candidate::new(resource, row) })
        }
        // The stack that led to this data may be gone by now, so the same command would not find it again.
        Stay::Block(Reason::Undecided(_)) if reach.scope.is_exact() => Some(Candidate::new(resource, Why::OtherData)),
        Stay::Block(Reason::InStack(stack)) => Some(Candidate::new(stack, Why::InTheWay)),
        Stay::Keep(Reason::Holder(holder)) if is_idle(resource, holder) && shows_its_users(inventory, resource) => {
            Some(Candidate::new(resource, Why::InTheWay))
        }
        _ => None,
    }
}

/// A queue, a key's grant or GitHub's OIDC provider may be at work, with no sign of that in the account.
fn shows_its_users(inventory: &Inventory, resource: &Resource) -> bool {
    let is_eks_issuer_here =
        resource.kind.name == "oidc-provider" && resource.regions == [inventory.findings.region.clone()];
    resource.kind.service == "ec2" || is_eks_issuer_here
}

/// Whether someone else's holder is no workload, and no part of one.
fn is_idle(resource: &Resource, holder: &Holder) -> bool {
    let has_no_job = resource.state == State::Idle && resource.data.is_none() && !is_workload(resource);
    has_no_job && holder.owner.is_none() && holder.rule_naming.is_none() && !holder.may_leave && !holder.is_plumbing
}

/// A machine, a load balancer, or a role that people or other services assume.
pub fn is_workload(resource: &Resource) -> bool {
    let is_balancer = resource.kind.role == Role::Balancing && resource.links_out(Relation::Needs).next().is_some();
    resource.kind.is_machine() || is_balancer || is_assumed_by_others(resource)
}

fn is_assumed_by_others(resource: &Resource) -> bool {
    matches!(&resource.detail, Detail::Role { other_principals } if !other_principals.is_empty())
}

fn of_related(inventory: &Inventory, reach: &Reach, related: &Related) -> Vec<Candidate> {
    let has_name = related.naming.as_ref().is_some_and(|naming| naming.is_deliberate());
    let row = match (&related.connection, related.is_lent) {
        (_, true) => Why::Shared,
        (Some(_), _) => Why::Used,
        (None, _) if has_name => Why::OnlyNamed,
        (None, _) => return Vec::new(),
    };
    let other_user = match &related.other_user {
        Some(OtherUser::Principal(_)) => return Vec::new(),
        Some(OtherUser::Resource(user)) => Some(user.id.clone()),
        None => None,
    };
    let mut own = Candidate { is_named: has_name, other_user, ..Candidate::new(&related.resource, row) };
    if own.resource.kind.role == Role::Stack && related.contents.iter().any(|it| it.is_data()) {
        own.row = Why::OtherData;
    }
    let mut all = vec![own];
    for at in
        related.contents.iter().filter_map(|it| inventory.find(&it.id)).filter(|&at| goes_by_itself(inventory, at))
    {
        match inventory.vpc_of(at) {
            // Such as a NAT gateway's address.
            None => all.push(Candidate::new(&inventory[at], row)),
            // Such as a bastion.
            Some(_) if is_workload(&inventory[at]) && signs::is_named_for(&inventory[at], reach) => {
                all.push(Candidate { is_named: true, ..Candidate::new(&inventory[at], Why::OnlyNamed) })
            }
            Some(_) => {}
        }
    }
    all.retain(|it| !is_assumed_by_others(&it.resource) && !may_lead_anywhere(inventory, related, &it.resource));
    all
}

fn goes_by_itself(inventory: &Inventory, at: Idx) -> bool {
    let is_part = |relation: Relation| relation.is_in_stack() || relation == Relation::DiesWith;
    !inventory[at].built_in && inventory.targets(at, is_part).next().is_none()
}

/// A DNS record that has only the name may point at anything, such as a live site.
fn may_lead_anywhere(inventory: &Inventory, related: &Related, resource: &Resource) -> bool {
    resource.record().is_some() && related.connection.is_none() && !dns::leads_to_dead_balancers(inventory, resource)
}
