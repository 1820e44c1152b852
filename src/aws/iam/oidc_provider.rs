use crate::aws::prelude::*;

pub static KIND: Kind = iam::kind("oidc-provider", Role::Other)
    .known_as("iam:oidc-provider", "IAM::OIDCProvider")
    .linking_to(&[(Relation::PartOf, &eks_cluster::KIND)]);

const LIST: Op = iam::list("ListOpenIDConnectProviders");
const DESCRIBE: Op = iam::op("GetOpenIDConnectProvider");
const DELETE: Op = iam::op("DeleteOpenIDConnectProvider");

/// The region in the URL of an EKS cluster's issuer, such as `oidc.eks.us-west-2.amazonaws.com/id/0A1B`.
pub fn eks_region(arn: &str) -> Option<String> {
    let host = arn.split_once(":oidc-provider/")?.1;
    let rest = host.strip_prefix("oidc.eks.").or(host.strip_prefix("oidc-eks."))?;
    Some(rest.split_once('.')?.0.to_owned())
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
        .reading_tags(read_tags)
        .in_bulk(Bulk::Search)
        .inspecting(inspect)
        .dated_by_inspection()
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let reply = aws.call(&LIST, || aws.iam().list_open_id_connect_providers().send()).await?;
    let arns =
        reply.iter().flat_map(|reply| reply.open_id_connect_provider_list()).map(|provider| text(provider.arn()));
    let record = |arn: String| Resource {
        kubernetes_sign: eks_region(&arn).map(|_| "an EKS cluster's OIDC issuer"),
        regions: Vec::from_iter(eks_region(&arn)),
        ..Resource::named(&KIND, &arn, arn.split_once('/').map_or("", |(_, issuer)| issuer))
    };
    Ok(arns.map(record).collect())
}

async fn inspect(aws: &Aws, provider: Resource) -> Result<Vec<Resource>> {
    let request = aws.iam().get_open_id_connect_provider().open_id_connect_provider_arn(&provider.id);
    let reply = aws.call(&DESCRIBE, || request.clone().send()).await?;
    Ok(Vec::from_iter(reply.map(|it| Resource { tags: tags!(it.tags()), created: time(it.create_date()), ..provider })))
}

async fn read_tags(aws: &Aws, provider: &Resource) -> Result<Option<Tags>> {
    Ok(inspect(aws, provider.clone()).await?.pop().map(|provider| provider.tags))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.iam().delete_open_id_connect_provider().open_id_connect_provider_arn(&owned.id).send())
        .await
}
