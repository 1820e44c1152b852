use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 120,
    ..Kind::new("eks-capability", "eks", Role::Other, Found::Under(&eks_cluster::KIND))
        .known_as("eks:capability", "EKS::Capability")
}
.linking_to(&[(Relation::Needs, &iam_role::KIND)]);

const LIST: Op = Op::new("eks", "ListCapabilities").gone(&[eks::UNKNOWN]);
const DESCRIBE: Op = Op::new("eks", "DescribeCapability").gone(eks::GONE);
const DELETE: Op = Op::new("eks", "DeleteCapability").gone(eks::GONE).busy(eks::UPDATING).blocked(eks::IN_USE);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let names = async |cluster: &str| {
        let summaries = pages!(aws, LIST, aws.eks().list_capabilities().cluster_name(cluster), capabilities)?;
        Ok(summaries.into_iter().filter_map(|summary| summary.capability_name).collect())
    };
    eks::children(aws, query, names, async |cluster: &str, name: &str| {
        let reply = aws
            .call(&DESCRIBE, || aws.eks().describe_capability().cluster_name(cluster).capability_name(name).send())
            .await?;
        Ok(reply.and_then(|reply| reply.capability).map(|capability| {
            let mut resource = Resource {
                tags: tag_map(capability.tags()),
                state: eks::state(capability.status()),
                ..eks::child(aws, &KIND, capability.arn(), name, Relation::ChildOf)
            };
            resource.link(Relation::Needs, &iam_role::KIND, capability.role_arn());
            resource
        }))
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.eks().delete_capability().cluster_name(eks::cluster_of(owned)).capability_name(owned.api_name()).send()
    })
    .await
}
