//! Asks Lambda and Managed Prometheus about their network interfaces, if the VPC has any.
//!
//! If such a read fails, the interface is still waited for, and whatever it is routed through stays meanwhile.

use std::collections::BTreeMap;

use crate::aws::prelude::*;

pub const READ_FUNCTION: Op = Op::new("lambda", "GetFunctionConfiguration").gone(&["ResourceNotFoundException"]);
pub const LIST_SCRAPERS: Op = Op::new("aps", "ListScrapers");

/// Returns the interfaces, and the region's Prometheus scrapers if one of them is a scraper's.
pub async fn add(aws: &Aws, mut interfaces: Vec<Resource>) -> Vec<Resource> {
    let (functions, scrapers) = tokio::join!(functions_in_vpcs(aws, &interfaces), scrapers(aws, &interfaces));
    for interface in &mut interfaces {
        let function = function_of(interface).and_then(|name| functions.get(name));
        let (is_needed, is_unread) = (matches!(function, Some(Ok(true))), matches!(function, Some(Err(_))));
        let is_in = |subnets: &[String]| interface.links.iter().any(|link| subnets.contains(&link.other));
        let here = scrapers.iter().filter(|(_, subnets)| is_scrapers(interface) && is_in(subnets));
        if let [(scraper, _)] = here.collect::<Vec<_>>()[..] {
            let name = format!("the Prometheus scraper {}", scraper.api_name());
            interface.managed_by = Some(Manager { removal: removal::command(&scraper.id), ..Manager::called(name) });
        }
        if let Some(manager) = &mut interface.managed_by {
            (manager.may_leave, manager.is_unread) = (manager.may_leave && !is_needed, is_unread);
        }
    }
    interfaces.into_iter().chain(scrapers.into_iter().map(|(scraper, _)| scraper)).collect()
}

fn function_of(interface: &Resource) -> Option<&str> {
    interface.links_out(Relation::DiesWith).find(|link| *link.kind == other::KIND).map(|link| link.other.as_str())
}

/// Lambda releases an interface some time after its function has gone. While the function exists, waiting is no use.
async fn functions_in_vpcs(aws: &Aws, interfaces: &[Resource]) -> BTreeMap<String, Result<bool>> {
    let is_in_a_vpc = async |name: &str| {
        let function =
            aws.call(&READ_FUNCTION, || aws.lambda().get_function_configuration().function_name(name).send()).await;
        let network = function.map(|function| function.and_then(|it| it.vpc_config));
        (name.to_owned(), network.map(|network| network.is_some_and(|it| !it.subnet_ids().is_empty())))
    };
    let names: BTreeSet<&str> = interfaces.iter().filter_map(function_of).collect();
    futures::future::join_all(names.into_iter().map(is_in_a_vpc)).await.into_iter().collect()
}

pub(super) fn is_scrapers(interface: &Resource) -> bool {
    interface.tag("AMPAgentlessScraper").is_some()
}

/// Each scraper of an EKS cluster, with its subnets.
async fn scrapers(aws: &Aws, interfaces: &[Resource]) -> Vec<(Resource, Vec<String>)> {
    if !interfaces.iter().any(is_scrapers) {
        return Vec::new();
    }
    let Ok(listed) = pages!(aws, LIST_SCRAPERS, aws.amp().list_scrapers(), scrapers) else { return Vec::new() };
    let describe = |scraper: &aws_sdk_amp::types::ScraperSummary| {
        let source = scraper.source()?.as_eks_configuration().ok()?;
        let detail = Detail::Scraper { cluster: last_part(source.cluster_arn()).to_owned() };
        let resource = Resource { detail, ..Resource::named(&other::KIND, scraper.arn(), scraper.scraper_id()) };
        Some((resource, source.subnet_ids().to_vec()))
    };
    listed.iter().filter_map(describe).collect()
}
