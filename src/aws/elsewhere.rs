//! Reads the account's other regions. IAM and DNS belong to the whole account, so a cluster there may own or use them.
//!
//! A closed region is passed over. In any other, a failed call fails the whole search, since a live cluster may be there.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use futures::{StreamExt, TryFutureExt, stream};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::Session;
use super::prelude::*;
use crate::engine::cloud::Cloud;
use crate::model::inventory::Namesake;

const REGIONS_AT_ONCE: usize = 9;

/// Never listed or deleted: it appears only as a holder.
static USER: Kind = Kind::new("in-another-region", "", Role::Other, Found::Listed)
    .linking_to(&[(Relation::Needs, &iam_role::KIND), (Relation::Needs, &instance_profile::KIND)]);

/// What has been read of an account's regions, and since when. Scans that began before that share it.
#[derive(Default)]
pub struct Cache {
    regions: RefCell<HashMap<String, (Instant, SharedAnswers)>>,
}

type SharedAnswers = Rc<Mutex<Answers>>;

#[derive(Default)]
struct Answers {
    control_planes: Option<Listing>,
    namesakes: BTreeMap<String, Option<Namesake>>,
    users: Option<Vec<Resource>>,
}

impl Cache {
    fn answers(&self, region: &str, scan_began: Instant) -> SharedAnswers {
        let mut regions = self.regions.borrow_mut();
        regions.retain(|_, (since, _)| *since >= scan_began);
        regions.entry(region.to_owned()).or_insert_with(|| (Instant::now(), Rc::default())).1.clone()
    }
}

async fn in_each_region<T>(
    aws: &Aws,
    others: &OtherRegions,
    read: impl AsyncFn(&Aws, &mut Answers) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let session = Session { account: aws.account.clone() };
    let mut regions = session.enabled_regions().await?;
    regions.retain(|region| *region != aws.region && !others.excluded.has(region));
    let read_if_open = async |region: &str| {
        if session.is_closed(region).await? {
            return Ok(Vec::new());
        }
        let answers = aws.account.elsewhere.answers(region, others.since);
        read(&session.region(region), &mut *answers.lock().await).await
    };
    let reads = stream::iter(regions).map(async |region| (read_if_open(&region).await, region));
    let (mut all, mut unread) = (Vec::new(), None);
    for (found, region) in reads.buffered(REGIONS_AT_ONCE).collect::<Vec<_>>().await {
        match found {
            Ok(found) => all.extend(found),
            // An opt-in region may refuse credentials that work in this one, which is no reason to stop the run.
            Err(failure) => {
                let class = if failure.class == Class::Credentials { Class::Fatal } else { failure.class };
                unread.get_or_insert(Failure { class, ..failure }).regions.push(region);
            }
        }
    }
    unread.map_or(Ok(all), Err)
}

async fn control_planes(aws: &Aws, answers: &mut Answers) -> Result<Listing> {
    match &answers.control_planes {
        Some(known) => Ok(known.clone()),
        None => Ok(answers.control_planes.insert(aws.list(&eks_cluster::KIND, &everything()).await?).clone()),
    }
}

pub async fn namesakes(aws: &Aws, clusters: &[String], others: &OtherRegions) -> Result<Vec<Namesake>> {
    if clusters.is_empty() {
        return Ok(Vec::new());
    }
    in_each_region(aws, others, async |there: &Aws, answers: &mut Answers| {
        let new = clusters.iter().filter(|name| !answers.namesakes.contains_key(*name)).cloned().collect();
        let search = Search { clusters: new, ..Search::default() };
        if !search.clusters.is_empty() {
            let found = marked_in(there, answers, &search, others).await?;
            for name in search.clusters {
                answers.namesakes.insert(name.clone(), namesake(&name, &there.region, &found));
            }
        }
        Ok(clusters.iter().filter_map(|name| answers.namesakes.get(name)?.clone()).collect())
    })
    .await
}

fn namesake(name: &str, region: &str, found: &[Resource]) -> Option<Namesake> {
    let its: Vec<&Resource> = found
        .iter()
        .filter(|it| marks::read(it).iter().any(|mark| mark.cluster == name && mark.shows_a_cluster_on(it)))
        .collect();
    let (is_alive, is_kept) =
        (its.iter().any(|it| it.kind.is_machine()), its.iter().any(|it| marks::keeps_its_cluster(it)));
    (!its.is_empty()).then(|| Namesake { cluster: name.to_owned(), region: region.to_owned(), is_alive, is_kept })
}

