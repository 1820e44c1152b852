//! The kinds that the simulated cloud has. A test keeps them in step with the real ones, which need the SDK.

use crate::model::kind::Found::{ByTag, InVpc, Listed, OneByOne, Under};
use crate::model::kind::{Kind, Role};
use crate::model::relation::Relation::{self, Carries, ChildOf, Needs, PointsAt, SendsTo, Uses};
use crate::rules::dns;

pub static VPC: Kind = Kind::ec2("vpc", "vpc-", Role::Vpc, InVpc);
pub static SUBNET: Kind = Kind::ec2("subnet", "subnet-", Role::Subnet, InVpc);
pub static GATEWAY: Kind =
    Kind { leaves_vpc_first: true, ..Kind::ec2("internet-gateway", "igw-", Role::Network, InVpc) };
pub static NAT: Kind = Kind { takes: 60, ..Kind::ec2("nat-gateway", "nat-", Role::Network, InVpc) }.linking_to(&[
    (Needs, &SUBNET),
    (Needs, &ADDRESS),
    (Needs, &GATEWAY),
]);
pub static ADDRESS: Kind = Kind::ec2("elastic-ip", "eipalloc-", Role::Attachable, ByTag)
    .linked_from(&[&INTERFACE, &INSTANCE, &NAT, &BALANCER]);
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
    (Uses, &KEY_PAIR),
    (Needs, &VOLUME),
]);
pub static VOLUME: Kind =
    Kind::ec2("volume", "vol-", Role::Attachable, ByTag).linking_to(&[(Needs, &KEY)]).linked_from(&[&INSTANCE]);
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
pub static TARGETS: Kind = Kind::new("target-group", "elb", Role::Balancing, Listed)
    .linking_to(&[(SendsTo, &INSTANCE), (SendsTo, &INTERFACE)])
    .linked_from(&[&BALANCER]);
pub static SCALING: Kind = Kind { takes: 60, ..Kind::new("auto-scaling-group", "autoscaling", Role::Launcher, Listed) }
    .linking_to(&[(Needs, &TEMPLATE), (Needs, &SUBNET), (Uses, &TARGETS)]);
pub static ROLE: Kind = Kind { global: true, ..Kind::new("iam-role", "iam", Role::Attachable, OneByOne) }
    .linking_to(&[(Needs, &POLICY), (Relation::UsesShared, &PROVIDER)]);
pub static PROFILE: Kind = Kind { global: true, ..Kind::new("instance-profile", "iam", Role::Attachable, OneByOne) }
    .linking_to(&[(Carries, &ROLE)]);
pub static QUEUE: Kind = Kind::new("queue", "sqs", Role::Other, OneByOne).linking_to(&ENCRYPTED).linked_from(&[&QUEUE]);
pub static STACK: Kind =
    Kind { takes: 300, taggable: false, ..Kind::new("stack", "cloudformation", Role::Stack, Listed) }
        .linking_to(&[(Needs, &ROLE)])
        .linked_from(&[&STACK]);

pub static ZONE: Kind = Kind { global: true, ..Kind::new("hosted-zone", "route53", Role::Other, OneByOne) }
    .linking_to(&[(Relation::ResolvesIn, &VPC)]);
pub static RECORD: Kind =
    Kind { global: true, taggable: false, ..Kind::new("dns-record", "route53", Role::Other, Listed) }.linking_to(&[
        (ChildOf, &ZONE),
        (PointsAt, &BALANCER),
        (PointsAt, &ADDRESS),
        (PointsAt, &INSTANCE),
    ]);
pub static TEMPLATE: Kind = Kind::ec2("launch-template", "lt-", Role::Other, ByTag).linking_to(&[
    (Carries, &GROUP),
    (Carries, &PROFILE),
    (Carries, &KEY_PAIR),
    (Carries, &KEY),
    (Carries, &ALIAS),
]);
pub static KEY_PAIR: Kind = Kind::ec2("key-pair", "key-", Role::Attachable, Listed);
pub static POLICY: Kind =
    Kind { global: true, ..Kind::new("iam-policy", "iam", Role::Other, OneByOne) }.linked_from(&[&ROLE]);
