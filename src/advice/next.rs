//! The commands that need nobody's decision. Each does all that the user's own command does, and more.

use std::collections::BTreeSet;

use super::forecast::Forecast;
use super::neighbours;
use crate::engine::run::Run;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::{Offer, Summary, Why};
use crate::model::relation::Relation;
use crate::model::target::{Reach, Scope, Target};
use crate::model::verdict::{Reason, Stay};
use crate::rules::clusters;
use crate::rules::guards::Guards;

/// The run itself, if it has work left. A saved plan's file is not known here.
pub fn own_command(run: &Run, why: Why) -> Option<Offer> {
    let (inventory, verdicts) = (&run.view().scan.inventory, &run.view().verdicts);
    let deletes: Vec<_> = verdicts.going().map(|at| inventory[at].clone()).collect();
    let has_data = verdicts.going().any(|at| verdicts.data.contains(&at));
    let offer = Offer { target: run.target().clone(), why, deletes, has_data };
    (!offer.deletes.is_empty() && run.target().bounds.is_none()).then_some(offer)
}

pub async fn wider_run(run: &Run, summary: &Summary, forecast: &mut Forecast) -> Option<Offer> {
    let (reach, verdicts) = (&run.target().reach, &run.view().verdicts);
    if let Some((reach, why)) = wider_reach(run, summary)
        && let Some(proposed) = forecast.plan_afresh(Target { reach, ..forecast.same_target() }).await
        && let Some(offer) = forecast.offer(&proposed, why)
    {
        return Some(offer);
    }
    let with_related = Reach { with_related: true, ..reach.clone() };
    let proposed = if !reach.also_named.is_empty() && !summary.related.is_empty() {
        // ROSA's name is lost with its workers, so the command has to give it. Another cluster may have that name.
        let names = [reach.names.clone(), reach.also_named.clone()].concat();
        let reach = Reach { names, also_named: Vec::new(), ..with_related };
        forecast.plan_afresh(Target { reach, ..forecast.same_target() }).await?
    } else if verdicts.related.iter().any(|it| it.goes_with_flag) {
        // This run's scans have already made the reads that `--with-related` requires.
        forecast.plan_on(run.view().scan.clone(), Target { reach: with_related, ..forecast.same_target() })?
    } else {
        return None;
    };
    let is_harmless = neighbours::taken_from_others(&proposed, &reach.names).next().is_none();
    if is_harmless { forecast.offer(&proposed, Why::Related) } else { None }
}

fn wider_reach(run: &Run, summary: &Summary) -> Option<(Reach, Why)> {
    let (reach, verdicts) = (&run.target().reach, &run.view().verdicts);
    match reach.scope {
        Scope::Cluster => {
            let second = second_name_by_cluster_api(run).or_else(|| rosa_id(summary))?;
            Some((Reach { names: [reach.names.clone(), vec![second]].concat(), ..reach.clone() }, Why::SecondName))
        }
        Scope::Resources if verdicts.is_blocked() && reach.given.iter().any(|(kind, _)| kind.role == Role::Vpc) => {
            Some((Reach::given(Scope::ResourcesWithPlumbing, reach.given.clone()), Why::VpcContents))
        }
        _ => None,
    }
}

fn second_name_by_cluster_api(run: &Run) -> Option<String> {
    let (reach, pairs) = (&run.target().reach, clusters::name_pairs(&run.view().scan.inventory));
    let pair = pairs.iter().find(|[first, second]| reach.is_named(first) != reach.is_named(second))?;
    pair.iter().find(|name| !reach.is_named(name)).map(|&name| name.to_owned())
}

/// The id of the ROSA cluster whose workers have the name that the user gave, if there is only one.
fn rosa_id(summary: &Summary) -> Option<String> {
    let workers = summary.items.iter().filter(|item| matches!(item.stay, Some(Stay::Block(Reason::StillRuns))));
    let ids: BTreeSet<&str> = workers.filter_map(|item| item.resource.tag(marks::ROSA_HOSTED_ID)).collect();
    ids.first().filter(|_| ids.len() == 1).map(|&id| id.to_owned())
}

/// `--controller-leftovers`, if that deletes something which holds this subnet or security group.
pub async fn controller_leftovers(run: &Run, held: Idx) -> Option<Offer> {
    let inventory = &run.view().scan.inventory;
    if !matches!(inventory[held].kind.role, Role::Subnet | Role::Group) {
        return None;
    }
    let mut forecast = Forecast::new(run.setup().clone(), &run.view().scan, run.target(), &Guards::default());
    let reach = Reach { scope: Scope::ControllerLeftovers, ..run.target().reach.clone() };
    let proposed = forecast.plan(Target { reach, ..forecast.same_target() }).await?;
    let offer = forecast.offer(&proposed, Why::ControllerLeftovers)?;
    inventory.sources(held, Relation::is_holding).any(|holder| forecast.is_gone(&inventory[holder].id)).then_some(offer)
}
