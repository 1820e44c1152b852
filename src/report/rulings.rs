//! What a sweep does with one cluster, and why, in words.

use super::{chains, errors, json, reasons, words};
use crate::engine::sweep::Swept;
use crate::model::error::Exit;
use crate::model::marks;
use crate::model::outcome::{Outcome, Summary};
use crate::rules::expiry::{CiRun, Doubt, Expiry, Reprieve, Ruling};

fn is_plan(summary: &Summary) -> bool {
    summary.exit == Exit::DryRun || summary.with(Outcome::WouldDelete).next().is_some()
}

/// What a sweep does with it. `list`, the prompt, a dry run and a real sweep all go by this.
pub fn verdict(swept: &Swept) -> &'static str {
    let deletes_nothing =
        |summary: &Summary| summary.with(Outcome::WouldDelete).chain(summary.with(Outcome::Deleted)).next().is_none();
    match (&swept.summary, &swept.ruling) {
        (Some(summary), _) if deletes_nothing(summary) && summary.has_leftovers() => "stuck",
        (Some(_), _) | (None, Ruling::Expired(_)) => "remove",
        (None, Ruling::NoticeDue(_)) => "warn",
        (None, _) => "spare",
    }
}

/// The verdict as the table gives it, or how the removal ended.
pub fn status(swept: &Swept) -> &'static str {
    match (swept.summary.as_ref().map(|summary| summary.exit), verdict(swept)) {
        (Some(Exit::Clean), _) => "removed",
        (Some(exit @ (Exit::Failed | Exit::Interrupted(_))), _) => json::result(exit),
        (Some(Exit::Incomplete), _) | (_, "stuck") => "stuck",
        (_, "remove") => "to remove",
        (_, "warn") => "to warn",
        _ if matches!(swept.ruling, Ruling::Spared(Reprieve::InGrace(_))) => "warned",
        _ => "spared",
    }
}

/// What is or will be left of it, what that costs, and the first cause.
pub fn stuck_note(summary: &Summary) -> Option<String> {
    let roots = chains::roots(summary);
    let left = summary.items.iter().filter(|item| item.outcome.is_left() && item.outcome != Outcome::WouldDelete);
    let (number, cost) = left.fold((0, 0.0), |(number, cost), item| (number + 1, cost + item.resource.monthly_usd));
    let amount = words::count(number, "resource") + &words::cost(cost, ", about $ a month");
    let others = if roots.len() > 1 { format!(" (1 of {} causes)", roots.len()) } else { String::new() };
    let (root, verb) = (roots.first()?, if is_plan(summary) { "will leave" } else { "left" });
    Some(format!(
        "{verb} {amount}, because of {}: {}{others}",
        root.resource,
        reasons::reason(root).unwrap_or_default()
    ))
}

pub fn reason(ruling: &Ruling) -> String {
    match ruling {
        Ruling::Expired(Expiry::Age(age)) | Ruling::NoticeDue(Expiry::Age(age)) => {
            format!("{} old", words::duration(*age))
        }
        Ruling::Expired(Expiry::Tag(time)) | Ruling::NoticeDue(Expiry::Tag(time)) => format!("expired at {time}"),
        Ruling::Expired(Expiry::Begun(time)) | Ruling::NoticeDue(Expiry::Begun(time)) => {
            format!("a sweep began to remove it at {time}")
        }
        Ruling::Spared(why) => reprieve(why),
        Ruling::Doubtful(why) => doubt(why),
        Ruling::Undated(_) => {
            format!("nothing of it has a creation time, so its age counts from the tag {}", marks::FIRST_SEEN)
        }
        Ruling::NotSelected => "no longer selected".to_owned(),
    }
}

fn ci_run(run: &CiRun) -> String {
    format!("GitHub run {} of {}", run.id, run.repository)
}

fn reprieve(reprieve: &Reprieve) -> String {
    match reprieve {
        Reprieve::Kept(kept) => format!("{kept} is tagged {}", marks::KEEP),
        Reprieve::OwnsNothing => {
            "it owns nothing any more; only shared or related resources have its name in a tag".to_owned()
        }
        Reprieve::InGrace(time) => format!("its owner has been warned, and it goes after {}", words::time(*time)),
        Reprieve::Young(age) => format!("only {} old", words::duration(*age)),
        Reprieve::TooOld(old) => format!("{old} is older than TEARDOWN_MAX_AGE allows"),
        Reprieve::Until(time) => format!("expires at {time}"),
        Reprieve::TooManyLive => "too many live clusters have expired at once".to_owned(),
        Reprieve::UnfinishedRun(run) => format!("{} is unfinished", ci_run(run)),
        Reprieve::AliveIn(region) => format!("a cluster of this name is alive in {region}"),
        Reprieve::HasGrown => "it came to life or gained data during the sweep".to_owned(),
    }
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::FailedList(failure) => format!("{} failed", failure.operation),
        Doubt::Unread(resource) => format!("{resource} could not be read"),
        Doubt::UnknownAge => {
            format!("its age is unknown: it has no date, or a {} tag that cannot be read", marks::FIRST_SEEN)
        }
        Doubt::BadExpiry(member) => {
            let text = marks::expiry_tags(member).next().map_or("", |(_, text)| text.trim());
            format!("the tag {}={text} on {member} is neither RFC 3339 nor a date", marks::EXPIRES)
        }
        Doubt::Elsewhere(failure) => format!("it may be alive in another region: {}", errors::unread_regions(failure)),
        Doubt::MissingRun(run) => {
            format!("GitHub does not show {}; if it is over, release the cluster with `teardown expire`", ci_run(run))
        }
        Doubt::UnknownRun(run, cause) => format!("cannot tell whether {} has finished: {cause}", ci_run(run)),
    }
}

/// What lets a sweep judge a cluster that has expired, and that a failed read has spared.
pub fn way_to_judge(doubt: &Doubt) -> Option<String> {
    match doubt {
        Doubt::Elsewhere(failure) if failure.regions.is_empty() => Some(errors::hint(failure)),
        Doubt::Elsewhere(failure) => {
            Some(format!("{}; or pass {}", errors::hint(failure), errors::exclusion_of(&failure.regions, failure)))
        }
        Doubt::UnknownRun(..) => Some("check GITHUB_TOKEN and GITHUB_API_URL; the next sweep asks again".to_owned()),
        Doubt::MissingRun(_) => Some("let GITHUB_TOKEN read that repository, or run `teardown expire`".to_owned()),
        // The first two are errors of the scan already, and the others may not have expired.
        Doubt::FailedList(_) | Doubt::Unread(_) | Doubt::UnknownAge | Doubt::BadExpiry(_) => None,
    }
}
