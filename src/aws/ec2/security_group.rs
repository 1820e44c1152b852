use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("security-group", "sg-", Role::Group, Found::InVpc)
    .known_as("ec2:security-group", "EC2::SecurityGroup")
    .linking_to(&[(Relation::Needs, &prefix_list::KIND)]);

const GONE: &[&str] = &["InvalidGroup.NotFound"];
/// These mean that nothing was revoked: the rules are read again on the next try.
const STALE_RULES: &[&str] = &["InvalidPermission.NotFound", "InvalidSecurityGroupRuleId.NotFound"];
const LIST: Op = Op::new("ec2", "DescribeSecurityGroups");
const LIST_RULES: Op = Op::new("ec2", "DescribeSecurityGroupRules").gone(GONE);
const LIST_ASSOCIATIONS: Op = Op::new("ec2", "DescribeSecurityGroupVpcAssociations");
const REVOKE_INGRESS: Op = Op::new("ec2", "RevokeSecurityGroupIngress").gone(GONE).blocked(STALE_RULES);
const REVOKE_EGRESS: Op = Op::new("ec2", "RevokeSecurityGroupEgress").gone(GONE).blocked(STALE_RULES);
const DELETE: Op =
    Op::new("ec2", "DeleteSecurityGroup").gone(GONE).blocked(&["DependencyViolation", "InvalidGroup.InUse"]);

/// The alias of the balancer that the cloud controller wrote a rule with this description for.
fn opened_for(description: &str) -> Option<String> {
    let (sort, balancer) = description.strip_prefix("kubernetes.io/rule/nlb/")?.split_once('=')?;
    matches!(sort, "client" | "health").then(|| load_balancer::called(balancer))
}

/// Revokes by rule id, so that no other rule on the same ports is touched.
pub async fn revoke(aws: &Aws, group: &Resource, to_delete: &[Owned]) -> Result<Reply> {
    let filters = ec2::any_of("group-id", std::slice::from_ref(&group.id));
    let rules = ec2_list!(
        aws,
        LIST_RULES,
        filters,
        aws.ec2().describe_security_group_rules().max_results(1000),
        security_group_rules
    )?;
    let (mut ingress, mut egress) = (Vec::new(), Vec::new());
    for rule in rules {
        let named = rule.referenced_group_info().and_then(|named| named.group_id());
        let opened_for = rule.description().and_then(opened_for);
        let is_for = |owned: &Owned| {
            Some(owned.id.as_str()) == named || opened_for.as_ref().is_some_and(|balancer| owned.goes_by(balancer))
        };
        if rule.group_id() == Some(&group.id) && to_delete.iter().any(is_for) {
            if rule.is_egress() == Some(true) { &mut egress } else { &mut ingress }.extend(rule.security_group_rule_id);
        }
    }
    let mut reply = Reply::AlreadyGone;
    if !ingress.is_empty() {
        let request =
            aws.ec2().revoke_security_group_ingress().group_id(&group.id).set_security_group_rule_ids(Some(ingress));
        reply = aws.change(&REVOKE_INGRESS, || request.clone().send()).await?;
    }
    if !egress.is_empty() {
        let request =
            aws.ec2().revoke_security_group_egress().group_id(&group.id).set_security_group_rule_ids(Some(egress));
        reply = aws.change(&REVOKE_EGRESS, || request.clone().send()).await?;
    }
    Ok(reply)
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, REVOKE_INGRESS, REVOKE_EGRESS, LIST, LIST_RULES, LIST_ASSOCIATIONS];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
}

