//! The commands that only set or lift a cluster's tags: `expire` and `keep`.

use std::time::Duration;

use jiff::Timestamp;

use super::cluster::Which;
use super::confirm;
use super::context::Context;
use super::region::Region;
use crate::engine::run::Run;
use crate::engine::tagging;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::model::outcome::{self, Place, Summary, Warning};
use crate::model::target::{DataPolicy, Target};
use crate::model::verdict::Evidence;
use crate::report::{Report, text, words};
use crate::rules::clusters::Cluster;
use crate::rules::guards::Guards;
use crate::rules::plan::Action;
use crate::rules::{expiry, keeping};

/// Its outcome, and what that means for the cluster. None if there is no such cluster.
type Outcome = Result<(Summary, Option<String>), Summary>;

/// Hands a cluster to the next sweep.
pub async fn expire(
    context: &mut Context,
    which: Which,
    delay: Option<Duration>,
    guards: Guards,
) -> Result<Report, Error> {
    let (mut place, target) = which.resolve(context, "expire")?;
    let outcome = async {
        let region = Region::open(context, &mut place).await?;
        let when = region.cloud.now().checked_add(delay.unwrap_or_default()).unwrap_or(Timestamp::MAX);
        let run = if delay.is_some() || guards.max_age.is_some() || !target.reach.also_tagged.is_empty() {
            // These concern all that a sweep may then delete, which includes data.
            region.plan(context, Target { data: Some(DataPolicy::Delete), ..target }, None).await?
        } else {
            plan_briefly(&region, context, target).await?
        };
        run.check(&guards, &place.subject)?;
        let cluster = run.cluster().with_related(&run.view().scan.inventory);
        let actions = [handed_over(&run, &cluster), expiry::expiring(&cluster, when)].concat();
        let copies = delay.map(|_| keeping::copies(&cluster, &actions, marks::EXPIRES, &marks::time(when)));
        let unless = cluster
            .kept_by()
            .next()
            .map(|kept| format!(", but no sweep takes it while {kept} is tagged {}", marks::KEEP));
        let replaced = expiry::expires(&cluster).map(|date| format!(", instead of {}", marks::time(date)));
        let effect =
            format!("expires at {}{}{}", marks::time(when), replaced.unwrap_or_default(), unless.unwrap_or_default());
        let question = format!("Let the live {} expire at {}?", place.subject, marks::time(when));
        let question = (cluster.is_live() && confirm::can_ask()).then_some(question);
        let mut summary = apply(context, &place, &run, &actions, &copies.unwrap_or_default(), question).await;
        if cluster.members.is_empty() {
            super::remove::suggest(context, run.cloud(), run.target(), &mut summary).await;
        }
        if delay.is_some() && cluster.members.is_empty() {
            summary.add(not_found(&place.subject));
        }
        if actions.is_empty() && !cluster.members.is_empty() {
            let message = format!("nothing of {} can be tagged, so no sweep would see its expiry date", place.subject);
            summary.add(Error::own(Exit::Incomplete, "Untaggable", message, "remove it now with `teardown cluster`"));
        }
        Ok((summary, (!actions.is_empty()).then_some(effect)))
    };
    let outcome = outcome.await;
    Ok(report(context, &place, outcome))
}

/// A sweep knows nothing of `--also-tagged`, so what a run would delete by that alone gets an ownership tag.
fn handed_over(run: &Run, cluster: &Cluster) -> Vec<Action> {
    let plan = run.summary(Exit::DryRun);
    let going = plan.with(outcome::Outcome::WouldDelete);
    let by_that_alone = going.filter(|item| matches!(item.evidence, Some(Evidence::AlsoTagged(_))));
    let members = cluster.taggable(by_that_alone.map(|item| &item.resource));
    members.into_iter().map(|member| Action::Tag(member, marks::OWNER.to_owned(), cluster.name().to_owned())).collect()
}

/// Whoever has mistyped a name, a region or a profile must not believe that a cluster is safe.
pub(super) fn not_found(subject: &str) -> Error {
    let hint = "check the name, the region and the account with `teardown list --all-regions`";
    Error::refused("NotFound", format!("nothing of {subject} was found, so nothing is postponed or kept"), hint)
}

/// A cancelled job has little time, and a live cluster's tags go on nothing that the slow lists would show.
async fn plan_briefly(region: &Region, context: &Context, target: Target) -> Result<Run, Summary> {
    let slow = region.cloud.kinds().into_iter().filter(|kind| kind.is_slow_to_find() || kind.is_record());
    let skipped = slow.map(|kind| kind.name).chain(target.skipped.iter().copied()).collect();
    let brief = region.plan(context, Target { skipped, ..target.clone() }, None).await?;
    let cluster = brief.cluster();
    // An earlier date may have been copied to a bucket.
    if !cluster.is_live() || expiry::expires(&cluster).is_some() {
        return region.plan(context, target, None).await;
    }
    let target = Target { skipped: target.skipped, ..brief.target().clone() };
    brief.retarget(target)
}

