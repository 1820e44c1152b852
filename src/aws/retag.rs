//! Sets and removes tags, through each service's own calls where teardown commonly needs them.

use aws_sdk_ec2::types::Tag as Ec2Tag;
use aws_sdk_resourcegroupstagging::types::FailureInfo;
use aws_sdk_route53::types::TagResourceType;

use super::arn::last_part;
use super::elb::classic_load_balancer;
use super::iam::{iam_policy, iam_role, instance_profile};
use super::kms::kms_key;
use super::route53::hosted_zone;
use super::{Aws, text};
use crate::engine::cloud::Reply;
use crate::model::failure::{Failure, Result};
use crate::model::kind::Kind;
use crate::model::resource::Resource;
use crate::rules::verdicts::{Borrowed, Member};
use crate::runtime::retry::{Fault, Op};

/// Each call names one resource, so "not found" can mean no other.
const EC2_GONE: &[&str] = &[
    "InvalidVpcID.NotFound",
    "InvalidSubnetID.NotFound",
    "InvalidGroup.NotFound",
    "InvalidRouteTableID.NotFound",
    "InvalidInternetGatewayID.NotFound",
    "InvalidNetworkInterfaceID.NotFound",
    "InvalidInstanceID.NotFound",
    "InvalidVolume.NotFound",
    "InvalidAllocationID.NotFound",
    "InvalidNetworkAclID.NotFound",
    "NatGatewayNotFound",
    "InvalidSnapshot.NotFound",
    "InvalidAMIID.NotFound",
    "InvalidLaunchTemplateId.NotFound",
    "InvalidVpcEndpointId.NotFound",
    "InvalidDhcpOptionID.NotFound",
];
const ELB_GONE: &[&str] = &["LoadBalancerNotFound", "TargetGroupNotFound", "ListenerNotFound"];

enum Api {
    Ec2,
    Elb,
    ClassicElb,
    Eks,
    Role,
    Profile,
    Policy,
    Key,
    Zone,
    Other,
}

fn api(kind: &Kind) -> Api {
    match kind.service {
        "ec2" => Api::Ec2,
        "eks" => Api::Eks,
        _ if *kind == classic_load_balancer::KIND => Api::ClassicElb,
        "elb" => Api::Elb,
        _ if *kind == iam_role::KIND => Api::Role,
        _ if *kind == instance_profile::KIND => Api::Profile,
        _ if *kind == iam_policy::KIND => Api::Policy,
        _ if *kind == kms_key::KIND => Api::Key,
        _ if *kind == hosted_zone::KIND => Api::Zone,
        _ => Api::Other,
    }
}

/// The operations that set and that remove a kind's tags.
pub fn ops(kind: &Kind) -> [Op; 2] {
    let (service, names, gone): (_, _, &[&str]) = match api(kind) {
        Api::Ec2 => ("ec2", ["CreateTags", "DeleteTags"], EC2_GONE),
        Api::Elb => ("elbv2", ["AddTags", "RemoveTags"], ELB_GONE),
        Api::ClassicElb => ("elb", ["AddTags", "RemoveTags"], ELB_GONE),
        Api::Eks => ("eks", ["TagResource", "UntagResource"], &["NotFoundException"]),
        Api::Role => ("iam", ["TagRole", "UntagRole"], &["NoSuchEntity"]),
        Api::Profile => ("iam", ["TagInstanceProfile", "UntagInstanceProfile"], &["NoSuchEntity"]),
        Api::Policy => ("iam", ["TagPolicy", "UntagPolicy"], &["NoSuchEntity"]),
        Api::Key => ("kms", ["TagResource", "UntagResource"], &["NotFoundException"]),
        Api::Zone => ("route53", ["ChangeTagsForResource"; 2], &["NoSuchHostedZone"]),
        Api::Other => ("tag", ["TagResources", "UntagResources"], &[]),
    };
    names.map(|name| Op::new(service, name).gone(gone))
}

pub async fn set(aws: &Aws, member: &Member, key: &str, value: &str) -> Result<Reply> {
    let [op, _] = ops(member.kind);
    aws.set_tag(&op, member, key, value).await
}

pub async fn remove(aws: &Aws, borrowed: &Borrowed) -> Result<Reply> {
    let [_, op] = ops(borrowed.resource().kind);
    aws.remove_tags(&op, borrowed.resource(), borrowed.keys()).await
}

pub async fn lift(aws: &Aws, member: &Member, key: &str) -> Result<Reply> {
    let [_, op] = ops(member.kind);
    aws.remove_tags(&op, member, &[key.to_owned()]).await
}

