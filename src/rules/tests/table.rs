//! Each row of the table of rules, with an account in which that row alone makes a resource stay.

use super::*;
use crate::model::consent::Bounds;
use crate::model::detail::{Detail, Hindrance};
use crate::model::exclusions::Exclusions;
use crate::model::resource::{Data, Protection, State};
use crate::model::target::DataPolicy;
use crate::model::verdict::GivenUp;
use crate::rules::laws::table::{RULES, Reads, Rule, Spares};
use crate::rules::ownership::{self, latecomers};

struct Example {
    b: Builder,
    target: Target,
    memory: Memory,
    subnet: String,
    vpc: String,
}

/// Sets up the row's case, and returns the resource that it is about.
fn example_of(rule: &str, Example { b, target, memory, subnet, vpc }: &mut Example) -> String {
    let queue = b.add(&QUEUE, None, OWNED);
    match rule {
        "kept cluster" => drop(b.add(&VOLUME, None, &[OWNED[0], (marks::KEEP, marks::WHOLE_CLUSTER)])),
        "spared during a sweep" => {
            b.add(&VOLUME, None, &[OWNED[0], (marks::EXPIRES, "2026-06-02")]);
            target.exclusions = Some(Exclusions { tags: Vec::new(), expired_at: now(), may_be_reused: false });
        }
        "leftovers in use" => {
            let group = b.group(vpc, OWNED);
            let server = b.instance(subnet, &[&group], &[]);
            b.edit(&server).state = State::Running;
            target.exclusions = Some(Exclusions { tags: Vec::new(), expired_at: now(), may_be_reused: true });
        }
        "newer cluster" => {
            b.group(vpc, OWNED);
            let node = b.instance(subnet, &[], OWNED);
            b.edit(&node).created = hours_ago(1);
            b.edit(&queue).created = hours_ago(9);
            memory.consent = Some(latecomers::first(hours_ago(2).unwrap()));
        }
        "control plane stays" => {
            let plane = b.add(&CONTROL_PLANE, None, OWNED);
            b.edit(&plane).protection = Protection::On;
        }
        "shared, contested, too new or untouchable" => b.tag(&queue, ANOTHER_CLUSTERS[0].0, "owned"),
        "keep tag" => b.tag(&queue, "Teardown:Keep", "True"),
        "KMS key of a snapshot" => {
            b.edit(&queue).data = Some(Data::Live);
            memory.keys_of_snapshots.insert(queue.clone());
        }
        "default of a VPC" => b.edit(&queue).built_in = true,
        "part of a kept cluster" => {
            b.add(&VOLUME, None, &[OWNED[0], (marks::KEEP, marks::WHOLE_CLUSTER)]);
            *target = named(&QUEUE, &queue);
        }
        "inside a kept VPC" => {
            b.tag(vpc, marks::KEEP, "yes");
            *target = given(Scope::Vpc, &VPC, vpc);
            return b.instance(subnet, &[], &[]);
        }
        "serves what is kept" => {
            b.tag(vpc, marks::KEEP, "yes");
            return b.add(&GATEWAY, Some(vpc), OWNED);
        }
        "record that leads elsewhere" => {
            let zone = b.add(&ZONE, None, OWNED);
            let record = b.record(&zone, "shop.example", "CNAME", "b.elb.abroad.amazonaws.com");
            b.edit(&record).link(Relation::PointsAt, &BALANCER, ["b.elb.abroad.amazonaws.com"]);
            return record;
        }
        "untagged part of another's stack or cluster" | "named after another cluster" => {
            target.reach.also_tagged.insert("env".to_owned(), "ci".to_owned());
            let (role, stack) = (b.add(&ROLE, None, &[("env", "ci")]), b.add(&STACK, None, ANOTHER_CLUSTERS));
            match rule {
                "untagged part of another's stack or cluster" => b.tag(&role, marks::STACK, &stack),
                _ => b.edit(&role).name = Some("y-node".to_owned()),
            }
            return role;
        }
        "serves someone else" => {
            let (gateway, server) = (b.add(&GATEWAY, Some(vpc), OWNED), b.instance(subnet, &[], &[]));
            b.edit(&server).state = State::Running;
            b.table(vpc, &[subnet], &gateway, &[]);
            return gateway;
        }
        "data" => (b.edit(&queue).data, target.data) = (Some(Data::Live), Some(DataPolicy::Keep)),
        "copy by Velero" => b.tag(&queue, marks::VELERO, "nightly"),
        "bucket of another cluster too" => {
            b.instance(subnet, &[], ANOTHER_CLUSTERS);
            b.edit(&queue).detail = Detail::Bucket { folders: vec!["node/y-md-0".to_owned()], domains: Vec::new() };
        }
        "protection" => b.edit(&queue).protection = Protection::On,
        "has a setting that a person must undo" => b.edit(&queue).hindrance = Some(Hindrance::Dnssec),
        "refused for good, or keeps coming back" => drop(memory.given_up.insert(queue.clone(), GivenUp::Remade)),
        "skipped kind" => drop(target.skipped.insert(QUEUE.name)),
        "cannot be deleted" => b.edit(&queue).managed_by = Some(crate::model::resource::Manager::called("a service")),
        "in a stack that is guarded or would break" => {
            let stack = b.add(&STACK, None, KEPT);
            b.relation(&queue, Relation::RetainedBy, &stack);
        }
        "same name elsewhere" => {
            b.group(vpc, OWNED);
            network(b, OWNED);
            target.vpcs.insert(vpc.clone());
        }
        "outside the saved plan" => target.bounds = Some(Bounds::default()),
        "in use by someone else" => {
            let group = b.group(vpc, OWNED);
            b.instance(subnet, &[&group], &[]);
            return group;
        }
        "untagged node" => {
            let node = b.instance(subnet, &[], &[("Name", "x-master-0")]);
            b.edit(&node).state = State::Running;
            return node;
        }
        "evidence for other resources is unread" => return b.add(&TEMPLATE, None, OWNED),
        _ => panic!("the rule {rule:?} needs an example here"),
    }
    queue
}

