//! What the children of an EKS cluster share. Their ARNs all read `TYPE/CLUSTER/...`.

pub mod eks_access_entry;
pub mod eks_addon;
pub mod eks_capability;
pub mod eks_cluster;
pub mod eks_fargate_profile;
pub mod eks_node_group;
pub mod eks_pod_identity;

use crate::aws::prelude::*;

pub const DELETERS: &[fn() -> Deleter] = &[
    eks_cluster::deleter,
    eks_node_group::deleter,
    eks_fargate_profile::deleter,
    eks_addon::deleter,
    eks_capability::deleter,
    eks_access_entry::deleter,
    eks_pod_identity::deleter,
];

pub const MISSING: &str = "ResourceNotFoundException";
/// Not every partition has every feature, and EKS answers an operation that it lacks as if it were denied.
pub const UNKNOWN: &str = "AccessDeniedException: unable to determine service/operation";
pub const GONE: &[&str] = &[MISSING];
pub const GONE_OR_UNKNOWN: &[&str] = &[MISSING, UNKNOWN];
pub const IN_USE: &[&str] = &["ResourceInUseException"];
/// EKS also says so while it patches a cluster that it shows as active.
pub const UPDATING: &[&str] = &["ResourceInUseException: in progress"];
/// These ARNs go on with the child's name, which saves listing its siblings.
const NAMED_IN_ARN: [&str; 4] = [":nodegroup/", ":fargateprofile/", ":addon/", ":podidentityassociation/"];

pub fn cluster_of(child: &Resource) -> &str {
    path_part(&child.id, 1)
}

/// Describes each child that the query is about, by its cluster and name.
pub async fn children(
    aws: &Aws,
    query: &Query,
    names: impl AsyncFn(&str) -> Result<Vec<String>>,
    describe: impl AsyncFn(&str, &str) -> Result<Option<Resource>>,
) -> Result<Vec<Resource>> {
    let (Query::Under(ids) | Query::Ids(ids)) = query else { return Ok(Vec::new()) };
    // A stack's own word for a child is left to the cluster's list.
    let arns = ids.iter().filter(|id| id.starts_with("arn:"));
    let (named, unnamed): (Vec<_>, Vec<_>) = arns.partition(|arn| NAMED_IN_ARN.iter().any(|sort| arn.contains(sort)));
    let clusters: BTreeSet<&str> = unnamed.into_iter().map(|arn| path_part(arn, 1)).collect();
    let mut children = gather(clusters, async |cluster: &str| {
        let cluster = cluster.to_owned();
        let listed = match names(&cluster).await {
            // A local cluster on an Outpost can have no such child.
            Err(failure)
                if failure.class == Class::Fatal && failure.message.to_lowercase().contains("not supported") =>
            {
                Vec::new()
            }
            // Such a cluster may refuse the question, and has no child that could stop its delete.
            Err(failure) if failure.class == Class::Fatal && eks_cluster::is_out_of_service(aws, &cluster).await => {
                Vec::new()
            }
            listed => listed?,
        };
        Ok(listed.into_iter().map(move |name| (cluster.clone(), name)))
    })
    .await?;
    children.extend(named.into_iter().map(|arn| (path_part(arn, 1).to_owned(), path_part(arn, 2).to_owned())));
    gather(children, async |(cluster, name): (String, String)| describe(&cluster, &name).await).await
}

pub fn child(aws: &Aws, kind: &'static Kind, arn: Option<&str>, name: &str, relation: Relation) -> Resource {
    let mut resource = Resource { name: Some(name.to_owned()), ..Resource::new(kind, text(arn)) };
    let cluster = cluster_of(&resource).to_owned();
    // As CloudFormation writes their ids.
    resource.aliases = vec![format!("{cluster}/{name}"), format!("{cluster}|{name}")];
    resource.link(relation, &eks_cluster::KIND, [eks_cluster::arn(aws, &cluster)]);
    resource
}

pub fn state(status: Option<impl AsRef<str>>) -> State {
    match status.as_ref().map(AsRef::as_ref) {
        Some("DELETING") => State::Deleting,
        Some("DELETE_FAILED") => State::DeleteFailed,
        _ => State::Idle,
    }
}
