use aws_sdk_ssm::types::{ParameterStringFilter, ResourceTypeForTagging};

use crate::aws::prelude::*;

pub static KIND: Kind =
    Kind { narrows_by_mark: true, ..Kind::new("ssm-parameter", "ssm", Role::Other, Found::OneByOne) }
        .known_as("ssm:parameter", "SSM::Parameter")
        .linking_to(&kms::ENCRYPTED);

const LIST: Op = Op::new("ssm", "DescribeParameters");
const READ_TAGS: Op = Op::new("ssm", "ListTagsForResource").gone(&["InvalidResourceId"]);
const DELETE: Op = Op::new("ssm", "DeleteParameter").gone(&["ParameterNotFound"]);

const PAGE: usize = 50;
/// More pages than there are marks to filter by.
const MANY: usize = 16 * PAGE;

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search)
}

/// One filter for each call. All are listed once, and from then on a long list is narrowed by the marks.
fn filters(aws: &Aws, query: &Query) -> Vec<Option<ParameterStringFilter>> {
    let filter = |key: String, values: Vec<String>| {
        ParameterStringFilter::builder().key(key).set_values((!values.is_empty()).then_some(values)).build().ok()
    };
    match query {
        _ if !aws.has_many_parameters.get() => vec![None],
        Query::Marked(search) if !search.clusters.is_empty() => {
            search.filters(PAGE).into_iter().map(|(key, values)| filter(format!("tag:{key}"), values)).collect()
        }
        Query::Ids(ids) => {
            // An ARN does not tell whether a name without a path begins with a slash.
            let paths = ids
                .iter()
                .map(|id| id.split_once(":parameter/").map_or(id.as_str(), |(_, name)| name).trim_start_matches('/'));
            let names: Vec<String> = paths
                .flat_map(|path| [format!("/{path}")].into_iter().chain((!path.contains('/')).then(|| path.to_owned())))
                .collect();
            names.chunks(PAGE).map(|names| filter("Name".to_owned(), names.to_vec())).collect()
        }
        _ => vec![None],
    }
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let describe = async |filter: Option<ParameterStringFilter>| {
        pages!(
            aws,
            LIST,
            aws.ssm().describe_parameters().max_results(50).set_parameter_filters(filter.map(|filter| vec![filter])),
            parameters
        )
    };
    let parameters = match gather(filters(aws, query), &describe).await {
        // Not every tag key is allowed in a filter.
        Err(failure) if failure.class == Class::Fatal && aws.has_many_parameters.get() => describe(None).await?,
        listed => listed?,
    };
    aws.has_many_parameters.set(aws.has_many_parameters.get() || parameters.len() > MANY);
    Ok(parameters
        .iter()
        .map(|parameter| {
            let name = text(parameter.name());
            let arn = aws.arn("ssm", &format!("parameter/{}", name.trim_start_matches('/')));
            let mut resource =
                Resource { created: time(parameter.last_modified_date()), ..Resource::named(&KIND, arn, &name) };
            kms::link_key(&mut resource, parameter.key_id());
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
