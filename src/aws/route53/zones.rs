//! Reads zones' records, and remembers those of the zones that have not changed. What is remembered only finds
//! candidates: a zone in which anything is to be deleted is read again at every scan.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use aws_sdk_route53::types::{HostedZone, ResourceRecordSet, RrType};

use crate::aws::prelude::*;

pub const LIST: Op = Op::new("route53", "ListResourceRecordSets").gone(hosted_zone::GONE);
/// Up to this many calls, every zone is read at every scan. It is well within Route 53's burst.
pub const FEW_CALLS: usize = 24;
const RECORDS_A_PAGE: usize = 300;

/// Zone id -> its count of records, and what was read at that count.
pub type Known = RefCell<HashMap<String, (Option<i64>, dns::Zone)>>;

/// Zone id -> its records as a batch that failed saw them. The batch's halves need not read them again.
pub type Retried = RefCell<HashMap<String, Rc<Vec<ResourceRecordSet>>>>;

/// The list's token is the name, type and set identifier of the next record.
pub async fn page(
    aws: &Aws,
    zone: &str,
    from: Option<&str>,
) -> Result<Option<(Vec<ResourceRecordSet>, Option<String>)>> {
    let mut start = from.unwrap_or_default().splitn(3, ' ').map(|part| (!part.is_empty()).then(|| part.to_owned()));
    let request = aws
        .route53()
        .list_resource_record_sets()
        .hosted_zone_id(zone)
        .set_start_record_name(start.next().flatten())
        .set_start_record_type(start.next().flatten().map(|word| RrType::from(word.as_str())))
        .set_start_record_identifier(start.next().flatten());
    Ok(aws.call(&LIST, || request.clone().send()).await?.map(|page| {
        let record_type = page.next_record_type().map_or("", RrType::as_str);
        let next =
            page.next_record_name().map(|name| format!("{name} {record_type} {}", text(page.next_record_identifier())));
        (page.resource_record_sets, next)
    }))
}

pub fn plain(set: &ResourceRecordSet) -> dns::Record {
    dns::Record {
        name: set.name().to_owned(),
        record_type: set.r#type().as_str().to_owned(),
        set_id: text(set.set_identifier()),
        alias: set.alias_target().map(|target| dns::target(target.dns_name())),
        values: set.resource_records().iter().map(|record| record.value().to_owned()).collect(),
    }
}

pub async fn sets(aws: &Aws, zone: &str) -> Result<Vec<ResourceRecordSet>> {
    all_pages(&LIST, async |token: Option<String>| page(aws, zone, token.as_deref()).await).await
}

pub fn is_private(zone: &HostedZone) -> bool {
    zone.config().is_some_and(|config| config.private_zone())
}

pub fn calls_to_read(zone: &HostedZone) -> usize {
    1 + usize::try_from(zone.resource_record_set_count().unwrap_or(0)).unwrap_or(0) / RECORDS_A_PAGE
}

/// As it was last read, if it has as many records as then.
pub fn unchanged(aws: &Aws, zone: &HostedZone) -> Option<dns::Zone> {
    let known = aws.account.zones.borrow();
    let (count, read) = known.get(last_part(zone.id()))?;
    (count.is_some() && *count == zone.resource_record_set_count()).then(|| read.clone())
}

pub fn has_read_any(aws: &Aws) -> bool {
    !aws.account.zones.borrow().is_empty()
}

pub fn forget(aws: &Aws, zone: &str) {
    aws.account.zones.borrow_mut().entry(zone.to_owned()).and_modify(|(count, _)| *count = None);
}

pub async fn read(aws: &Aws, zone: &HostedZone) -> Result<dns::Zone> {
    let (id, private) = (last_part(zone.id()), is_private(zone));
    aws.account.retried_zones.borrow_mut().remove(id);
    let read = dns::Zone {
        id: id.to_owned(),
        name: dns::host(zone.name()),
        private,
        records: sets(aws, id).await?.iter().map(plain).collect(),
    };
    aws.account.zones.borrow_mut().insert(id.to_owned(), (zone.resource_record_set_count(), read.clone()));
    Ok(read)
}