fn ranges_in(rule: &aws_sdk_ec2::types::IpPermission) -> Vec<ipnet::IpNet> {
    let ipv4 = rule.ip_ranges().iter().filter_map(|range| range.cidr_ip());
    let ipv6 = rule.ipv6_ranges().iter().filter_map(|range| range.cidr_ipv6());
    let unread_lists = rule.prefix_list_ids().iter().map(|_| "0.0.0.0/0");
    ipv4.chain(ipv6).chain(unread_lists).filter_map(|range| range.parse().ok()).collect()
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = match query {
        Query::Naming(groups) => ["ip-permission.group-id", "egress.ip-permission.group-id"]
            .into_iter()
            .flat_map(|name| ec2::any_of(name, groups))
            .collect(),
        _ => ec2::filters(query, "group-id", "vpc-id"),
    };
    Ok(ec2_list!(aws, LIST, filters, aws.ec2().describe_security_groups().max_results(1000), security_groups)?
        .map(|group| {
            let mut resource = ec2::record(&KIND, group.group_id(), group.vpc_id(), group.tags());
            resource.name.clone_from(&group.group_name);
            resource.built_in = group.group_name() == Some("default");
            let by_controller = text(group.description()).starts_with("[k8s] ")
                || ["k8s-elb-", "k8s-traffic-"].iter().any(|start| resource.api_name().starts_with(start));
            resource.kubernetes_sign = by_controller.then_some("named by a load balancer controller");
            ec2::note_owner(aws, &mut resource, group.owner_id());
            resource.detail = Detail::Group { admitted: group.ip_permissions().iter().flat_map(ranges_in).collect() };
            for rule in group.ip_permissions().iter().chain(group.ip_permissions_egress()) {
                let descriptions = rule
                    .ip_ranges()
                    .iter()
                    .map(|range| range.description())
                    .chain(rule.ipv6_ranges().iter().map(|range| range.description()));
                resource.link(Relation::OpensTo, &load_balancer::KIND, descriptions.flatten().filter_map(opened_for));
                resource.link(
                    Relation::Names,
                    &KIND,
                    rule.user_id_group_pairs().iter().filter_map(|pair| pair.group_id()),
                );
                resource.link(
                    Relation::Needs,
                    &prefix_list::KIND,
                    rule.prefix_list_ids().iter().filter_map(|list| list.prefix_list_id()),
                );
            }
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    match aws.change(&DELETE, || aws.ec2().delete_security_group().group_id(&owned.id).send()).await {
        Err(refusal) if refusal.class == Class::Blocked => Err(match other_vpc(aws, owned).await {
            Some(vpc) => Failure {
                class: Class::Fatal,
                message: format!("{} is also associated with {vpc}; disassociate it there", owned.id),
                ..refusal
            },
            None => refusal,
        }),
        reply => reply,
    }
}

/// No waiting ends this holder, and no other list shows it. If it cannot be read, the refusal stands as it is.
async fn other_vpc(aws: &Aws, group: &Owned) -> Option<String> {
    let filters = ec2::any_of("group-id", std::slice::from_ref(&group.id));
    let found = ec2_list!(
        aws,
        LIST_ASSOCIATIONS,
        filters,
        aws.ec2().describe_security_group_vpc_associations(),
        security_group_vpc_associations
    );
    found
        .ok()?
        .find(|it| {
            it.group_id() == Some(&group.id) && it.vpc_id != group.vpc && ec2::is_state(it.state(), &["associated"])
        })?
        .vpc_id
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_security_group().group_id(&owned.id).dry_run(true).send()).await
}

/// The groups whose names fit these patterns, as if the name were a tag.
pub async fn named_like(aws: &Aws, patterns: Vec<String>) -> Result<Vec<Tagged>> {
    let filter = aws_sdk_ec2::types::Filter::builder().name("group-name").set_values(Some(patterns)).build();
    let groups =
        pages!(aws, LIST, aws.ec2().describe_security_groups().filters(filter).max_results(1000), security_groups)?;
    Ok(groups
        .iter()
        .map(|it| Tagged { id: text(it.group_id()), key: "Name".to_owned(), value: text(it.group_name()) })
        .collect())
}

/// The id of the group with this name that the stack made.
pub async fn id_in_stack(aws: &Aws, name: &str, stack: &str) -> Result<Option<String>> {
    let filters = ec2::any_of("group-name", &[name.to_owned()]);
    let groups: Vec<_> =
        ec2_list!(aws, LIST, filters, aws.ec2().describe_security_groups(), security_groups)?.collect();
    let is_in_stack = |group: &&aws_sdk_ec2::types::SecurityGroup| {
        groups.len() == 1 || tags!(group.tags()).get(marks::STACK).is_some_and(|id| id == stack)
    };
    Ok(groups.iter().find(is_in_stack).and_then(|group| group.group_id.clone()))
}
