use aws_sdk_cloudformation::types::Stack;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 300,
    ..Kind::new("stack", "cloudformation", Role::Stack, Found::Listed)
        .known_as("cloudformation:stack", "CloudFormation::Stack")
}
.linking_to(&[(Relation::Needs, &iam_role::KIND)])
.linked_from(&[&KIND]);

const GONE: &[&str] = &["ValidationError: does not exist"];
const LIST: Op = Op::new("cloudformation", "DescribeStacks").needing(&["cloudformation:ListStacks"]);
const DESCRIBE: Op = Op::new("cloudformation", "DescribeStacks").gone(GONE);
const LIST_MEMBERS: Op = Op::new("cloudformation", "ListStackResources");
const LIST_IMPORTS: Op = Op::new("cloudformation", "ListImports").gone(&["ValidationError: not imported"]);
const READ_TEMPLATE: Op = Op::new("cloudformation", "GetTemplate").gone(GONE);
const UNPROTECT: Op = Op::new("cloudformation", "UpdateTerminationProtection");
const DELETE: Op = Op::new("cloudformation", "DeleteStack")
    .gone(GONE)
    .blocked(&["ValidationError: in_progress"])
    .needing(MEMBERS_NEED);

/// A stack with no role of its own deletes its members with the caller's rights, and by further calls than ours.
const MEMBERS_NEED: &[&str] = &[
    "autoscaling:Describe*",
    "ec2:DisassociateAddress",
    "ec2:DisassociateSubnetCidrBlock",
    "ec2:DisassociateVpcCidrBlock",
    "events:DescribeRule",
    "iam:DetachGroupPolicy",
    "iam:GetPolicy",
    "iam:GetRole",
    "sqs:GetQueueAttributes",
    "sqs:SetQueueAttributes",
];

/// Types that only join or configure other members, and need no mention in a plan.
const FITTINGS: [&str; 10] = [
    "EC2::EIPAssociation",
    "EC2::NetworkAclEntry",
    "EC2::Route",
    "EC2::SecurityGroup",
    "EC2::Subnet",
    "EC2::VPCCidrBlock",
    "EC2::VPCGatewayAttachment",
    "IAM::Policy",
    "S3::BucketPolicy",
    "SQS::QueuePolicy",
];

/// Types that teardown has no kind for, and whose delete destroys data.
const STATEFUL: [&str; 18] = [
    "Backup::BackupVault",
    "Cassandra::Table",
    "Cognito::UserPool",
    "DocDB::DBCluster",
    "DynamoDB::GlobalTable",
    "DynamoDB::Table",
    "ECR::Repository",
    "ElastiCache::ReplicationGroup",
    "Elasticsearch::Domain",
    "FSx::FileSystem",
    "Kinesis::Stream",
    "MSK::Cluster",
    "MemoryDB::Cluster",
    "Neptune::DBCluster",
    "OpenSearchService::Domain",
    "RDS::DBCluster",
    "RDS::DBInstance",
    "Redshift::Cluster",
];

fn record(stack: &Stack) -> Option<Resource> {
    let mut resource = Resource {
        tags: tags!(stack.tags()),
        created: time(stack.creation_time()),
        ..Resource::named(&KIND, text(stack.stack_id()), &text(stack.stack_name()))
    };
    resource.state = match stack.stack_status().map_or("", |status| status.as_str()) {
        "DELETE_COMPLETE" => return None,
        "DELETE_IN_PROGRESS" => State::Deleting,
        "DELETE_FAILED" => State::DeleteFailed,
        _ => State::Idle,
    };
    if stack.enable_termination_protection() == Some(true) {
        let by_eksctl = resource.tags.keys().any(|key| key.contains("eksctl.") && key.ends_with("/cluster-name"));
        resource.protection = if by_eksctl { Protection::Routine } else { Protection::On };
    }
    resource.facts.status_reason = stack.stack_status_reason.clone().filter(|reason| !reason.is_empty());
    resource.facts.parameters = tags!(stack.parameters(), parameter_key, parameter_value);
    resource.facts.handles = stack.outputs().iter().filter_map(|output| output.export_name.clone()).collect();
    resource.link(Relation::Needs, &iam_role::KIND, stack.role_arn());
    resource.link(Relation::MemberOf, &KIND, stack.parent_id());
    Some(resource)
}

