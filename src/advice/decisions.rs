//! The commands that a person must choose: one for each flag that decides, and one for each row of candidates.

use std::collections::BTreeSet;

use super::candidates::{self, Candidate, is_workload};
use super::forecast::Forecast;
use super::neighbours;
use crate::engine::run::Run;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::{Offer, Summary, Why};
use crate::model::relation::Relation;
use crate::model::resource::Data;
use crate::model::target::{DataPolicy, Reach, Scope, Target};
use crate::model::verdict::Reason;
use crate::rules::ownership::Basis;
use crate::rules::signs;

/// Users mostly come before what they use. A row that a later one frees gets another turn.
const ROWS: [Why; 5] = [Why::InTheWay, Why::OnlyNamed, Why::Used, Why::Shared, Why::OtherData];

pub async fn all(run: &Run, summary: &Summary, forecast: &mut Forecast) -> Vec<Offer> {
    let reach = &run.target().reach;
    let mut offers = by_flags(run, forecast).await;
    offers.extend(by_revoking_rules(run, forecast).await);
    let inventory = &run.view().scan.inventory;
    let needs_other_regions = summary.related.iter().any(|it| candidates::is_named_for_any_region(inventory, it));
    let elsewhere = if needs_other_regions { neighbours::alive_elsewhere(run, summary).await } else { None };
    let candidates = candidates::all(inventory, reach, summary, elsewhere.as_ref());
    let names = familiar_names(run);
    offers.extend(by_rows(forecast, &candidates, &names).await);
    let may_be_freed = run.view().verdicts.is_blocked() || summary.related.iter().any(|it| it.goes_with_flag);
    if !offers.is_empty()
        && may_be_freed
        && let Some(again) = own_command_again(run, summary, forecast).await
    {
        offers.push(again);
        // What was left of the cluster may have been the last user of a network.
        offers.extend(by_rows(forecast, &candidates, &names).await);
    }
    offers
}

/// The clusters whose resources the user has asked for, by a name or by an id.
fn familiar_names(run: &Run) -> Vec<String> {
    let (inventory, reach) = (&run.view().scan.inventory, &run.target().reach);
    let given = reach.given.iter().flat_map(|(kind, id)| inventory.named(kind, id));
    let marked = given.flat_map(|&at| inventory.marks(at)).map(|mark| mark.cluster.clone());
    reach.names.iter().cloned().chain(marked).collect()
}

fn stays_for(run: &Run, test: impl Fn(&Reason) -> bool) -> bool {
    run.view().verdicts.stays().values().any(|staying| test(staying.stay.reason()))
}

fn is_protected(run: &Run) -> bool {
    stays_for(run, |reason| matches!(reason, Reason::Protected))
}

/// `--disable-protection`, `--data delete` and `--data purge`.
async fn by_flags(run: &Run, forecast: &mut Forecast) -> Vec<Offer> {
    let (mut offers, mut unprotected) = (Vec::new(), None);
    if is_protected(run) {
        unprotected = forecast.plan(Target { disable_protection: true, ..forecast.same_target() }).await;
        offers.extend(unprotected.iter().filter_map(|proposed| forecast.offer(proposed, Why::Protected)));
    }
    // A protected control plane hides every other reason.
    let latest = unprotected.as_ref().unwrap_or(run);
    for (policy, why) in [(DataPolicy::Delete, Why::Data), (DataPolicy::Purge, Why::Backups)] {
        let decides = |data: Data| (data == Data::Backup) == (policy == DataPolicy::Purge);
        if !stays_for(latest, |reason| matches!(reason, Reason::Undecided(data) if decides(*data))) {
            continue;
        }
        let target = Target { data: Some(policy), ..forecast.same_target() };
        let mut proposed = forecast.plan(target.clone()).await;
        if proposed.as_ref().is_some_and(is_protected) {
            proposed = forecast.plan(Target { disable_protection: true, ..target }).await;
        }
        offers.extend(proposed.and_then(|proposed| forecast.offer(&proposed, why)));
    }
    offers
}

/// `resource` revokes nobody's rule, and `security-group` does.
async fn by_revoking_rules(run: &Run, forecast: &mut Forecast) -> Option<Offer> {
    let reach = &run.target().reach;
    let is_rule = |reason: &Reason| matches!(reason, Reason::Holder(holder) if holder.rule_naming.is_some());
    if !matches!(reach.given[..], [(kind, _)] if kind.role == Role::Group && reach.scope.is_exact())
        || !stays_for(run, is_rule)
    {
        return None;
    }
    let proposed = forecast.plan(forecast.target_for(Reach::given(Scope::SecurityGroup, reach.given.clone()))).await?;
    let is_only_the_group = proposed.view().verdicts.going().count() == 1;
    if is_only_the_group { forecast.offer(&proposed, Why::Rules) } else { None }
}

