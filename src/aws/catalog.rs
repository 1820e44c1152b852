//! The one list of services, and the way from an id or ARN to its kind.

use std::sync::LazyLock;

use super::deleter::{Deleter, unsupported};
use super::efs::access_point;
use super::elb::{classic_load_balancer, load_balancer};
use crate::facts::arn::Arn;
use crate::model::failure::Result;
use crate::model::kind::Kind;
use crate::runtime::retry::Op;

static DELETERS: LazyLock<Vec<Deleter>> = LazyLock::new(|| {
    use super::*;
    let services = [
        ec2::DELETERS,
        elb::DELETERS,
        autoscaling::DELETERS,
        eks::DELETERS,
        iam::DELETERS,
        s3::DELETERS,
        efs::DELETERS,
        fsx::DELETERS,
        route53::DELETERS,
        logs::DELETERS,
        sqs::DELETERS,
        events::DELETERS,
        secretsmanager::DELETERS,
        ssm::DELETERS,
        kms::DELETERS,
        cloudformation::DELETERS,
        tagging::DELETERS,
    ];
    services.into_iter().flatten().map(|make| make()).collect()
});

pub fn all() -> impl Iterator<Item = &'static Kind> {
    DELETERS.iter().map(|deleter| deleter.kind)
}

pub(super) fn deleter_of(kind: &Kind) -> Result<&'static Deleter> {
    DELETERS.iter().find(|deleter| deleter.kind == kind).ok_or_else(|| unsupported(kind, "handle"))
}

pub fn ops(kind: &Kind) -> &'static [Op] {
    deleter_of(kind).map_or(&[], |deleter| deleter.ops)
}

pub fn of_id(id: &str) -> Option<&'static Kind> {
    all().find(|kind| kind.has_id(id))
}

pub fn of_arn(text: &str) -> Option<&'static Kind> {
    let arn = Arn::parse(text)?;
    let by_id = || of_id(arn.split().1).filter(|kind| kind.service == arn.service);
    let kind = all().find(|kind| kind.arn_type == arn.resource_type()).or_else(by_id)?;
    // The two generations of balancer share a type, and only the newer has a path.
    Some(if *kind == load_balancer::KIND && !arn.split().1.contains('/') { &classic_load_balancer::KIND } else { kind })
}

/// The kind of an id or ARN that a user gave, and the id by which teardown knows it. None for a name, and for an `fs-`
/// id, which EFS and FSx both use.
pub fn identify(text: &str) -> Option<(&'static Kind, String)> {
    let Some(arn) = Arn::parse(text) else {
        let kind = of_id(text).or(text.starts_with("fsap-").then_some(&access_point::KIND))?;
        return Some((kind, text.to_owned()));
    };
    let kind = of_arn(text).unwrap_or(&super::tagging::other::KIND);
    Some((kind, if kind.service == "ec2" { arn.split().1 } else { text.trim_end_matches(":*") }.to_owned()))
}

pub fn is_read_in_bulk_by_search(kind: &Kind) -> bool {
    deleter_of(kind).is_ok_and(|deleter| deleter.bulk == Some(crate::model::kind::Bulk::Search))
}

#[cfg(test)]
mod tests {
    use super::DELETERS;

    /// Discovery takes the tags of any other kind from its list, and would never call a reader.
    #[test]
    fn exactly_the_kinds_that_are_listed_without_tags_have_a_reader_of_tags() {
        for deleter in DELETERS.iter() {
            assert_eq!(deleter.read_tags.is_some(), deleter.kind.is_listed_without_tags(), "{}", deleter.kind.name);
        }
    }
}
