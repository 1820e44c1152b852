//! The wording of a plan and of a result, for runs in the simulation.

use std::time::Duration;

use super::page::Layout;
use super::text;
use crate::model::marks;
use crate::model::outcome::{Place, Summary};
use crate::model::resource::Data;
use crate::model::target::Target;
use crate::runtime::identity;
use crate::simulation::builder::{Builder, Pairs};
use crate::simulation::kinds::VOLUME;
use crate::simulation::world::{Weather, World};

const OWNED: Pairs = &[("kubernetes.io/cluster/x", "owned")];
const PIPE: Layout = Layout { verbose: false, width: None };

fn place() -> Place {
    Place {
        command: "cluster",
        subject: "cluster x".to_owned(),
        cluster: Some("x".to_owned()),
        account: Some("123456789012".to_owned()),
        region: Some("us-west-2".to_owned()),
        access: Vec::new(),
        max_age: None,
    }
}

/// Runs against a VPC and a subnet of cluster x, and what `add` makes, given that subnet.
async fn run(is_dry: bool, add: impl FnOnce(&mut Builder, &str)) -> Summary {
    let mut builder = Builder::default();
    let vpc = builder.vpc(OWNED);
    let subnet = builder.subnet(&vpc, OWNED);
    add(&mut builder, &subnet);
    let (world, target) = (World::new(builder, Weather::default(), 1), Target::cluster(vec!["x".to_owned()]));
    crate::simulation::run(&world, &target, is_dry, Duration::from_secs(3600)).await
}

fn result(summary: &Summary) -> String {
    text::result(&place(), summary, None, Duration::from_secs(75), PIPE)
}

/// `expected` begins with a line break, so that it stands in the source as on a screen.
#[track_caller]
fn assert_reads(text: &str, expected: &str) {
    let text = format!("\n{}", console::strip_ansi_codes(text)).replace(identity::run_id(), "ID");
    assert!(text == expected, "expected:{expected}\nfound:{text}");
}

#[tokio::test(start_paused = true)]
async fn a_plan_puts_the_data_first_and_offers_each_choice() {
    let summary = run(true, |builder, _| {
        let volume = builder.add(&VOLUME, None, OWNED);
        builder.edit(&volume).data = Some(Data::Live);
    });
    assert_reads(
        &text::plan(&place(), &summary.await, text::Occasion::Plan, PIPE),
        "
Cluster x in account 123456789012, region us-west-2
  It is not live, and of unknown age.
  The run deletes 4 resources.
  It deletes no data.
  Without --data, the run exits 3 and leaves data: 1 volume.

Data that stays until you decide
  volume vol-00005: holds data
  Decide whether this data can go.
  To keep it:
    teardown cluster x --data keep --region us-west-2
  To save each volume to a snapshot and then delete it:
    teardown cluster x --snapshot-volumes --region us-west-2

To delete
  subnet subnet-00004: tag kubernetes.io/cluster/x=owned
  vpc vpc-00001: tag kubernetes.io/cluster/x=owned
  Plus 2 parts deleted with these. -v lists every id with its evidence.

Next
  Carry out this plan first. The command deletes 4 resources.
    teardown cluster x --region us-west-2

Decisions
  The cluster's data cannot be brought back once it is deleted. The command deletes 1 volume.
    teardown cluster x --data delete --region us-west-2
",
    );
}

#[tokio::test(start_paused = true)]
async fn a_blocked_run_names_the_holder_and_what_it_holds() {
    let summary = run(false, |builder, subnet| drop(builder.managed_interface(subnet, &[], None, false)));
    assert_reads(
        &result(&summary.await),
        "
Cannot be deleted
  network-interface eni-00005: belongs to a service
    subnet subnet-00004: held by network-interface eni-00005
      vpc vpc-00001: held by subnet subnet-00004
        route-table rtb-00003: stays with vpc vpc-00001
        security-group sg-00002: stays with vpc vpc-00001
  Decide whether a service can go. Only that service can remove this.

0 deleted, 4 left, in 1m 15s. Run id: ID.
Incomplete: cluster x still has resources in account 123456789012, region us-west-2.
",
    );
}

#[tokio::test(start_paused = true)]
async fn a_success_says_what_is_kept_and_ends_with_the_verdict() {
    let summary = run(false, |builder, _| drop(builder.add(&VOLUME, None, &[OWNED[0], (marks::KEEP, "true")])));
    assert_reads(
        &result(&summary.await),
        "
Kept
  volume vol-00005: tagged teardown:keep

4 deleted, 1 kept, 0 left, in 1m 15s. Run id: ID.
Verified: cluster x is gone from account 123456789012, region us-west-2, except for what is kept.
",
    );
}
