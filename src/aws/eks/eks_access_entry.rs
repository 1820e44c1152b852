use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("eks-access-entry", "eks", Role::Other, Found::Under(&eks_cluster::KIND))
    .known_as("eks:access-entry", "")
    .linking_to(&[(Relation::Admits, &iam_role::KIND)]);

/// A cluster that authenticates by ConfigMap alone refuses the question.
const LIST: Op = Op::new("eks", "ListAccessEntries").gone(&[
    eks::MISSING,
    eks::UNKNOWN,
    "InvalidRequestException: authentication mode",
]);
const DESCRIBE: Op = Op::new("eks", "DescribeAccessEntry").gone(eks::GONE);
const DELETE: Op = Op::new("eks", "DeleteAccessEntry").gone(eks::GONE);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let principals =
        async |cluster: &str| pages!(aws, LIST, aws.eks().list_access_entries().cluster_name(cluster), access_entries);
    eks::children(aws, query, principals, async |cluster: &str, principal: &str| {
        let reply = aws
            .call(&DESCRIBE, || aws.eks().describe_access_entry().cluster_name(cluster).principal_arn(principal).send())
            .await?;
        Ok(reply.and_then(|reply| reply.access_entry).map(|entry| {
            let mut resource = Resource {
                tags: tag_map(entry.tags()),
                ..eks::child(aws, &KIND, entry.access_entry_arn(), principal, Relation::DiesWith)
            };
            resource.link(
                Relation::Admits,
                &iam_role::KIND,
                Some(principal).filter(|arn| of_arn(arn) == Some(&iam_role::KIND)),
            );
            resource
        }))
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.eks().delete_access_entry().cluster_name(eks::cluster_of(owned)).principal_arn(owned.api_name()).send()
    })
    .await
}
