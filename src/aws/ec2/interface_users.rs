//! Asks Lambda and Managed Prometheus about their network interfaces, if the VPC has any.
//!
//! These reads only explain a holder, and never permit a delete. If one fails, the interface stays as EC2 describes it.

use crate::aws::prelude::*;

pub const READ_FUNCTION: Op = Op::new("lambda", "GetFunctionConfiguration").gone(&["ResourceNotFoundException"]);
pub const LIST_SCRAPERS: Op = Op::new("aps", "ListScrapers");

/// Returns the interfaces, and the region's Prometheus scrapers if one of them is a scraper's.
pub async fn add(aws: &Aws, mut interfaces: Vec<Resource>) -> Vec<Resource> {
    let (running, scrapers) = tokio::join!(functions_in_vpcs(aws, &interfaces), scrapers(aws, &interfaces));
    for interface in &mut interfaces {
        let is_needed = function_of(interface).is_some_and(|name| running.contains(name));
        let is_in = |subnets: &[String]| interface.links.iter().any(|link| subnets.contains(&link.other));
        let here = scrapers.iter().filter(|(_, subnets)| is_scrapers(interface) && is_in(subnets));
        if let [(scraper, _)] = here.collect::<Vec<_>>()[..] {
            let name = format!("the Prometheus scraper {}", scraper.api_name());
            interface.managed_by = Some(Manager { removal: removal::command(&scraper.id), ..Manager::called(name) });
        }
        interface.managed_by.iter_mut().for_each(|manager| manager.may_leave &= !is_needed);
    }
    interfaces.into_iter().chain(scrapers.into_iter().map(|(scraper, _)| scraper)).collect()
}

fn function_of(interface: &Resource) -> Option<&str> {
    interface.links_out(Relation::DiesWith).find(|link| *link.kind == other::KIND).map(|link| link.other.as_str())
}

/// Lambda releases an interface some time after its function has gone. While the function exists, waiting is no use.
async fn functions_in_vpcs(aws: &Aws, interfaces: &[Resource]) -> BTreeSet<String> {
    let is_in_a_vpc = async |name: &str| {
        let function =
            aws.call(&READ_FUNCTION, || aws.lambda().get_function_configuration().function_name(name).send());
        let network = function.await.ok()??.vpc_config?;
        (!network.subnet_ids().is_empty()).then(|| name.to_owned())
    };
    let names: BTreeSet<&str> = interfaces.iter().filter_map(function_of).collect();
    futures::future::join_all(names.into_iter().map(is_in_a_vpc)).await.into_iter().flatten().collect()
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