async fn marked_in(aws: &Aws, answers: &mut Answers, search: &Search, others: &OtherRegions) -> Result<Vec<Resource>> {
    let (index, planes) = tokio::join!(ec2::marked(aws, &search.clusters), control_planes(aws, answers));
    let mut index = index?;
    index.retain(|tag| marks::from_tag(&tag.key, &tag.value).is_some_and(|it| search.clusters.contains(&it.cluster)));
    // The index lists what was deleted for a while, so each hit is checked with its own kind.
    let mut found = gather(all(), async |kind: &'static Kind| {
        let ids: Vec<String> = index.iter().filter(|tag| kind.has_id(&tag.id)).map(|tag| tag.id.clone()).collect();
        Ok(if ids.is_empty() { Vec::new() } else { aws.list(kind, &Query::Ids(ids)).await?.resources })
    })
    .await?;
    match planes {
        Ok(planes) => found.extend(planes.resources),
        // EKS tags each cluster's security group, so a user who skips EKS can be spared the permission for it.
        Err(_) if others.skipped_kinds.contains(eks_cluster::KIND.name) => {
            let names = found.iter().filter_map(|it| it.tag("aws:eks:cluster-name"));
            found.extend(names.map(|name| eks_cluster::stub(aws, name)).collect::<Vec<_>>());
        }
        Err(failure) => return Err(failure),
    }
    Ok(found)
}

pub async fn users(aws: &Aws, others: &OtherRegions) -> Result<Vec<Resource>> {
    in_each_region(aws, others, async |there: &Aws, answers: &mut Answers| {
        if let Some(known) = &answers.users {
            return Ok(known.clone());
        }
        let is_read = |kind: &Kind| !others.skipped_kinds.contains(kind.name);
        let query = everything();
        let found = tokio::try_join!(
            there.list(&instance::KIND, &query).map_ok(|listing| listing.resources),
            eks_users(there, answers, &is_read),
            scaling_groups(there, &is_read),
        )?;
        let holders = <[_; 3]>::from(found).concat().iter().filter_map(|it| holder(there, it)).collect();
        Ok(answers.users.insert(holders).clone())
    })
    .await
}

async fn eks_users(aws: &Aws, answers: &mut Answers, is_read: &impl Fn(&Kind) -> bool) -> Result<Vec<Resource>> {
    if !is_read(&eks_cluster::KIND) {
        return Ok(Vec::new());
    }
    let planes = control_planes(aws, answers).await?;
    if let Some((_, failure)) = planes.failed_tags().next() {
        return Err(failure.clone());
    }
    let query = Query::Under(planes.resources.iter().map(|plane| plane.id.clone()).collect());
    let kinds = all().filter(|kind| kind.found == Found::Under(&eks_cluster::KIND) && is_read(kind));
    let children = gather(kinds, async |kind| Ok(aws.list(kind, &query).await?.resources)).await?;
    Ok([planes.resources, children].concat())
}

/// A group at size 0 has no instance to show its profile, so each is given the links of what it launches from.
async fn scaling_groups(aws: &Aws, is_read: &impl Fn(&Kind) -> bool) -> Result<Vec<Resource>> {
    if !is_read(&auto_scaling_group::KIND) {
        return Ok(Vec::new());
    }
    let mut groups = aws.list(&auto_scaling_group::KIND, &everything()).await?.resources;
    for kind in [&launch_template::KIND, &launch_configuration::KIND].into_iter().filter(|kind| is_read(kind)) {
        if !groups.iter().flat_map(|group| &group.links).any(|link| link.kind == kind) {
            continue;
        }
        for source in aws.list(kind, &everything()).await?.resources {
            let uses_it = |group: &Resource| group.links.iter().any(|it| it.kind == kind && source.goes_by(&it.other));
            if groups.iter().any(uses_it) {
                let links = [source.links.clone(), aws.read_links(&source).await?].concat();
                groups.iter_mut().filter(|group| uses_it(group)).for_each(|group| group.links.extend(links.clone()));
            }
        }
    }
    Ok(groups)
}

/// The resource without its tags and regional links, so that no rule takes it for one of this region.
fn holder(aws: &Aws, user: &Resource) -> Option<Resource> {
    let clusters: Vec<String> = marks::read(user).into_iter().map(|mark| mark.cluster).collect();
    let is_in_a_cluster = !clusters.is_empty();
    let mut holder = Resource {
        detail: Detail::Elsewhere { clusters },
        name: Some(format!("{user} in {}", aws.region)),
        state: State::Running,
        ..Resource::new(&USER, &user.id)
    };
    for link in user.links.iter().filter(|link| link.kind.global) {
        let relation = if link.inbound { link.relation } else { Relation::Needs };
        holder.links.push(Link { relation, ..link.clone() });
    }
    (is_in_a_cluster || !holder.links.is_empty()).then_some(holder)
}
