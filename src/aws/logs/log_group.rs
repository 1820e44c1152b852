//! All are listed, since the tag search does not show a new one yet.

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("log-group", "logs", Role::Other, Found::OneByOne)
    .known_as("logs:log-group", "Logs::LogGroup")
    .linking_to(&kms::ENCRYPTED);

const GONE: &[&str] = &["ResourceNotFoundException"];
const LIST: Op = Op::new("logs", "DescribeLogGroups");
const READ_TAGS: Op = Op::new("logs", "ListTagsForResource").gone(GONE);
const UNPROTECT: Op = Op::new("logs", "PutLogGroupDeletionProtection").gone(GONE);
const DELETE: Op = Op::new("logs", "DeleteLogGroup").gone(GONE).blocked(&["OperationAbortedException"]).protected(&[
    "ValidationException: protection",
    "InvalidParameterException: protection",
    "InvalidOperationException: protection",
]);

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

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, UNPROTECT, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search).unprotecting(unprotect)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let prefixes: Vec<Option<String>> = match query {
        Query::Ids(ids) => ids.iter().map(|id| Some(name_in(id).to_owned())).collect(),
        _ => vec![None],
    };
    let with_prefix = async |prefix| {
        pages!(aws, LIST, aws.logs().describe_log_groups().set_log_group_name_prefix(prefix), log_groups)
    };
    Ok(gather(prefixes, with_prefix)
        .await?
        .iter()
        .map(|group| {
            let name = text(group.log_group_name());
            let mut resource = Resource {
                weak_owner_names: insights_of(&name).map(str::to_owned).into_iter().collect(),
                kubernetes_sign: insights_of(&name).map(|_| "named by Container Insights"),
                data: Some(Data::Live),
                named_for: cluster_in(&name).map(str::to_owned),
                created: group.creation_time().and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok()),
                protection: protected_if(group.deletion_protection_enabled() == Some(true)),
                ..Resource::named(&KIND, aws.arn("logs", &format!("log-group:{name}")), &name)
            };
            kms::link_key(&mut resource, Relation::Needs, group.kms_key_id());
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
