//! What has a job's tag and belongs to no cluster, as when the job died after making only its network.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::candidates::Candidate;
use super::decisions::resource_command;
use super::forecast::Forecast;
use crate::engine::discovery::Scan;
use crate::engine::run::Setup;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::{Item, Outcome, Summary, Why};
use crate::model::relation::Relation;
use crate::model::resource::State;
use crate::model::target::{DataPolicy, Target};
use crate::model::verdict::{Evidence, Reason, Stay};
use crate::rules::clusters::Cluster;
use crate::rules::guards::Guards;
use crate::rules::laws::unknown;

/// `scan` has searched for the `--also-tagged` of `target`. `clusters` are all those of the region.
pub async fn unowned(setup: Setup, scan: &Scan, target: &Target, clusters: &[Cluster], guards: &Guards) -> Summary {
    let (inventory, reach) = (&scan.inventory, &target.reach);
    let owned: BTreeSet<&String> = clusters.iter().flat_map(|cluster| &cluster.members).map(|it| &it.id).collect();
    let is_unowned = |&at: &Idx| {
        let resource = &inventory[at];
        let is_kept = marks::is_kept(resource) || (resource.data.is_some() && target.data == Some(DataPolicy::Keep));
        reach.has_all_tags(&resource.tags)
            && inventory.marks(at).iter().all(|mark| mark.shared)
            && !(owned.contains(&resource.id) || is_kept || inventory.belongs_elsewhere(at))
            && !(resource.built_in || resource.untouchable.is_some() || resource.state == State::Deleting)
    };
    let found: BTreeSet<Idx> = inventory.all().filter(is_unowned).collect();
    let goes_with_another = |at: Idx| {
        let is_plumbing = inventory[at].kind.is_plumbing() && inventory[at].kind.role != Role::Balancing;
        let mut containers = inventory.targets(at, |it: Relation| it.takes_along() || it.is_in_stack());
        containers.any(|it| found.contains(&it))
            || (is_plumbing && inventory.vpc_around(at).is_some_and(|it| found.contains(&it)))
    };
    let candidate = |at: &Idx| Candidate { is_named: true, ..Candidate::new(&inventory[*at], Why::Tagged) };
    let candidates: Vec<Candidate> = found.iter().filter(|&&at| !goes_with_another(at)).map(candidate).collect();
    let (mut forecast, mut summary) = (Forecast::new(setup, scan, target, guards), Summary::default());
    for row in [Why::Tagged, Why::OtherData] {
        let of_row = candidates.iter().filter(|it| it.row == row).cloned().collect();
        summary.decisions.extend(resource_command(&mut forecast, row, of_row, &[]).await);
    }
    let item = |&at: &Idx| Item {
        stay: Some(Stay::Block(Reason::OwnedByNoCluster)),
        ..Item::new(Rc::clone(&inventory[at]), Some(Evidence::AlsoTagged(reach.also_tagged.clone())), Outcome::Blocked)
    };
    summary.items = found.iter().map(item).collect();
    summary.and(unknown::search_errors(inventory))
}
