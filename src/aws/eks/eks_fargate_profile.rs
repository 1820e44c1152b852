use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 120,
    serial: true,
    ..Kind::new("eks-fargate-profile", "eks", Role::Launcher, Found::Under(&eks_cluster::KIND))
        .known_as("eks:fargateprofile", "EKS::FargateProfile")
}
.linking_to(&[(Relation::Needs, &subnet::KIND), (Relation::Needs, &iam_role::KIND)]);

/// A region without Fargate, such as GovCloud, refuses the list even to an administrator.
const LIST: Op = Op::new("eks", "ListFargateProfiles").gone(&[
    eks::MISSING,
    eks::UNKNOWN,
    "AccessDeniedException: is not authorized to use this service",
]);
const DESCRIBE: Op = Op::new("eks", "DescribeFargateProfile").gone(eks::GONE);
const DELETE: Op = Op::new("eks", "DeleteFargateProfile").gone(eks::GONE).busy(eks::UPDATING).blocked(eks::IN_USE);

/// The alias of an interface that may be a pod's.
pub fn pod_place(subnet: &str, group: &str) -> String {
    format!("in {subnet} with {group}")
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE, eks_cluster::DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let names = async |cluster: &str| {
        pages!(aws, LIST, aws.eks().list_fargate_profiles().cluster_name(cluster), fargate_profile_names)
    };
    eks::children(aws, query, names, async |cluster: &str, name: &str| {
        let reply = aws
            .call(&DESCRIBE, || {
                aws.eks().describe_fargate_profile().cluster_name(cluster).fargate_profile_name(name).send()
            })
            .await?;
        let group = eks_cluster::group_of(aws, cluster).await?;
        Ok(reply.and_then(|reply| reply.fargate_profile).map(|profile| {
            let mut resource = Resource {
                tags: tag_map(profile.tags()),
                created: time(profile.created_at()),
                state: eks::state(profile.status()),
                ..eks::child(aws, &KIND, profile.fargate_profile_arn(), name, Relation::ChildOf)
            };
            resource.link(Relation::Needs, &subnet::KIND, profile.subnets());
            resource.link_from(
                Relation::DiesWith,
                &network_interface::KIND,
                profile.subnets().iter().map(|subnet| pod_place(subnet, &group)),
            );
            resource.link(Relation::Needs, &iam_role::KIND, profile.pod_execution_role_arn());
            resource
        }))
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.eks()
            .delete_fargate_profile()
            .cluster_name(eks::cluster_of(owned))
            .fargate_profile_name(owned.api_name())
            .send()
    })
    .await
}
