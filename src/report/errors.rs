//! Errors and warnings in words, each error with its code and next step.

use serde::Serialize;

use super::words;
use crate::model::error::{Cause, Cut, Error};
use crate::model::failure::{Class, Failure};
use crate::model::kind::Found;
use crate::model::marks;
use crate::model::notice::Event;
use crate::model::outcome::{Item, Outcome, Summary, Warning};
use crate::model::verdict::Refusal;

/// The operation of an error that no call to a server caused.
const OWN_OPERATION: &str = "teardown";

#[derive(Clone, Serialize)]
pub struct ErrorEntry {
    pub operation: String,
    pub code: String,
    pub message: String,
    pub hint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

pub fn entries(errors: &[Error]) -> Vec<ErrorEntry> {
    errors.iter().map(ErrorEntry::from).collect()
}

impl From<&Error> for ErrorEntry {
    fn from(error: &Error) -> Self {
        let entry = |operation: &str, code: &str, message: &str, hint: &str| Self {
            operation: operation.to_owned(),
            code: code.to_owned(),
            message: message.to_owned(),
            hint: hint.to_owned(),
            account: error.account.clone(),
            region: error.region.clone(),
        };
        let call = |failure: &Failure, hint: String| entry(&failure.operation, &failure.code, &failure.message, &hint);
        match &*error.cause {
            Cause::List(kind, failure)
                if failure.class != Class::Credentials && !kind.is_guard() && !failure.is_by_scp() =>
            {
                let word = if matches!(kind.found, Found::ByTag | Found::InVpc | Found::Under(_)) {
                    kind.name
                } else {
                    kind.service
                };
                let first = match failure.class {
                    Class::Denied => format!("allow {}", denied_action(failure)),
                    _ => "check that the network and the endpoint offer this service".to_owned(),
                };
                call(failure, format!("{first}, or pass --skip {word} to leave it unchecked"))
            }
            Cause::Call(failure) | Cause::List(_, failure) => call(failure, hint(failure)),
            Cause::Role(role, failure) => call(failure, format!("let these credentials assume {role}")),
            Cause::Cut(Cut::Signal(_)) => {
                entry(OWN_OPERATION, "Interrupted", "stopped by a signal", "run again to finish")
            }
            Cause::Cut(Cut::Deadline) => {
                entry(OWN_OPERATION, "Timeout", "ran out of time", "run again, or raise --timeout")
            }
            Cause::Refusal(refused) => {
                let (code, message, hint) = refusal(refused);
                entry(OWN_OPERATION, code, &message, &hint)
            }
            Cause::NoticeUndelivered { owner, event, cause } => {
                let to = owner
                    .as_ref()
                    .map_or_else(|| "about clusters with no owner tag".to_owned(), |owner| format!("to {owner}"));
                let (effect, then) = match event {
                    Event::Expired(_) => ("its grace period has not begun", "the next sweep tries again"),
                    Event::Stuck => ("they have not heard what is stuck", "the next sweep tries again"),
                    Event::Deleted => ("they have not heard what was deleted", "no sweep repeats this notice"),
                };
                let message = format!("the notice {to} was not delivered, so {effect}: {cause}");
                entry(
                    OWN_OPERATION,
                    "NoticeUndelivered",
                    &message,
                    &format!("check --notify-url or --notify-command; {then}"),
                )
            }
            Cause::NoticeUnrecorded { cluster, failure } => {
                let cause = failure
                    .as_ref()
                    .map_or_else(|| "it has nothing that can be tagged".to_owned(), ToString::to_string);
                let message = format!(
                    "the tag {} cannot be written on cluster {cluster}, so no notice can be recorded and no grace period begin: {cause}",
                    marks::NOTIFIED
                );
                let hint =
                    failure.as_ref().map_or_else(|| "remove the cluster with `teardown cluster`".to_owned(), hint);
                entry(OWN_OPERATION, "NoticeUnrecorded", &message, &hint)
            }
            Cause::Own { code, message, hint } => entry(OWN_OPERATION, code, message, hint),
        }
    }
}

impl std::fmt::Display for ErrorEntry {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place: Vec<&str> = self.account.iter().chain(&self.region).map(String::as_str).collect();
        if !place.is_empty() {
            write!(out, "{}: ", place.join(" "))?;
        }
        if self.operation != OWN_OPERATION {
            write!(out, "{}: {}: ", self.operation, self.code)?;
        }
        out.write_str(&self.message)?;
        // The runbook goes by these codes, and a CI log may be all that its reader has.
        let has_own_code = self.operation == OWN_OPERATION && self.code != "Usage";
        if has_own_code { write!(out, " ({})", self.code) } else { Ok(()) }
    }
}

