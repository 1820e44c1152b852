//! Whatever has a cluster's ownership tags and is of no kind that teardown knows. It is reported, never deleted.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_sdk_resourcegroupstagging::operation::get_resources::builders::GetResourcesFluentBuilder;
use aws_sdk_resourcegroupstagging::types::TagFilter;
use tokio::time::Instant;

use crate::aws::prelude::*;
use crate::model::related::has_whole_words;
use crate::runtime::retry::RetryLimit;

pub static KIND: Kind = Kind::new("other", "tagging", Role::Other, Found::Searched);

pub const SEARCH: Op = Op::new("tag", "GetResources");
const LIST_REPOSITORIES: Op = Op::new("ecr", "DescribeRepositories");
const MOST_VALUES: usize = 20;
/// Taggable parts of known kinds, which go with them.
const PARTS: [&str; 4] =
    ["ec2:security-group-rule", "elasticloadbalancing:listener-rule", "eks:identityproviderconfig", "eks:pod"];

pub async fn search(aws: &Aws, request: GetResourcesFluentBuilder) -> Result<Vec<(String, Tags)>> {
    let found = pages!(
        aws,
        SEARCH,
        request.resources_per_page(100),
        resource_tag_mapping_list,
        set_pagination_token,
        pagination_token
    )?;
    Ok(found.iter().map(|mapping| (text(mapping.resource_arn()), tags!(mapping.tags()))).collect())
}

/// It takes a hundred ARNs at most, and then no page size.
pub async fn tags_of(aws: &Aws, arns: &[String]) -> Result<Vec<(String, Tags)>> {
    let request = aws.tagging().get_resources().set_resource_arn_list(Some(arns.to_vec()));
    let found = pages!(aws, SEARCH, request, resource_tag_mapping_list, set_pagination_token, pagination_token)?;
    Ok(found.iter().map(|mapping| (text(mapping.resource_arn()), tags!(mapping.tags()))).collect())
}

/// Every tagged resource of one kind. Only the partition's global region shows those of IAM and Route 53.
pub async fn tags_of_kind(aws: &Aws, kind: &Kind, regions: &OtherRegions) -> Result<BTreeMap<String, Tags>> {
    let home = aws.home_of(kind.service);
    if home != aws.region && (regions.excluded.has(home) || aws.account.regions.closed().iter().any(|it| it == home)) {
        return Ok(BTreeMap::new());
    }
    // A region that cannot be reached is soon given up. A slow answer is still far cheaper than the single reads.
    let limit = RetryLimit { attempts: RetryLimit::SHORT.attempts, ..RetryLimit::NORMAL };
    let global = kind.global.then(|| Aws::new(aws.account.clone(), home).with_retry_limit(limit));
    let there = global.as_ref().unwrap_or(aws);
    let service = kind.arn_type.split(':').next().unwrap_or_default();
    let request =
        there.tagging().get_resources().resource_type_filters(if kind.global { kind.arn_type } else { service });
    let found = search(there, request).await?;
    Ok(found.into_iter().map(|(arn, tags)| (arn.trim_end_matches(":*").to_owned(), tags)).collect())
}

/// A search of the whole region that took many calls: when it ended, and the ARNs that had ownership tags.
pub type BigSearch = (Instant, Vec<String>);

/// All that may bear these ownership tags.
async fn marked(aws: &Aws, wanted: &Search) -> Result<Vec<(String, Tags)>> {
    // Pods and fleets can swamp a search without a filter, and a sweep scans many times. So after such a search, later
    // scans ask only about what it found, and about parameters, which no other list shows.
    const BIG: usize = 1000;
    const GOOD_FOR: Duration = Duration::from_secs(3600);
    let is_whole = wanted.clusters.is_empty();
    let earlier = aws.big_search.borrow().clone().filter(|(ended, _)| is_whole && ended.elapsed() < GOOD_FOR);
    if let Some((_, arns)) = earlier {
        let parameters = aws.tagging().get_resources().resource_type_filters("ssm:parameter");
        let known = gather(arns.chunks(100), async |arns| tags_of(aws, arns).await);
        let (known, mut parameters) = tokio::try_join!(known, search(aws, parameters))?;
        parameters.retain(|(_, tags)| wanted.may_match(tags));
        return Ok([known, parameters].concat());
    }
    let mut rows = gather(requests_for(aws, wanted), async |request| search(aws, request).await).await?;
    let is_big = is_whole && rows.len() > BIG;
    rows.retain(|(arn, tags)| wanted.may_match(tags) && (is_unknown(arn) || found_only_by_search(arn).is_some()));
    if is_big {
        aws.big_search.replace(Some((Instant::now(), rows.iter().map(|(arn, _)| arn.clone()).collect())));
    }
    Ok(rows)
}

/// The kind of a resource that no list of a scan would show.
fn found_only_by_search(arn: &str) -> Option<&'static Kind> {
    of_arn(arn).filter(|kind| kind.found == Found::BySearch || **kind == fsx_file_system::KIND)
}

/// Filters in one call must all match, so each mark takes a call.
fn requests_for(aws: &Aws, wanted: &Search) -> Vec<GetResourcesFluentBuilder> {
    if wanted.clusters.is_empty() {
        return vec![aws.tagging().get_resources()];
    }
    let filter = |(key, values): (String, _)| TagFilter::builder().key(key).set_values(values).build();
    tag_filters(wanted).into_iter().map(|pair| aws.tagging().get_resources().tag_filters(filter(pair))).collect()
}

