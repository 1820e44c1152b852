use super::prelude::*;

pub static KIND: Kind = Kind {
    takes: 300,
    ..Kind::new("eks-node-group", "eks", Role::Launcher, Found::Under(&eks_cluster::KIND))
        .known_as("eks:nodegroup", "EKS::Nodegroup")
};

const LIST: Op = Op::new("eks", "ListNodegroups").gone(eks::GONE);
const DESCRIBE: Op = Op::new("eks", "DescribeNodegroup").gone(eks::GONE);
const DELETE: Op = Op::new("eks", "DeleteNodegroup").gone(eks::GONE).blocked(eks::BUSY);

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST, DESCRIBE]
    }

    async fn list(&self, aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
        let names =
            async |cluster: &str| pages!(aws, LIST, aws.eks().list_nodegroups().cluster_name(cluster), nodegroups);
        eks::children(query, names, async |cluster: &str, name: &str| {
            let reply = aws
                .call(&DESCRIBE, || aws.eks().describe_nodegroup().cluster_name(cluster).nodegroup_name(name).send())
                .await?;
            Ok(reply.and_then(|reply| reply.nodegroup).map(|group| {
                let mut resource = Resource {
                    tags: tag_map(group.tags()),
                    created: time(group.created_at()),
                    state: eks::state(group.status()),
                    ..eks::child(aws, &KIND, group.nodegroup_arn(), name, Tie::ChildOf)
                };
                let issues = group.health().map_or(&[][..], |health| health.issues());
                if resource.state == State::DeleteFailed {
                    resource.facts.insert(STATUS_REASON, text(issues.first().and_then(|issue| issue.message())));
                }
                let scaling_groups = group.resources().map_or(&[][..], |resources| resources.auto_scaling_groups());
                resource.link_from(
                    Tie::DiesWith,
                    &auto_scaling_group::KIND,
                    scaling_groups.iter().filter_map(|scaling| scaling.name()),
                );
                resource.link(Tie::Needs, &subnet::KIND, group.subnets());
                resource.link(Tie::Needs, &iam_role::KIND, group.node_role());
                resource.link(
                    Tie::Needs,
                    &launch_template::KIND,
                    group.launch_template().and_then(|template| template.id()),
                );
                resource
            }))
        })
        .await
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || {
            aws.eks().delete_nodegroup().cluster_name(eks::cluster_of(owned)).nodegroup_name(owned.api_name()).send()
        })
        .await
    }
}
