use aws_sdk_sqs::types::QueueAttributeName::KmsMasterKeyId;

use crate::aws::prelude::*;

pub static KIND: Kind =
    Kind::new("queue", "sqs", Role::Other, Found::OneByOne).known_as("sqs:", "SQS::Queue").linking_to(&kms::ENCRYPTED);

const GONE: &[&str] = &["AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist"];
const LIST: Op = Op::new("sqs", "ListQueues");
const READ_TAGS: Op = Op::new("sqs", "ListQueueTags").gone(GONE);
const READ_KEY: Op = Op::new("sqs", "GetQueueAttributes").gone(GONE);
const DELETE: Op = Op::new("sqs", "DeleteQueue").gone(GONE);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS, READ_KEY];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search).reading_links(read_links)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    // Without a page size, the list stops at 1,000 and gives no token.
    let urls = pages!(aws, LIST, aws.sqs().list_queues().max_results(1000), queue_urls)?;
    Ok(urls
        .into_iter()
        .map(|url| {
            let mut resource = Resource::named(&KIND, aws.arn("sqs", last_part(&url)), last_part(&url));

            resource.facts.handles.push(url);
            resource
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    let reply = aws.call(&READ_TAGS, || aws.sqs().list_queue_tags().queue_url(resource.handle()).send()).await?;
    Ok(reply.map(|reply| tag_map(reply.tags())))
}

async fn read_links(aws: &Aws, queue: &Resource) -> Result<Vec<Link>> {
    let reply = aws
        .call(&READ_KEY, || {
            aws.sqs().get_queue_attributes().queue_url(queue.handle()).attribute_names(KmsMasterKeyId).send()
        })
        .await?;
    let key = reply.and_then(|reply| reply.attributes?.remove(&KmsMasterKeyId));
    Ok(links_of(queue, |resource| kms::link_key(resource, key.as_deref())))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.sqs().delete_queue().queue_url(owned.handle()).send()).await
}
