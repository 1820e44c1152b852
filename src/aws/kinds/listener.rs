use super::prelude::*;

pub static KIND: Kind = Kind::new("listener", "elb", Role::Balancing, Found::Under(&load_balancer::KIND))
    .known_as("elasticloadbalancing:listener", "");

const GONE: &[&str] = &["ListenerNotFound", "LoadBalancerNotFound"];
const LIST: Op = Op::new("elbv2", "DescribeListeners").gone(GONE);
const DELETE: Op = Op::new("elbv2", "DeleteListener").gone(GONE).blocked(&["ResourceInUse"]);

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST, elb::READ_TAGS]
    }

    async fn list(&self, aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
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
            resource.link(Tie::DiesWith, &load_balancer::KIND, listener.load_balancer_arn());
            resource
        });
        elb::with_tags(aws, records.collect()).await
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || aws.elbv2().delete_listener().listener_arn(&owned.id).send()).await
    }
}
