//! SSM parameters. AWS may answer a filtered list by walking through all of them, in pages that are mostly empty. So
//! later scans filter by tag only where each filter is answered in one page, and otherwise list everything again.

use std::cell::Cell;

use aws_sdk_ssm::types::{ParameterMetadata, ParameterStringFilter, ResourceTypeForTagging};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("ssm-parameter", "ssm", Role::Other, Found::OneByOne)
    .known_as("ssm:parameter", "SSM::Parameter")
    .linking_to(&kms::ENCRYPTED);

const LIST: Op = Op::new("ssm", "DescribeParameters");
const READ_TAGS: Op = Op::new("ssm", "ListTagsForResource").gone(&["InvalidResourceId"]);
const DELETE: Op = Op::new("ssm", "DeleteParameter").gone(&["ParameterNotFound"]);

const PAGE: i32 = 50;

/// A run's first list of all parameters, and how many calls it took.
#[derive(Clone)]
pub struct FirstList {
    pages: usize,
    all: Vec<Resource>,
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    if let Query::All(search) = query
        && let Some(found) = list_by_tags(aws, search).await
    {
        return Ok(found);
    }
    let pages = Cell::new(0);
    let parameters = all_pages(&LIST, async |token: Option<String>| {
        pages.set(pages.get() + 1);
        let request = aws.ssm().describe_parameters().max_results(PAGE).set_next_token(token);
        Ok(aws.call(&LIST, || request.clone().send()).await?.map(|page| (page.parameters().to_vec(), page.next_token)))
    });
    let all: Vec<Resource> = parameters.await?.iter().map(|parameter| record(aws, parameter)).collect();
    aws.parameters.borrow_mut().get_or_insert_with(|| FirstList { pages: pages.get(), all: all.clone() });
    Ok(all)
}

/// The first list, with whatever has an ownership tag now. None unless that takes fewer calls than a full list.
async fn list_by_tags(aws: &Aws, search: &Search) -> Option<Vec<Resource>> {
    let (filters, first) = (other::tag_filters(search), aws.parameters.borrow().clone()?);
    if search.clusters.is_empty() || first.pages <= filters.len() {
        return None;
    }
    let in_one_page = async |(key, values): &(String, Option<Vec<String>>)| {
        let filter =
            ParameterStringFilter::builder().key(format!("tag:{key}")).set_values(values.clone()).build().ok()?;
        let request = aws.ssm().describe_parameters().max_results(PAGE).parameter_filters(filter);
        let page = aws.call(&LIST, || request.clone().send()).await.ok()??;
        page.next_token().is_none_or(str::is_empty).then(|| page.parameters().to_vec())
    };
    // One filter is tried alone, so that finding out that filters are slow costs one call.
    let (trial, others) = filters.split_first()?;
    let mut tagged = in_one_page(trial).await?;
    for page in futures::future::join_all(others.iter().map(in_one_page)).await {
        tagged.extend(page?);
    }
    Some(tagged.iter().map(|parameter| record(aws, parameter)).chain(first.all).collect())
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
