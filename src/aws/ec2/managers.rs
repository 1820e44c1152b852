//! Who is behind an interface that a service manages.
//!
//! A description is free text, so it is believed only of such an interface, which no user can make.

use crate::aws::prelude::*;

/// What a description begins with, and who that is.
const SERVICES: [(&str, &str); 12] = [
    ("QuickSight", "a QuickSight connection"),
    ("Created By Amazon Workspaces", "a WorkSpace"),
    ("Amazon MSK", "an MSK cluster"),
    ("DMSNetworkInterface", "a DMS instance"),
    ("AWS created network interface for directory", "a directory"),
    ("RDSNetworkInterface", "an RDS database"),
    ("Network interface for DBProxy", "an RDS proxy"),
    ("ElastiCache", "an ElastiCache cluster"),
    ("arn:aws:ecs:", "an ECS task"),
    ("RedshiftNetworkInterface", "a Redshift cluster"),
    ("ES ", "an OpenSearch domain"),
    ("Route 53 Resolver", "a Route 53 Resolver endpoint"),
];

pub fn note(aws: &Aws, interface: &mut Resource, description: &str, interface_type: &str) {
    let mut removal = None;
    let by_fsx =
        description.rsplit(' ').next().filter(|id| description.contains("Amazon FSx") && id.starts_with("fs-"));
    let what = if let Some(id) = interface.tag("AmazonFSx.FileSystemId").or(by_fsx).map(str::to_owned) {
        interface.link(Relation::DiesWith, &fsx_file_system::KIND, [&id]);
        format!("the FSx file system {id}")
    } else if let Some(link) = interface.tag("VpcLinkId") {
        removal = Some(removal::of_vpc_link(link));
        format!("the API Gateway VPC link {link}")
    } else if super::interface_users::is_scrapers(interface) {
        "a Prometheus scraper, which `aws amp list-scrapers` shows".to_owned()
    } else if let Some((kind, id, what)) = owner(aws, description) {
        if *kind == eks_cluster::KIND {
            interface.named_for = description.strip_prefix("Amazon EKS ").map(str::to_owned);
        }
        interface.link(Relation::DiesWith, kind, [id]);
        what
    } else if let Some(rest) = description.strip_prefix("AWS Lambda VPC ENI") {
        let function = without_uuid(rest.trim_start_matches(['-', ':', ' ']));
        // This lets a stack that made the function take the interface along.
        interface.link(Relation::DiesWith, &other::KIND, [function]);
        removal = Some(removal::words("lambda delete-function --function-name", function));
        format!("the Lambda function {function}")
    } else if let Some((_, service)) = SERVICES.iter().find(|(start, _)| description.starts_with(start)) {
        format!("{service} ({description})")
    } else {
        // Nothing on a Fargate pod's interface says so, but its profile knows where its pods are and what they wear.
        let needs =
            |role: Role| interface.links.iter().filter(move |link| link.kind.role == role).map(|link| &link.other);
        let places: Vec<String> = needs(Role::Subnet)
            .flat_map(|subnet| needs(Role::Group).map(move |group| eks_fargate_profile::pod_place(subnet, group)))
            .collect();
        if interface.state == State::InUse && interface_type == "interface" {
            interface.aliases.extend(places);
        }
        format!("an AWS service ({})", if description.is_empty() { interface_type } else { description })
    };
    // Lambda keeps a deleted function's interfaces for up to half an hour. A branch goes with its node.
    let is_passing = description.starts_with("AWS Lambda") || matches!(interface_type, "lambda" | "branch");
    let may_leave = is_passing && interface.state == State::InUse;
    interface.managed_by = Some(Manager { may_leave, removal, ..Manager::called(what) });
}

fn owner(aws: &Aws, description: &str) -> Option<(&'static Kind, String, String)> {
    if let Some(path) = description.strip_prefix("ELB ") {
        let name = path.split('/').nth(1);
        let kind = if name.is_some() { &load_balancer::KIND } else { &classic_load_balancer::KIND };
        return Some((kind, elb::arn(aws, path), format!("the load balancer {}", name.unwrap_or(path))));
    }
    if let Some(name) = description.strip_prefix("Amazon EKS ") {
        return Some((&eks_cluster::KIND, eks_cluster::arn(aws, name), format!("the EKS cluster {name}")));
    }
    let (_, kind, noun) = [
        ("Interface for NAT Gateway ", &nat_gateway::KIND, "NAT gateway"),
        ("VPC Endpoint Interface ", &vpc_endpoint::KIND, "VPC endpoint"),
        (
            "Network Interface for Transit Gateway Attachment ",
            &transit_gateway_attachment::KIND,
            "transit gateway attachment",
        ),
        ("EFS mount target for ", &mount_target::KIND, "EFS mount target"),
    ]
    .into_iter()
    .find(|(start, ..)| description.starts_with(start))?;
    let id = description.split([' ', '(', ')']).find(|word| kind.has_id(word))?;
    let file_system = description.split(' ').find(|word| word.starts_with("fs-")).map(|system| format!(" of {system}"));
    Some((kind, id.to_owned(), format!("the {noun} {id}{}", file_system.unwrap_or_default())))
}

/// Drops the groups of hex digits that Lambda puts after a function's name.
fn without_uuid(text: &str) -> &str {
    let is_hex = |word: &str| word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut starts = text.match_indices('-').map(|(at, _)| at);
    let start = starts.find(|&at| {
        let groups: Vec<&str> = text[at + 1..].split('-').collect();
        groups.len() >= 4 && groups[0].len() == 8 && groups.iter().all(|group| is_hex(group))
    });
    start.map_or(text, |at| &text[..at])
}
