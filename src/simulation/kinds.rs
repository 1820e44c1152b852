//! The kinds that the simulated cloud has. A test keeps them in step with the real ones, which need the SDK.

use crate::model::kind::Found::{ByTag, InVpc, Listed, OneByOne, Under};
use crate::model::kind::{Kind, Role};
use crate::model::relation::Relation::{Carries, Needs, Uses};

pub static VPC: Kind = Kind::ec2("vpc", "vpc-", Role::Vpc, InVpc);
pub static SUBNET: Kind = Kind::ec2("subnet", "subnet-", Role::Subnet, InVpc);
pub static GATEWAY: Kind =
    Kind { leaves_vpc_first: true, ..Kind::ec2("internet-gateway", "igw-", Role::Network, InVpc) };
pub static NAT: Kind = Kind { takes: 60, ..Kind::ec2("nat-gateway", "nat-", Role::Network, InVpc) }.linking_to(&[
    (Needs, &SUBNET),
    (Needs, &ADDRESS),
    (Needs, &GATEWAY),
]);
pub static ADDRESS: Kind =
    Kind::ec2("elastic-ip", "eipalloc-", Role::Supply, ByTag).linked_from(&[&INTERFACE, &INSTANCE, &NAT, &BALANCER]);
pub static TABLE: Kind =
    Kind::ec2("route-table", "rtb-", Role::Network, InVpc).linking_to(&[(Needs, &ENDPOINT)]).linked_from(&[&SUBNET]);
pub static ACL: Kind = Kind::ec2("network-acl", "acl-", Role::Network, InVpc).linked_from(&[&SUBNET]);
pub static GROUP: Kind = Kind::ec2("security-group", "sg-", Role::Group, InVpc);
pub static INTERFACE: Kind = Kind::ec2("network-interface", "eni-", Role::Interface, InVpc)
    .linking_to(&[(Needs, &SUBNET), (Needs, &GROUP), (Needs, &ADDRESS), (Needs, &GATEWAY)])
    .linked_from(&[&INSTANCE]);
pub static INSTANCE: Kind = Kind { takes: 45, ..Kind::ec2("instance", "i-", Role::Instance, InVpc) }.linking_to(&[
    (Needs, &SUBNET),
    (Needs, &GROUP),
    (Needs, &GATEWAY),
    (Needs, &PROFILE),
    (Needs, &VOLUME),
]);
pub static VOLUME: Kind = Kind::ec2("volume", "vol-", Role::Supply, ByTag).linked_from(&[&INSTANCE]);
pub static ENDPOINT: Kind = Kind { takes: 40, ..Kind::ec2("vpc-endpoint", "vpce-", Role::Network, InVpc) }
    .linking_to(&[(Needs, &SUBNET), (Needs, &GROUP)]);
pub static PEERING: Kind =
    Kind { takes: 5, ..Kind::ec2("peering", "pcx-", Role::Uplink, InVpc) }.linking_to(&[(Needs, &VPC)]);
pub static BALANCER: Kind = Kind::new("load-balancer", "elb", Role::Balancing, Listed).linking_to(&[
    (Needs, &GROUP),
    (Needs, &SUBNET),
    (Needs, &ADDRESS),
]);
pub static LISTENER: Kind = Kind::new("listener", "elb", Role::Balancing, Under(&BALANCER));
pub static TARGETS: Kind = Kind::new("target-group", "elb", Role::Balancing, Listed).linked_from(&[&BALANCER]);
pub static SCALING: Kind = Kind { takes: 60, ..Kind::new("auto-scaling-group", "autoscaling", Role::Launcher, Listed) }
    .linking_to(&[(Needs, &SUBNET), (Uses, &TARGETS)]);
pub static ROLE: Kind = Kind { global: true, ..Kind::new("iam-role", "iam", Role::Supply, OneByOne) };
pub static PROFILE: Kind = Kind { global: true, ..Kind::new("instance-profile", "iam", Role::Supply, OneByOne) }
    .linking_to(&[(Carries, &ROLE)]);
pub static QUEUE: Kind = Kind::new("queue", "sqs", Role::Other, OneByOne);
pub static STACK: Kind =
    Kind { takes: 300, ..Kind::new("stack", "cloudformation", Role::Stack, Listed) }.linking_to(&[(Needs, &ROLE)]);

pub static ZONE: Kind = Kind { global: true, ..Kind::new("hosted-zone", "route53", Role::Other, Listed) };
pub static RECORD: Kind =
    Kind { global: true, taggable: false, ..Kind::new("dns-record", "route53", Role::Other, Listed) };

pub static ALL: [&Kind; 23] = [
    &ZONE, &RECORD, &VPC, &SUBNET, &GATEWAY, &NAT, &ADDRESS, &TABLE, &ACL, &GROUP, &INTERFACE, &INSTANCE, &VOLUME,
    &ENDPOINT, &PEERING, &BALANCER, &LISTENER, &TARGETS, &SCALING, &ROLE, &PROFILE, &QUEUE, &STACK,
];

#[cfg(feature = "cli")]
#[test]
fn each_is_described_as_the_real_one_is() {
    let traits = |kind: &Kind| {
        (
            kind.service,
            kind.role,
            kind.found,
            kind.prefix,
            kind.taggable,
            kind.global,
            kind.takes,
            kind.leaves_vpc_first,
        )
    };
    for kind in ALL {
        let real = crate::aws::catalog::all().find(|real| *real == kind).unwrap();
        let links: Vec<_> = real.links_to.iter().filter(|(_, other)| ALL.contains(other)).copied().collect();
        let users: Vec<_> = real.linked_from.iter().filter(|other| ALL.contains(other)).copied().collect();
        assert_eq!((traits(kind), kind.links_to, kind.linked_from), (traits(real), &links[..], &users[..]), "{kind:?}");
    }
}
