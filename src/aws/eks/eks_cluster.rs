use aws_sdk_eks::types::Cluster;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 600,
    ..Kind::new("eks-cluster", "eks", Role::ControlPlane, Found::Listed).known_as(arn::EKS_CLUSTER, "EKS::Cluster")
}
.linking_to(&[
    (Relation::Needs, &subnet::KIND),
    (Relation::Needs, &security_group::KIND),
    (Relation::Needs, &iam_role::KIND),
    (Relation::Needs, &kms_key::KIND),
    (Relation::Needs, &log_group::KIND),
]);

const LIST: Op = Op::new("eks", "ListClusters");
pub const DESCRIBE: Op = Op::new("eks", "DescribeCluster").gone(eks::GONE);
const UNPROTECT: Op = Op::new("eks", "UpdateClusterConfig").gone(eks::GONE).busy(eks::UPDATING).blocked(eks::IN_USE);
/// Refused while it is still being created or updated, and until lifting its protection is through.
const DELETE: Op = Op::new("eks", "DeleteCluster")
    .gone(eks::GONE)
    .busy(eks::UPDATING)
    .blocked(&["ResourceInUseException", "InvalidRequestException: deletion protection"]);

pub fn arn(aws: &Aws, name: &str) -> String {
    aws.arn("eks", &format!("cluster/{name}"))
}

/// The group that EKS made for the cluster.
pub async fn group_of(aws: &Aws, name: &str) -> Result<String> {
    Ok(describe(aws, name)
        .await?
        .and_then(|cluster| cluster.resources_vpc_config?.cluster_security_group_id)
        .unwrap_or_default())
}

async fn describe(aws: &Aws, name: &str) -> Result<Option<Cluster>> {
    Ok(aws.call(&DESCRIBE, || aws.eks().describe_cluster().name(name).send()).await?.and_then(|reply| reply.cluster))
}

/// Whether it is known to be gone, going, failed or not yet made.
pub async fn is_out_of_service(aws: &Aws, name: &str) -> bool {
    describe(aws, name).await.is_ok_and(|found| {
        found.is_none_or(|it| ec2::is_state(it.status(), &["DELETING", "FAILED", "CREATING", "PENDING"]))
    })
}

/// A cluster of which only the name is known.
pub fn stub(aws: &Aws, name: &str) -> Resource {
    Resource { named_for: Some(name.to_owned()), ..Resource::named(&KIND, arn(aws, name), name) }
}

fn record(aws: &Aws, name: &str, cluster: &Cluster) -> Resource {
    let network = cluster.resources_vpc_config();
    let mut resource = Resource {
        vpc: network.and_then(|network| network.vpc_id.clone()),
        tags: tag_map(cluster.tags()),
        state: if ec2::is_state(cluster.status(), &["DELETING"]) { State::Deleting } else { State::Running },
        is_busy: ec2::is_state(cluster.status(), &["CREATING", "UPDATING"]),
        created: time(cluster.created_at()),
        protection: protected_if(cluster.deletion_protection() == Some(true)),
        monthly_usd: prices::CONTROL_PLANE,
        ..stub(aws, name)
    };
    let authority = text(cluster.certificate_authority().and_then(|authority| authority.data()));
    resource.detail = Detail::ControlPlane { endpoint: text(cluster.endpoint()), authority };
    let issuer = cluster.identity().and_then(|identity| identity.oidc()?.issuer());
    resource.link_from(
        Relation::PartOf,
        &oidc_provider::KIND,
        issuer.map(|issuer| issuer.trim_start_matches("https://")),
    );
    if let Some(network) = network {
        resource.link(Relation::Needs, &subnet::KIND, network.subnet_ids());
        resource.link(
            Relation::Needs,
            &security_group::KIND,
            network.security_group_ids().iter().map(String::as_str).chain(network.cluster_security_group_id()),
        );
    }
    resource.link(
        Relation::Needs,
        &iam_role::KIND,
        cluster.role_arn().into_iter().chain(cluster.compute_config().and_then(|compute| compute.node_role_arn())),
    );
    resource.link(
        Relation::Needs,
        &kms_key::KIND,
        cluster.encryption_config().iter().filter_map(|config| config.provider()?.key_arn()),
    );
    // A control plane that is shutting down creates its log group again.
    resource.link(Relation::Needs, &log_group::KIND, [format!("/aws/eks/{name}/cluster")]);
    resource
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, UNPROTECT, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete).unprotecting(unprotect)
}

async fn list(aws: &Aws, query: &Query) -> Result<Listing> {
    let names = match query {
        Query::Ids(ids) => ids.iter().map(|id| last_part(id).to_owned()).collect(),
        _ => pages!(aws, LIST, aws.eks().list_clusters().max_results(100), clusters)?,
    };
    let found = gather(names, async |name: String| match describe(aws, &name).await {
        Ok(cluster) => Ok(cluster.map(|cluster| (record(aws, &name, &cluster), Ok(())))),
        Err(failure) if matches!(query, Query::Ids(_)) => Err(failure),
        Err(failure) => Ok(Some((stub(aws, &name), Err(failure)))),
    });
    listing(found.await?, |_| false)
}

/// Protection binds only a cluster that has become active, and only such a one can be updated.
fn is_bound(cluster: &Cluster) -> bool {
    cluster.deletion_protection() == Some(true) && !ec2::is_state(cluster.status(), &["CREATING", "FAILED"])
}

async fn unprotect(aws: &Aws, owned: &Owned) -> Result<Reply> {
    if !describe(aws, owned.api_name()).await?.is_some_and(|cluster| is_bound(&cluster)) {
        return Ok(Reply::AlreadyGone);
    }
    aws.change(&UNPROTECT, || {
        aws.eks().update_cluster_config().name(owned.api_name()).deletion_protection(false).send()
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    match aws.change(&DELETE, || aws.eks().delete_cluster().name(owned.api_name()).send()).await {
        // Lifting the protection takes a while, and the wording of the refusal meanwhile is not documented.
        Err(refusal) if refusal.code == "InvalidRequestException" && owned.protection == Protection::On => {
            Err(Failure { class: Class::Blocked, ..refusal })
        }
        reply => reply,
    }
}
