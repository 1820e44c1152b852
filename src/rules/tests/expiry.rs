use std::time::Duration;

use globset::Glob;

use super::*;
use crate::model::approval::Approval;
use crate::model::exclusions::Exclusions;
use crate::model::inventory::Namesake;
use crate::model::resource::State;
use crate::rules::clusters;
use crate::rules::expiry::{self, Doubt, Expiry, Policy, Reprieve, Ruling};

fn policy() -> Policy {
    Policy {
        max_age: None,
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

#[test]
fn an_excluded_tag_with_a_value_spares_only_for_that_value() {
    let (b, _, leftover) = live(9);
    let policy = Policy { excluded_tags: vec![("env".to_owned(), Some("prod".to_owned()))], ..policy() };
    assert!(matches!(rule(&tagged(&b, &leftover, &[("env", "prod")]), &policy), Ruling::NotSelected));
    assert!(matches!(rule(&tagged(&b, &leftover, &[("env", "ci")]), &policy), Ruling::Expired(_)));
}

#[test]
fn a_cluster_whose_node_groups_cannot_be_listed_is_spared() {
    let (mut b, vpc, _) = live(9);
    let [ours, theirs] = [OWNED, &[]].map(|tags| b.add(&CONTROL_PLANE, Some(&vpc), tags));
    b.edit(&ours).created = hours_ago(9);
    let is_doubtful = |plane| {
        let inventory = failing(&b, Read::Children(&NODE_GROUP, plane));
        matches!(policy().rule(&inventory, &clusters::all(&inventory)[0], now()), Ruling::Doubtful(_))
    };
    assert_eq!([ours, theirs].map(is_doubtful), [true, false]);
}

#[test]
fn a_ci_run_and_a_handover_are_read_from_the_tags() {
    let (b, vpc, _) = live(1);
    let with_tags = |tags: Pairs| clusters::all(&tagged(&b, &vpc, tags).inventory()).remove(0);
    assert_eq!(expiry::ci_runs(&with_tags(&[("GitHubRunId", "7")])).len(), 1);
    assert_eq!(expiry::ci_runs(&with_tags(&[("GitHubRepository", ""), ("GitHubRunId", "")])).len(), 0);
    let is_handed_over = |date| expiry::is_handed_over(&with_tags(&[(marks::EXPIRES, date)]), now());
    assert_eq!(["2026-05-31", "2026-06-02"].map(is_handed_over), [true, false]);
}

#[test]
fn leftovers_are_spared_for_a_cluster_that_is_alive_or_kept_in_another_region() {
    let cluster = clusters::all(&one(&BUCKET, |_| {}).0.inventory()).remove(0);
    let spares = |(name, is_alive, is_kept): (&str, bool, bool)| {
        let found = Namesake { cluster: name.to_owned(), region: "far".to_owned(), is_alive, is_kept };
        expiry::by_other_regions(&cluster, &Ok(vec![found])).is_some()
    };
    let found = [("x", true, false), ("x", false, true), ("x", false, false), ("y", true, true)];
    assert_eq!(found.map(spares), [true, true, false, false]);
    assert!(expiry::by_other_regions(&cluster, &Err(Failure::fatal("search", "Denied", ""))).is_some());
}

#[test]
fn leftovers_are_spared_while_someone_else_s_machine_depends_on_them() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let gateway = b.add(&GATEWAY, Some(&vpc), OWNED);
    let host = b.in_subnets(&INSTANCE, &[&subnet], &[], &[]);
    b.edit(&host).state = State::Running;
    let queue = b.add(&QUEUE, None, OWNED);
    let exclusions = Exclusions { tags: Vec::new(), expired_at: now(), may_be_reused: true };
    let sweep = Target { exclusions: Some(exclusions), ..cluster() };
    let has_dependent = |b: &Builder| fate(b, &sweep, &queue) == "blocked";
    assert!(!has_dependent(&b));
    let mut balanced = b.clone();
    let targets = balanced.add(&TARGETS, Some(&vpc), OWNED);
    balanced.edit(&targets).link(Relation::SendsTo, &INSTANCE, [&host]);
    assert!(has_dependent(&balanced));
    b.table(&vpc, &[&subnet], &gateway, &[]);
    assert!(has_dependent(&b));
    assert!(!has_dependent(&changed(&b, &host, |it| it.state = State::Idle)));
    assert!(!has_dependent(&tagged(&b, &host, OWNED)));
}

#[test]
fn a_sweep_finishes_what_it_began_unless_something_newer_has_that_name() {
    let approval =
        Approval { at: hours_ago(3).unwrap(), tags: Vec::new(), sweep: Some((policy().older_than, Duration::ZERO)) };
    let (record, mut b) = (approval.tag_value(), Builder::default());
    let vpc = b.vpc(&[OWNED[0], (marks::APPROVED, &record)]);
    let is_begun = |b: &Builder| matches!(rule(b, &policy()), Ruling::Expired(Expiry::Begun(_)));
    assert!(is_begun(&b));
    let expiring = |hours| tagged(&b, &vpc, &[(marks::EXPIRES, &marks::time(hours_ago(hours).unwrap()))]);
    assert_eq!([4, 2].map(|hours| is_begun(&expiring(hours))), [true, false]);

    b.edit(&vpc).tags.clear();
    b.group(&vpc, &[OWNED[0], (marks::APPROVED, &record)]);
    let group = b.group(&vpc, OWNED);
    assert_eq!([&b, &tagged(&b, &group, &[(marks::APPROVED, &record)])].map(is_begun), [false, true]);
}
