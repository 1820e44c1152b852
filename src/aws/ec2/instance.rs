use aws_sdk_ec2::types::{AttributeBooleanValue, Instance, InstanceAttributeName};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 45,
    ..Kind::ec2("instance", "i-", Role::Instance, Found::InVpc).known_as("ec2:instance", "EC2::Instance")
}
.linking_to(&[
    (Relation::Needs, &subnet::KIND),
    (Relation::Needs, &security_group::KIND),
    (Relation::Needs, &internet_gateway::KIND),
    (Relation::Needs, &instance_profile::KIND),
    (Relation::Needs, &placement_group::KIND),
    (Relation::Needs, &dedicated_host::KIND),
    (Relation::Uses, &key_pair::KIND),
    (Relation::Needs, &volume::KIND),
]);

const GONE: &[&str] = &["InvalidInstanceID.NotFound"];
const LIST: Op = Op::new("ec2", "DescribeInstances");
const READ_PROTECTION: Op = Op::new("ec2", "DescribeInstanceAttribute").gone(GONE);
const UNPROTECT: Op = Op::new("ec2", "ModifyInstanceAttribute").gone(GONE);
const TERMINATE: Op = Op::new("ec2", "TerminateInstances").gone(GONE).protected(&["OperationNotPermitted: disableapi"]);
/// In a batch, one unknown id means that none was terminated.
const TERMINATE_MANY: Op = Op::new("ec2", "TerminateInstances");

fn record(aws: &Aws, instance: &Instance) -> Option<Resource> {
    let mut resource = ec2::record(&KIND, instance.instance_id(), instance.vpc_id(), instance.tags());
    resource.state = match instance.state().and_then(|state| state.name()).map_or("", |name| name.as_str()) {
        "terminated" => return None,
        "shutting-down" => State::Deleting,
        "stopped" | "stopping" => State::Idle,
        _ => State::Running,
    };
    resource.created = time(instance.launch_time());
    if resource.state == State::Running {
        resource.monthly_usd = prices::instance(instance.instance_type().map_or("", |found| found.as_str()));
    }
    let addresses = [instance.public_ip_address(), instance.private_ip_address()];
    resource.aliases.extend(addresses.into_iter().flatten().map(str::to_owned));
    let [public_address, private_address] = addresses.map(|address| address?.parse().ok());
    resource.detail = Detail::Instance {
        instance_type: text(instance.instance_type().map(|it| it.as_str())),
        public_address,
        private_address,
    };
    resource.link(Relation::Needs, &subnet::KIND, instance.subnet_id());
    resource.link(
        Relation::Needs,
        &security_group::KIND,
        instance.security_groups().iter().filter_map(|group| group.group_id()),
    );
    resource.link(
        Relation::Needs,
        &internet_gateway::KIND,
        instance.public_ip_address().and(instance.vpc_id()).map(internet_gateway::serving),
    );
    resource.link(
        Relation::Needs,
        &instance_profile::KIND,
        instance.iam_instance_profile().and_then(|profile| profile.arn()),
    );
    resource.link(
        Relation::Needs,
        &placement_group::KIND,
        instance.placement().and_then(|placement| placement.group_name()),
    );
    resource.link(
        Relation::Needs,
        &dedicated_host::KIND,
        instance.placement().and_then(|placement| placement.host_id()),
    );
    resource.link(Relation::Uses, &key_pair::KIND, instance.key_name());
    resource.link(Relation::RequestedBy, &spot_request::KIND, instance.spot_instance_request_id());
    let tag = |key| instance.tags().iter().find(|tag| tag.key() == Some(key)).and_then(|tag| tag.value());
    resource.link(Relation::MadeBy, &fleet::KIND, tag("aws:ec2:fleet-id"));
    resource.link(Relation::DiesWith, &auto_scaling_group::KIND, tag("aws:autoscaling:groupName"));
    for disk in instance.block_device_mappings().iter().filter_map(|mapping| mapping.ebs()) {
        if disk.delete_on_termination() == Some(true) {
            resource.link_from(Relation::DiesWith, &volume::KIND, disk.volume_id());
        } else {
            resource.link(Relation::Needs, &volume::KIND, disk.volume_id());
        }
    }
    ec2::note_operator(aws, &mut resource, instance.operator());
    Some(resource)
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[TERMINATE, UNPROTECT, LIST, READ_PROTECTION];
    let deleter = Deleter::new(&KIND, OPS, list, delete)
        .probing(probe)
        .inspecting(inspect)
        .unprotecting(unprotect)
        .batching(500, delete_many);
    // An instance's protection takes two calls to read, and EC2 allows a burst of 100.
    Deleter { inspects_at_most: Some(50), ..deleter }
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "instance-id", "vpc-id");
    let reservations = ec2::with_managed(aws, async |managed| {
        ec2_list!(
            aws,
            LIST,
            filters.clone(),
            aws.ec2().describe_instances().set_include_managed_resources(managed).max_results(1000),
            reservations
        )
        .map(Vec::from_iter)
    });
    let instances = reservations.await?.into_iter().flat_map(|reservation| reservation.instances.unwrap_or_default());
    Ok(instances.filter_map(|instance| record(aws, &instance)).collect())
}

async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    if resource.managed_by.is_none() {
        let Some([termination, stop]) = protections(aws, &resource.id).await? else { return Ok(Vec::new()) };
        resource.protection = protected_if(termination || stop);
    }
    Ok(vec![resource])
}

/// Against termination and against a stop. Either refuses a terminate.
async fn protections(aws: &Aws, id: &str) -> Result<Option<[bool; 2]>> {
    let read = async |attribute: InstanceAttributeName| {
        aws.call(&READ_PROTECTION, || {
            aws.ec2().describe_instance_attribute().instance_id(id).attribute(attribute.clone()).send()
        })
        .await
    };
    let (termination, stop) = tokio::try_join!(
        read(InstanceAttributeName::DisableApiTermination),
        read(InstanceAttributeName::DisableApiStop)
    )?;
    let is_on = |value: Option<AttributeBooleanValue>| value.and_then(|it| it.value) == Some(true);
    Ok(termination
        .zip(stop)
        .map(|(termination, stop)| [is_on(termination.disable_api_termination), is_on(stop.disable_api_stop)]))
}

async fn unprotect(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let off = || AttributeBooleanValue::builder().value(false).build();
    let Some([termination, stop]) = protections(aws, &owned.id).await? else { return Ok(Reply::AlreadyGone) };
    let request = || aws.ec2().modify_instance_attribute().instance_id(&owned.id);
    // One call changes one attribute.
    if termination {
        aws.change(&UNPROTECT, || request().disable_api_termination(off()).send()).await?;
    }
    if stop {
        aws.change(&UNPROTECT, || request().disable_api_stop(off()).send()).await?;
    }
    Ok(Reply::Accepted)
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&TERMINATE, || aws.ec2().terminate_instances().instance_ids(&owned.id).send()).await
}

async fn delete_many(aws: &Aws, batch: &[Owned]) -> Result<()> {
    aws.change(&TERMINATE_MANY, || aws.ec2().terminate_instances().set_instance_ids(Some(ids_of(batch))).send())
        .await
        .map(drop)
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&TERMINATE, || aws.ec2().terminate_instances().instance_ids(&owned.id).dry_run(true).send()).await
}
