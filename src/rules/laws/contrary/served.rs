//! Finds someone else's workload that a load balancer, gateway or role serves. AWS would permit the delete.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::rc::Rc;

use ipnet::IpNet;

use super::{is_alive_and_foreign, is_indirect, may_leave};
use crate::model::detail::Detail;
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::relation::Relation;
use crate::model::resource::{Link, Resource, State};
use crate::model::verdict::Reason;
use crate::rules::Judge;

pub fn serves_another(judge: Judge, at: Idx) -> Option<Reason> {
    if judge.inventory[at].built_in {
        return None;
    }
    // A NAT instance may be routed to by an interface that outlives it.
    let interfaces =
        judge.inventory.targets(at, Relation::Needs).filter(|&it| judge.inventory.hosts(it).any(|host| host == at));
    let served = behind(judge, at)
        .or_else(|| client_of(judge, at))
        .or_else(|| judge.inventory[at].links_in(Relation::Uses).find_map(|link| foreign_function(judge, link)))
        .or_else(|| interfaces.chain([at]).find_map(|it| routed_through(judge, it)));
    served.map(Reason::Serves)
}

/// What this load balancer, target group or event rule sends to, if that is someone else's.
fn behind(judge: Judge, at: Idx) -> Option<Rc<Resource>> {
    let inventory = judge.inventory;
    let groups = inventory.targets(at, Relation::Needs).filter(|&group| inventory[group].kind.role == Role::Balancing);
    let senders: Vec<Idx> = groups.chain([at]).collect();
    // A group that is scaled to zero has no targets, and may start a machine at any time.
    let mut users = senders.iter().flat_map(|&sender| inventory.sources(sender, Relation::Uses));
    let is_balanced =
        |user: Idx| inventory[at].kind.role == Role::Balancing && inventory[user].kind.role == Role::Launcher;
    if let Some(group) = users.find(|&user| is_balanced(user) && is_someone_elses(judge, user, at)) {
        return Some(inventory[group].clone());
    }
    let mut links = senders.iter().flat_map(|&sender| inventory[sender].links_out(Relation::SendsTo));
    links.find_map(|link| foreign_function(judge, link).or_else(|| foreign_target(judge, at, link)))
}

fn foreign_target(judge: Judge, sender: Idx, link: &Link) -> Option<Rc<Resource>> {
    let inventory = judge.inventory;
    // A target that answers is also linked by the ranges that may hold it. No scan shows a peer's network.
    let answering_range = link.other.parse::<IpNet>().ok();
    if answering_range.is_some_and(|range| is_outside_its_vpc(judge, sender, range)) {
        return Some(Rc::new(Resource::new(link.kind, &link.other)));
    }
    // Another VPC may use the same private addresses as the balancer's own.
    let is_local = link.kind.role == Role::Interface
        && !link.other.parse::<IpAddr>().is_ok_and(|address| is_outside_its_vpc(judge, sender, address.into()));
    let is_in_reach = |it: Idx| !is_local || inventory.vpc_of(it) == inventory.vpc_of(sender);
    // Karpenter's rules often have the cluster's tag while their queue has none, so an untagged queue does not count.
    let has_foreign_mark = |it: Idx| inventory.marks(it).iter().any(|mark| !judge.target.reach.is_named(&mark.cluster));
    let counts = |it: Idx| !matches!(inventory[it].detail, Detail::Queue { .. }) || has_foreign_mark(it);
    let mut targets = inventory.resolve(link).iter().copied().filter(|&it| is_in_reach(it) && counts(it));
    targets.find(|&it| is_someone_elses(judge, it, sender)).map(|it| inventory[it].clone())
}

/// Whether these addresses lie in a peered VPC or outside AWS.
fn is_outside_its_vpc(judge: Judge, sender: Idx, addresses: IpNet) -> bool {
    let vpc = judge.inventory.vpc_around(sender).map(|vpc| &judge.inventory[vpc].detail);
    let Some(Detail::Vpc { ranges }) = vpc else { return false };
    !ranges.is_empty() && !ranges.iter().any(|range| range.contains(&addresses))
}

/// No scan lists functions, so the link's ARN is all that is known of one that is not the target's.
fn foreign_function(judge: Judge, link: &Link) -> Option<Rc<Resource>> {
    // A stack lists a function by its name, which in an ARN comes after `function:` and before any alias.
    let name = link.other.split(':').nth(6).unwrap_or_default();
    let is_ours = judge.inventory.named(link.kind, name).iter().any(|&function| judge.claims.is_ours(function));
    (link.kind.found == Found::Searched && !is_ours).then(|| Rc::new(Resource::new(link.kind, &link.other)))
}

