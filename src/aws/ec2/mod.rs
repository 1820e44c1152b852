//! What EC2's kinds share: filters, the index of tags, and how a record starts.

pub mod carrier_gateway;
pub mod dedicated_host;
pub mod dhcp_options;
pub mod egress_only_gateway;
pub mod elastic_ip;
pub mod endpoint_service;
pub mod fleet;
pub mod flow_log;
pub mod image;
pub mod instance;
pub mod interface_users;
pub mod internet_gateway;
pub mod key_pair;
pub mod launch_template;
mod managers;
pub mod nat_gateway;
pub mod network_acl;
pub mod network_interface;
pub mod peering;
pub mod placement_group;
pub mod prefix_list;
pub mod route_table;
pub mod security_group;
pub mod snapshot;
pub mod spot_request;
pub mod subnet;
pub mod transit_gateway_attachment;
pub mod volume;
pub mod volume_snapshot;
pub mod vpc;
pub mod vpc_endpoint;
pub mod vpn_gateway_attachment;

use aws_sdk_ec2::operation::describe_tags::builders::DescribeTagsFluentBuilder;
use aws_sdk_ec2::types::{Filter, OperatorResponse, Tag, UnsuccessfulItem};
use futures::future::try_join_all;

use crate::aws::prelude::*;

pub const DELETERS: &[fn() -> Deleter] = &[
    vpc::deleter,
    subnet::deleter,
    internet_gateway::deleter,
    egress_only_gateway::deleter,
    carrier_gateway::deleter,
    nat_gateway::deleter,
    elastic_ip::deleter,
    route_table::deleter,
    network_acl::deleter,
    security_group::deleter,
    network_interface::deleter,
    instance::deleter,
    volume::deleter,
    vpc_endpoint::deleter,
    endpoint_service::deleter,
    dhcp_options::deleter,
    peering::deleter,
    transit_gateway_attachment::deleter,
    vpn_gateway_attachment::deleter,
    flow_log::deleter,
    prefix_list::deleter,
    launch_template::deleter,
    key_pair::deleter,
    placement_group::deleter,
    dedicated_host::deleter,
    spot_request::deleter,
    fleet::deleter,
    snapshot::deleter,
    image::deleter,
];

pub const LIST_TAGS: Op = Op::new("ec2", "DescribeTags");
const MOST_FILTER_VALUES: usize = 200;

/// One set of filters for each call that a query takes. None lists everything.
pub type Calls = Vec<Option<Vec<Filter>>>;

/// EC2 reads `*` and `?` in a value as wildcards.
fn literal(value: &str) -> String {
    value.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?")
}

pub fn any_of(name: &str, values: &[String]) -> Calls {
    let filter = |values: &[String]| {
        Filter::builder().name(name).set_values(Some(values.iter().map(|value| literal(value)).collect())).build()
    };
    values.chunks(MOST_FILTER_VALUES).map(|values| Some(vec![filter(values)])).collect()
}

/// Always by filter: one unknown id fails a describe by id, and an empty list of ids describes everything.
pub fn filters(query: &Query, by_id: &str, by_vpc: &str) -> Calls {
    match query {
        Query::Ids(ids) => any_of(by_id, ids),
        Query::InVpcs(vpcs) => any_of(by_vpc, vpcs),
        _ => vec![None],
    }
}

/// For kinds of which a region has few.
pub fn by_vpc_or_all(query: &Query) -> Calls {
    if let Query::InVpcs(vpcs) = query { any_of("vpc-id", vpcs) } else { vec![None] }
}

/// A read that needs no further permission, and that is quick however much the region holds.
pub fn smallest_read(aws: &Aws) -> DescribeTagsFluentBuilder {
    let of_no_resource = Filter::builder().name("resource-id").values("vpc-00000000000000000").build();
    aws.ec2().describe_tags().filters(of_no_resource).max_results(5)
}

/// The tags of all EC2 resources that may have these ownership tags.
pub async fn tagged(aws: &Aws, search: &Search) -> Result<Vec<Tagged>> {
    let keys: Vec<String> = search.clusters.iter().flat_map(|name| marks::keys_for(name)).collect();
    let mut calls = any_of("key", &keys);
    calls.extend(any_of("value", &search.clusters.iter().cloned().collect::<Vec<_>>()));
    if let Some((key, value)) = search.tags.first_key_value() {
        let pair = [("key", key), ("value", value)]
            .map(|(name, word)| Filter::builder().name(name).values(literal(word)).build());
        calls.push(Some(pair.into()));
    }
    if search.clusters.is_empty() {
        let patterns = marks::keys_for("*")
            .into_iter()
            .chain(marks::NAME_KEYS.map(str::to_owned))
            .chain([marks::RELATED.to_owned()]);
        calls.push(Some(vec![Filter::builder().name("key").set_values(Some(patterns.collect())).build()]));
    }
    index(aws, calls).await
}

/// Only the tags that may show these clusters' ownership, which takes one call where [`tagged`] takes two.
pub async fn marked(aws: &Aws, clusters: &BTreeSet<String>) -> Result<Vec<Tagged>> {
    // Each name adds three values to the call's filters.
    let of_names = |names: &[&String]| {
        let keys =
            names.iter().flat_map(|name| marks::keys_for(&literal(name))).chain(marks::NAME_KEYS.map(str::to_owned));
        let values = names.iter().map(|name| literal(name)).chain(marks::OWNERSHIP_VALUES.map(str::to_owned));
        let filter = |name: &str, values: Vec<String>| Filter::builder().name(name).set_values(Some(values)).build();
        Some(vec![filter("key", keys.collect()), filter("value", values.collect())])
    };
    index(aws, Vec::from_iter(clusters).chunks(MOST_FILTER_VALUES / 4).map(of_names).collect()).await
}

