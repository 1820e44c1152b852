//! What is evidence for a DNS record. Its name alone proves nothing.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;

use super::Case;
use crate::model::dns::{Record, Zone, ZoneRecord, host};
use crate::model::inventory::Idx;
use crate::model::kind::Kind;
use crate::model::relation::{Meaning, Relation};
use crate::model::resource::Resource;

const KOPS_PLACEHOLDERS: [&str; 2] = ["203.0.113.123", "fd00:dead:add::"];

/// The kinds that records are, lie in and lead to.
pub struct Kinds {
    pub record: &'static Kind,
    pub zone: &'static Kind,
    pub with_address: &'static [&'static Kind],
    pub with_host_name: &'static [&'static Kind],
}

impl Record {
    fn id(&self, zone: &Zone) -> String {
        format!("{}/{}/{}/{}", zone.id, host(&self.name), self.record_type, self.set_id)
            .trim_end_matches('/')
            .to_owned()
    }

    fn external_dns_owner(&self) -> Option<&str> {
        let [value] = self.values.as_slice() else { return None };
        let labels =
            value.trim_matches('"').strip_prefix("heritage=external-dns,").filter(|_| self.record_type == "TXT")?;
        labels.split(',').find_map(|label| label.strip_prefix("external-dns/owner="))
    }

    /// The cluster whose kOps name this is, if it still holds the placeholder that kOps wrote.
    fn kops_cluster(&self) -> Option<String> {
        let untouched =
            !self.values.is_empty() && self.values.iter().all(|value| KOPS_PLACEHOLDERS.contains(&value.as_str()));
        let name = host(&self.name);
        let (first, rest) = name.split_once('.').filter(|_| untouched)?;
        let is_kops_name = matches!(first, "api" | "bastion" | "kops-controller") || first.starts_with("etcd-");
        is_kops_name.then(|| rest.strip_prefix("internal.").unwrap_or(rest).to_owned())
    }
}

/// Turns records into resources, each linked to whatever is evidence for it.
pub fn resources(kinds: &Kinds, zones: &[Zone]) -> Vec<Resource> {
    let twins = twins(zones);
    let mut all = Vec::new();
    for zone in zones {
        let registry: HashMap<String, &Record> = zone
            .records
            .iter()
            .filter(|record| record.external_dns_owner().is_some())
            .map(|record| (format!("{} {}", host(&record.name), record.set_id), record))
            .collect();
        let is_apex =
            |record: &Record| matches!(record.record_type.as_str(), "SOA" | "NS") && host(&record.name) == zone.name;
        for record in zone.records.iter().filter(|record| !is_apex(record)) {
            let mut resource = describe(kinds, zone, record);
            resource.link(
                Relation::Follows,
                kinds.record,
                vouchers(record, &registry).iter().map(|voucher| voucher.id(zone)),
            );
            let key = (zone.id.as_str(), host(&record.name), record.record_type.as_str());
            resource.link(Relation::Follows, kinds.record, twins.get(&key).into_iter().flatten());
            all.push(resource);
        }
    }
    all
}

fn describe(kinds: &Kinds, zone: &Zone, record: &Record) -> Resource {
    let mut resource = Resource::new(kinds.record, record.id(zone));
    resource.name = Some(host(&record.name));
    resource.facts.record =
        Some(Rc::new(ZoneRecord { record: record.clone(), zone: zone.id.clone(), visible_in: zone.vpcs.clone() }));
    resource.link(Relation::ChildOf, kinds.zone, [&zone.id]);
    if let Some(owner) = record.external_dns_owner() {
        resource.answers_to.extend([owner].into_iter().chain(owner.strip_prefix("kops-")).map(str::to_owned));
    }
    resource.answers_to.extend(record.kops_cluster());
    if matches!(record.record_type.as_str(), "A" | "AAAA" | "CNAME") {
        for value in record.alias.iter().cloned().chain(record.values.iter().map(|value| host(value))) {
            for kind in if value.parse::<IpAddr>().is_ok() { kinds.with_address } else { kinds.with_host_name } {
                resource.link(Relation::PointsAt, kind, [&value]);
            }
        }
    }
    resource
}

/// The external-dns registry records that speak for a record, if they agree on its owner.
fn vouchers<'a>(record: &Record, registry: &HashMap<String, &'a Record>) -> Vec<&'a Record> {
    let prefixes: &[&str] = match (record.record_type.as_str(), &record.alias) {
        ("A", None) => &["", "a-"],
        ("A", Some(_)) => &["", "a-", "cname-"],
        ("AAAA", _) => &["", "aaaa-"],
        ("CNAME", _) => &["", "cname-"],
        _ => &[],
    };
    let name = host(&record.name);
    let found: Vec<&Record> = prefixes
        .iter()
        .filter_map(|prefix| registry.get(&format!("{prefix}{name} {}", record.set_id)).copied())
        .collect();
    let agreed = found.windows(2).all(|pair| pair[0].external_dns_owner() == pair[1].external_dns_owner());
    if agreed { found } else { Vec::new() }
}

/// (Public zone, name, type) -> the same record in each private zone whose nearest public parent that is.
fn twins(zones: &[Zone]) -> HashMap<(&str, String, &str), Vec<String>> {
    let mut twins: HashMap<_, Vec<String>> = HashMap::new();
    for zone in zones.iter().filter(|zone| zone.private) {
        let parents = zones.iter().filter(|parent| {
            !parent.private && (zone.name == parent.name || zone.name.ends_with(&format!(".{}", parent.name)))
        });
        let Some(parent) = parents.max_by_key(|parent| parent.name.len()) else { continue };
        // A record that is evidence by itself says nothing about its namesake in another zone.
        for record in zone
            .records
            .iter()
            .filter(|record| record.external_dns_owner().is_none() && record.kops_cluster().is_none())
        {
            twins
                .entry((parent.id.as_str(), host(&record.name), record.record_type.as_str()))
                .or_default()
                .push(record.id(zone));
        }
    }
    twins
}

/// Whether each of a record's values leads to something, and only to what passes the test.
pub fn points_only_at(case: Case, at: Idx, is_ours: impl Fn(Idx) -> bool) -> bool {
    let Case { inventory, target, .. } = case;
    let record = &inventory[at];
    let dotted = format!(".{}.", record.api_name());
    let under_our_name = target.names().iter().any(|name| dotted.contains(&format!(".{name}.")));
    let visible_in = record.facts.record.as_ref().map_or(&[][..], |record| &record.visible_in);
    let values = || record.links_out(Meaning::is_pointing);
    values().all(|value| {
        // Any network may use a private address, so it counts only where the record can mean ours.
        let is_private =
            value.other.parse::<Ipv4Addr>().is_ok_and(|address| address.is_private() || address.octets()[0] == 100);
        let is_meant = |&&other: &&Idx| {
            let visible = inventory.vpc_of(other).is_some_and(|vpc| visible_in.iter().any(|seen| seen == vpc));
            !is_private || visible || (under_our_name && is_ours(other))
        };
        // One value is looked up in several kinds: an address is an instance's, an interface's or elastic.
        let same_value = values().filter(|link| link.other == value.other);
        let mut found = same_value.flat_map(|link| inventory.resolve(link)).filter(is_meant).peekable();
        found.peek().is_some() && found.all(|&other| is_ours(other))
    })
}
