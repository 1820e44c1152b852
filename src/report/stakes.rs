//! The few sentences that a person must read before agreeing to a plan.

use std::collections::BTreeMap;

use super::words::{self, cost, count};
use super::{errors, reasons, related};
use crate::model::outcome::Warning;
use crate::model::outcome::{Item, Outcome, Permissions, Summary, Vitals};
use crate::model::resource::{Protection, Resource};
use crate::model::verdict::{Reason, Stay};

/// Such as `It is live, and 3h 5m old.`
fn vitals(vitals: Vitals) -> String {
    match (vitals.is_live, vitals.born.map(|born| words::duration(reasons::age(born)))) {
        (true, Some(age)) => format!("It is live, and {age} old."),
        (true, None) => "It is live, and of unknown age.".to_owned(),
        (false, Some(age)) => format!("It is not live. Its newest resource is {age} old."),
        (false, None) => "It is not live, and of unknown age.".to_owned(),
    }
}

/// Such as `2 volumes, 1 bucket`.
pub fn kinds<'a>(resources: impl Iterator<Item = &'a Resource>) -> Option<String> {
    let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
    resources.for_each(|it| *kinds.entry(it.kind.name).or_default() += 1);
    let kinds: Vec<String> = kinds.into_iter().map(|(kind, number)| count(number, kind)).collect();
    (!kinds.is_empty()).then(|| kinds.join(", "))
}

pub fn data_to_delete(summary: &Summary) -> impl Iterator<Item = &Resource> {
    summary.with(Outcome::WouldDelete).filter(|item| item.is_data).map(|item| &*item.resource)
}

fn amount(summary: &Summary) -> String {
    count(summary.with(Outcome::WouldDelete).count(), "resource")
        + &cost(summary.monthly_usd(Outcome::WouldDelete), ", and saves about $ a month")
}

pub fn of_leftovers(summary: &Summary) -> Vec<String> {
    let has_any = summary.with(Outcome::WouldDelete).next().is_some();
    has_any
        .then(|| format!("A run would still delete {}.", amount(summary).replace("saves", "save")))
        .into_iter()
        .collect()
}

pub fn of_deletes(summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    if summary.with(Outcome::WouldDelete).next().is_none() {
        lines.push("The run can delete nothing.".to_owned());
    } else {
        lines.push(format!("The run deletes {}.", amount(summary)));
        lines.push(data(summary));
        let going = summary.with(Outcome::WouldDelete).map(|item| &*item.resource);
        let protected = kinds(going.filter(|it| it.protection != Protection::Off));
        lines.extend(protected.map(|kinds| format!("It lifts the deletion protection of {kinds}.")));
    }
    lines
}

/// `is_asked`: a person in a terminal is about to be asked.
pub fn of_plan(summary: &Summary, is_asked: bool) -> Vec<String> {
    let owners = summary.live_owners.iter().map(|name| format!("This deletes parts of the live cluster {name}."));
    let mut lines: Vec<String> = owners.chain(summary.vitals.map(vitals)).chain(of_deletes(summary)).collect();
    let is_undecided = |item: &&Item| matches!(item.stay, Some(Stay::Block(Reason::Undecided(_))));
    let undecided = kinds(summary.items.iter().filter(is_undecided).map(|item| &*item.resource));
    let leaves = if is_asked {
        "This answer leaves data, which needs a decision of its own"
    } else {
        "Without --data, the run exits 3 and leaves data"
    };
    lines.extend(undecided.map(|kinds| format!("{leaves}: {kinds}.")));
    let blocked = summary.with(Outcome::Blocked).filter(|item| !is_undecided(item)).count();
    lines.extend((blocked > 0).then(|| format!("The run cannot delete {}.", count(blocked, "resource"))));
    lines.extend(
        (!summary.related.is_empty()).then(|| format!("The run leaves {}.", related::extent(&summary.related))),
    );
    lines.extend(summary.permissions.as_ref().and_then(permissions));
    lines
}

pub fn monthly_usd_left(summary: &Summary) -> f64 {
    let unused =
        |warning: &Warning| if let Warning::LeftUnused { monthly_usd, .. } = warning { *monthly_usd } else { 0.0 };
    let others = summary.related.iter().map(|it| it.monthly_usd()).chain(summary.warnings.iter().map(unused));
    others.fold(summary.monthly_usd_own(), |sum, cost| sum + cost)
}

/// What is left and costs money, if anything does.
pub fn bill(summary: &Summary) -> Option<String> {
    let all = monthly_usd_left(summary);
    (all > 0.0).then(|| cost(all, "What is left costs about $ a month."))
}

pub fn data(summary: &Summary) -> String {
    let Some(kinds) = kinds(data_to_delete(summary)) else { return "It deletes no data.".to_owned() };
    let saved =
        summary.target.as_ref().map_or(0, |target| data_to_delete(summary).filter(|it| target.snapshots(it)).count());
    let saved =
        if saved > 0 { format!(" It first saves {} to a snapshot.", count(saved, "volume")) } else { String::new() };
    format!("It deletes data: {kinds}.{saved}")
}

pub fn permissions(permissions: &Permissions) -> Option<String> {
    let mut denied: Vec<&str> = permissions.denied.iter().map(errors::denied_action).collect();
    let is_read_only = denied.len() == permissions.tried && permissions.tried > 1;
    denied.sort_unstable();
    denied.dedup();
    let others = if permissions.unchecked.is_empty() { "" } else { " Other services cannot be checked." };
    Some(match denied[..] {
        [] if permissions.unchecked.contains(&"ec2") => "Permissions could not be checked beforehand.".to_owned(),
        [] if permissions.tried == 0 => "Permissions cannot be checked beforehand outside EC2.".to_owned(),
        [] => format!("EC2 permits the run's actions.{others}"),
        _ if is_read_only => "EC2 denies these credentials every change, as it would a read-only role.".to_owned(),
        _ => {
            let left = match &permissions.would_stay[..] {
                [] => String::new(),
                ids if ids.len() > 6 => format!(", which leaves {}", count(ids.len(), "resource")),
                ids => format!(", which leaves {}", ids.join(", ")),
            };
            format!("EC2 will deny {}{left}.{others}", denied.join(", "))
        }
    })
}
