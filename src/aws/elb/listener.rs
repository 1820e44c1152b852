use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("listener", "elb", Role::Balancing, Found::Under(&load_balancer::KIND))
    .known_as("elasticloadbalancing:listener", "");

const GONE: &[&str] = &["ListenerNotFound", "LoadBalancerNotFound"];
const LIST: Op = Op::new("elbv2", "DescribeListeners").gone(GONE);
const DELETE: Op = Op::new("elbv2", "DeleteListener").gone(&["ListenerNotFound"]).blocked(&["ResourceInUse"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, elb::READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Listing> {
    let request = || aws.elbv2().describe_listeners();
    let requests: Vec<_> = match query {
        Query::Under(balancers) => balancers.iter().map(|arn| request().load_balancer_arn(arn)).collect(),
        Query::Ids(listeners) => listeners.iter().map(|arn| request().listener_arns(arn)).collect(),
        _ => Vec::new(),
    };
    let listeners =
        gather(requests, async |request| pages!(aws, LIST, request, listeners, set_marker, next_marker)).await?;
    let records = listeners.iter().map(|listener| {
        let mut resource = Resource::new(&KIND, text(listener.listener_arn()));
        let protocol = listener.protocol().map_or("", |protocol| protocol.as_str());
        resource.name = Some(format!("{} {protocol}:{}", path_part(&resource.id, 2), listener.port().unwrap_or(0)));
        resource.link(Relation::DiesWith, &load_balancer::KIND, listener.load_balancer_arn());
        resource
    });
    elb::with_tags(aws, records.collect()).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.elbv2().delete_listener().listener_arn(&owned.id).send()).await
}