fn applies(rule: &Rule, case: Case, id: &str) -> bool {
    let (claims, at) = (ownership::claim(case), case.inventory.find(id).unwrap());
    let judge = case.with(&claims);
    match rule.spares {
        Spares::Everything(stop) => stop(judge).is_some(),
        Spares::NotOurs(spares) | Spares::KeepsOrBlocks(spares) => spares(judge, at).is_some(),
        Spares::Keeps(spares) | Spares::Blocks(spares) => spares(judge, at).is_some(),
        Spares::Held(holds) => holds(judge).iter().any(|hold| hold.held == at),
        Spares::Unclaimed(machines) => machines(judge).contains(&at),
        Spares::OnlyWhileUnread => rule.reads.iter().any(|reads| match reads {
            Reads::ForItself(reads) => reads(judge, at).iter().any(|it| case.inventory.findings.reads.has_failed(it)),
            _ => false,
        }),
    }
}

#[test]
fn each_rule_spares_its_example_and_leaves_a_plain_cluster_alone() {
    for rule in RULES {
        let mut b = Builder::default();
        let (subnet, vpc) = network(&mut b, &[]);
        let plain = b.add(&ADDRESS, None, OWNED);
        let (inventory, target, memory) = (b.inventory(), cluster(), Memory::default());
        assert!(
            !applies(rule, Case { inventory: &inventory, target: &target, memory: &memory }, &plain),
            "{}",
            rule.name
        );

        let mut example = Example { b, target, memory, subnet, vpc };
        let id = example_of(rule.name, &mut example);
        let inventory = match rule.spares {
            Spares::OnlyWhileUnread => failing(&example.b, Read::Links(&TEMPLATE, id.clone())),
            _ => example.b.inventory(),
        };
        let case = Case { inventory: &inventory, target: &example.target, memory: &example.memory };
        assert!(applies(rule, case, &id), "{}", rule.name);
        assert!(["kept", "blocked"].contains(&fates_of(case, [&id])[0]), "{}", rule.name);
    }
}

#[test]
fn the_manual_lists_the_same_rules_in_the_same_order() {
    let manual = include_str!("../../../docs/safety.md");
    let section = manual.split("\n## ").find(|section| section.starts_with("Why a resource stays")).unwrap();
    let rows = section.lines().filter_map(|line| line.strip_prefix("| ")?.split(" |").next()).skip(1);
    assert_eq!(rows.collect::<Vec<_>>(), RULES.iter().map(|rule| rule.name).collect::<Vec<_>>());
}