async fn describe(aws: &Aws, id: Option<&str>) -> Result<Vec<Resource>> {
    let op = if id.is_some() { DESCRIBE } else { LIST };
    let stacks = pages!(aws, op, aws.cloudformation().describe_stacks().set_stack_name(id.map(str::to_owned)), stacks)?;
    Ok(stacks.iter().filter_map(record).collect())
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, UNPROTECT, LIST, LIST_MEMBERS, LIST_IMPORTS, READ_TEMPLATE];
    Deleter::new(&KIND, OPS, list, delete).inspecting(inspect).unprotecting(unprotect)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    match query {
        Query::Ids(ids) => gather(ids, async |id: &String| describe(aws, Some(id)).await).await,
        _ => describe(aws, None).await,
    }
}

/// Only a stack asked for by id tells its protection.
async fn inspect(aws: &Aws, listed: Resource) -> Result<Vec<Resource>> {
    let Some(mut resource) = describe(aws, Some(&listed.id)).await?.pop() else { return Ok(Vec::new()) };
    let api = aws.cloudformation();
    let importers_of =
        async |export: &String| pages!(aws, LIST_IMPORTS, api.list_imports().export_name(export), imports);
    let (members, importers, template) = tokio::join!(
        async {
            pages!(aws, LIST_MEMBERS, api.list_stack_resources().stack_name(&listed.id), stack_resource_summaries)
        },
        gather(resource.facts.handles.iter().filter(|_| resource.state != State::Deleting), importers_of),
        aws.call(&READ_TEMPLATE, || api.get_template().stack_name(&listed.id).send()),
    );
    // What these reads answer for a stack that has just gone is not documented.
    if (members.is_err() || importers.is_err()) && describe(aws, Some(&listed.id)).await?.is_empty() {
        return Ok(Vec::new());
    }
    match importers {
        Ok(importers) => resource.link_from(Relation::Needs, &KIND, importers),
        // Its members are still noted, so that they stay with it.
        Err(failure) => (resource.unread, resource.hidden) = (Some(failure), Hidden::Details),
    }
    let retained = template.ok().flatten().and_then(|reply| super::template::retained(reply.template_body()?));
    resource.facts.template_unread = retained.is_none();
    let mut stateful = Vec::new();
    // A name that the stack has let go of, or never got, may be someone else's.
    for member in members?
        .iter()
        .filter(|it| !ec2::is_state(it.resource_status(), &["DELETE_COMPLETE", "DELETE_SKIPPED", "CREATE_FAILED"]))
    {
        let stack_type = member.resource_type().and_then(|name| name.strip_prefix("AWS::")).unwrap_or("custom");
        let kind = all().find(|kind| kind.stack_type == stack_type).unwrap_or(&other::KIND);
        // A queue's id is its URL, whose host has several spellings.
        let Some(id) = member.physical_resource_id().map(|id| if *kind == queue::KIND { last_part(id) } else { id })
        else {
            continue;
        };
        let is_retained =
            retained.as_ref().is_some_and(|retained| retained.contains(&text(member.logical_resource_id())));
        resource.link_from(Relation::MemberOf, kind, [id]);
        match (is_retained, *kind == other::KIND) {
            (true, true) => {
                resource.facts.retains_unknown.push(format!("{stack_type} {id}"));
                resource.link_from(Relation::RetainedBy, kind, [id]);
            }
            (true, false) => resource.link_from(Relation::RetainedBy, kind, [id]),
            (false, true) if STATEFUL.contains(&stack_type) => stateful
                .push(Resource { data: Some(Data::Live), ..Resource::named(kind, format!("{stack_type}/{id}"), id) }),
            (false, true) if !FITTINGS.iter().any(|start| stack_type.starts_with(start)) => {
                resource.facts.deletes_unknown.push(format!("{stack_type} {id}"))
            }
            (false, _) => {}
        }
    }
    Ok([resource].into_iter().chain(stateful).collect())
}

async fn unprotect(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let request =
        aws.cloudformation().update_termination_protection().stack_name(&owned.id).enable_termination_protection(false);
    match aws.change(&UNPROTECT, || request.clone().send()).await {
        Err(_) if describe(aws, Some(&owned.id)).await.is_ok_and(|found| found.is_empty()) => Ok(Reply::AlreadyGone),
        reply => reply,
    }
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.cloudformation().delete_stack().stack_name(&owned.id).send()).await
}
