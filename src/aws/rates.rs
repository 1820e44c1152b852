//! The token buckets that each call draws on. Figures are AWS's documented ones, or cautious where it gives none.

use crate::runtime::limiter::Rate;
use crate::runtime::retry::Op;

/// Each bucket's name within its service, and its rate. The operation's own comes first.
pub fn buckets(op: &Op) -> Vec<(&'static str, Rate)> {
    let own = |burst, per_second| vec![(op.name, Rate::new(burst, per_second))];
    let common = |burst, per_second| vec![("", Rate::new(burst, per_second))];
    match (op.service, op.name) {
        ("ec2", "DeleteNatGateway") => own(10.0, 1.0),
        ("ec2", "DeleteVpcEndpoints") => own(4.0, 0.3),
        ("ec2", "DeleteVolume" | "DeleteSnapshot" | "DeleteNetworkInterface" | "TerminateInstances") => own(100.0, 5.0),
        ("ec2", _) if op.reads() => own(100.0, 20.0),
        ("ec2", _) => own(50.0, 5.0),
        ("elb" | "elbv2", _) if op.reads() => common(40.0, 10.0),
        ("elb" | "elbv2", _) => vec![("change", Rate::new(20.0, 3.0)), ("", Rate::new(40.0, 10.0))],
        ("route53", _) => common(50.0, 10.0),
        ("iam", _) => common(50.0, 20.0),
        ("s3" | "sqs", _) => common(100.0, 100.0),
        ("kms", "DescribeKey" | "ListResourceTags") => own(100.0, 100.0),
        // `DescribeParameters` has this limit too, unless the account has higher throughput. Throttling slows it down.
        ("ssm", "DeleteParameter") => own(20.0, 3.0),
        ("tag", _) => common(15.0, 15.0),
        _ => own(20.0, 10.0),
    }
}

pub fn is_global(op: &Op) -> bool {
    matches!(op.service, "iam" | "route53" | "organizations")
}
