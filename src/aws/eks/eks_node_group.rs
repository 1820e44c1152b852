use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 300,
    ..Kind::new("eks-node-group", "eks", Role::Launcher, Found::Under(&eks_cluster::KIND))
        .known_as("eks:nodegroup", "EKS::Nodegroup")
}
.linking_to(&[
    (Relation::Needs, &subnet::KIND),
    (Relation::Needs, &iam_role::KIND),
    (Relation::Needs, &launch_template::KIND),
]);

const LIST: Op = Op::new("eks", "ListNodegroups").gone(eks::GONE);
const DESCRIBE: Op = Op::new("eks", "DescribeNodegroup").gone(eks::GONE);
const DELETE: Op = Op::new("eks", "DeleteNodegroup").gone(eks::GONE).busy(eks::UPDATING).blocked(eks::IN_USE);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let names = async |cluster: &str| pages!(aws, LIST, aws.eks().list_nodegroups().cluster_name(cluster), nodegroups);
    eks::children(aws, query, names, async |cluster: &str, name: &str| {
        let reply = aws
            .call(&DESCRIBE, || aws.eks().describe_nodegroup().cluster_name(cluster).nodegroup_name(name).send())
            .await?;
        Ok(reply.and_then(|reply| reply.nodegroup).map(|group| {
            let mut resource = Resource {
                tags: tag_map(group.tags()),
                created: time(group.created_at()),
                state: eks::state(group.status()),
                is_busy: ec2::is_state(group.status(), &["CREATING", "UPDATING"]),
                ..eks::child(aws, &KIND, group.nodegroup_arn(), name, Relation::ChildOf)
            };
            let issues = group.health().map_or(&[][..], |health| health.issues());
            if resource.state == State::DeleteFailed {
                resource.delete_error = issues.first().and_then(|issue| issue.message.clone());
            }
            let scaling_groups = group.resources().map_or(&[][..], |resources| resources.auto_scaling_groups());
            resource.link_from(
                Relation::DiesWith,
                &auto_scaling_group::KIND,
                scaling_groups.iter().filter_map(|scaling| scaling.name()),
            );
            resource.link_from(
                Relation::DiesWith,
                &security_group::KIND,
                group.resources().and_then(|resources| resources.remote_access_security_group()),
            );
            // EKS makes an instance profile for the nodes, and names it after the id at the end of the group's ARN.
            let profile = format!("eks-{}", last_part(&resource.id));
            resource.link_from(Relation::DiesWith, &instance_profile::KIND, [profile]);
            resource.link(Relation::Needs, &subnet::KIND, group.subnets());
            resource.link(Relation::Needs, &iam_role::KIND, group.node_role());
            resource.link(
                Relation::Needs,
                &launch_template::KIND,
                group.launch_template().and_then(|template| template.id()),
            );
            resource
        }))
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.eks().delete_nodegroup().cluster_name(eks::cluster_of(owned)).nodegroup_name(owned.api_name()).send()
    })
    .await
}
