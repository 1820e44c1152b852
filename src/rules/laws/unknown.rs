//! Unknown is not absent: a read without a value holds back whatever depends on it, and is always reported.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::required_reads::Requirements;
use crate::model::error::{Cause, Error, Exit};
use crate::model::failure::{Class, Failure};
use crate::model::inventory::{Idx, Inventory};
use crate::model::outcome::Warning;
use crate::model::reads::{Known, Purpose, Read};
use crate::model::related::has_whole_words;
use crate::model::resource::Resource;
use crate::rules::{Case, Judge};

/// AWS gives no bound for how far the tag search lags. It is usually seconds, so an hour leaves a wide margin.
const LONGEST_SEARCH_LAG: SignedDuration = SignedDuration::from_hours(1);

/// Whether the resource is known to be so new that the tag search may not show it yet.
pub fn is_young(resource: &Resource, now: Timestamp) -> bool {
    resource.created.is_some_and(|created| now.duration_since(created) <= LONGEST_SEARCH_LAG)
}

/// Whether nothing may be deleted on the strength of this scan.
pub fn is_unusable(inventory: &Inventory) -> bool {
    inventory.is_blind() || inventory.findings.reads.failures().any(|(_, it, _)| it.class == Class::Credentials)
}

/// For each resource of the target's, the first of its required reads that failed or was never made.
pub type Unread = BTreeMap<Idx, (Read, Option<Failure>)>;

pub fn unread(judge: Judge) -> Unread {
    let (inventory, requirements) = (judge.inventory, Requirements::new(judge));
    let (mut unread, mut missing) = (Unread::default(), BTreeMap::new());
    for at in judge.claims.ours() {
        for required in requirements.of(at) {
            for (read, known) in missing.entry(required).or_insert_with_key(|read| inventory.missing(read)).iter() {
                let failure = match known {
                    Known::Failed(_) if requirements.is_waived(at, read) => continue,
                    Known::Failed(failure) => Some(failure.clone()),
                    _ => None,
                };
                unread.entry(at).or_insert_with(|| (read.clone(), failure));
            }
        }
    }
    unread
}

/// An error for each failed search for the target's resources, and for bad credentials.
pub fn search_errors(inventory: &Inventory) -> Vec<Error> {
    let mut failures = inventory.findings.reads.failures();
    // Bad credentials fail every read alike, so one error is enough.
    let login = failures.find(|(_, failure, _)| failure.class == Class::Credentials).map(|(read, it, _)| (read, it));
    let others = inventory.failed_searches().filter(|(_, failure)| failure.class != Class::Credentials);
    others.chain(login).map(|(read, failure)| error(read, failure, Exit::Failed)).collect()
}

fn error(read: &Read, failure: &Failure, exit: Exit) -> Error {
    let failure = failure.clone();
    Error::new(
        exit,
        if let Some(kind) = read.listed_kind() { Cause::List(kind, failure) } else { Cause::Call(failure) },
    )
}

/// An error for each failed read that blocks a delete. A refusal that concerns single resources is exit 3.
pub fn guard_errors(case: Case, unread: &Unread) -> Vec<Error> {
    let failed: BTreeMap<&Read, &Failure> =
        unread.values().filter_map(|(read, failure)| Some((read, failure.as_ref()?))).collect();
    let mut errors = Vec::new();
    for (read, failure) in failed {
        // What the user left out, and other regions, are explained where the resource is listed.
        if read.kind().is_none_or(|kind| case.target.skips(kind)) {
            continue;
        }
        let is_about_one = matches!(read, Read::Details(..) | Read::Links(..));
        let is_refusal = is_about_one && matches!(failure.class, Class::Denied | Class::Fatal);
        errors.push(error(read, failure, if is_refusal { Exit::Incomplete } else { Exit::Failed }));
    }
    errors
}

/// A resource whose tags could not be read may be the target's. That is an error if anything suggests so, and
/// otherwise a warning, since a resource's own policy may shut out everyone but its owner.
pub fn unread_tags(judge: Judge, now: Timestamp) -> (Vec<Error>, Vec<Warning>) {
    let Judge { inventory, target, claims, .. } = judge;
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for (read, failure, _) in inventory.findings.reads.failures() {
        let (Read::Tags(_, id) | Read::Children(_, id)) = read else { continue };
        let kind = read.kind().filter(|kind| !target.skips(kind));
        let Some((kind, at)) = kind.zip(inventory.find(id)) else { continue };
        let resource = &inventory[at];
        let is_near = claims.claim(at).is_some() || inventory.vpc_of(at).is_some_and(|vpc| claims.vpcs().contains(vpc));
        let is_named = target.names().iter().any(|name| has_whole_words(resource.api_name(), name));
        let is_refused = matches!(failure.class, Class::Denied | Class::Fatal);
        // Any tags that it has came from the tag search. That search's silence about a new resource is no answer.
        let may_lag = is_young(resource, now) && resource.tags.is_empty();
        if matches!(read, Read::Children(..)) && !kind.global {
            continue; // Only a zone's records can be the target's while their parent is not.
        } else if is_near || is_named || !is_refused || may_lag {
            errors.push(Error::from(failure.clone()).exiting(Exit::Failed));
        } else if kind.taggable {
            warnings.push(Warning::Unread { resource: resource.to_string(), failure: failure.clone() });
        } else {
            warnings.push(Warning::UnreadZone { zone: resource.api_name().to_owned(), failure: failure.clone() });
        }
    }
    (errors, warnings)
}

/// The first failed read that could have shown a related resource.
pub fn unseen_related<'a>(case: Case<'a>) -> Option<&'a Failure> {
    if !case.target.scope().is_by_name() {
        return None;
    }
    let mut failures = case.inventory.findings.reads.failures();
    let is_wanted = |read: &Read| read.kind().is_none_or(|kind| !case.target.skips(kind));
    failures.find(|(read, _, purpose)| *purpose == Purpose::Report && is_wanted(read)).map(|(_, failure, _)| failure)
}
