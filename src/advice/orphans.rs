//! One region's orphans and idle networks, with the commands that delete them.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use futures::future::join_all;

use super::candidates::{Candidate, is_workload};
use super::decisions::resource_command;
use super::forecast::Forecast;
use crate::engine::discovery::Discovery;
use crate::engine::run::Setup;
use crate::engine::survey::Surveyed;
use crate::model::error::Exit;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::{Summary, Why};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State, Untouchable};
use crate::model::target::{Reach, Scope, Target};
use crate::rules::guards::Guards;
use crate::rules::orphans::{self, Orphan, Proof};

/// The summary has the commands, and the errors of the reads that the proofs need.
pub async fn find(region: &Surveyed, template: &Target) -> (Vec<Orphan>, Summary) {
    let (inventory, mut summary) = (&region.scan.inventory, Summary::default());
    if inventory.is_blind() {
        return Default::default();
    }
    let mut all = orphans::find(inventory, &region.clusters);
    // A target group without a load balancer may still have targets, as that of a TargetGroupBinding has.
    let senders = all.iter_mut().filter(|it| it.resource.kind.linked_kinds(Relation::SendsTo).next().is_some());
    for (links, orphan) in join_all(senders.map(async |it| (region.cloud.read_links(&it.resource).await, it))).await {
        if !links.as_ref().is_ok_and(Vec::is_empty) {
            orphan.proof = Proof::Held;
        }
        summary = summary.and(links.err().map(Into::into));
    }
    let scanner = Rc::new(Discovery::of(region.cloud.clone(), template, Rc::default()));
    let setup = Setup { cloud: region.cloud.clone(), scanner, settle: Duration::ZERO, creation_lag: Duration::ZERO };
    let mut forecast = Forecast::new(setup, &region.scan, template, &Guards::default());

    // One that looks dead is proven so by the plan of its delete.
    let dead: Vec<&Rc<Resource>> = all.iter().filter(|it| it.proof == Proof::Dead).map(|it| &it.resource).collect();
    let reach = Reach::given(Scope::Resources, dead.iter().map(|it| (it.kind, it.id.clone())).collect());
    if !dead.is_empty()
        && let Some(plan) = forecast.plan(forecast.target_for(reach)).await
    {
        summary = summary.and(plan.summary(Exit::DryRun).errors);
        let candidates = dead.into_iter().map(|it| Candidate::new(it, Why::Dead)).collect();
        summary.next.extend(resource_command(&mut forecast, Why::Dead, candidates, &[]).await);
    }
    for orphan in all.iter_mut().filter(|it| it.proof == Proof::Dead && !forecast.is_gone(&it.resource.id)) {
        orphan.proof = Proof::Held;
    }

    let owned: BTreeSet<&String> = region.clusters.iter().flat_map(|it| &it.members).map(|it| &it.id).collect();
    for vpc in inventory.kinds_playing(Role::Vpc).flat_map(|kind| inventory.of_kind(kind)) {
        let Some(network) = idle_network(inventory, *vpc, &owned) else { continue };
        let is_default = inventory[*vpc].untouchable == Some(Untouchable::DefaultVpc);
        let with_addresses = if is_default { network.billing } else { vec![*vpc] }.into_iter().chain(network.addresses);
        let candidates = with_addresses.map(|at| Candidate::new(&inventory[at], Why::IdleNetwork)).collect();
        summary.decisions.extend(resource_command(&mut forecast, Why::IdleNetwork, candidates, &[]).await);
        let resource = Resource {
            monthly_usd: network.monthly_usd,
            kubernetes_sign: Some("its NAT gateways or interface endpoints serve nothing"),
            ..(*inventory[*vpc]).clone()
        };
        all.push(Orphan { resource: resource.into(), proof: Proof::IdleNetwork });
    }
    (all, summary)
}

pub struct IdleNetwork {
    /// Its NAT gateways and interface endpoints.
    billing: Vec<Idx>,
    /// Those of its NAT gateways.
    addresses: Vec<Idx>,
    pub monthly_usd: f64,
}

/// Some if the VPC has gateways or endpoints that bill, that no cluster owns, and that nothing in it or beyond could use.
pub fn idle_network(inventory: &Inventory, vpc: Idx, owned: &BTreeSet<&String>) -> Option<IdleNetwork> {
    let inside = inventory.inside(vpc);
    let may_use_it = |&at: &Idx| match inventory[at].kind.role {
        Role::Uplink => true,
        Role::Interface => {
            inventory[at].state == State::InUse && !inventory.owners(at).any(|owner| inventory[owner].kind.is_network())
        }
        _ => is_workload(&inventory[at]),
    };
    let bills = |&at: &Idx| {
        let it = &inventory[at];
        it.kind.is_network()
            && it.monthly_usd > 0.0
            && it.state != State::Deleting
            && !owned.contains(&it.id)
            && !marks::is_kept(it)
    };
    let billing: Vec<Idx> = inside.iter().copied().filter(bills).collect();
    if billing.is_empty() || inside.iter().any(may_use_it) || marks::is_kept(&inventory[vpc]) {
        return None;
    }
    let used = billing.iter().flat_map(|&at| inventory.targets(at, Relation::Needs));
    let addresses: Vec<Idx> = used.filter(|&at| inventory[at].kind.role == Role::Attachable).collect();
    let monthly_usd = billing.iter().chain(&addresses).fold(0.0, |sum, &at| sum + inventory[at].monthly_usd);
    Some(IdleNetwork { billing, addresses, monthly_usd })
}
