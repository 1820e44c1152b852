use crate::aws::prelude::*;

pub static KIND: Kind =
    Kind::ec2("spot-request", "sir-", Role::Launcher, Found::ByTag).known_as("ec2:spot-instances-request", "");

const LIST: Op = Op::new("ec2", "DescribeSpotInstanceRequests");
const CANCEL: Op = Op::new("ec2", "CancelSpotInstanceRequests").gone(&["InvalidSpotInstanceRequestID.NotFound"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[CANCEL, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let requests =
        pages!(aws, LIST, aws.ec2().describe_spot_instance_requests().max_results(1000), spot_instance_requests)?;
    Ok(requests
        .iter()
        .filter(|request| ec2::is_state(request.state(), &["open", "active", "disabled"]))
        .map(|request| {
            let mut resource = ec2::record(&KIND, request.spot_instance_request_id(), None, request.tags());
            resource.created = time(request.create_time());
            // A one-time request launches no more, and closes by itself when its instance ends.
            let is_persistent = ec2::is_state(request.r#type(), &["persistent"]);
            if !marks::read(&resource).is_empty() {
                resource.link_from(Relation::MadeBy, &instance::KIND, request.instance_id());
            } else if is_persistent {
                // It serves this one instance, and would launch it again without its tags.
                resource.link(Relation::ChildOf, &instance::KIND, request.instance_id());
            }
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&CANCEL, || aws.ec2().cancel_spot_instance_requests().spot_instance_request_ids(&owned.id).send()).await
}
