use aws_sdk_cloudformation::types::{Stack, StackResourceSummary};

use super::member_types;
use super::template::{self, Retention};
use crate::aws::prelude::*;
use crate::model::detail;

pub static KIND: Kind = Kind {
    takes: 300,
    // Tagging a stack updates it, which may change more than tags, and which a busy or failed stack refuses.
    taggable: false,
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
    .busy(&["ValidationError: in_progress"])
    .protected(&["ValidationError: terminationprotection"])
    .needing(MEMBERS_NEED);

/// A stack with no role of its own deletes its members with the caller's rights, and by further calls than ours.
const MEMBERS_NEED: &[&str] = &[
    "autoscaling:Describe*",
    "autoscaling:UpdateAutoScalingGroup",
    "ec2:AssociateDhcpOptions",
    "ec2:DeleteNetworkAclEntry",
    "ec2:DisassociateAddress",
    "ec2:DisassociateSubnetCidrBlock",
    "ec2:DisassociateVpcCidrBlock",
    "ec2:ReplaceNetworkAclAssociation",
    "events:DescribeRule",
    "iam:DeleteGroupPolicy",
    "iam:DetachGroupPolicy",
    "iam:GetPolicy",
    "iam:GetRole",
    "iam:GetRolePolicy",
    "iam:GetUser",
    "route53:GetChange",
    "route53:ListQueryLoggingConfigs",
    "s3:DeleteBucketPolicy",
    "s3:GetBucketPolicy",
    "s3:ListBucket",
    "sqs:GetQueueAttributes",
    "sqs:SetQueueAttributes",
    "sso:DeleteApplication*",
];

/// eksctl protects its stacks from version 0.218 on. The protection of an older one was set by a person.
fn is_protected_by_eksctl(stack: &Resource) -> bool {
    let version = stack.tag("alpha.eksctl.io/eksctl-version").unwrap_or_default().trim_start_matches('v');
    let major_and_minor: Vec<u32> = version.split('.').take(2).map_while(|number| number.parse().ok()).collect();
    major_and_minor[..] >= [0, 218][..]
}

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
    resource.is_busy =
        resource.state == State::Idle && stack.stack_status().is_some_and(|it| it.as_str().ends_with("_IN_PROGRESS"));
    if stack.enable_termination_protection() == Some(true) {
        resource.protection = if is_protected_by_eksctl(&resource) { Protection::Routine } else { Protection::On };
    }
    if resource.state == State::DeleteFailed {
        resource.delete_error = stack.stack_status_reason.clone().filter(|reason| !reason.is_empty());
    }
    let details = detail::Stack {
        parameters: tags!(stack.parameters(), parameter_key, parameter_value),
        exports: stack.outputs().iter().filter_map(|output| output.export_name.clone()).collect(),
        ..detail::Stack::default()
    };
    resource.detail = Detail::Stack(details.into());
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
    let (api, mut details) = (aws.cloudformation(), resource.stack().cloned().unwrap_or_default());
    let importers_of =
        async |export: &String| pages!(aws, LIST_IMPORTS, api.list_imports().export_name(export), imports);
    let read = tokio::try_join!(
        members(aws, &listed.id),
        gather(details.exports.iter().filter(|_| resource.state != State::Deleting), importers_of),
        aws.call(&READ_TEMPLATE, || api.get_template().stack_name(&listed.id).send()),
    );
    // What these reads answer for a stack that has just gone is not documented.
    if read.is_err() && describe(aws, Some(&listed.id)).await?.is_empty() {
        return Ok(Vec::new());
    }
    let (members, importers, body) = read?;
    resource.link_from(Relation::Needs, &KIND, importers);
    let policies = template::policies(&text(body.as_ref().and_then(|reply| reply.template_body())));
    // Lambda creates a function's log group outside the stack, where it would outlive the stack unnoticed.
    let functions = members.iter().filter(|member| member.stack_type == member_types::FUNCTION);
    let logs = functions.map(|function| format!("/aws/lambda/{}", function.id));
    resource.link_from(
        Relation::RetainedBy,
        &log_group::KIND,
        logs.filter(|name| members.iter().all(|it| it.id != *name)),
    );
    let mut unlisted = Vec::new();
    for member in members {
        // Any member of a template that cannot be parsed may be retained.
        let retention = policies
            .as_ref()
            .map_or(Retention::Maybe, |all| all.get(&member.logical_id).copied().unwrap_or(Retention::No));
        unlisted.extend(add_member(&mut resource, &mut details, member, retention));
    }
    resource.detail = Detail::Stack(details.into());
    Ok([resource].into_iter().chain(unlisted).collect())
}

