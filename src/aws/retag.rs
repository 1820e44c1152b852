//! Sets and removes tags, through each service's own calls.
//!
//! The Tagging API would need the same permissions and one more, and tags IAM resources only from us-east-1. It is used
//! for buckets, whose own call replaces all their tags, and for kinds that teardown does not know.

use aws_sdk_resourcegroupstagging::types::FailureInfo;
use aws_sdk_route53::types::TagResourceType;
use aws_sdk_ssm::types::ResourceTypeForTagging;
use aws_smithy_types::error::operation::BuildError;

use super::prelude::*;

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

const NOT_FOUND: &[&str] = &["ResourceNotFoundException"];

/// The operations that set and that remove a kind's tags.
pub fn ops(kind: &Kind) -> [Op; 2] {
    const USUAL: [&str; 2] = ["TagResource", "UntagResource"];
    let iam = |names| ("iam", names, &["NoSuchEntity"][..]);
    let (service, names, gone): (_, _, &[&str]) = match (kind.service, kind.name) {
        ("ec2", _) => ("ec2", ["CreateTags", "DeleteTags"], EC2_GONE),
        ("elb", "classic-load-balancer") => ("elb", ["AddTags", "RemoveTags"], ELB_GONE),
        ("elb", _) => ("elbv2", ["AddTags", "RemoveTags"], ELB_GONE),
        ("autoscaling", _) => ("autoscaling", ["CreateOrUpdateTags", "DeleteTags"], &["ValidationError: not found"]),
        ("eks" | "kms", _) => (kind.service, USUAL, &["NotFoundException"]),
        ("events" | "logs" | "secretsmanager", _) => (kind.service, USUAL, NOT_FOUND),
        ("fsx", _) => ("fsx", USUAL, &["ResourceNotFound"]),
        ("efs", _) => ("elasticfilesystem", USUAL, &["FileSystemNotFound", "AccessPointNotFound"]),
        ("iam", "iam-role") => iam(["TagRole", "UntagRole"]),
        ("iam", "iam-user") => iam(["TagUser", "UntagUser"]),
        ("iam", "iam-policy") => iam(["TagPolicy", "UntagPolicy"]),
        ("iam", "instance-profile") => iam(["TagInstanceProfile", "UntagInstanceProfile"]),
        ("iam", "oidc-provider") => iam(["TagOpenIDConnectProvider", "UntagOpenIDConnectProvider"]),
        ("route53", _) => ("route53", ["ChangeTagsForResource"; 2], hosted_zone::GONE),
        ("sqs", _) => ("sqs", ["TagQueue", "UntagQueue"], queue::GONE),
        ("ssm", _) => ("ssm", ["AddTagsToResource", "RemoveTagsFromResource"], &["InvalidResourceId"]),
        _ => ("tag", ["TagResources", "UntagResources"], &[]),
    };
    let also_needs: &[&str] = if kind.service == "s3" { &["s3:PutBucketTagging"] } else { &[] };
    names.map(|name| Op::new(service, name).gone(gone).needing(also_needs))
}

