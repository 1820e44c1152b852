//! Turns Route 53's records into resources, tied to whatever is evidence for them. Pure.

use std::collections::HashMap;
use std::net::IpAddr;

use super::kinds::{
    classic_load_balancer, dns_record, elastic_ip, hosted_zone, instance, load_balancer, network_interface,
};
use crate::resource::facts::VISIBLE_IN_VPCS;
use crate::resource::{Resource, Tie};

pub const ZONE: &str = "zone";
pub const POSITION: &str = "position";
pub const CONTENTS: &str = "contents";
const KOPS_PLACEHOLDERS: [&str; 2] = ["203.0.113.123", "fd00:dead:add::"];

pub struct Record {
    pub name: String,
    pub record_type: String,
    pub set_id: String,
    pub alias: Option<String>,
    pub values: Vec<String>,
}

pub struct Zone {
    pub id: String,
    pub name: String,
    pub private: bool,
    pub vpcs: Vec<String>,
    pub records: Vec<Record>,
}

/// A host name in the one spelling by which it is compared.
pub fn host(name: &str) -> String {
    name.to_lowercase().trim_end_matches('.').trim_start_matches("dualstack.").replace(r"\052", "*")
}

impl Record {
    pub fn position(&self) -> String {
        format!("{} {} {}", self.name, self.record_type, self.set_id)
    }

    pub fn contents(&self) -> String {
        format!("{:?} {:?}", self.alias, self.values)
    }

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

pub fn resources(zones: &[Zone]) -> Vec<Resource> {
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
            let mut resource = describe(zone, record);
            resource.link(
                Tie::Follows,
                &dns_record::KIND,
                vouchers(record, &registry).iter().map(|voucher| voucher.id(zone)),
            );
            let key = (zone.id.as_str(), host(&record.name), record.record_type.as_str());
            resource.link(Tie::Follows, &dns_record::KIND, twins.get(&key).into_iter().flatten());
            all.push(resource);
        }
    }
    all
}

fn describe(zone: &Zone, record: &Record) -> Resource {
    let mut resource = Resource::new(&dns_record::KIND, record.id(zone));
    resource.name = Some(host(&record.name));
    resource.facts = [
        (ZONE, zone.id.clone()),
        (POSITION, record.position()),
        (CONTENTS, record.contents()),
        (VISIBLE_IN_VPCS, zone.vpcs.join(" ")),
    ]
    .into();
    resource.link(Tie::ChildOf, &hosted_zone::KIND, [&zone.id]);
    if let Some(owner) = record.external_dns_owner() {
        resource.answers_to.extend([owner].into_iter().chain(owner.strip_prefix("kops-")).map(str::to_owned));
    }
    resource.answers_to.extend(record.kops_cluster());
    if matches!(record.record_type.as_str(), "A" | "AAAA" | "CNAME") {
        for value in record.alias.iter().cloned().chain(record.values.iter().map(|value| host(value))) {
            let kinds = if value.parse::<IpAddr>().is_ok() {
                vec![&instance::KIND, &network_interface::KIND, &elastic_ip::KIND]
            } else {
                vec![&load_balancer::KIND, &classic_load_balancer::KIND]
            };
            for kind in kinds {
                resource.link(Tie::PointsAt, kind, [&value]);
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
