use std::net::IpAddr;

use aws_sdk_ec2::types::NetworkInterface;
use ipnet::IpNet;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("network-interface", "eni-", Role::Interface, Found::InVpc)
    .known_as("ec2:network-interface", "EC2::NetworkInterface")
    .linking_to(&[
        (Relation::Needs, &subnet::KIND),
        (Relation::Needs, &security_group::KIND),
        (Relation::Needs, &elastic_ip::KIND),
        (Relation::Needs, &internet_gateway::KIND),
    ])
    .linked_from(&[&instance::KIND]);

const LIST: Op = Op::new("ec2", "DescribeNetworkInterfaces");
const DETACH: Op = Op::new("ec2", "DetachNetworkInterface")
    .gone(&["InvalidAttachmentID.NotFound"])
    .blocked(&["OperationNotPermitted: ela-attach", "AuthFailure: permission to access"]);
const DELETE: Op = Op::new("ec2", "DeleteNetworkInterface").gone(&["InvalidNetworkInterfaceID.NotFound"]).blocked(&[
    "InvalidNetworkInterface.InUse",
    "InvalidParameterValue: in use",
    "OperationNotPermitted: ela-attach",
    "AuthFailure: permission to access",
]);

/// The types that an account's own users and controllers make.
const USERS_TYPES: [&str; 6] = ["", "interface", "efa", "efa-only", "trunk", "branch"];

pub async fn detach(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let Detail::Interface { attachment } = &owned.detail else { return Err(unsupported(&KIND, "detach")) };
    aws.change(&DETACH, || aws.ec2().detach_network_interface().attachment_id(attachment).send()).await
}

/// The aliases by which a pod's address finds its node's interface: as a secondary address, and by the prefix around it.
pub fn aliases_for_pod(address: IpAddr) -> Vec<String> {
    let prefix = IpNet::new(address, if address.is_ipv4() { 28 } else { 80 }).map(|prefix| prefix.trunc());
    [IpNet::from(address)].into_iter().chain(prefix).map(|range| range.to_string()).collect()
}

fn ranges_for_pods(interface: &NetworkInterface) -> impl Iterator<Item = IpNet> {
    let addresses = interface.private_ip_addresses().iter().filter_map(|it| it.private_ip_address()?.parse().ok());
    let v4 = interface.ipv4_prefixes().iter().filter_map(|it| it.ipv4_prefix());
    let v6 = interface.ipv6_prefixes().iter().filter_map(|it| it.ipv6_prefix());
    addresses.map(|address: IpAddr| IpNet::from(address)).chain(v4.chain(v6).filter_map(|prefix| prefix.parse().ok()))
}

fn record(aws: &Aws, interface: &NetworkInterface) -> Resource {
    let mut resource = ec2::record(&KIND, interface.network_interface_id(), interface.vpc_id(), interface.tag_set());
    resource.link(Relation::Needs, &subnet::KIND, interface.subnet_id());
    resource.link(
        Relation::Needs,
        &security_group::KIND,
        interface.groups().iter().filter_map(|group| group.group_id()),
    );
    resource.aliases.extend(interface.private_ip_address.clone());
    resource.aliases.extend(interface.ipv6_addresses().iter().filter_map(|address| address.ipv6_address.clone()));
    resource.aliases.extend(ranges_for_pods(interface).map(|range| range.to_string()));
    let associations = interface.private_ip_addresses().iter().filter_map(|address| address.association());
    for association in interface.association().into_iter().chain(associations) {
        resource.aliases.extend(association.public_ip.clone());
        resource.link(Relation::Needs, &elastic_ip::KIND, association.allocation_id());
        resource.link(
            Relation::Needs,
            &internet_gateway::KIND,
            association.public_ip().and(interface.vpc_id()).map(internet_gateway::serving),
        );
    }
    let node = resource.tag("node.k8s.amazonaws.com/instance_id").map(str::to_owned);
    let description = interface.description().unwrap_or_default();
    if interface.requester_managed() != Some(true) {
        let by_cilium =
            description.strip_prefix("Cilium-CNI (").and_then(|rest| rest.strip_suffix(')')).map(str::to_owned);
        resource.link(
            Relation::MadeBy,
            &instance::KIND,
            node.filter(|node| description.strip_prefix("aws-K8S-") == Some(node)).or(by_cilium),
        );
    }
    let by_cni = ["aws-K8S-", "aws-k8s-branch-eni", "aws-k8s-trunk-eni", "Cilium-CNI ("]
        .iter()
        .any(|it| description.starts_with(it));
    resource.kubernetes_sign = by_cni.then_some("described as a CNI plugin's");
    ec2::note_owner(aws, &mut resource, interface.owner_id());
    let interface_type = interface.interface_type().map_or("", |found| found.as_str());
    if ec2::is_state(interface.status(), &["available"]) {
        // A service keeps the interface of what is stopped. `RequesterManaged` is false for some services.
        let by_operator = interface.operator().is_some_and(|operator| operator.managed() == Some(true));
        if interface.requester_managed() == Some(true) || by_operator || !USERS_TYPES.contains(&interface_type) {
            super::managers::note(aws, &mut resource, description, interface_type);
            ec2::note_operator(aws, &mut resource, interface.operator());
        }
        // Where it is attached, its instance tells whose it is. Every Cilium that was given no name says `default`.
        resource
            .weak_owner_names
            .extend(resource.tag(marks::CILIUM).filter(|name| *name != "default").map(str::to_owned));
        return resource;
    }
    resource.state = State::InUse;
    let attached = interface
        .attachment()
        .and_then(|attachment| Some((attachment, attachment.instance_id().filter(|id| !id.is_empty())?)));
    let Some((attachment, host)) = attached else {
        super::managers::note(aws, &mut resource, description, interface_type);
        return resource;
    };
    if attachment.delete_on_termination() == Some(true) {
        resource.link(Relation::DiesWith, &instance::KIND, [host]);
    } else {
        resource.link_from(Relation::Needs, &instance::KIND, [host]);
    }
    resource.detachable =
        attachment.device_index().is_some_and(|index| index > 0) && interface.requester_managed() != Some(true);
    resource.detail = Detail::Interface { attachment: text(attachment.attachment_id()) };
    resource
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, DETACH, LIST];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = match query {
        Query::OfControlPlanes(names) => {
            ec2::any_of("description", &names.iter().map(|name| format!("Amazon EKS {name}")).collect::<Vec<_>>())
        }
        _ => ec2::filters(query, "network-interface-id", "vpc-id"),
    };
    let interfaces = ec2::with_managed(aws, async |managed| {
        let request =
            || aws.ec2().describe_network_interfaces().set_include_managed_resources(managed).max_results(1000);
        ec2_list!(aws, LIST, filters.clone(), request(), network_interfaces).map(Vec::from_iter)
    });
    let found = interfaces.await?.iter().map(|interface| record(aws, interface)).collect();
    Ok(if let Query::Ids(_) = query { found } else { super::interface_users::add(aws, found).await })
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_network_interface().network_interface_id(&owned.id).send()).await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_network_interface().network_interface_id(&owned.id).dry_run(true).send())
        .await
}
