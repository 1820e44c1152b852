//! Looks for clusters of the same name in the account's other regions, once a run.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};

use super::Aws;
use super::kinds::{self, eks_cluster};
use crate::cloud::{Cloud, Elsewhere, Query, Search};
use crate::failure::{Class, Result};
use crate::marks;
use crate::retry::Patience;

const REGIONS_AT_ONCE: usize = 6;

pub async fn find(aws: &Aws, clusters: &BTreeSet<String>) -> Elsewhere {
    let mut known = aws.namesakes.lock().await;
    let (asked, elsewhere) = &mut *known;
    let search = Search { clusters: clusters.difference(asked).cloned().collect(), ..Search::default() };
    if search.clusters.is_empty() {
        return elsewhere.clone();
    }
    let regions = aws.session.enabled_regions().await.unwrap_or_else(|failure| {
        elsewhere
            .warnings
            .push(format!("could not list the regions to look for a cluster of the same name ({failure})"));
        Vec::new()
    });
    let others = stream::iter(regions.into_iter().filter(|region| *region != aws.region));
    let looks = others.map(async |region| {
        (clusters_in(&aws.session.region(&region).with_patience(Patience::SHORT), &search).await, region)
    });
    for (found, region) in looks.buffered(REGIONS_AT_ONCE).collect::<Vec<_>>().await {
        match found {
            Ok(names) => elsewhere.found.extend(names.into_iter().map(|name| (name, region.clone()))),
            Err(failure) => elsewhere
                .warnings
                .push(format!("could not look for a cluster of the same name in {region} ({})", failure.code)),
        }
    }
    asked.extend(search.clusters);
    elsewhere.clone()
}

async fn clusters_in(aws: &Aws, search: &Search) -> Result<BTreeSet<String>> {
    let mut index = aws.tagged(search).await?;
    index.retain(|tag| {
        marks::from_tag(&tag.key, &tag.value).is_some_and(|mark| search.clusters.contains(&mark.cluster))
    });
    let mut found = Vec::new();
    // The index lists what was deleted for a while, so each hit is checked with its own kind.
    for kind in kinds::all() {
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
    Ok(found
        .iter()
        .flat_map(marks::read)
        .map(|mark| mark.cluster)
        .filter(|name| search.clusters.contains(name))
        .collect())
}