async fn own_command_again(run: &Run, summary: &Summary, forecast: &mut Forecast) -> Option<Offer> {
    let mut target = forecast.same_target();
    target.reach.with_related |= summary.related.iter().any(|it| {
        let is_named = it.naming.as_ref().is_some_and(|naming| naming.is_deliberate());
        is_named && it.connection.is_some() && !it.is_lent && !forecast.is_gone(&it.resource.id)
    });
    let proposed = forecast.plan(target).await?;
    let is_harmless = neighbours::taken_from_others(&proposed, &run.target().reach.names).next().is_none();
    if is_harmless || !run.target().scope().is_by_name() { forecast.offer(&proposed, Why::Again) } else { None }
}

async fn by_rows(forecast: &mut Forecast, candidates: &[Candidate], names: &[String]) -> Vec<Offer> {
    let mut offers = Vec::new();
    loop {
        let before = offers.len();
        for row in ROWS {
            let of_row = candidates.iter().filter(|it| it.row == row).cloned().collect();
            offers.extend(resource_command(forecast, row, of_row, names).await);
        }
        if offers.len() == before {
            return offers;
        }
    }
}

/// The one `resource` command for as many of the candidates as it can delete without leaving anything half done.
pub async fn resource_command(
    forecast: &mut Forecast,
    why: Why,
    mut candidates: Vec<Candidate>,
    names: &[String],
) -> Option<Offer> {
    loop {
        let ids: BTreeSet<String> = candidates.iter().map(|it| it.resource.id.clone()).collect();
        let is_free = |it: &Candidate| {
            it.other_user
                .as_ref()
                .is_none_or(|user| forecast.is_gone(user) || (ids.contains(user) && *user != it.resource.id))
        };
        candidates.retain(|it| !forecast.is_gone(&it.resource.id) && is_free(it) && forecast.may_take(&it.resource));
        if candidates.is_empty() {
            return None;
        } else if candidates.len() < ids.len() {
            continue;
        }
        let proposed = forecast.plan(target_of(forecast, why, &candidates)).await?;
        let unfit = unfit(&proposed, &candidates, names, forecast);
        if unfit.is_empty() {
            return forecast.offer(&proposed, why);
        }
        candidates.retain(|it| !unfit.contains(&it.resource.id));
        if candidates.len() == ids.len() {
            return None;
        }
    }
}

fn target_of(forecast: &Forecast, why: Why, candidates: &[Candidate]) -> Target {
    let has = |role: Role| candidates.iter().any(|it| it.resource.kind.role == role);
    // A stack's VPC may hold groups and route tables that are not its members.
    let scope = if has(Role::Vpc) || has(Role::Stack) { Scope::ResourcesWithPlumbing } else { Scope::Resources };
    let given = candidates.iter().map(|it| (it.resource.kind, it.resource.id.clone())).collect();
    let mut target = forecast.target_for(Reach::given(scope, given));
    if why == Why::OtherData && has(Role::Stack) {
        target.data.get_or_insert(DataPolicy::Delete);
    }
    target
}

/// The ids of the candidates that the plan would leave, wholly or in part, or that would take someone's workload along.
fn unfit(proposed: &Run, candidates: &[Candidate], names: &[String], forecast: &Forecast) -> BTreeSet<String> {
    let (inventory, verdicts) = (&proposed.view().scan.inventory, &proposed.view().verdicts);
    let root_of = |at: Idx| &inventory[verdicts.claims().root_of(at)].id;
    let cluster = Reach::cluster(names.to_vec());
    let is_meant = |at: Idx| {
        let by_root = candidates.iter().any(|it| it.is_named && it.resource.id == *root_of(at));
        by_root || signs::is_named_for(&inventory[at], &cluster)
    };
    let leads_to_what_stays = |at: Idx| inventory.targets(at, Relation::PointsAt).any(|to| !verdicts.goes(to));
    let stays = verdicts.claims().all().filter(|&at| !verdicts.goes(at) && !marks::is_kept(&inventory[at]));
    let is_hidden_data = |at: Idx| {
        let mut others = candidates.iter().filter(|it| it.row != Why::OtherData);
        inventory[at].is_data() && others.any(|it| it.resource.id == inventory[at].id)
    };
    let is_unmentioned_record = |at: Idx| {
        inventory[at].record().is_some()
            && matches!(verdicts.claims().basis(at), Some(Basis::Through(Relation::ChildOf, _)))
    };
    let harmful = verdicts.going().filter(|&at| {
        (is_workload(&inventory[at]) && !is_meant(at))
            || leads_to_what_stays(at)
            || is_hidden_data(at)
            || is_unmentioned_record(at)
            || forecast.excludes(&inventory[at])
    });
    let roots = stays.chain(harmful).chain(neighbours::taken_from_others(proposed, names)).map(root_of);
    let given = candidates.iter().map(|it| &it.resource.id);
    roots.chain(given.filter(|id| inventory.find(id).is_none_or(|at| !verdicts.goes(at)))).cloned().collect()
}