pub async fn keep(context: &mut Context, which: Which, lifts: bool) -> Result<Report, Error> {
    let (mut place, target) = which.resolve(context, "keep")?;
    let outcome = async {
        let run = Region::open(context, &mut place).await?.plan(context, target, None).await?;
        let cluster = run.cluster().with_related(&run.view().scan.inventory);
        if !lifts {
            run.require_every_list()?;
        }
        if !lifts && cluster.members.is_empty() {
            return Err(not_found(&place.subject).into());
        }
        let actions = if lifts { keeping::lift(&cluster) } else { keeping::keep(&cluster) };
        let copies =
            if lifts { Vec::new() } else { keeping::copies(&cluster, &actions, marks::KEEP, marks::WHOLE_CLUSTER) };
        if !lifts && actions.is_empty() && cluster.kept_by().next().is_none() {
            let message = format!("nothing of {} can be tagged, so it is not kept", place.subject);
            return Err(Error::own(Exit::Incomplete, "Untaggable", message, "spare it with a sweep's --exclude").into());
        }
        let still = cluster.kept_by().find(|kept| actions.iter().all(|action| action.subject().id != kept.id));
        let effect = match (lifts, still) {
            (false, _) => "is kept: no command removes it until `teardown keep --remove` lifts that".to_owned(),
            (true, None) => "is no longer kept".to_owned(),
            (true, Some(kept)) => {
                format!("is still spared by sweeps, since {kept} has a {} tag of its own", marks::KEEP)
            }
        };
        let question = format!("{} {}?", if lifts { "Stop keeping" } else { "Keep" }, place.subject);
        Ok((
            apply(context, &place, &run, &actions, &copies, Some(question)).await,
            (!cluster.members.is_empty()).then_some(effect),
        ))
    };
    let outcome = outcome.await;
    Ok(report(context, &place, outcome))
}

async fn apply(
    context: &mut Context,
    place: &Place,
    run: &Run,
    actions: &[Action],
    copies: &[Action],
    question: Option<String>,
) -> Summary {
    let changes = actions.iter().chain(copies).filter_map(|action| action.change(false)).collect();
    let mut summary = Summary { exit: Exit::DryRun, changes, ..Summary::default() };
    if !context.options.dry_run {
        let plan = text::tagging(place, &Summary { exit: Exit::Refused, ..summary.clone() }, None, context.layout());
        let agreed = match question.filter(|_| !summary.changes.is_empty()) {
            Some(question) => confirm::require(context, &plan, &question).await,
            None => Ok(()),
        };
        summary = match agreed {
            Ok(()) => send(context, run, actions, copies).await,
            Err(error) => summary.and([error]),
        };
    }
    let scanned = run.summary(Exit::DryRun);
    summary.warnings.extend(scanned.warnings);
    Summary { not_checked: scanned.not_checked, target: scanned.target, ..summary }.and(scanned.errors)
}

/// A copy that fails is only a warning: the tag has its effect without it, and an owner's policy allows none on a bucket.
async fn send(context: &Context, run: &Run, actions: &[Action], copies: &[Action]) -> Summary {
    let mut summary = tagging::apply(run.cloud(), actions, &context.limits).await;
    let replies = match context.limits.bound(tagging::send(run.cloud(), copies)).await {
        Ok(replies) => replies,
        Err(cut) => return summary.and([cut.into()]),
    };
    for (copy, reply) in copies.iter().zip(replies) {
        summary.changes.extend(copy.change(reply.is_ok()));
        if let (Action::Tag(member, key, _), Err(failure)) = (copy, reply) {
            summary.warnings.push(Warning::Untagged { id: member.id.clone(), key: key.clone(), failure });
        }
    }
    summary
}

fn report(context: &Context, place: &Place, outcome: Outcome) -> Report {
    let (summary, effect) = outcome.unwrap_or_else(|summary| (summary, None));
    let was_shown = summary.exit == Exit::Refused && confirm::can_ask();
    let text =
        if was_shown { String::new() } else { text::tagging(place, &summary, effect.as_deref(), context.layout()) };
    let mut report = Report::of_run(place, &summary, text);
    if let (Exit::Clean, Some(effect), Some(run)) = (summary.exit, effect, report.digest.runs.first_mut()) {
        run.remark = Some(format!("{} {effect}.", words::capitalised(&place.subject)));
    }
    report
}