pub static PROVIDER: Kind = Kind { global: true, ..Kind::new("oidc-provider", "iam", Role::Other, OneByOne) }
    .linking_to(&[(Relation::PartOf, &CONTROL_PLANE)]);
pub static KEY: Kind =
    Kind { has_unique_ids: true, ..Kind::new("kms-key", "kms", Role::Attachable, OneByOne) }.linked_from(&[&ROLE]);
pub static ALIAS: Kind = Kind { taggable: false, ..Kind::new("kms-alias", "kms", Role::Other, Under(&KEY)) };
static ENCRYPTED: [(Relation, &Kind); 2] = [(Needs, &KEY), (Needs, &ALIAS)];
pub static BUCKET: Kind =
    Kind::new("bucket", "s3", Role::Other, OneByOne).linking_to(&ENCRYPTED).linked_from(&[&BALANCER]);
pub static CONTROL_PLANE: Kind = Kind { takes: 600, ..Kind::new("eks-cluster", "eks", Role::ControlPlane, Listed) }
    .linking_to(&[(Needs, &SUBNET), (Needs, &GROUP), (Needs, &ROLE), (Needs, &KEY)]);
pub static NODE_GROUP: Kind =
    Kind { takes: 300, ..Kind::new("eks-node-group", "eks", Role::Launcher, Under(&CONTROL_PLANE)) }.linking_to(&[
        (Needs, &SUBNET),
        (Needs, &ROLE),
        (Needs, &TEMPLATE),
    ]);
pub static FILE_SYSTEM: Kind =
    Kind { takes: 10, ..Kind::new("file-system", "efs", Role::Other, Listed) }.linking_to(&[(Needs, &KEY)]);
pub static MOUNT: Kind = Kind {
    takes: 20,
    prefix: Some("fsmt-"),
    taggable: false,
    ..Kind::new("mount-target", "efs", Role::Other, Under(&FILE_SYSTEM))
}
.linking_to(&[(Needs, &SUBNET)]);

pub static DNS: dns::Kinds = dns::Kinds {
    record: &RECORD,
    zone: &ZONE,
    with_address: &[&ADDRESS, &INSTANCE, &INTERFACE],
    with_host_name: &[&BALANCER],
};

pub static ALL: [&Kind; 34] = [
    &TEMPLATE,
    &KEY_PAIR,
    &POLICY,
    &PROVIDER,
    &KEY,
    &ALIAS,
    &BUCKET,
    &CONTROL_PLANE,
    &NODE_GROUP,
    &FILE_SYSTEM,
    &MOUNT,
    &ZONE,
    &RECORD,
    &VPC,
    &SUBNET,
    &GATEWAY,
    &NAT,
    &ADDRESS,
    &TABLE,
    &ACL,
    &GROUP,
    &INTERFACE,
    &INSTANCE,
    &VOLUME,
    &ENDPOINT,
    &PEERING,
    &BALANCER,
    &LISTENER,
    &TARGETS,
    &SCALING,
    &ROLE,
    &PROFILE,
    &QUEUE,
    &STACK,
];

#[cfg(feature = "sdk")]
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
            [kind.leaves_vpc_first, kind.serial, kind.outlives_vpc, kind.has_unique_ids],
        )
    };
    for kind in ALL {
        let real = crate::aws::catalog::all().find(|real| *real == kind).unwrap();
        let links: Vec<_> = real.links_to.iter().filter(|(_, other)| ALL.contains(other)).copied().collect();
        let users: Vec<_> = real.linked_from.iter().filter(|other| ALL.contains(other)).copied().collect();
        assert_eq!((traits(kind), kind.links_to, kind.linked_from), (traits(real), &links[..], &users[..]), "{kind:?}");
    }
}