/// Each ownership tag that a search is for: its key, and its values if not just any will do.
fn tag_filters(wanted: &Search) -> Vec<(String, Option<Vec<String>>)> {
    const LONGEST_KEY: usize = 128;
    let names: Vec<String> = wanted.clusters.iter().cloned().collect();
    let keys = names.iter().flat_map(|name| marks::keys_for(name)).filter(|key| key.len() <= LONGEST_KEY);
    let by_key = keys.chain([marks::LATTICE, marks::CAPABILITY].map(str::to_owned)).map(|key| (key, None));
    // AWS puts its own key on what EC2's index shows anyway, and under split cost allocation on every pod.
    let name_keys = || marks::NAME_KEYS.into_iter().filter(|key| !key.starts_with("aws:"));
    let by_value =
        names.chunks(MOST_VALUES).flat_map(|names| name_keys().map(|key| (key.to_owned(), Some(names.to_vec()))));
    let also = wanted.tags.first_key_value().map(|(key, value)| (key.clone(), Some(vec![value.clone()])));
    by_key.chain(by_value).chain(also).collect()
}

/// The search lists deleted things for a while, so a known kind's own list is trusted over it.
fn is_unknown(arn: &str) -> bool {
    of_arn(arn).is_none() && Arn::parse(arn).is_none_or(|arn| !PARTS.contains(&arn.resource_type().as_str()))
}

/// AWS Backup copies a resource's tags to its recovery points, some of which are snapshots of that resource's service.
fn is_recovery_point(arn: &str) -> bool {
    arn.contains(":recovery-point:") || arn.contains(":awsbackup:")
}

/// The ECR repositories that are named for a cluster. They are only reported, so a failure to list them is passed over.
async fn repositories(aws: &Aws, wanted: &Search) -> Vec<Resource> {
    if wanted.clusters.is_empty() {
        return Vec::new();
    }
    let aws =
        Aws::new(aws.account.clone(), &aws.region).with_retry_limit(RetryLimit { attempts: 1, ..RetryLimit::SHORT });
    let listed = pages!(aws, LIST_REPOSITORIES, aws.ecr().describe_repositories().max_results(1000), repositories);
    let all = listed.unwrap_or_default().into_iter().map(|it| Resource {
        data: Some(Data::Live),
        ..Resource::named(&KIND, text(it.repository_arn()), &text(it.repository_name()))
    });
    all.filter(|it| wanted.clusters.iter().any(|name| has_whole_words(it.api_name(), name))).collect()
}

/// The search heeds letter case and a keep tag does not, so it is asked for the clusters' ownership tags instead.
async fn kept(aws: &Aws, clusters: &[String]) -> Result<Vec<(String, Tags)>> {
    let wanted = Search { clusters: clusters.iter().cloned().collect(), ..Search::default() };
    let mut rows = gather(requests_for(aws, &wanted), async |request| search(aws, request).await).await?;
    rows.retain(|(_, tags)| tags.iter().any(|(key, value)| marks::is_keep_of_a_cluster(key, value)));
    Ok(rows)
}

/// The id and kind of a resource that its own service can be asked for. EC2 has an index of its own.
fn outside_ec2(arn: &str) -> Option<(String, &'static Kind)> {
    let kind = of_arn(arn).filter(|kind| kind.service != "ec2" && !matches!(kind.found, Found::Under(_)))?;
    Some((arn.trim_end_matches(":*").to_owned(), kind))
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[SEARCH, LIST_REPOSITORIES, interface_users::READ_FUNCTION, interface_users::LIST_SCRAPERS];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Listing> {
    let (mut named, mut listing) = (Vec::new(), Listing::default());
    let rows = match query {
        Query::All(wanted) => {
            let (rows, repositories) = tokio::join!(marked(aws, wanted), repositories(aws, wanted));
            named = repositories;
            rows?
        }
        Query::Ids(ids) => {
            let arns: Vec<String> = ids.iter().filter(|id| Arn::parse(id).is_some()).cloned().collect();
            gather(arns.chunks(100), async |arns| tags_of(aws, arns).await).await?
        }
        Query::Kept(clusters) => {
            let rows = kept(aws, clusters).await?;
            listing.kept = rows.iter().filter_map(|(arn, _)| outside_ec2(arn)).collect();
            rows
        }
        _ => Vec::new(),
    };
    let indexed = rows.iter().filter_map(|(arn, _)| Some((arn.clone(), found_only_by_search(arn)?))).collect();
    let unknown = rows.into_iter().filter(|(arn, _)| is_unknown(arn)).map(|(arn, tags)| Resource {
        data: is_recovery_point(&arn).then_some(Data::Backup),
        tags,
        aliases: vec![arn.rsplit(['/', ':']).next().unwrap_or_default().to_owned()],
        ..Resource::new(&KIND, arn)
    });
    Ok(Listing { resources: unknown.chain(named).collect(), indexed, ..listing })
}

async fn delete(_: &Aws, _: &Owned) -> Result<Reply> {
    Err(unsupported(&KIND, "delete"))
}