/// AWS names the action that it missed, which may be a second one that the call needs.
pub fn denied_action(failure: &Failure) -> &str {
    let named =
        failure.message.split_once("not authorized to perform: ").and_then(|(_, rest)| rest.split_whitespace().next());
    named.map(|action| action.trim_end_matches('.')).filter(|action| action.contains(':')).unwrap_or(&failure.operation)
}

/// A hint as a sentence of its own.
pub fn sentence(hint: &str) -> String {
    format!("{}.", words::capitalised(hint))
}

pub fn hint(failure: &Failure) -> String {
    let in_cluster = failure.operation.starts_with("kubernetes:");
    match failure.class {
        Class::Denied if in_cluster => "grant the right that the message names, then run again".to_owned(),
        Class::Credentials | Class::Transient if in_cluster => {
            "check the kubeconfig and the network, then run again".to_owned()
        }
        Class::Denied if failure.is_by_scp() => "a service control policy forbids this, so no IAM policy helps; if it closes the region, leave that out with --exclude-region, or pick another --region".to_owned(),
Class::Denied => format!("allow {}, then run again", denied_action(failure)),
        Class::Credentials => "set or renew the AWS credentials (or pass --profile), then run again".to_owned(),
        Class::Transient => "check the network and AWS_ENDPOINT_URL, then run again".to_owned(),
        Class::Permitted => "pass --disable-protection to lift the protection".to_owned(),
        Class::Busy => "run again once the update is over, or raise --timeout".to_owned(),
Class::Blocked | Class::Fatal => "decide what to do about the cause that AWS gives here, then run again".to_owned(),
    }
}

/// Its code, message and hint.
fn refusal(refusal: &Refusal) -> (&'static str, String, String) {
    let of_vpc = |message| {
        ("VpcRefused", message, "to remove only what is your own cluster's, use `teardown cluster`".to_owned())
    };
    let of_guard = |message, flag: &str| ("Guard", message, format!("check the name and region, or change {flag}"));
    match refusal {
        Refusal::Ambiguous { names, vpcs } => (
            "Ambiguous",
            format!(
                "resources tagged for {} are in {} VPCs, so several clusters may share the name: {}",
                names.join(" and "),
                vpcs.len(),
                vpcs.join(", ")
            ),
            "pick with --vpc ID; repeat it if one cluster spans them".to_owned(),
        ),
        Refusal::UntouchableVpc(vpc, what) => of_vpc(format!("{vpc} is {}", words::untouchable(*what))),
        Refusal::SharedVpc { vpc, key } => of_vpc(format!("{vpc} is tagged as shared (tag {key}=shared)")),
        Refusal::SeveralClusters { vpc, clusters } => {
            of_vpc(format!("{vpc} holds several clusters: {}", clusters.join(", ")))
        }
        Refusal::NotFound { subject } => of_guard(format!("nothing of {subject} was found"), "--must-exist"),
        Refusal::LacksTag { subject, whole, key, value } => of_guard(
            format!(
                "{subject} lacks the tag {key}={value}{}",
                if *whole { " on its control plane, VPC or every instance" } else { "" }
            ),
            "--require-tag",
        ),
        Refusal::TooOld { subject, oldest, age, limit } => of_guard(
            format!(
                "{subject} is {} old, which is more than {}, going by {oldest}",
                words::duration(*age),
                words::duration(*limit)
            ),
            "--max-age",
        ),
        Refusal::Cycle(ids) => (
            "PlanCycle",
            format!("the plan's steps for these resources each wait for another: {}", ids.join(", ")),
            "this is a bug in teardown; remove one of them with `teardown resource ID`, and run again".to_owned(),
        ),
        Refusal::TooManyLive { live, most } => (
            "TooManyLive",
            format!("{live} live clusters have expired, which is more than {most}, so none of them is removed"),
            format!("check the policy; if it is right, pass --max-live {live}"),
        ),
    }
}

