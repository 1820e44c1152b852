//! Finds the load balancers that write their logs into a bucket. That takes a call for each one in the region.

use super::{classic_load_balancer, load_balancer};
use crate::aws::prelude::*;

pub const READ_CLASSIC: Op = Op::new("elb", "DescribeLoadBalancerAttributes").gone(&["LoadBalancerNotFound"]);

pub async fn link_writers(aws: &Aws, bucket: &mut Resource) -> Result<()> {
    let (modern, classic) = tokio::try_join!(modern(aws, bucket.api_name()), classic(aws, bucket.api_name()))?;
    bucket.link_from(Relation::UsesShared, &load_balancer::KIND, modern);
    bucket.link_from(Relation::UsesShared, &classic_load_balancer::KIND, classic);
    Ok(())
}

async fn modern(aws: &Aws, bucket: &str) -> Result<Vec<String>> {
    let request = aws.elbv2().describe_load_balancers().page_size(400);
    let all = pages!(aws, load_balancer::LIST, request, load_balancers, set_marker, next_marker)?;
    gather(all.into_iter().filter_map(|it| it.load_balancer_arn), async |arn: String| {
        let request = aws.elbv2().describe_load_balancer_attributes().load_balancer_arn(&arn);
        let reply = aws.call(&load_balancer::READ_ATTRIBUTES, || request.clone().send()).await?;
        let attributes = || reply.iter().flat_map(|reply| reply.attributes());
        let has = |key: String, value: &str| attributes().any(|it| it.key() == Some(&key) && it.value() == Some(value));
        let writes = |log: &&str| has(format!("{log}.s3.enabled"), "true") && has(format!("{log}.s3.bucket"), bucket);
        Ok(Vec::from_iter(["access_logs", "connection_logs", "health_check_logs"].iter().any(writes).then_some(arn)))
    })
    .await
}

async fn classic(aws: &Aws, bucket: &str) -> Result<Vec<String>> {
    let request = aws.elb().describe_load_balancers().page_size(400);
    let all = pages!(aws, classic_load_balancer::LIST, request, load_balancer_descriptions, set_marker, next_marker)?;
    gather(all.into_iter().filter_map(|it| it.load_balancer_name), async |name: String| {
        let request = aws.elb().describe_load_balancer_attributes().load_balancer_name(&name);
        let reply = aws.call(&READ_CLASSIC, || request.clone().send()).await?;
        let log = reply.and_then(|reply| reply.load_balancer_attributes?.access_log);
        let writes = log.is_some_and(|log| log.enabled && log.s3_bucket_name() == Some(bucket));
        Ok(Vec::from_iter(writes.then(|| elb::arn(aws, &name))))
    })
    .await
}
