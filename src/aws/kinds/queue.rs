use super::prelude::*;

pub static KIND: Kind = Kind::new("queue", "sqs", Role::Other, Found::OneByOne).known_as("sqs:", "SQS::Queue");

const GONE: &[&str] = &["AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist"];
const LIST: Op = Op::new("sqs", "ListQueues");
const READ_TAGS: Op = Op::new("sqs", "ListQueueTags").gone(GONE);
const DELETE: Op = Op::new("sqs", "DeleteQueue").gone(GONE);
const URL: &str = "url";

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST, READ_TAGS]
    }

    async fn list(&self, aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
        // Without a page size, the list stops at 1,000 and gives no token.
        let urls = pages!(aws, LIST, aws.sqs().list_queues().max_results(1000), queue_urls)?;
        Ok(urls
            .into_iter()
            .map(|url| {
                let mut resource = Resource::named(&KIND, aws.arn("sqs", last_part(&url)), last_part(&url));

                resource.facts.insert(URL, url);
                resource
            })
            .collect())
    }

    async fn read_tags(&self, aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
        let reply = aws.call(&READ_TAGS, || aws.sqs().list_queue_tags().queue_url(resource.fact(URL)).send()).await?;
        Ok(reply.map(|reply| tag_map(reply.tags())))
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || aws.sqs().delete_queue().queue_url(owned.fact(URL)).send()).await
    }
}
