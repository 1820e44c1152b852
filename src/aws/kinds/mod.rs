//! One file a kind, and the one list of them.

mod prelude;

use super::arn::Arn;
use super::driver::{Driver, unsupported};
use crate::failure::Result;
use crate::kind::Kind;
use crate::retry::Op;

macro_rules! kinds {
    ($($module:ident,)*) => {
        $(pub mod $module;)*
        static ALL: &[(&Kind, &dyn Driver)] = &[$((&$module::KIND, &$module::Api),)*];
    };
}

kinds! {
    vpc,
    subnet,
    internet_gateway,
    egress_only_gateway,
    carrier_gateway,
    nat_gateway,
    elastic_ip,
    route_table,
    network_acl,
    security_group,
    network_interface,
    instance,
    volume,
    vpc_endpoint,
    endpoint_service,
    dhcp_options,
    peering,
    transit_gateway_attachment,
    vpn_gateway_attachment,
    flow_log,
    prefix_list,
    launch_template,
    key_pair,
    placement_group,
    dedicated_host,
    spot_request,
    fleet,
    snapshot,
    image,
    load_balancer,
    listener,
    target_group,
    classic_load_balancer,
    auto_scaling_group,
    launch_configuration,
    eks_cluster,
    eks_node_group,
    eks_fargate_profile,
    eks_addon,
    eks_capability,
    eks_access_entry,
    eks_pod_identity,
    iam_role,
    iam_user,
    instance_profile,
    iam_policy,
    oidc_provider,
    bucket,
    file_system,
    mount_target,
    access_point,
    hosted_zone,
    dns_record,
    log_group,
    queue,
    event_rule,
    secret,
    parameter,
    kms_key,
    kms_alias,
    stack,
    other,
}

pub fn all() -> impl Iterator<Item = &'static Kind> {
    ALL.iter().map(|(kind, _)| *kind)
}

pub(super) fn driver_of(kind: &Kind) -> Result<&'static dyn Driver> {
    ALL.iter().find(|(known, _)| *known == kind).map(|(_, driver)| *driver).ok_or_else(|| unsupported(kind, "handle"))
}

pub fn ops(kind: &Kind) -> &'static [Op] {
    driver_of(kind).map_or(&[], Driver::ops)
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

/// The kind of an id or ARN that a user gave, and the id by which teardown knows it.
pub fn identify(text: &str) -> Option<(&'static Kind, String)> {
    let Some(arn) = Arn::parse(text) else {
        let efs = [("fs-", &file_system::KIND), ("fsap-", &access_point::KIND)];
        let kind = of_id(text)
            .or_else(|| efs.into_iter().find(|(prefix, _)| text.starts_with(prefix)).map(|(_, kind)| kind))?;
        return Some((kind, text.to_owned()));
    };
    let kind = of_arn(text)?;
    Some((kind, if kind.service == "ec2" { arn.split().1 } else { text.trim_end_matches(":*") }.to_owned()))
}
