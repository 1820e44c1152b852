use aws_sdk_sqs::types::QueueAttributeName::{
    ApproximateNumberOfMessages, ApproximateNumberOfMessagesDelayed, ApproximateNumberOfMessagesNotVisible,
    CreatedTimestamp, KmsMasterKeyId, Policy,
};

use crate::aws::events::event_rule;
use crate::aws::iam::trust_policy;
use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("queue", "sqs", Role::Other, Found::OneByOne)
    .known_as("sqs:", "SQS::Queue")
    .linking_to(&kms::ENCRYPTED)
    .linked_from(&[&event_rule::KIND, &KIND]);

pub const GONE: &[&str] = &["AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist"];
const LIST: Op = Op::new("sqs", "ListQueues");
const READ_TAGS: Op = Op::new("sqs", "ListQueueTags").gone(GONE);
const READ_ATTRIBUTES: Op = Op::new("sqs", "GetQueueAttributes").gone(GONE);
const LIST_SOURCES: Op = Op::new("sqs", "ListDeadLetterSourceQueues").gone(GONE);
const DELETE: Op = Op::new("sqs", "DeleteQueue").gone(GONE);

pub fn deleter() -> Deleter {
    const OPS: &[Op] =
        &[DELETE, LIST, READ_TAGS, READ_ATTRIBUTES, LIST_SOURCES, event_rule::LIST_BUSES, event_rule::LIST_BY_TARGET];
    Deleter::new(&KIND, OPS, list, delete)
        .reading_tags(read_tags)
        .in_bulk(Bulk::Search)
        .reading_links(read_links)
        .inspecting(inspect)
        .dated_by_inspection()
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    // Without a page size, the list stops at 1,000 and gives no token.
    let urls = pages!(aws, LIST, aws.sqs().list_queues().max_results(1000), queue_urls)?;
    Ok(urls
        .into_iter()
        .map(|url| {
            let resource = Resource::named(&KIND, aws.arn("sqs", last_part(&url)), last_part(&url));
            Resource { detail: Detail::Queue { url, has_other_senders: false }, ..resource }
        })
        .collect())
}

pub fn url_of(queue: &Resource) -> &str {
    if let Detail::Queue { url, .. } = &queue.detail { url } else { queue.api_name() }
}

async fn inspect(aws: &Aws, mut queue: Resource) -> Result<Vec<Resource>> {
    let counts =
        [ApproximateNumberOfMessages, ApproximateNumberOfMessagesDelayed, ApproximateNumberOfMessagesNotVisible];
    let url = url_of(&queue).to_owned();
    let request = aws.sqs().get_queue_attributes().queue_url(&url).set_attribute_names(Some(counts.to_vec()));
    let sources = aws.sqs().list_dead_letter_source_queues().queue_url(&url).max_results(1000);
    let (reply, rules, sources) = tokio::try_join!(
        aws.call(&READ_ATTRIBUTES, || request.clone().attribute_names(Policy).attribute_names(CreatedTimestamp).send()),
        event_rule::sending_to(aws, &queue.id),
        async { pages!(aws, LIST_SOURCES, sources, queue_urls) }
    )?;
    let Some(reply) = reply else { return Ok(Vec::new()) };
    let has_messages = counts.iter().filter_map(|count| reply.attributes()?.get(count)).any(|count| count != "0");
    queue.data = has_messages.then_some(Data::Live);
    let seconds = reply.attributes().and_then(|all| all.get(&CreatedTimestamp)?.parse::<f64>().ok());
    queue.created = seconds.and_then(|seconds| jiff::Timestamp::from_second(seconds as i64).ok());
    queue.link_from(Relation::Uses, &event_rule::KIND, rules);
    queue.link_from(Relation::Uses, &KIND, sources.iter().map(|url| aws.arn("sqs", last_part(url))));
    let policy = reply.attributes().and_then(|all| all.get(&Policy)).filter(|policy| !policy.is_empty());
    // Karpenter's template admits SQS too.
    let is_for_events = |principal: &String| ["events.", "sqs."].iter().any(|service| principal.starts_with(service));
    let admits_others = policy.is_some_and(|policy| !trust_policy::read(policy).others.iter().all(is_for_events));
    queue.detail = Detail::Queue { url, has_other_senders: admits_others || !sources.is_empty() };
    Ok(vec![queue])
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    let reply = aws.call(&READ_TAGS, || aws.sqs().list_queue_tags().queue_url(url_of(resource)).send()).await?;
    Ok(reply.map(|reply| tag_map(reply.tags())))
}

async fn read_links(aws: &Aws, queue: &Resource) -> Result<Vec<Link>> {
    let reply = aws
        .call(&READ_ATTRIBUTES, || {
            aws.sqs().get_queue_attributes().queue_url(url_of(queue)).attribute_names(KmsMasterKeyId).send()
        })
        .await?;
    let key = reply.and_then(|reply| reply.attributes?.remove(&KmsMasterKeyId));
    Ok(links_of(queue, |resource| kms::link_key(resource, Relation::Needs, key.as_deref())))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.sqs().delete_queue().queue_url(url_of(owned)).send()).await
}
