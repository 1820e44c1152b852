//! Finishes a cluster in one sitting: offers each further command of the first report in turn, as an ordinary command.

use std::collections::HashSet;
use std::time::Duration;

use super::confirm;
use super::context::Context;
use super::remove::{Extras, Offered, Removed, remove};
use crate::model::error::Exit;
use crate::model::outcome::{Offer, Outcome, Place, Summary};
use crate::model::target::Target;
use crate::report::question::{self, Question};
use crate::report::{self, Report, errors, words};
use crate::rules::guards::Guards;

pub async fn finish(context: &mut Context, first: Removed, guards: &Guards) -> Report {
    let offers: Vec<Offer> = first.summary.next.iter().chain(&first.summary.decisions).cloned().collect();
    let goes_on = matches!(first.summary.exit, Exit::Clean | Exit::Incomplete) && !offers.is_empty();
    let (Some(target), Some(cluster), true) = (first.summary.target.clone(), first.place.cluster.clone(), goes_on)
    else {
        return first.into();
    };
    show(context, &first, offers.len()).await;
    let (mut runs, mut took, mut stop) = (Vec::new(), context.started.elapsed(), None);
    for (offer, number) in offers.iter().zip(1..) {
        let title = format!("Question {number} of {}", offers.len());
        let question = Question { title: title.clone(), offer: offer.clone(), related: first.summary.related.clone() };
        let offered = Some(Offered { question, cluster: cluster.clone() });
        let extras = Extras { guards: Guards { must_exist: false, ..guards.clone() }, offered, ..Extras::default() };
        let removed = remove(context, place_of(&first.place, offer), offer.target.clone(), extras).await;
        let summary = &removed.summary;
        if summary.exit == Exit::Refused && summary.errors.iter().all(confirm::is_a_no) {
            confirm::show(context, "Left as it is.\n").await;
        } else if !matches!(summary.exit, Exit::Clean | Exit::Incomplete) {
            stop = Some(summary.errors.clone());
            runs.push(removed.summary);
            break;
        } else if summary.errors.is_empty() && summary.with(Outcome::Deleted).next().is_none() {
            confirm::show(context, &format!("\n{title} is skipped: it can delete nothing as things stand.\n")).await;
        } else {
            show(context, &removed, 0).await;
            took += context.started.elapsed();
            runs.push(removed.summary);
        }
    }
    let mut last = first.summary.clone();
    if !runs.is_empty() && runs.iter().all(|run| !matches!(run.exit, Exit::Interrupted(_))) {
        let target = Target { approval: None, covers_until: None, ..target };
        let extras = Extras { verifies: true, ..Extras::default() };
        last = remove(context, first.place.clone(), target, extras).await.summary;
    }
    conclude(context, first, runs, last.and(stop.into_iter().flatten()), took)
}

fn place_of(cluster: &Place, offer: &Offer) -> Place {
    let subject = match &offer.target.reach.given[..] {
        [] => return cluster.clone(),
        [(kind, id)] => format!("{} {id}", kind.name),
        several => format!("the set of {}", words::count(several.len(), "resource")),
    };
    Place { command: "resource", subject, cluster: None, ..cluster.clone() }
}

async fn show(context: &Context, removed: &Removed, questions: usize) {
    errors::warnings(&removed.summary).iter().for_each(|warning| report::print_warning(&errors::warning(warning)));
    confirm::show(
        context,
        &question::interim(&removed.summary, context.started.elapsed(), questions, context.layout()),
    )
    .await;
    removed.summary.errors.iter().for_each(report::print_error);
}

/// One report of the whole sitting. Its exit code is that of `last`, which is how the cluster stands at the end.
fn conclude(context: &Context, first: Removed, runs: Vec<Summary>, mut last: Summary, took: Duration) -> Report {
    let all = || [&first.summary].into_iter().chain(&runs);
    let deleted: Vec<_> = all().flat_map(|it| it.with(Outcome::Deleted)).cloned().collect();
    let gone: HashSet<String> = deleted.iter().map(|item| item.resource.id.clone()).collect();
    last.items.retain(|item| !gone.contains(&item.resource.id));
    last.items.extend(deleted);
    last.changes = all().flat_map(|it| &it.changes).filter(|it| it.done && !gone.contains(&it.id)).cloned().collect();
    last.snapshots = all().flat_map(|it| &it.snapshots).cloned().collect();
    last.preparations.clone_from(&first.summary.preparations);
    // Only the first scan could show what the cluster used.
    last.related = first.summary.related.iter().filter(|it| !gone.contains(&it.resource.id)).cloned().collect();
    last.related.iter_mut().for_each(|it| it.contents.retain(|inner| !gone.contains(&inner.id)));
    let is_open = |offer: &&Offer| offer.deletes.iter().any(|it| !gone.contains(&it.id));
    last.next = first.summary.next.iter().filter(is_open).cloned().collect();
    last.decisions = first.summary.decisions.iter().filter(is_open).cloned().collect();
    let text = question::conclusion(&first.place, &last, took, context.layout());
    Report { warnings: Vec::new(), ..Report::of_run(&first.place, &last, text) }
}