/// Returns a record of a member that no list shows and that the rules must see: data, or a function, which has interfaces.
fn add_member(
    stack: &mut Resource,
    details: &mut detail::Stack,
    member: Member,
    retention: Retention,
) -> Option<Resource> {
    let Member { logical_id, stack_type, kind, mut id, has_failed } = member;
    let is_custom = member_types::is_custom(&stack_type);
    details.has_custom_resources |= is_custom || *kind == KIND;
    // Its handler is gone or cannot reach its cluster, so its delete would fail again.
    if is_custom && has_failed && stack.state == State::DeleteFailed {
        details.abandons.push(logical_id);
        if *kind == other::KIND {
            return None;
        }
    }
    let mut record = None;
    if *kind == other::KIND && !member_types::is_fitting(&stack_type) {
        let is_data = !member_types::is_disposable(&stack_type);
        if !is_data && retention != Retention::Yes {
            details.deletes_unknown.push(format!("{stack_type} {id}"));
        }
        if retention != Retention::No {
            details.retains_unknown.push(format!("{stack_type} {id}"));
        }
        if is_data || retention == Retention::Yes || stack_type == member_types::FUNCTION {
            let unlisted = Resource::named(kind, format!("{stack_type}/{id}"), &id);
            let unlisted = Resource { name: None, data: is_data.then_some(Data::Live), ..unlisted };
            // The tag search may show the same member by its ARN.
            link_member(stack, kind, &std::mem::replace(&mut id, unlisted.id.clone()), retention);
            record = Some(unlisted);
        }
    }
    link_member(stack, kind, &id, retention);
    record
}

fn link_member(stack: &mut Resource, kind: &'static Kind, id: &str, retention: Retention) {
    stack.link_from(Relation::MemberOf, kind, (retention != Retention::Yes).then_some(id));
    stack.link_from(Relation::RetainedBy, kind, (retention != Retention::No).then_some(id));
}

struct Member {
    logical_id: String,
    /// Without `AWS::`.
    stack_type: String,
    kind: &'static Kind,
    /// Its id or one of its aliases.
    id: String,
    has_failed: bool,
}

async fn members(aws: &Aws, stack: &str) -> Result<Vec<Member>> {
    let request = aws.cloudformation().list_stack_resources().stack_name(stack);
    let mut listed = pages!(aws, LIST_MEMBERS, request, stack_resource_summaries)?;
    // A name that the stack has let go of, or never got, may be someone else's.
    listed.retain(|it| !ec2::is_state(it.resource_status(), &["DELETE_COMPLETE", "DELETE_SKIPPED", "CREATE_FAILED"]));
    gather(listed, async |member: StackResourceSummary| {
        let stack_type = text(member.resource_type()).trim_start_matches("AWS::").to_owned();
        let known_as = if stack_type == member_types::CDK_CLUSTER { eks_cluster::KIND.stack_type } else { &stack_type };
        let kind = all().find(|kind| kind.stack_type == known_as && !known_as.is_empty()).unwrap_or(&other::KIND);
        let has_failed = ec2::is_state(member.resource_status(), &["DELETE_FAILED"]);
        let id = match member.physical_resource_id() {
            // A queue's id is its URL, whose host has several spellings.
            Some(url) if *kind == queue::KIND => Some(last_part(url).to_owned()),
            // A group that the template gives no VPC is known by its name.
            Some(name) if *kind == security_group::KIND && !kind.has_id(name) => {
                security_group::id_in_stack(aws, name, stack).await?
            }
            id => id.map(str::to_owned),
        };
        Ok(id.map(|id| Member { logical_id: text(member.logical_resource_id()), stack_type, kind, id, has_failed }))
    })
    .await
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
    let abandoned = owned.stack().map(|stack| stack.abandons.clone()).filter(|all| !all.is_empty());
    send!(aws, DELETE, aws.cloudformation().delete_stack().stack_name(&owned.id).set_retain_resources(abandoned))
}
