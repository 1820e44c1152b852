use super::*;
use crate::model::detail::Detail;
use crate::model::dns::{Record, Zone};
use crate::rules::dns;
use crate::simulation::builder::Fate;

const REGISTRY: &str = r#""heritage=external-dns,external-dns/owner=x""#;

/// The fate of each record, given as its name, type and values, in a zone that is not the cluster's.
fn fates_of<const N: usize>(mut b: Builder, vpcs: &[&str], records: [(&str, &str, &str); N]) -> [&'static str; N] {
    let record = |(name, record_type, values): (&str, &str, &str)| Record {
        name: format!("{name}.example.com."),
        record_type: record_type.to_owned(),
        values: values.split(' ').map(str::to_owned).collect(),
        ..Record::default()
    };
    let zone = Zone {
        id: "Z1".to_owned(),
        name: "example.com".to_owned(),
        private: !vpcs.is_empty(),
        records: records.map(record).into(),
    };
    let detail = Detail::Zone { is_private: zone.private, vpcs: vpcs.iter().map(|&vpc| vpc.to_owned()).collect() };
    b.things.insert(zone.id.clone(), (Resource { detail, ..Resource::new(&ZONE, &zone.id) }, Fate::Stays));
    let resources = dns::resources(&DNS, &[zone]);
    b.things.extend(resources.iter().map(|record| (record.id.clone(), (record.clone(), Fate::Stays))));
    fates(&b, std::array::from_fn(|at| &resources[at].id))
}

/// Our node at 10.0.0.5 and 198.51.100.5, and our balancer. Returns their VPC too.
fn account() -> (Builder, String) {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (node, (balancer, _)) = (b.instance(&subnet, &[], OWNED), b.balancer(&[&subnet], &[], OWNED));
    b.edit(&node).aliases = vec!["10.0.0.5".to_owned(), "198.51.100.5".to_owned()];
    b.edit(&balancer).aliases = vec!["ours.elb.amazonaws.com".to_owned()];
    (b, vpc)
}

#[test]
fn a_record_goes_only_if_every_value_leads_to_ours() {
    let records = [
        ("a", "CNAME", "OURS.elb.amazonaws.com."),
        ("b", "A", "198.51.100.5"),
        ("c", "A", "198.51.100.5 198.51.100.6"),
        ("api.x", "A", "198.51.100.6"),
    ];
    assert_eq!(fates_of(account().0, &[], records), ["goes", "goes", "foreign", "foreign"]);
}

#[test]
fn a_private_address_counts_only_where_it_can_mean_ours() {
    let records = [("db", "A", "10.0.0.5"), ("etcd.x", "A", "10.0.0.5")];
    assert_eq!(fates_of(account().0, &[], records), ["foreign", "goes"]);
    let (b, vpc) = account();
    assert_eq!(fates_of(b, &[&vpc], records), ["goes", "goes"]);
}

#[test]
fn a_registry_record_speaks_for_its_own_record_alone() {
    let records = [
        ("cname-app", "TXT", REGISTRY),
        ("app", "CNAME", "gone.elb.amazonaws.com"),
        ("app", "MX", "mail"),
        ("other", "CNAME", "gone.elb.amazonaws.com"),
    ];
    assert_eq!(fates_of(account().0, &[], records), ["goes", "goes", "foreign", "foreign"]);
}

#[test]
fn the_placeholder_of_kops_counts_only_under_its_own_names() {
    let target = Target::cluster(vec!["x.example.com".to_owned()]);
    let record = |name: &str| Record {
        name: format!("{name}.x.example.com."),
        record_type: "A".to_owned(),
        values: vec!["203.0.113.123".to_owned()],
        ..Record::default()
    };
    let zone = Zone { records: ["api.internal", "www"].map(record).into(), ..Zone::default() };
    let resources = dns::resources(&DNS, &[zone]);
    let ids = [&resources[0].id, &resources[1].id];
    let things = resources.iter().map(|record| (record.id.clone(), (record.clone(), Fate::Stays))).collect();
    assert_eq!(fates_in(&Builder { things, ..Builder::default() }.inventory(), &target, ids), ["goes", "foreign"]);
}
