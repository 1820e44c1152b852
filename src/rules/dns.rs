//! Links each DNS record to what can show whose it is: what it points at, and its external-dns TXT record.
//!
//! A record's name alone never shows ownership.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;

use super::Case;
use crate::model::detail::Detail;
use crate::model::dns::{Record, Zone, ZoneRecord, called, host, target};
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Kind;
use crate::model::relation::Relation;
use crate::model::resource::{Link, Resource};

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

    pub fn external_dns_owner(&self) -> Option<&str> {
        let ("TXT", [value]) = (self.record_type.as_str(), self.values.as_slice()) else { return None };
        let labels = value.trim_matches('"').strip_prefix("heritage=external-dns,")?;
        labels.split(',').find_map(|label| label.strip_prefix("external-dns/owner="))
    }

    /// The cluster whose kOps name this is, if it still holds the placeholder that kOps wrote.
    fn kops_cluster(&self) -> Option<String> {
        let untouched =
            !self.values.is_empty() && self.values.iter().all(|value| KOPS_PLACEHOLDERS.contains(&value.as_str()));
        let name = host(&self.name);
        let (first, rest) = name.split_once('.')?;
        let is_kops_name = matches!(first, "api" | "bastion" | "kops-controller") || first.starts_with("etcd-");
        (untouched && is_kops_name).then(|| rest.strip_prefix("internal.").unwrap_or(rest).to_owned())
    }
}

/// Turns records into resources, each linked to whatever is evidence for it.
pub fn resources(kinds: &Kinds, zones: &[Zone]) -> Vec<Resource> {
    let (delegated, mut all) = (delegated(zones), Vec::new());
    let names: BTreeSet<String> = zones.iter().flat_map(|zone| &zone.records).map(|it| host(&it.name)).collect();
    for zone in zones {
        let registry = Registry::of(zone);
        for record in zone.records.iter().filter(|record| !is_apex(zone, record)) {
            let mut resource = describe(kinds, zone, record);
            let values = resource.links_out(Relation::PointsAt);
            let onward: BTreeSet<String> = values.filter_map(|value| answering(&names, &value.other)).collect();
            resource.link(Relation::Aliases, kinds.record, onward.iter().map(|name| called(name)));
            for voucher in registry.vouchers(record) {
                resource.link(Relation::Follows, kinds.record, [voucher.id(zone)]);
                resource.link_from(Relation::SpeaksFor, kinds.record, [voucher.id(zone)]);
            }
            if record.record_type == "NS"
                && let Some([child]) = delegated.get(&delegation(record)).map(Vec::as_slice)
            {
                resource.link(Relation::PointsAt, kinds.zone, [child]);
            }
            all.push(resource);
        }
    }
    all
}

/// The name among these whose records answer for a host: its own, or else the wildcard above it.
fn answering(names: &BTreeSet<String>, host: &str) -> Option<String> {
    names.get(host).or_else(|| names.get(&format!("*.{}", host.split_once('.')?.1))).cloned()
}

fn is_apex(zone: &Zone, record: &Record) -> bool {
    matches!(record.record_type.as_str(), "SOA" | "NS") && host(&record.name) == zone.name
}

type Delegation = (String, BTreeSet<String>);

fn delegation(record: &Record) -> Delegation {
    (host(&record.name), record.values.iter().map(|server| host(server)).collect())
}

/// The public zones that each name and set of servers leads to.
fn delegated(zones: &[Zone]) -> HashMap<Delegation, Vec<&str>> {
    let mut all: HashMap<_, Vec<&str>> = HashMap::new();
    for zone in zones.iter().filter(|zone| !zone.private) {
        for servers in zone.records.iter().filter(|record| record.record_type == "NS" && is_apex(zone, record)) {
            all.entry(delegation(servers)).or_default().push(&zone.id);
        }
    }
    all
}

/// The region in a balancer's host name.
fn region_of(host: &str) -> Option<&str> {
    let mut labels = host.trim_end_matches(".cn").strip_suffix(".amazonaws.com")?.rsplit('.');
    match (labels.next()?, labels.next()?, labels.next()?) {
        ("elb", region, _) | (region, "elb", _) => Some(region),
        _ => None,
    }
}

/// The host name of a balancer in another region that the record points at.
pub fn balancer_in_other_region(inventory: &Inventory, record: Idx) -> Option<&String> {
    let mut hosts = inventory[record].links_out(Relation::PointsAt).map(|link| &link.other);
    hosts.find(|host| region_of(host).is_some_and(|region| region != inventory.findings.region))
}

/// Whether a record's value is the host name of a balancer in this region that has been deleted.
pub fn is_dead_balancer(inventory: &Inventory, value: &Link) -> bool {
    region_of(&value.other) == Some(&inventory.findings.region) && inventory.shows_gone(value)
}

/// Whether kOps gives this host name to a load balancer of the cluster, whose name is a domain.
pub fn is_kops_endpoint(host: &str, cluster: &str) -> bool {
    ["api", "api.internal", "bastion"].iter().any(|start| host == format!("{start}.{cluster}"))
}

/// OpenShift's id is `NAME-xxxxx`, and its DNS records use `NAME`.
pub fn openshift_name(id: &str) -> Option<&str> {
    id.rsplit_once('-').filter(|(_, end)| end.len() == 5).map(|(name, _)| name)
}

pub fn is_openshift_endpoint(host: &str, name: &str) -> bool {
    ["api", "api-int", "*.apps"].iter().any(|start| host.starts_with(&format!("{start}.{name}.")))
}