pub async fn set(aws: &Aws, resource: &Resource, key: &str, value: &str) -> Result<Reply> {
    let ([op, _], id, name) = (ops(resource.kind), &resource.id, resource.api_name());
    let unbuilt = |error: BuildError| Failure {
        was_read: false,
        ..Failure::fatal(&op.iam_action(), "BadRequest", error.to_string())
    };
    macro_rules! tag {
        ($sdk:ident) => {
            $sdk::types::Tag::builder().key(key).value(value).build()
        };
    }
    let iam_tag = || tag!(aws_sdk_iam).map_err(unbuilt);
    match (op.service, resource.kind.name) {
        ("ec2", _) => send!(aws, op, aws.ec2().create_tags().resources(id).tags(tag!(aws_sdk_ec2))),
        ("elb", _) => send!(
            aws,
            op,
            aws.elb().add_tags().load_balancer_names(name).tags(tag!(aws_sdk_elasticloadbalancing).map_err(unbuilt)?)
        ),
        ("elbv2", _) => {
            send!(aws, op, aws.elbv2().add_tags().resource_arns(id).tags(tag!(aws_sdk_elasticloadbalancingv2)))
        }
        ("autoscaling", _) => {
            let tag = scaling_tag(name, key).value(value).propagate_at_launch(false).build();
            send!(aws, op, aws.autoscaling().create_or_update_tags().tags(tag))
        }
        ("eks", _) => send!(aws, op, aws.eks().tag_resource().resource_arn(id).tags(key, value)),
        ("kms", _) => {
            let tag = aws_sdk_kms::types::Tag::builder().tag_key(key).tag_value(value).build().map_err(unbuilt)?;
            send!(aws, op, aws.kms().tag_resource().key_id(id).tags(tag))
        }
        ("events", _) => send!(
            aws,
            op,
            aws.events().tag_resource().resource_arn(id).tags(tag!(aws_sdk_eventbridge).map_err(unbuilt)?)
        ),
        ("fsx", _) => send!(aws, op, aws.fsx().tag_resource().resource_arn(id).tags(tag!(aws_sdk_fsx))),
        ("logs", _) => send!(aws, op, aws.logs().tag_resource().resource_arn(id).tags(key, value)),
        ("secretsmanager", _) => {
            send!(aws, op, aws.secrets().tag_resource().secret_id(id).tags(tag!(aws_sdk_secretsmanager)))
        }
        ("elasticfilesystem", _) => send!(
            aws,
            op,
            aws.efs().tag_resource().resource_id(last_part(id)).tags(tag!(aws_sdk_efs).map_err(unbuilt)?)
        ),
        (_, "iam-role") => send!(aws, op, aws.iam().tag_role().role_name(name).tags(iam_tag()?)),
        (_, "iam-user") => send!(aws, op, aws.iam().tag_user().user_name(name).tags(iam_tag()?)),
        (_, "iam-policy") => send!(aws, op, aws.iam().tag_policy().policy_arn(id).tags(iam_tag()?)),
        (_, "instance-profile") => {
            send!(aws, op, aws.iam().tag_instance_profile().instance_profile_name(name).tags(iam_tag()?))
        }
        (_, "oidc-provider") => {
            send!(aws, op, aws.iam().tag_open_id_connect_provider().open_id_connect_provider_arn(id).tags(iam_tag()?))
        }
        ("route53", _) => {
            let request = aws.route53().change_tags_for_resource().resource_type(TagResourceType::Hostedzone);
            send!(aws, op, request.resource_id(last_part(id)).add_tags(tag!(aws_sdk_route53)))
        }
        ("sqs", _) => send!(aws, op, aws.sqs().tag_queue().queue_url(queue::url_of(resource)).tags(key, value)),
        ("ssm", _) => {
            let request = aws.ssm().add_tags_to_resource().resource_type(ResourceTypeForTagging::Parameter);
            send!(aws, op, request.resource_id(name).tags(tag!(aws_sdk_ssm).map_err(unbuilt)?))
        }
        _ => {
            let request = aws.tagging().tag_resources().resource_arn_list(id).tags(key, value);
            aws.call_for_each(&op, || request.clone().send(), |reply| faults(reply.failed_resources_map())).await
        }
    }
}

/// In a batch, one unknown id means that none was tagged.
pub async fn set_many(aws: &Aws, ec2_ids: Vec<String>, key: &str, value: &str) -> Result<()> {
    let tag = aws_sdk_ec2::types::Tag::builder().key(key).value(value).build();
    send!(aws, Op::new("ec2", "CreateTags"), aws.ec2().create_tags().set_resources(Some(ec2_ids)).tags(tag)).map(drop)
}

