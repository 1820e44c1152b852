//! `next` and `decisions`, as text and as JSON.

use serde::Serialize;

use super::command::Commands;
use super::page::Page;
use super::stakes;
use super::words::{cost, count, inert};
use crate::facts::removal;
use crate::model::kind::Found;
use crate::model::outcome::{Offer, Summary, Why};
use crate::model::related::{Connection, Naming, Related};

#[derive(Serialize)]
pub struct OfferEntry {
    pub command: String,
    pub why: String,
}

fn entry(offer: &Offer, commands: Commands) -> OfferEntry {
    OfferEntry { command: commands.removing(&offer.target), why: format!("{} {}", reason(offer), extent(offer)) }
}

pub fn next(summary: &Summary, commands: Commands) -> Vec<OfferEntry> {
    summary.next.iter().map(|offer| entry(offer, commands)).collect()
}

pub fn decisions(summary: &Summary, commands: Commands) -> Vec<OfferEntry> {
    let by_aws = summary.related.iter().filter_map(|related| by_aws_command(related, commands));
    summary.decisions.iter().map(|offer| entry(offer, commands)).chain(by_aws).collect()
}

/// For a related resource of a kind that teardown cannot delete.
fn by_aws_command(related: &Related, commands: Commands) -> Option<OfferEntry> {
    let is_meant = related.connection == Some(Connection::RefersToCluster)
        || related.naming.as_ref().is_some_and(Naming::is_deliberate);
    let is_kept = crate::model::marks::is_kept(&related.resource);
    if related.resource.kind.found != Found::Searched || !is_meant || is_kept || related.other_user.is_some() {
        return None;
    }
    let why = "teardown cannot delete this kind, or see who else uses it. Run this only if it was the cluster's alone.";
    Some(OfferEntry { command: commands.aws(&removal::command(&related.resource.id)?), why: why.to_owned() })
}

/// Why the command is offered, in whole sentences.
pub fn reason(offer: &Offer) -> &'static str {
    match offer.why {
        Why::Unfinished => "This run did not finish.",
        Why::Planned => "Carry out this plan first.",
        Why::Related => "The cluster used these untagged resources, they are named for it, and nothing else uses them.",
        Why::SecondName => "This cluster has a second name, which the command gives too.",
        Why::VpcContents => "--with-plumbing deletes the VPC with its subnets, gateways and groups.",
        Why::ControllerLeftovers => "It is held by what the cluster's controllers made.",
        Why::Dead => "These orphans are proven dead.",
        Why::Protected => "Deletion protection stops the run. Lift it only if it no longer has a purpose.",
        Why::Data if offer.target.disable_protection => {
            "The cluster's data cannot be brought back, and some is protected."
        }
        Why::Data => "The cluster's data cannot be brought back once it is deleted.",
        Why::Backups => "The cluster's backups cannot be brought back once they are deleted.",
        Why::Rules => "Another security group has a rule that names this one, and the command revokes that rule.",
        Why::InTheWay => "These are in the way. No cluster has them, but they may be someone else's.",
        Why::OnlyNamed => {
            "These have the cluster's name, and nothing shows that it used them. They may be someone else's."
        }
        Why::Used => "The cluster used these, and nothing else does now. They were perhaps meant for other work too.",
        Why::Shared => {
            "These were tagged as shared with the cluster, so they may have been lent. Nothing uses them now."
        }
        Why::OtherData => "This data is related, but not tagged as the cluster's own. It cannot be brought back.",
        Why::Tagged => "These have the tag, and no cluster owns them.",
        Why::IdleNetwork => "Nothing runs in this VPC, but it may be waiting for the next job.",
        Why::Again => "The earlier steps free what is left of the cluster.",
    }
}

/// Such as `It deletes 1 vpc, 2 subnets, and saves about $33 a month.`
fn extent(offer: &Offer) -> String {
    const KINDS_NAMED: usize = 3;
    let kinds: std::collections::BTreeSet<&str> = offer.deletes.iter().map(|it| it.kind.name).collect();
    let by_kind = (kinds.len() <= KINDS_NAMED).then(|| stakes::kinds(offer.deletes.iter().map(|it| &**it))).flatten();
    let amount = by_kind.unwrap_or_else(|| count(offer.deletes.len(), "resource"));
    let saves = cost(offer.deletes.iter().fold(0.0, |sum, it| sum + it.monthly_usd), ", and saves about $ a month");
    let is_said = matches!(offer.why, Why::Data | Why::Backups | Why::OtherData);
    let data = if offer.has_data && !is_said { ", some with data" } else { "" };
    format!("The command deletes {amount}{data}{saves}.")
}

pub fn section(page: &mut Page, summary: &Summary, commands: Commands) {
    show(page, &next(summary, commands), &decisions(summary, commands));
}

pub fn show(page: &mut Page, next: &[OfferEntry], decisions: &[OfferEntry]) {
    for (heading, entries) in [("Next", next), ("Decisions", decisions)] {
        if !entries.is_empty() {
            page.heading(heading);
        }
        for OfferEntry { command, why } in entries {
            page.line(2, &inert(why));
            page.command(command);
        }
    }
}
