use crate::aws::prelude::*;
use crate::aws::s3::bucket;

pub static KIND: Kind = Kind::ec2("flow-log", "fl-", Role::Network, Found::InVpc)
    .known_as("ec2:vpc-flow-log", "EC2::FlowLog")
    .linking_to(&[
        (Relation::Needs, &log_group::KIND),
        (Relation::Uses, &iam_role::KIND),
        (Relation::UsesShared, &bucket::KIND),
    ]);

pub const LIST: Op = Op::new("ec2", "DescribeFlowLogs");
const DELETE: Op =
    Op::new("ec2", "DeleteFlowLogs").gone(&["InvalidFlowLogId.NotFound"]).needing(&["logs:DeleteLogDelivery"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "flow-log-id", "resource-id");
    Ok(ec2_list!(aws, LIST, filters, aws.ec2().describe_flow_logs().max_results(1000), flow_logs, set_filter)?
        .map(|log| {
            let mut resource =
                ec2::record(&KIND, log.flow_log_id(), log.resource_id().filter(|id| vpc::KIND.has_id(id)), log.tags());
            resource.created = time(log.creation_time());
            resource.link(Relation::Needs, &log_group::KIND, log.log_group_name());
            resource.link(Relation::Uses, &iam_role::KIND, log.deliver_logs_permission_arn());
            // A bucket's ARN may go on with a folder.
            resource.link(
                Relation::UsesShared,
                &bucket::KIND,
                log.log_destination().and_then(|arn| arn.split('/').next()),
            );
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let reply = aws.call(&DELETE, || aws.ec2().delete_flow_logs().flow_log_ids(&owned.id).send()).await?;
    ec2::settle_items(&DELETE, reply.as_ref().map(|reply| reply.unsuccessful()))
}
