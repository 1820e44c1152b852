use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("security-group", "sg-", Role::Group, Found::InVpc)
    .known_as("ec2:security-group", "EC2::SecurityGroup")
    .linking_to(&[(Relation::Needs, &prefix_list::KIND)]);

const GONE: &[&str] = &["InvalidGroup.NotFound"];
/// These mean that nothing was revoked: the rules are read again on the next try.
const STALE_RULES: &[&str] = &["InvalidPermission.NotFound", "InvalidSecurityGroupRuleId.NotFound"];
const LIST: Op = Op::new("ec2", "DescribeSecurityGroups");
const LIST_RULES: Op = Op::new("ec2", "DescribeSecurityGroupRules").gone(GONE);
const REVOKE_INGRESS: Op = Op::new("ec2", "RevokeSecurityGroupIngress").gone(GONE).blocked(STALE_RULES);
const REVOKE_EGRESS: Op = Op::new("ec2", "RevokeSecurityGroupEgress").gone(GONE).blocked(STALE_RULES);
const DELETE: Op =
    Op::new("ec2", "DeleteSecurityGroup").gone(GONE).blocked(&["DependencyViolation", "InvalidGroup.InUse"]);

/// Revokes by rule id, so that no other rule on the same ports is touched.
pub async fn revoke(aws: &Aws, group: &Resource, doomed: &[Owned]) -> Result<Reply> {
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
        if rule.group_id() == Some(&group.id) && doomed.iter().any(|owned| Some(owned.id.as_str()) == named) {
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
    const OPS: &[Op] = &[DELETE, REVOKE_INGRESS, REVOKE_EGRESS, LIST, LIST_RULES];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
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
            ec2::note_owner(aws, &mut resource, group.owner_id());
            for rule in group.ip_permissions().iter().chain(group.ip_permissions_egress()) {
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
    aws.change(&DELETE, || aws.ec2().delete_security_group().group_id(&owned.id).send()).await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_security_group().group_id(&owned.id).dry_run(true).send()).await
}
