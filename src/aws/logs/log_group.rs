//! Accounts have thousands, so they are found by EKS's name for them and through the tag search.

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    narrows_by_mark: true,
    ..Kind::new("log-group", "logs", Role::Other, Found::OneByOne).known_as("logs:log-group", "Logs::LogGroup")
}
.linking_to(&kms::ENCRYPTED);

const GONE: &[&str] = &["ResourceNotFoundException"];
const LIST: Op = Op::new("logs", "DescribeLogGroups");
const READ_TAGS: Op = Op::new("logs", "ListTagsForResource").gone(GONE);
const UNPROTECT: Op = Op::new("logs", "PutLogGroupDeletionProtection").gone(GONE);
const DELETE: Op = Op::new("logs", "DeleteLogGroup").gone(GONE).blocked(&["OperationAbortedException"]);

fn name_in(id: &str) -> &str {
    id.split_once(":log-group:").map_or(id, |(_, name)| name).trim_end_matches(":*")
}

fn cluster_in(name: &str) -> Option<&str> {
    name.strip_prefix("/aws/eks/")?
        .strip_suffix("/cluster")
        .filter(|cluster| !cluster.is_empty() && !cluster.contains('/'))
}

/// The cluster for which Container Insights writes to it. That reveals no cluster, since the agent may run anywhere.
fn insights_of(name: &str) -> Option<&str> {
    let (cluster, part) = name.strip_prefix("/aws/containerinsights/")?.split_once('/')?;
    ["application", "dataplane", "host", "performance", "prometheus"].contains(&part).then_some(cluster)
}

/// Those with one of these words in their name, or as a tag's value.
pub async fn lookalikes(aws: &Aws, clusters: &[String]) -> Result<Vec<Tagged>> {
    let by_name = gather(clusters, async |name: &String| {
        pages!(aws, LIST, aws.logs().describe_log_groups().log_group_name_pattern(name), log_groups)
    });
    let (by_name, by_tag) = tokio::try_join!(by_name, other::tags_of_kind(aws, &KIND))?;
    let names = by_name.into_iter().filter_map(|group| group.log_group_name);
    let named = names.map(|name| Tagged {
        id: aws.arn("logs", &format!("log-group:{name}")),
        key: "Name".to_owned(),
        value: name,
    });
    let tagged = by_tag
        .into_iter()
        .flat_map(|(id, tags)| tags.into_iter().map(move |(key, value)| Tagged { id: id.clone(), key, value }));
    Ok(named.chain(tagged).collect())
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, UNPROTECT, LIST, READ_TAGS, other::SEARCH];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search).unprotecting(unprotect)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let mut prefixes = BTreeSet::new();
    match query {
        Query::Ids(ids) => prefixes.extend(ids.iter().map(|id| name_in(id).to_owned())),
        Query::Marked(search) => {
            prefixes.extend(
                search
                    .clusters
                    .iter()
                    .flat_map(|cluster| {
                        [format!("/aws/eks/{cluster}/cluster"), format!("/aws/containerinsights/{cluster}/")]
                    })
                    .filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-#".contains(&byte))),
            );
            prefixes.extend(
                ["/aws/eks/", "/aws/containerinsights/"]
                    .map(str::to_owned)
                    .into_iter()
                    .filter(|_| search.clusters.is_empty()),
            );
            let tagged = other::marked(aws, search).await?;
            prefixes.extend(
                tagged.iter().filter(|(arn, _)| arn.contains(":log-group:")).map(|(arn, _)| name_in(arn).to_owned()),
            );
        }
        _ => drop(prefixes.insert(String::new())),
    }
    let groups = gather(prefixes, async |prefix: String| {
        pages!(
            aws,
            LIST,
            aws.logs()
                .describe_log_groups()
                .set_log_group_name_prefix(Some(prefix).filter(|prefix| !prefix.is_empty())),
            log_groups
        )
    })
    .await?;
    // All are asked for only to find the users of a key.
    Ok(groups
        .iter()
        .filter(|group| !matches!(query, Query::All) || group.kms_key_id().is_some())
        .map(|group| {
            let name = text(group.log_group_name());
            let mut resource = Resource {
                answers_to: insights_of(&name).map(str::to_owned).into_iter().collect(),
                named_for: cluster_in(&name).map(str::to_owned),
                created: group.creation_time().and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok()),
                protection: protected_if(group.deletion_protection_enabled() == Some(true)),
                ..Resource::named(&KIND, aws.arn("logs", &format!("log-group:{name}")), &name)
            };
            resource.facts.may_return = resource.named_for.is_some();
            kms::link_key(&mut resource, group.kms_key_id());
            resource
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    let reply = aws.call(&READ_TAGS, || aws.logs().list_tags_for_resource().resource_arn(&resource.id).send()).await?;
    Ok(reply.map(|reply| tag_map(reply.tags())))
}

async fn unprotect(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let request = aws
        .logs()
        .put_log_group_deletion_protection()
        .log_group_identifier(owned.api_name())
        .deletion_protection_enabled(false);
    aws.change(&UNPROTECT, || request.clone().send()).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.logs().delete_log_group().log_group_name(owned.api_name()).send()).await
}
