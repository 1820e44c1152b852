//! What the children of an EKS cluster share. Their ARNs all read `TYPE/CLUSTER/...`.

use std::collections::BTreeSet;

use super::arn::path_part;
use super::kinds::eks_cluster;
use super::{Aws, gather, text};
use crate::cloud::Query;
use crate::failure::Result;
use crate::kind::Kind;
use crate::resource::{Resource, State, Tie};

pub const GONE: &[&str] = &["ResourceNotFoundException", "ClientException: no cluster found"];
/// Not every partition has every feature.
pub const GONE_OR_UNKNOWN: &[&str] = &[GONE[0], GONE[1], "UnknownOperationException"];
pub const BUSY: &[&str] = &["ResourceInUseException"];

pub fn cluster_of(child: &Resource) -> &str {
    path_part(&child.id, 1)
}

/// The clusters that a query is about. A stack's own word for a child is left to the cluster's list.
pub fn clusters(query: &Query) -> BTreeSet<String> {
    let (Query::Under(arns) | Query::Ids(arns)) = query else { return BTreeSet::new() };
    arns.iter().filter(|arn| arn.starts_with("arn:")).map(|arn| path_part(arn, 1).to_owned()).collect()
}

/// Each child's cluster and name.
pub async fn children(query: &Query, list: impl AsyncFn(&str) -> Result<Vec<String>>) -> Result<Vec<(String, String)>> {
    if let Query::Ids(arns) = query {
        let arns = arns.iter().filter(|arn| arn.starts_with("arn:"));
        return Ok(arns.map(|arn| (path_part(arn, 1).to_owned(), path_part(arn, 2).to_owned())).collect());
    }
    gather(clusters(query), async |cluster: String| {
        Ok(list(&cluster).await?.into_iter().map(move |name| (cluster.clone(), name)))
    })
    .await
}

pub fn child(aws: &Aws, kind: &'static Kind, arn: Option<&str>, name: &str, tie: Tie) -> Resource {
    let mut resource = Resource { name: Some(name.to_owned()), ..Resource::new(kind, text(arn)) };
    let cluster = cluster_of(&resource).to_owned();
    // As CloudFormation writes their ids.
    resource.aliases = vec![format!("{cluster}/{name}"), format!("{cluster}|{name}")];
    resource.link(tie, &eks_cluster::KIND, [eks_cluster::arn(aws, &cluster)]);
    resource
}

pub fn state(status: Option<impl AsRef<str>>) -> State {
    match status.as_ref().map(AsRef::as_ref) {
        Some("DELETING") => State::Deleting,
        Some("DELETE_FAILED") => State::DeleteFailed,
        _ => State::Idle,
    }
}
