//! All are listed, since a filtered list walks through all of them too, in pages that may be empty.

use aws_sdk_ssm::types::ResourceTypeForTagging;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("ssm-parameter", "ssm", Role::Other, Found::OneByOne)
    .known_as("ssm:parameter", "SSM::Parameter")
    .linking_to(&kms::ENCRYPTED);

const LIST: Op = Op::new("ssm", "DescribeParameters");
const READ_TAGS: Op = Op::new("ssm", "ListTagsForResource").gone(&["InvalidResourceId"]);
const DELETE: Op = Op::new("ssm", "DeleteParameter").gone(&["ParameterNotFound"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let parameters = pages!(aws, LIST, aws.ssm().describe_parameters().max_results(50), parameters)?;
    Ok(parameters
        .iter()
        .map(|parameter| {
            let name = text(parameter.name());
            let arn = aws.arn("ssm", &format!("parameter/{}", name.trim_start_matches('/')));
            let mut resource =
                Resource { created: time(parameter.last_modified_date()), ..Resource::named(&KIND, arn, &name) };
            // Unlike a secret, a parameter has no recovery window.
            resource.data = ec2::is_state(parameter.r#type(), &["SecureString"]).then_some(Data::Live);
            kms::link_key(&mut resource, Relation::Needs, parameter.key_id());
            resource
        })
        .collect())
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
