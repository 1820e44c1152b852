//! A secret is scheduled for deletion with AWS's recovery window, and counts as gone from then.

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("secret", "secretsmanager", Role::Other, Found::Listed)
    .known_as("secretsmanager:secret", "SecretsManager::Secret")
    .linking_to(&kms::ENCRYPTED);

const LIST: Op = Op::new("secretsmanager", "ListSecrets");
const DESCRIBE: Op = Op::new("secretsmanager", "DescribeSecret").gone(&["ResourceNotFoundException"]);
const DELETE: Op = Op::new("secretsmanager", "DeleteSecret")
    .gone(&["ResourceNotFoundException", "InvalidRequestException: for deletion"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE];
    Deleter::new(&KIND, OPS, list, delete).inspecting(inspect)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let secrets = pages!(aws, LIST, aws.secrets().list_secrets().max_results(100), secret_list)?;
    Ok(secrets
        .iter()
        .filter(|secret| secret.deleted_date().is_none())
        .map(|secret| {
            let mut resource = Resource {
                tags: tags!(secret.tags()),
                created: time(secret.created_date()),
                data: Some(Data::Live),
                ..Resource::named(&KIND, text(secret.arn()), &text(secret.name()))
            };
            let owner = secret.owning_service().filter(|service| !service.is_empty());
            resource.managed_by = owner.map(|name| Manager::called(format!("the service {name}")));
            kms::link_key(&mut resource, Relation::Needs, secret.kms_key_id());
            resource
        })
        .collect())
}

/// AWS deletes neither a replica nor a secret that has one. The list may also show a deleted secret for five minutes.
async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let reply = aws.call(&DESCRIBE, || aws.secrets().describe_secret().secret_id(&resource.id).send()).await?;
    let Some(secret) = reply.filter(|it| it.deleted_date().is_none()) else { return Ok(Vec::new()) };
    let replicas: Vec<String> = secret.replication_status().iter().filter_map(|it| it.region.clone()).collect();
    resource.hindrance = match secret.primary_region.filter(|primary| *primary != aws.region) {
        Some(primary) => Some(Hindrance::ReplicaOf(primary)),
        None => (!replicas.is_empty()).then_some(Hindrance::Replicated(replicas)),
    };
    Ok(vec![resource])
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.secrets().delete_secret().secret_id(&owned.id).send()).await
}