pub async fn with_keys(aws: &Aws, keys: &[String]) -> Result<Vec<Tagged>> {
    // A filter heeds letter case, so this one asks for every key of the same shape.
    let shapes: Vec<String> = keys.iter().map(|key| literal(key).replace(char::is_alphabetic, "?")).collect();
    let filter = |shapes: &[String]| Filter::builder().name("key").set_values(Some(shapes.to_vec())).build();
    index(aws, shapes.chunks(MOST_FILTER_VALUES).map(|shapes| Some(vec![filter(shapes)])).collect()).await
}

/// The tags whose value is one of these names, and the names, `Name` tags and marks that hold one.
pub async fn lookalikes(aws: &Aws, clusters: &[String]) -> Result<Vec<Tagged>> {
    let filter = |name: &str, values: Vec<String>| Filter::builder().name(name).set_values(Some(values)).build();
    let within: Vec<String> = clusters.iter().map(|name| format!("*{}*", literal(name))).collect();
    let naming_keys = marks::NAME_KEYS
        .into_iter()
        .chain(["Name", marks::CAPABILITY, marks::ROSA_HOSTED_NAME])
        .map(str::to_owned)
        .collect();
    // A longer name has more on one side or the other, and the cluster's own many tags need not be read again.
    let longer = clusters.iter().flat_map(|name| {
        let name = literal(name);
        ["-", "_", "."].into_iter().flat_map(move |dash| [format!("*{dash}{name}*"), format!("{name}{dash}*")])
    });
    let mut calls = any_of("value", clusters);
    calls.push(Some(vec![filter("key", longer.flat_map(|name| marks::keys_for(&name)).collect())]));
    calls.push(Some(vec![filter("key", naming_keys), filter("value", within.clone())]));
    let all = everything();
    let (tags, groups, templates) =
        tokio::try_join!(index(aws, calls), security_group::named_like(aws, within), launch_template::list(aws, &all))?;
    let templates =
        templates.into_iter().filter_map(|it| Some(Tagged { id: it.id, key: "Name".to_owned(), value: it.name? }));
    Ok(tags.into_iter().chain(groups).chain(templates).collect())
}

async fn index(aws: &Aws, calls: Calls) -> Result<Vec<Tagged>> {
    let request = aws.ec2().describe_tags().max_results(1000);
    let lists = try_join_all(
        calls.into_iter().map(async |filters| pages!(aws, LIST_TAGS, request.clone().set_filters(filters), tags)),
    )
    .await?;
    let tags = lists.into_iter().flatten();
    Ok(tags.map(|tag| Tagged { id: text(tag.resource_id()), key: text(tag.key()), value: text(tag.value()) }).collect())
}

pub fn record(kind: &'static Kind, id: Option<&str>, vpc: Option<&str>, tags: &[Tag]) -> Resource {
    let vpc = vpc.filter(|vpc| !vpc.is_empty()).map(str::to_owned);
    let mut resource = Resource { vpc, tags: tags!(tags), ..Resource::new(kind, text(id)) };
    if resource.tags.contains_key("aws:backup:source-resource") && [&image::KIND, &snapshot::KIND].contains(&kind) {
        resource.hindrance = Some(Hindrance::BackupRecoveryPoint);
    }
    resource
}

/// What a participant sees of a VPC that another account shares with it.
pub fn note_owner(aws: &Aws, resource: &mut Resource, owner: Option<&str>) {
    if owner.is_some_and(|owner| owner != aws.account.id) {
        resource.untouchable = Some(Untouchable::OtherAccount);
    }
}

/// What EKS Auto Mode manages goes only with its cluster.
pub fn note_operator(aws: &Aws, resource: &mut Resource, operator: Option<&OperatorResponse>) {
    let Some(operator) = operator.filter(|operator| operator.managed() == Some(true)) else { return };
    note_manager(aws, resource, operator.principal().unwrap_or("an AWS service"));
}

pub fn note_manager(aws: &Aws, resource: &mut Resource, principal: &str) {
    resource.managed_by = Some(Manager::called(principal));
    let cluster = resource.tag("eks:eks-cluster-name").map(|name| eks_cluster::arn(aws, name));
    resource.link(Relation::DiesWith, &eks_cluster::KIND, cluster);
}

/// Lists with `IncludeManagedResources`, or without it where a partition does not know that parameter.
pub async fn with_managed<T>(aws: &Aws, list: impl AsyncFn(Option<bool>) -> Result<T>) -> Result<T> {
    match list(aws.knows_managed_resources.get().then_some(true)).await {
        Err(failure) if failure.code == "UnknownParameter" => {
            aws.knows_managed_resources.set(false);
            list(None).await
        }
        listed => listed,
    }
}

/// The SDK's enums miss some spellings that EC2 really sends, so states are compared as words.
pub fn is_state(state: Option<impl AsRef<str>>, words: &[&str]) -> bool {
    state.is_some_and(|state| words.iter().any(|word| state.as_ref().eq_ignore_ascii_case(word)))
}

/// Some deletes report their failures inside a successful reply.
pub fn settle_items(op: &Op, unsuccessful: Option<&[UnsuccessfulItem]>) -> Result<Reply> {
    let Some(items) = unsuccessful else { return Ok(Reply::AlreadyGone) };
    for error in items.iter().filter_map(UnsuccessfulItem::error) {
        op.settle(Fault::new(error.code().unwrap_or_default(), text(error.message())))?;
    }
    Ok(if items.is_empty() { Reply::Accepted } else { Reply::AlreadyGone })
}
