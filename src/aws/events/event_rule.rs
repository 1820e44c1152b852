use aws_sdk_eventbridge::types::Target;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("event-rule", "events", Role::Other, Found::OneByOne)
    .known_as("events:rule", "Events::Rule")
    .linking_to(&[(Relation::SendsTo, &queue::KIND)]);

const GONE: &[&str] = &["ResourceNotFoundException"];
const BUSY: &[&str] = &["ValidationException: has targets", "ConcurrentModificationException"];
pub const LIST_BUSES: Op = Op::new("events", "ListEventBuses");
const LIST: Op = Op::new("events", "ListRules").gone(GONE);
const READ_TAGS: Op = Op::new("events", "ListTagsForResource").gone(GONE);
const LIST_TARGETS: Op = Op::new("events", "ListTargetsByRule").gone(GONE);
pub const LIST_BY_TARGET: Op = Op::new("events", "ListRuleNamesByTarget").gone(GONE);
const REMOVE_TARGETS: Op = Op::new("events", "RemoveTargets").gone(GONE).blocked(BUSY);
const DELETE: Op = Op::new("events", "DeleteRule").gone(GONE).blocked(BUSY);

fn bus_of(rule: &Resource) -> &str {
    if let Detail::EventRule { bus } = &rule.detail { bus } else { "default" }
}

async fn targets(aws: &Aws, rule: &Resource) -> Result<Vec<Target>> {
    pages!(
        aws,
        LIST_TARGETS,
        aws.events().list_targets_by_rule().rule(rule.api_name()).event_bus_name(bus_of(rule)),
        targets
    )
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, REMOVE_TARGETS, LIST_BUSES, LIST, READ_TAGS, LIST_TARGETS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search).reading_links(read_links)
}

/// As CloudFormation writes its id. The bare name would also match a rule on another bus.
fn alias(bus: &str, name: &str) -> String {
    if bus == "default" { name.to_owned() } else { format!("{bus}|{name}") }
}

async fn buses(aws: &Aws) -> Result<Vec<String>> {
    Ok(pages!(aws, LIST_BUSES, aws.events().list_event_buses(), event_buses)?
        .iter()
        .map(|bus| text(bus.name()))
        .collect())
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    gather(buses(aws).await?, async |bus: String| {
        let rules = pages!(aws, LIST, aws.events().list_rules().event_bus_name(&bus), rules)?;
        Ok(rules
            .iter()
            .map(|rule| Resource {
                managed_by: rule.managed_by().map(Manager::called),
                detail: Detail::EventRule { bus: bus.clone() },
                aliases: vec![alias(&bus, &text(rule.name()))],
                ..Resource::named(&KIND, text(rule.arn()), &text(rule.name()))
            })
            .collect::<Vec<_>>())
    })
    .await
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    let reply =
        aws.call(&READ_TAGS, || aws.events().list_tags_for_resource().resource_arn(&resource.id).send()).await?;
    Ok(reply.map(|reply| tags!(reply.tags())))
}

async fn read_links(aws: &Aws, rule: &Resource) -> Result<Vec<Link>> {
    let queues = targets(aws, rule).await?.into_iter().map(|it| it.arn).filter(|arn| of_arn(arn) == Some(&queue::KIND));
    Ok(links_of(rule, |resource| resource.link(Relation::SendsTo, &queue::KIND, queues)))
}

/// The aliases of the rules that send events to this ARN.
pub async fn sending_to(aws: &Aws, target: &str) -> Result<Vec<String>> {
    gather(buses(aws).await?, async |bus: String| {
        let request = aws.events().list_rule_names_by_target().target_arn(target).event_bus_name(&bus);
        Ok(pages!(aws, LIST_BY_TARGET, request, rule_names)?.iter().map(|name| alias(&bus, name)).collect::<Vec<_>>())
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let request = aws.events().delete_rule().name(owned.api_name()).event_bus_name(bus_of(owned));
    strip_if_refused(
        async || aws.change(&DELETE, || request.clone().send()).await,
        async || remove_targets(aws, owned).await,
    )
    .await
}

async fn remove_targets(aws: &Aws, owned: &Owned) -> Result<()> {
    let ids: Vec<String> = targets(aws, owned).await?.into_iter().map(|target| target.id).collect();
    for ids in ids.chunks(10) {
        let request = aws
            .events()
            .remove_targets()
            .rule(owned.api_name())
            .event_bus_name(bus_of(owned))
            .set_ids(Some(ids.to_vec()));
        let reply = aws.call(&REMOVE_TARGETS, || request.clone().send()).await?;
        for failed in reply.iter().flat_map(|reply| reply.failed_entries()) {
            REMOVE_TARGETS.settle(Fault::new(failed.error_code().unwrap_or_default(), text(failed.error_message())))?;
        }
    }
    Ok(())
}
