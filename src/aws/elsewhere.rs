//! Searches for clusters of the same name in the account's other regions, once a run.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};

use super::eks::eks_cluster;
use super::{Aws, Session, catalog};
use crate::engine::cloud::{Cloud, Elsewhere, Query, Search};
use crate::model::failure::{Class, Result};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::resource::Resource;
use crate::runtime::retry::RetryLimit;

const REGIONS_AT_ONCE: usize = 6;

pub async fn find(aws: &Aws, clusters: &BTreeSet<String>, excluded: &BTreeSet<String>) -> Elsewhere {
    let mut known = aws.namesakes.lock().await;
    let (asked, elsewhere) = &mut *known;
    let search = Search { clusters: clusters.difference(asked).cloned().collect(), ..Search::default() };
    if search.clusters.is_empty() {
        return elsewhere.clone();
    }
    let session = Session { account: aws.account.clone() };
    let regions = session.enabled_regions().await.unwrap_or_else(|failure| {
        elsewhere.unread.push((None, failure));
        Vec::new()
    });
    let others = stream::iter(regions.into_iter().filter(|region| *region != aws.region && !excluded.contains(region)));
    let scans = others.map(async |region| {
        (clusters_in(&session.region(&region).with_retry_limit(RetryLimit::SHORT), &search).await, region)
    });
    for (found, region) in scans.buffered(REGIONS_AT_ONCE).collect::<Vec<_>>().await {
        match found {
            Ok(found) => {
                for resource in found {
                    for mark in
                        marks::read(&resource).into_iter().filter(|mark| search.clusters.contains(&mark.cluster))
                    {
                        if matches!(resource.kind.role, Role::Instance | Role::ControlPlane) {
                            elsewhere.alive.insert(mark.cluster.clone(), region.clone());
                        }
                        elsewhere.found.insert(mark.cluster, region.clone());
                    }
                }
            }
            // Nobody in the account can have made anything there.
            Err(failure) if failure.is_by_scp() => {}
            Err(failure) => elsewhere.unread.push((Some(region), failure)),
        }
    }
    asked.extend(search.clusters);
    elsewhere.clone()
}

async fn clusters_in(aws: &Aws, search: &Search) -> Result<Vec<Resource>> {
    let mut index = aws.tagged(search).await?;
    index.retain(|tag| {
        marks::from_tag(&tag.key, &tag.value).is_some_and(|mark| search.clusters.contains(&mark.cluster))
    });
    let mut found = Vec::new();
    // The index lists what was deleted for a while, so each hit is checked with its own kind.
    for kind in catalog::all() {
        let ids: Vec<String> = index.iter().filter(|tag| kind.has_id(&tag.id)).map(|tag| tag.id.clone()).collect();
        if !ids.is_empty() {
            found.extend(aws.list(kind, &Query::Ids(ids)).await?);
        }
    }
    match aws.list(&eks_cluster::KIND, &Query::Marked(search.clone())).await {
        Ok(control_planes) => found.extend(control_planes),
        // An EKS cluster also marks its security group, so EC2's answer is enough.
        Err(failure) if failure.class == Class::Denied || !found.is_empty() => {}
        Err(failure) => return Err(failure),
    }
    Ok(found)
}
