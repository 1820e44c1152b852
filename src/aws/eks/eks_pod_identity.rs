use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("eks-pod-identity", "eks", Role::Other, Found::Under(&eks_cluster::KIND))
    .known_as("eks:podidentityassociation", "")
    .linking_to(&[(Relation::Uses, &iam_role::KIND)]);

const LIST: Op = Op::new("eks", "ListPodIdentityAssociations").gone(eks::GONE_OR_UNKNOWN);
const DESCRIBE: Op = Op::new("eks", "DescribePodIdentityAssociation").gone(eks::GONE);
const DELETE: Op = Op::new("eks", "DeletePodIdentityAssociation").gone(eks::GONE);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let ids = async |cluster: &str| {
        let summaries =
            pages!(aws, LIST, aws.eks().list_pod_identity_associations().cluster_name(cluster), associations)?;
        Ok(summaries.into_iter().filter_map(|summary| summary.association_id).collect())
    };
    eks::children(aws, query, ids, async |cluster: &str, id: &str| {
        let reply = aws
            .call(&DESCRIBE, || {
                aws.eks().describe_pod_identity_association().cluster_name(cluster).association_id(id).send()
            })
            .await?;
        Ok(reply.and_then(|reply| reply.association).map(|association| {
            let mut resource = Resource {
                tags: tag_map(association.tags()),
                ..eks::child(aws, &KIND, association.association_arn(), id, Relation::DiesWith)
            };
            resource.link(Relation::Uses, &iam_role::KIND, association.role_arn());
            resource
        }))
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.eks()
            .delete_pod_identity_association()
            .cluster_name(eks::cluster_of(owned))
            .association_id(owned.api_name())
            .send()
    })
    .await
}
