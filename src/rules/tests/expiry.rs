use std::time::Duration;

use globset::Glob;

use super::*;
use crate::rules::clusters;
use crate::rules::expiry::{Doubt, Expiry, Policy, Reprieve, Ruling};

fn policy() -> Policy {
    Policy {
        grace: Duration::ZERO,
        owner_keys: Vec::new(),
        older_than: Duration::from_secs(6 * 3600),
        tags: Vec::new(),
        matching: Vec::new(),
        excluded: Vec::new(),
        excluded_tags: Vec::new(),
        max_live: 25,
    }
}

fn rule(b: &Builder, policy: &Policy) -> Ruling {
    let inventory = b.inventory();
    policy.rule(&inventory, &clusters::all(&inventory)[0], now())
}

/// Returns the builder, with the cluster's VPC and a volume of it.
fn live(hours: i64) -> (Builder, String, String) {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, OWNED);
    let (node, leftover) = (b.instance(&subnet, &[], OWNED), b.add(&VOLUME, None, OWNED));
    b.edit(&node).created = hours_ago(hours);
    (b, vpc, leftover)
}

#[test]
fn a_cluster_expires_at_the_age_given() {
    assert!(matches!(rule(&live(6).0, &policy()), Ruling::Expired(Expiry::Age(_))));
    assert!(matches!(rule(&live(5).0, &policy()), Ruling::Spared(Reprieve::Young(_))));
    assert!(matches!(rule(&live(-1).0, &policy()), Ruling::Spared(Reprieve::Young(_))));
}

#[test]
fn a_keep_tag_or_an_exclusion_on_any_member_spares_all() {
    let (mut b, _, leftover) = live(9);
    b.tag(&leftover, "hold", "yes");
    assert!(matches!(
        rule(&b, &Policy { excluded_tags: vec![("hold".to_owned(), None)], ..policy() }),
        Ruling::NotSelected
    ));
    assert!(matches!(
        rule(&b, &Policy { matching: vec![Glob::new("y*").unwrap().compile_matcher()], ..policy() }),
        Ruling::NotSelected
    ));
    b.tag(&leftover, marks::KEEP, "yes");
    assert!(matches!(rule(&b, &policy()), Ruling::Spared(Reprieve::Kept(_))));
}

#[test]
fn the_latest_expiry_counts_and_a_strays_alone_does_not() {
    let (mut b, vpc, leftover) = live(1);
    b.tag(&leftover, marks::EXPIRES, "2020-01-01");
    assert!(matches!(rule(&b, &policy()), Ruling::Spared(Reprieve::Young(_))));
    b.tag(&vpc, marks::EXPIRES, "2026-05-31");
    assert!(matches!(rule(&b, &policy()), Ruling::Expired(Expiry::Tag(_))));
    b.tag(&leftover, marks::EXPIRES, "2026-06-01");
    assert!(matches!(rule(&b, &policy()), Ruling::Spared(Reprieve::Until(_))));
    b.tag(&leftover, marks::EXPIRES, "01/06/2026");
    assert!(matches!(rule(&b, &policy()), Ruling::Doubtful(Doubt::BadExpiry(_))));
}

#[test]
fn undated_leftovers_are_stamped_and_age_from_the_stamp() {
    let mut b = Builder::default();
    let (_, vpc) = network(&mut b, OWNED);
    let Ruling::Undated(tags) = rule(&b, &policy()) else { panic!("not undated") };
    assert_eq!(tags.iter().map(|tag| &tag.subject().id).collect::<Vec<_>>(), [&vpc]);
    b.tag(&vpc, marks::FIRST_SEEN, &marks::time(hours_ago(7).unwrap()));
    assert!(matches!(rule(&b, &policy()), Ruling::Expired(_)));
}
