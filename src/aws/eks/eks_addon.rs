use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("eks-addon", "eks", Role::Other, Found::Under(&eks_cluster::KIND))
    .known_as("eks:addon", "")
    .linking_to(&[(Relation::Uses, &iam_role::KIND)]);

const LIST: Op = Op::new("eks", "ListAddons").gone(eks::GONE_OR_UNKNOWN);
const DESCRIBE: Op = Op::new("eks", "DescribeAddon").gone(eks::GONE);
const DELETE: Op = Op::new("eks", "DeleteAddon").gone(eks::GONE).busy(eks::UPDATING).blocked(eks::IN_USE);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let names = async |cluster: &str| pages!(aws, LIST, aws.eks().list_addons().cluster_name(cluster), addons);
    eks::children(aws, query, names, async |cluster: &str, name: &str| {
        let reply =
            aws.call(&DESCRIBE, || aws.eks().describe_addon().cluster_name(cluster).addon_name(name).send()).await?;
        Ok(reply.and_then(|reply| reply.addon).map(|addon| {
            // Left to go with the cluster: nodes need their network add-on in order to drain.
            let mut resource = Resource {
                tags: tag_map(addon.tags()),
                state: eks::state(addon.status()),
                ..eks::child(aws, &KIND, addon.addon_arn(), name, Relation::DiesWith)
            };
            resource.link(Relation::Uses, &iam_role::KIND, addon.service_account_role_arn());
            resource
        }))
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.eks().delete_addon().cluster_name(eks::cluster_of(owned)).addon_name(owned.api_name()).send()
    })
    .await
}