/// The flag that lets a run do without these regions, and its price.
pub fn exclusion_of(regions: &[String], failure: &Failure) -> String {
    // A role that is denied several regions is likely to be meant for one.
    let is_confined = failure.class == Class::Denied && regions.len() > 1;
    let value = if is_confined { "'*'".to_owned() } else { regions.join(",") };
    format!("--exclude-region {value}, which leaves the users of IAM and DNS there unchecked")
}

pub fn unread_regions(failure: &Failure) -> String {
    match &failure.regions[..] {
        [] => format!("the account's regions could not be listed ({failure})"),
        regions => format!("{} could not be read ({}: {})", regions.join(", "), failure.operation, failure.code),
    }
}

pub fn warning(warning: &Warning) -> String {
    match warning {
        Warning::Unread { resource, failure } => {
            format!(
                "could not read the tags of {resource} ({}), so it is treated as not part of the cluster",
                failure.code
            )
        }
        Warning::UnreadZone { zone, failure } => format!(
            "could not read the records of the zone {zone} ({}); any that point at what is deleted will stay",
            failure.code
        ),
        Warning::Abandoned { stack, members } => format!(
            "{stack} is deleted while retaining these custom resources, because their own delete has failed: {}",
            members.join(", ")
        ),
        Warning::Retained { stack, members } => {
            format!("{stack} retains what teardown cannot delete: {}", members.join(", "))
        }
        Warning::Untagged { id, key, failure } => {
            let loss = if [marks::KEEP, marks::EXPIRES].contains(&key.as_str()) {
                "it is spared only while a resource with that tag is left"
            } else if key.starts_with("teardown:") {
                "a later --with-related will not find it"
            } else {
                "`list` may show no owner"
            };
            format!("could not write the tag {key} on {id} ({}), so {loss}", failure.code)
        }
        Warning::UnseenRelated(failure) => {
            format!("some related resources may be missing from this report ({failure})")
        }
        Warning::StateStore(url) => format!(
            "kOps keeps this cluster's state in {url}, which stays; `kops delete cluster --unregister` removes it"
        ),
        Warning::LeftUnused { kind, id, .. } => {
            format!("{} {id} served what the run deletes, and stays and costs money", kind.name)
        }
        Warning::MoreTenants { vpc, more } => {
            format!("{vpc} holds {more} more resources of other people's than this report names")
        }
        Warning::ClosedRegions(regions) => {
            format!("a service control policy closes these regions, so they count as empty: {}", regions.join(", "))
        }
        Warning::Own(text) => text.clone(),
    }
}

/// The run's warnings, and what a user should know about some of the kinds that it deletes.
pub fn warnings(summary: &Summary) -> Vec<Warning> {
    let going = summary.items.iter().filter(|item| matches!(item.outcome, Outcome::Deleted | Outcome::WouldDelete));
    let notes = going.filter_map(|Item { resource, .. }| match resource.kind.name {
        "log-group" if resource.named_for.is_some() => {
            Some(format!("EKS may make {resource} again in the next minutes; `teardown verify` would show it"))
        }
        "secret" => Some(format!("{resource} can be restored for 30 days, and its name is taken until then")),
        _ => None,
    });
    summary.warnings.iter().cloned().chain(notes.map(Warning::Own)).collect()
}