/// Someone else's running workload whose way out of its VPC leads through this resource.
fn routed_through(judge: Judge, at: Idx) -> Option<Rc<Resource>> {
    let inventory = judge.inventory;
    // Any other route to a node, and a route from a peer's VPC, only lead to the cluster itself.
    let is_default_route = |table: Idx| match &inventory[table].detail {
        Detail::RouteTable { ways_out, .. } => ways_out.contains(&inventory[at].id),
        _ => false,
    };
    let is_uplink = inventory[at].kind.role == Role::Uplink;
    let is_gateway =
        is_uplink || inventory[at].kind.is_network() || inventory.sources(at, Relation::RoutesTo).any(is_default_route);
    // A peering lies in two VPCs.
    let is_beside =
        |vpc: &str| inventory.vpc_of(at).map_or(is_uplink && judge.claims.vpcs().contains(vpc), |own| own == vpc);
    let is_its_way_out = |user: Idx| is_gateway && inventory.vpc_of(user).is_some_and(is_beside);
    let at_work = inventory.routed_through(at).filter(|&user| is_at_work(judge, user));
    let mut relying = at_work.filter(|&user| is_its_way_out(user) || is_indirect(judge.claims, at));
    relying.find(|&user| is_someone_elses(judge, user, at)).map(|user| inventory[user].clone())
}

/// Someone else's running workload whose calls to a service go through this interface endpoint.
fn client_of(judge: Judge, endpoint: Idx) -> Option<Rc<Resource>> {
    let inventory = judge.inventory;
    let Detail::EndpointWithPrivateDns = inventory[endpoint].detail else { return None };
    let is_client = |&&at: &&Idx| {
        // The interface of a gateway, balancer or mount target calls no service.
        let is_passive = inventory[at]
            .links_out(Relation::DiesWith)
            .any(|it| !it.kind.is_machine() && it.kind.found != Found::Searched);
        let is_admitted =
            inventory.targets(endpoint, Relation::Needs).any(|group| admits(&inventory[group], &inventory[at]));
        is_admitted && !is_passive && is_at_work(judge, at) && is_someone_elses(judge, at, endpoint)
    };
    inventory.in_vpc(inventory.vpc_of(endpoint)?).iter().find(is_client).map(|&at| inventory[at].clone())
}

fn admits(group: &Resource, client: &Resource) -> bool {
    let Detail::Group { admitted } = &group.detail else { return false };
    let addresses: Vec<IpAddr> = client.aliases.iter().filter_map(|alias| alias.parse().ok()).collect();
    // The machines that a group may start have no address yet.
    let has_address_in =
        |range: &IpNet| addresses.is_empty() || addresses.iter().any(|address| range.contains(address));
    let has_group = |named: &Link| client.links_out(Relation::Needs).any(|own| own.other == named.other);
    admitted.iter().any(has_address_in) || group.links_out(Relation::Names).any(has_group)
}

fn is_at_work(judge: Judge, at: Idx) -> bool {
    let inventory = judge.inventory;
    match inventory[at].state {
        State::Running => true,
        // A stopped instance's interface is in use too.
        State::InUse => inventory.hosts(at).all(|host| inventory[host].state == State::Running),
        // A group that is scaled to zero may start a machine at any time.
        _ => inventory[at].kind.role == Role::Launcher,
    }
}

fn is_someone_elses(judge: Judge, user: Idx, served_by: Idx) -> bool {
    let Judge { inventory, target, claims, .. } = judge;
    let may_be_at_work = inventory[user].managed_by.as_ref().is_some_and(|manager| manager.is_unread);
    if !is_alive_and_foreign(judge, user)
        || (may_leave(inventory, user) && !may_be_at_work)
        || inventory.hosts(user).any(|it| claims.is_ours(it))
    {
        return false;
    }
    // A run for a part of a cluster leaves its nodes, which are no strangers to its own load balancer.
    target.scope().is_whole() || clusters_of(judge, user).is_disjoint(&clusters_of(judge, served_by))
}

/// The clusters in its own ownership tags, and in those of what it is a part of. A Fargate pod's interface is a part
/// of nothing, so its security groups tell.
fn clusters_of<'a>(judge: Judge<'a>, at: Idx) -> BTreeSet<&'a str> {
    let inventory = judge.inventory;
    let mut around: Vec<Idx> = inventory.hosts(at).chain(inventory.targets(at, Relation::is_part)).collect();
    if around.is_empty() && inventory[at].kind.role == Role::Interface {
        around.extend(inventory.targets(at, Relation::Needs).filter(|&it| inventory[it].kind.role == Role::Group));
    }
    around.into_iter().chain([at]).flat_map(|it| inventory.marks(it)).map(|mark| mark.cluster.as_str()).collect()
}
