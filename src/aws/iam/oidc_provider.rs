//! Listed with the regional kinds, because an unmarked one must go while its cluster still names the issuer.

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    found: Found::Listed,
    ..iam::kind("oidc-provider", Role::Other).known_as("iam:oidc-provider", "IAM::OIDCProvider")
}
.linking_to(&[(Relation::PartOf, &eks_cluster::KIND)]);

const LIST: Op = iam::list("ListOpenIDConnectProviders");
const DESCRIBE: Op = iam::op("GetOpenIDConnectProvider");
const DELETE: Op = iam::op("DeleteOpenIDConnectProvider");

pub fn is_of_eks(arn: &str) -> bool {
    arn.contains(":oidc-provider/oidc.eks.") || arn.contains(":oidc-provider/oidc-eks.")
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Listing> {
    let reply = aws.call(&LIST, || aws.iam().list_open_id_connect_providers().send()).await?;
    let arns =
        reply.iter().flat_map(|reply| reply.open_id_connect_provider_list()).map(|provider| text(provider.arn()));
    let found = gather(arns, async |arn: String| {
        let resource = Resource {
            kubernetes_sign: is_of_eks(&arn).then_some("an EKS cluster's OIDC issuer"),
            ..Resource::named(&KIND, &arn, arn.split_once('/').map_or("", |(_, issuer)| issuer))
        };
        match aws
            .call(&DESCRIBE, || aws.iam().get_open_id_connect_provider().open_id_connect_provider_arn(&arn).send())
            .await
        {
            Ok(reply) => Ok(reply
                .map(|it| (Resource { tags: tags!(it.tags()), created: time(it.create_date()), ..resource }, Ok(())))),
            Err(failure) => Ok(Some((resource, Err(failure)))),
        }
    });
    listing(found.await?, |_| true)
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.iam().delete_open_id_connect_provider().open_id_connect_provider_arn(&owned.id).send())
        .await
}