impl Aws {
    async fn set_tag(&self, op: &Op, resource: &Resource, key: &str, value: &str) -> Result<Reply> {
        let (id, name) = (&resource.id, resource.api_name());
        let unbuilt = |error: aws_smithy_types::error::operation::BuildError| Failure {
            was_read: false,
            ..Failure::fatal(&op.iam_action(), "BadRequest", error.to_string())
        };
        let iam_tag = || aws_sdk_iam::types::Tag::builder().key(key).value(value).build().map_err(unbuilt);
        match api(resource.kind) {
            Api::Ec2 => {
                self.change(op, || {
                    self.ec2().create_tags().resources(id).tags(Ec2Tag::builder().key(key).value(value).build()).send()
                })
                .await
            }
            Api::Elb => {
                let tag = aws_sdk_elasticloadbalancingv2::types::Tag::builder().key(key).value(value).build();
                self.change(op, || self.elbv2().add_tags().resource_arns(id).tags(tag.clone()).send()).await
            }
            Api::ClassicElb => {
                let tag = aws_sdk_elasticloadbalancing::types::Tag::builder()
                    .key(key)
                    .value(value)
                    .build()
                    .map_err(unbuilt)?;
                self.change(op, || self.elb().add_tags().load_balancer_names(name).tags(tag.clone()).send()).await
            }
            Api::Eks => self.change(op, || self.eks().tag_resource().resource_arn(id).tags(key, value).send()).await,
            Api::Role => {
                let tag = iam_tag()?;
                self.change(op, || self.iam().tag_role().role_name(name).tags(tag.clone()).send()).await
            }
            Api::Policy => {
                let tag = iam_tag()?;
                self.change(op, || self.iam().tag_policy().policy_arn(id).tags(tag.clone()).send()).await
            }
            Api::Key => {
                let tag = aws_sdk_kms::types::Tag::builder().tag_key(key).tag_value(value).build().map_err(unbuilt)?;
                self.change(op, || self.kms().tag_resource().key_id(id).tags(tag.clone()).send()).await
            }
            Api::Profile => {
                let tag = iam_tag()?;
                self.change(op, || {
                    self.iam().tag_instance_profile().instance_profile_name(name).tags(tag.clone()).send()
                })
                .await
            }
            Api::Zone => {
                let request = self
                    .route53()
                    .change_tags_for_resource()
                    .resource_type(TagResourceType::Hostedzone)
                    .resource_id(last_part(id));
                let tag = aws_sdk_route53::types::Tag::builder().key(key).value(value).build();
                self.change(op, || request.clone().add_tags(tag.clone()).send()).await
            }
            Api::Other => {
                let request = self.tagging().tag_resources().resource_arn_list(id).tags(key, value);
                self.call_for_each(op, || request.clone().send(), |reply| faults(reply.failed_resources_map())).await
            }
        }
    }

    async fn remove_tags(&self, op: &Op, resource: &Resource, keys: &[String]) -> Result<Reply> {
        let (id, name, listed) = (&resource.id, resource.api_name(), || Some(keys.to_vec()));
        match api(resource.kind) {
            Api::Ec2 => {
                let tags = || Some(keys.iter().map(|key| Ec2Tag::builder().key(key).build()).collect());
                self.change(op, || self.ec2().delete_tags().resources(id).set_tags(tags()).send()).await
            }
            Api::Elb => {
                self.change(op, || self.elbv2().remove_tags().resource_arns(id).set_tag_keys(listed()).send()).await
            }
            Api::ClassicElb => {
                let tags = || {
                    Some(
                        keys.iter()
                            .map(|key| aws_sdk_elasticloadbalancing::types::TagKeyOnly::builder().key(key).build())
                            .collect(),
                    )
                };
                self.change(op, || self.elb().remove_tags().load_balancer_names(name).set_tags(tags()).send()).await
            }
            Api::Eks => {
                self.change(op, || self.eks().untag_resource().resource_arn(id).set_tag_keys(listed()).send()).await
            }
            Api::Role => {
                self.change(op, || self.iam().untag_role().role_name(name).set_tag_keys(listed()).send()).await
            }
            Api::Policy => {
                self.change(op, || self.iam().untag_policy().policy_arn(id).set_tag_keys(listed()).send()).await
            }
            Api::Key => self.change(op, || self.kms().untag_resource().key_id(id).set_tag_keys(listed()).send()).await,
            Api::Profile => {
                self.change(op, || {
                    self.iam().untag_instance_profile().instance_profile_name(name).set_tag_keys(listed()).send()
                })
                .await
            }
            Api::Zone => {
                let request = self
                    .route53()
                    .change_tags_for_resource()
                    .resource_type(TagResourceType::Hostedzone)
                    .resource_id(last_part(id));
                self.change(op, || request.clone().set_remove_tag_keys(listed()).send()).await
            }
            Api::Other => {
                let request = self.tagging().untag_resources().resource_arn_list(id).set_tag_keys(listed());
                self.call_for_each(op, || request.clone().send(), |reply| faults(reply.failed_resources_map())).await
            }
        }
    }
}

fn faults(failed: Option<&std::collections::HashMap<String, FailureInfo>>) -> Vec<Fault> {
    let fault =
        |info: &FailureInfo| Fault::new(info.error_code().map_or("", |code| code.as_str()), text(info.error_message()));
    failed.into_iter().flat_map(|failed| failed.values()).map(fault).collect()
}
