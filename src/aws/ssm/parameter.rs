//! SSM parameters. Their list gives 150 a second, and AWS walks through all of it for any filter but an exact name
//! (<https://github.com/hashicorp/terraform-provider-aws/pull/5325>). So the tag search finds a cluster's.

use aws_sdk_ssm::types::{ParameterMetadata, ParameterStringFilter, ResourceTypeForTagging};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("ssm-parameter", "ssm", Role::Other, Found::BySearch)
    .known_as("ssm:parameter", "SSM::Parameter")
    .linking_to(&kms::ENCRYPTED);

const LIST: Op = Op::new("ssm", "DescribeParameters");
const READ_TAGS: Op = Op::new("ssm", "ListTagsForResource").gone(&["InvalidResourceId"]);
const DELETE: Op = Op::new("ssm", "DeleteParameter").gone(&["ParameterNotFound"]);

/// Both the size of a page, and the most names that a filter takes.
const PAGE: u8 = 50;

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filter = |key, values| {
        ParameterStringFilter::builder()
            .key(key)
            .option("Equals")
            .set_values(Some(values))
            .build()
            .ok()
            .map(|it| vec![it])
    };
    let filters = match query {
        Query::Ids(ids) => {
            let names: Vec<String> = ids.iter().flat_map(|id| names_of(id)).collect();
            names.chunks(PAGE.into()).map(|names| filter("Name", names.to_vec())).collect()
        }
        Query::Users => vec![filter("Type", vec!["SecureString".to_owned()])],
        _ => vec![None],
    };
    let request = aws.ssm().describe_parameters().max_results(PAGE.into());
    let found =
        gather(filters, async |filters| pages!(aws, LIST, request.clone().set_parameter_filters(filters), parameters));
    Ok(found.await?.iter().map(|parameter| record(aws, parameter)).collect())
}

/// The names that an ARN or name may stand for. `/a` and `a` have the same ARN.
fn names_of(id: &str) -> Vec<String> {
    match Arn::parse(id).map(|arn| arn.split().1) {
        Some(path) if path.contains('/') => vec![format!("/{path}")],
        Some(word) => vec![format!("/{word}"), word.to_owned()],
        None => vec![id.to_owned()],
    }
}

fn record(aws: &Aws, parameter: &ParameterMetadata) -> Resource {
    let name = text(parameter.name());
    let arn = aws.arn("ssm", &format!("parameter/{}", name.trim_start_matches('/')));
    let mut resource = Resource { created: time(parameter.last_modified_date()), ..Resource::named(&KIND, arn, &name) };
    // Unlike a secret, a parameter has no recovery window.
    resource.data = ec2::is_state(parameter.r#type(), &["SecureString"]).then_some(Data::Live);
    kms::link_key(&mut resource, Relation::Needs, parameter.key_id());
    resource
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    let request = aws
        .ssm()
        .list_tags_for_resource()
        .resource_type(ResourceTypeForTagging::Parameter)
        .resource_id(resource.api_name());
    Ok(aws.call(&READ_TAGS, || request.clone().send()).await?.map(|reply| tags!(reply.tag_list())))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ssm().delete_parameter().name(owned.api_name()).send()).await
}
