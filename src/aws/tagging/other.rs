//! Whatever bears our marks and is of no kind that teardown knows. It is reported, never deleted.

use aws_sdk_resourcegroupstagging::operation::get_resources::builders::GetResourcesFluentBuilder;
use aws_sdk_resourcegroupstagging::types::TagFilter;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("other", "tagging", Role::Other, Found::Searched);

pub const SEARCH: Op = Op::new("tag", "GetResources");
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

/// The search lists deleted things for a while, so a known kind's own list is trusted over it.
fn is_unknown(arn: &str) -> bool {
    of_arn(arn).is_none() && Arn::parse(arn).is_none_or(|arn| !PARTS.contains(&arn.resource_type().as_str()))
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[SEARCH];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let Query::Marked(wanted) = query else { return Ok(Vec::new()) };
    let by = |key: &str, values: Vec<String>| {
        aws.tagging()
            .get_resources()
            .tag_filters(TagFilter::builder().key(key).set_values((!values.is_empty()).then_some(values)).build())
    };
    // Filters in one call must all match, so each mark takes a call.
    let mut requests: Vec<_> = wanted
        .clusters
        .iter()
        .flat_map(|name| marks::keys_for(name))
        .filter(|key| key.len() <= 128)
        .map(|key| by(&key, Vec::new()))
        .collect();
    if wanted.clusters.is_empty() {
        requests.push(aws.tagging().get_resources());
    } else {
        let names: Vec<String> = wanted.clusters.iter().cloned().collect();
        requests
            .extend(names.chunks(MOST_VALUES).flat_map(|names| marks::NAME_KEYS.map(|key| by(key, names.to_vec()))));
    }
    requests.extend(wanted.tags.first_key_value().map(|(key, value)| by(key, vec![value.clone()])));
    let found = gather(requests, async |request| search(aws, request).await).await?;
    Ok(found
        .into_iter()
        .filter(|(arn, tags)| is_unknown(arn) && wanted.may_match(tags))
        .map(|(arn, tags)| Resource {
            tags,
            aliases: vec![arn.rsplit(['/', ':']).next().unwrap_or_default().to_owned()],
            ..Resource::new(&KIND, arn)
        })
        .collect())
}

async fn delete(_: &Aws, _: &Owned) -> Result<Reply> {
    Err(unsupported(&KIND, "delete"))
}