pub fn leads_to_dead_balancers(inventory: &Inventory, record: &Resource) -> bool {
    let mut values = record.links_out(Relation::PointsAt).peekable();
    values.peek().is_some() && values.all(|value| is_dead_balancer(inventory, value))
}

/// The VPCs of the record's private zone.
pub fn visible_in(inventory: &Inventory, record: Idx) -> &[String] {
    match inventory.targets(record, Relation::ChildOf).next().map(|zone| &inventory[zone].detail) {
        Some(Detail::Zone { vpcs, .. }) => vpcs,
        _ => &[],
    }
}

fn describe(kinds: &Kinds, zone: &Zone, record: &Record) -> Resource {
    let mut resource = Resource::new(kinds.record, record.id(zone));
    resource.name = Some(host(&record.name));

    resource.link(Relation::ChildOf, kinds.zone, [&zone.id]);
    if let Some(owner) = record.external_dns_owner() {
        resource.weak_owner_names.extend([owner].into_iter().chain(owner.strip_prefix("kops-")).map(str::to_owned));
    }
    resource.weak_owner_names.extend(record.kops_cluster());
    if matches!(record.record_type.as_str(), "A" | "AAAA" | "CNAME") {
        resource.aliases.push(called(&host(&record.name)));
        let values =
            record.alias.iter().chain(&record.values).filter(|value| !KOPS_PLACEHOLDERS.contains(&value.as_str()));
        for value in values.map(|value| target(value)) {
            for kind in if value.parse::<IpAddr>().is_ok() { kinds.with_address } else { kinds.with_host_name } {
                resource.link(Relation::PointsAt, kind, [&value]);
            }
        }
    }
    resource.detail = Detail::Record(Rc::new(ZoneRecord { record: record.clone(), zone: zone.id.clone() }));
    resource
}

/// A zone's external-dns registry records, by the type prefix, name and set that each may speak for.
struct Registry<'a>(HashMap<(&'static str, String, &'a str), Vec<&'a Record>>);

impl<'a> Registry<'a> {
    fn of(zone: &'a Zone) -> Self {
        let (registry, others): (Vec<&Record>, Vec<&Record>) =
            zone.records.iter().partition(|record| record.external_dns_owner().is_some());
        let names: BTreeSet<String> = others.into_iter().map(|record| host(&record.name)).collect();
        let mut by_subject: HashMap<_, Vec<&Record>> = HashMap::new();
        for record in registry {
            let name = host(&record.name);
            // `--txt-prefix` is understood where it is whole labels, as in `_external-dns.cname-shop`.
            let starts = [0].into_iter().chain(name.match_indices('.').map(|(at, _)| at + 1));
            let typed = starts
                .flat_map(|start| {
                    ["a-", "aaaa-", "cname-"].map(|prefix| Some((prefix, name[start..].strip_prefix(prefix)?)))
                })
                .flatten();
            let readings = [("", name.as_str())].into_iter().chain(typed);
            if let Some((prefix, subject)) = readings.into_iter().find(|(_, subject)| names.contains(*subject)) {
                by_subject.entry((prefix, subject.to_owned(), record.set_id.as_str())).or_default().push(record);
            }
        }
        Self(by_subject)
    }

    /// The external-dns TXT records about this record, if they agree on its owner.
    fn vouchers(&self, record: &'a Record) -> Vec<&'a Record> {
        let prefixes: &[&str] = match (record.record_type.as_str(), &record.alias) {
            ("A", None) => &["", "a-"],
            ("A", Some(_)) => &["", "a-", "cname-"],
            ("AAAA", _) => &["", "aaaa-"],
            ("CNAME", _) => &["", "cname-"],
            _ => &[],
        };
        let of = |prefix: &&'static str| self.0.get(&(*prefix, host(&record.name), record.set_id.as_str()));
        let found: Vec<&Record> = prefixes.iter().filter_map(of).flatten().copied().collect();
        let agreed = found.windows(2).all(|pair| pair[0].external_dns_owner() == pair[1].external_dns_owner());
        if agreed { found } else { Vec::new() }
    }
}

/// Whether each of a record's values leads to something, and only to what passes the test.
pub fn points_only_at(case: Case, at: Idx, is_ours: impl Fn(Idx) -> bool) -> bool {
    case.inventory[at].links_out(Relation::PointsAt).all(|value| {
        let found = meant_by(case, at, &value.other, &is_ours);
        !found.is_empty() && found.into_iter().all(&is_ours)
    })
}

/// What one of a record's values leads to. It is looked up in several kinds: an address is an instance's, an
/// interface's or elastic.
pub fn meant_by(case: Case, at: Idx, value: &str, is_ours: impl Fn(Idx) -> bool) -> Vec<Idx> {
    let Case { inventory, target, .. } = case;
    let record = &inventory[at];
    let under_our_name =
        || target.names().iter().any(|name| format!(".{}.", record.api_name()).contains(&format!(".{name}.")));
    let visible_in = visible_in(inventory, at);
    // Any network may use a private address, so it counts only where the record can mean it.
    let is_private = value
        .parse::<Ipv4Addr>()
        .is_ok_and(|address| address.is_private() || matches!(address.octets(), [100, 64..128, ..]));
    let is_meant = |&other: &Idx| {
        let visible = inventory.vpc_of(other).is_some_and(|vpc| visible_in.iter().any(|seen| seen == vpc));
        !is_private || visible || (is_ours(other) && under_our_name())
    };
    let links = record.links_out(Relation::PointsAt).filter(|link| link.other == value);
    links.flat_map(|link| inventory.resolve(link)).copied().filter(is_meant).collect()
}