/// `keys` must not be empty, which EC2 reads as "every tag".
pub async fn remove(aws: &Aws, resource: &Resource, keys: &[String]) -> Result<Reply> {
    let ([_, op], id, name, listed) = (ops(resource.kind), &resource.id, resource.api_name(), Some(keys.to_vec()));
    match (op.service, resource.kind.name) {
        ("ec2", _) => {
            let tags = keys.iter().map(|key| aws_sdk_ec2::types::Tag::builder().key(key).build());
            send!(aws, op, aws.ec2().delete_tags().resources(id).set_tags(Some(tags.collect())))
        }
        ("elb", _) => {
            let tags =
                keys.iter().map(|key| aws_sdk_elasticloadbalancing::types::TagKeyOnly::builder().key(key).build());
            send!(aws, op, aws.elb().remove_tags().load_balancer_names(name).set_tags(Some(tags.collect())))
        }
        ("elbv2", _) => send!(aws, op, aws.elbv2().remove_tags().resource_arns(id).set_tag_keys(listed)),
        ("autoscaling", _) => {
            let tags = keys.iter().map(|key| scaling_tag(name, key).build());
            send!(aws, op, aws.autoscaling().delete_tags().set_tags(Some(tags.collect())))
        }
        ("eks", _) => send!(aws, op, aws.eks().untag_resource().resource_arn(id).set_tag_keys(listed)),
        ("kms", _) => send!(aws, op, aws.kms().untag_resource().key_id(id).set_tag_keys(listed)),
        ("events", _) => send!(aws, op, aws.events().untag_resource().resource_arn(id).set_tag_keys(listed)),
        ("fsx", _) => send!(aws, op, aws.fsx().untag_resource().resource_arn(id).set_tag_keys(listed)),
        ("logs", _) => send!(aws, op, aws.logs().untag_resource().resource_arn(id).set_tag_keys(listed)),
        ("secretsmanager", _) => send!(aws, op, aws.secrets().untag_resource().secret_id(id).set_tag_keys(listed)),
        ("elasticfilesystem", _) => {
            send!(aws, op, aws.efs().untag_resource().resource_id(last_part(id)).set_tag_keys(listed))
        }
        (_, "iam-role") => send!(aws, op, aws.iam().untag_role().role_name(name).set_tag_keys(listed)),
        (_, "iam-user") => send!(aws, op, aws.iam().untag_user().user_name(name).set_tag_keys(listed)),
        (_, "iam-policy") => send!(aws, op, aws.iam().untag_policy().policy_arn(id).set_tag_keys(listed)),
        (_, "instance-profile") => {
            send!(aws, op, aws.iam().untag_instance_profile().instance_profile_name(name).set_tag_keys(listed))
        }
        (_, "oidc-provider") => send!(
            aws,
            op,
            aws.iam().untag_open_id_connect_provider().open_id_connect_provider_arn(id).set_tag_keys(listed)
        ),
        ("route53", _) => {
            let request = aws.route53().change_tags_for_resource().resource_type(TagResourceType::Hostedzone);
            send!(aws, op, request.resource_id(last_part(id)).set_remove_tag_keys(listed))
        }
        ("sqs", _) => send!(aws, op, aws.sqs().untag_queue().queue_url(queue::url_of(resource)).set_tag_keys(listed)),
        ("ssm", _) => {
            let request = aws.ssm().remove_tags_from_resource().resource_type(ResourceTypeForTagging::Parameter);
            send!(aws, op, request.resource_id(name).set_tag_keys(listed))
        }
        _ => {
            let request = aws.tagging().untag_resources().resource_arn_list(id).set_tag_keys(listed);
            aws.call_for_each(&op, || request.clone().send(), |reply| faults(reply.failed_resources_map())).await
        }
    }
}

fn scaling_tag(group: &str, key: &str) -> aws_sdk_autoscaling::types::builders::TagBuilder {
    aws_sdk_autoscaling::types::Tag::builder().resource_type("auto-scaling-group").resource_id(group).key(key)
}

fn faults(failed: Option<&std::collections::HashMap<String, FailureInfo>>) -> Vec<Fault> {
    let fault =
        |info: &FailureInfo| Fault::new(info.error_code().map_or("", |code| code.as_str()), text(info.error_message()));
    failed.into_iter().flat_map(|failed| failed.values()).map(fault).collect()
}
