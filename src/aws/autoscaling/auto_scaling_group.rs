use aws_sdk_autoscaling::types::DeletionProtection;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 60,
    ..Kind::new("auto-scaling-group", "autoscaling", Role::Launcher, Found::Listed)
        .known_as("autoscaling:autoScalingGroup", "AutoScaling::AutoScalingGroup")
}
.linking_to(&[
    (Relation::Needs, &launch_template::KIND),
    (Relation::Needs, &subnet::KIND),
    (Relation::Needs, &launch_configuration::KIND),
    (Relation::Needs, &placement_group::KIND),
    (Relation::Uses, &target_group::KIND),
    (Relation::Uses, &classic_load_balancer::KIND),
]);

const GONE: &[&str] = &["ValidationError: not found"];
const BUSY: &[&str] = &["ResourceInUse", "ScalingActivityInProgress", "ResourceContention"];
const LIST: Op = Op::new("autoscaling", "DescribeAutoScalingGroups");
const UNPROTECT: Op = Op::new("autoscaling", "UpdateAutoScalingGroup").gone(GONE).blocked(BUSY);
const DELETE: Op = Op::new("autoscaling", "DeleteAutoScalingGroup")
    .gone(GONE)
    .blocked(BUSY)
    .protected(&["ValidationError: protect", "OperationNotPermitted"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, UNPROTECT, LIST];
    Deleter::new(&KIND, OPS, list, delete).unprotecting(unprotect)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let request = || aws.autoscaling().describe_auto_scaling_groups().max_records(100);
    let requests: Vec<_> = match query {
        Query::Ids(ids) => {
            let names: Vec<String> = ids
                .iter()
                .map(|id| id.split_once(":autoScalingGroupName/").map_or(id.as_str(), |(_, name)| name).to_owned())
                .collect();
            names.chunks(50).map(|names| request().set_auto_scaling_group_names(Some(names.to_vec()))).collect()
        }
        _ => vec![request()],
    };
    let groups = gather(requests, async |request| pages!(aws, LIST, request, auto_scaling_groups)).await?;
    Ok(groups
        .iter()
        .map(|group| {
            let mut resource = Resource {
                tags: tags!(group.tags()),
                state: deleting_if(group.status().is_some_and(|status| !status.is_empty())),
                created: time(group.created_time()),
                protection: protected_if(
                    group.deletion_protection().is_some_and(|setting| *setting != DeletionProtection::None),
                ),
                ..Resource::named(&KIND, text(group.auto_scaling_group_arn()), &text(group.auto_scaling_group_name()))
            };
            if let Some(principal) =
                group.operator().and_then(|operator| operator.principal()).filter(|it| !it.is_empty())
            {
                ec2::note_manager(aws, &mut resource, principal);
            }
            let mixed = group
                .mixed_instances_policy()
                .and_then(|policy| policy.launch_template()?.launch_template_specification());
            let templates = group.launch_template().into_iter().chain(mixed);
            resource.link(
                Relation::Needs,
                &launch_template::KIND,
                templates.filter_map(|template| template.launch_template_id().or(template.launch_template_name())),
            );
            resource.link(Relation::Needs, &subnet::KIND, text(group.vpc_zone_identifier()).split(',').map(str::trim));
            resource.link(Relation::Needs, &launch_configuration::KIND, group.launch_configuration_name());
            resource.link_from(Relation::MadeBy, &launch_configuration::KIND, group.launch_configuration_name());
            resource.link(Relation::Needs, &placement_group::KIND, group.placement_group());
            resource.link(Relation::Uses, &target_group::KIND, group.target_group_arns());
            resource.link(Relation::Uses, &classic_load_balancer::KIND, group.load_balancer_names());
            resource.link_from(
                Relation::DiesWith,
                &instance::KIND,
                group.instances().iter().map(|member| text(member.instance_id())),
            );
            resource
        })
        .collect())
}

async fn unprotect(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let request = aws
        .autoscaling()
        .update_auto_scaling_group()
        .auto_scaling_group_name(owned.api_name())
        .deletion_protection(DeletionProtection::None);
    aws.change(&UNPROTECT, || request.clone().send()).await
}

/// A forced delete also takes the warm pool, pending lifecycle actions and instances protected from scale-in.
async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let request =
        aws.autoscaling().delete_auto_scaling_group().auto_scaling_group_name(owned.api_name()).force_delete(true);
    aws.change(&DELETE, || request.clone().send()).await
}
