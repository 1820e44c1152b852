//! The `aws` commands that remove what teardown has no kind for. A report prints them, and nothing here runs them.

use super::arn::{Arn, last_part};

/// An ARN's `service:type`, and the command that takes the whole ARN as its last word.
const BY_ARN: [(&str, &str); 13] = [
    ("acm:certificate", "acm delete-certificate --certificate-arn"),
    ("dynamodb:table", "dynamodb delete-table --table-name"),
    ("globalaccelerator:accelerator", "globalaccelerator delete-accelerator --accelerator-arn"),
    ("lambda:function", "lambda delete-function --function-name"),
    ("sagemaker:cluster", "sagemaker delete-cluster --cluster-name"),
    ("sns:", "sns delete-topic --topic-arn"),
    ("states:stateMachine", "stepfunctions delete-state-machine --state-machine-arn"),
    ("kafka:cluster", "kafka delete-cluster --cluster-arn"),
    ("vpc-lattice:service", "vpc-lattice delete-service --service-identifier"),
    ("vpc-lattice:servicenetwork", "vpc-lattice delete-service-network --service-network-identifier"),
    ("vpc-lattice:targetgroup", "vpc-lattice delete-target-group --target-group-identifier"),
    (
        "vpc-lattice:servicenetworkserviceassociation",
        "vpc-lattice delete-service-network-service-association --service-network-service-association-identifier",
    ),
    (
        "vpc-lattice:servicenetworkvpcassociation",
        "vpc-lattice delete-service-network-vpc-association --service-network-vpc-association-identifier",
    ),
];

/// Likewise, for the commands that take only the name or id after the type.
const BY_NAME: [(&str, &str); 12] = [
    ("aps:scraper", "amp delete-scraper --scraper-id"),
    ("aps:workspace", "amp delete-workspace --workspace-id"),
    ("ecr:repository", "ecr delete-repository --repository-name"),
    ("elasticache:cluster", "elasticache delete-cache-cluster --cache-cluster-id"),
    ("elasticache:replicationgroup", "elasticache delete-replication-group --replication-group-id"),
    ("es:domain", "opensearch delete-domain --domain-name"),
    ("fsx:file-system", "fsx delete-file-system --file-system-id"),
    ("kinesis:stream", "kinesis delete-stream --stream-name"),
    ("rds:cluster", "rds delete-db-cluster --db-cluster-identifier"),
    ("rds:db", "rds delete-db-instance --db-instance-identifier"),
    ("rds:subgrp", "rds delete-db-subnet-group --db-subnet-group-name"),
    ("servicediscovery:service", "servicediscovery delete-service --id"),
];

/// The words after `aws`, without the region. None for a type that is not listed here.
pub fn command(text: &str) -> Option<Vec<String>> {
    let arn = Arn::parse(text)?;
    let in_table =
        |table: &[(&str, &'static str)]| table.iter().find(|(it, _)| *it == arn.resource_type()).map(|it| it.1);
    // A Lattice listener or rule has its service's ARN and more, and goes with that service.
    let whole = text.split("/listener/").next().unwrap_or(text);
    let by_arn = in_table(&BY_ARN).map(|command| words(command, whole));
    by_arn.or_else(|| in_table(&BY_NAME).map(|command| words(command, arn.split().1)))
}

pub fn of_vpc_link(id: &str) -> Vec<String> {
    words("apigatewayv2 delete-vpc-link --vpc-link-id", last_part(id))
}

pub fn words(command: &str, subject: &str) -> Vec<String> {
    command.split(' ').chain([subject]).map(str::to_owned).collect()
}
