//! The further commands that a report offers: `next`, which finishes the job, and `decisions`, which a person must choose.
//!
//! Each is planned by the rules of the run that it proposes, as if the commands before it had run. It is offered only
//! if that plan deletes something, and nothing of another cluster's. No other code makes a command that deletes more.

mod candidates;
mod decisions;
mod forecast;
pub mod neighbours;
mod next;
pub mod orphans;
pub mod tagged;
#[cfg(test)]
mod tests;

use crate::engine::run::Run;
use crate::model::error::{Cause, Exit};
use crate::model::outcome::{Summary, Why};
use crate::rules::guards::Guards;
use crate::runtime::limits::Limits;
use forecast::Forecast;
pub use next::controller_leftovers;

/// Adds the further commands to the summary of a run or of its plan. They repeat `guards`, and must pass them.
pub async fn advise(run: &Run, guards: &Guards, mut summary: Summary, limits: &Limits) -> Summary {
    let mut forecast = Forecast::of(run, guards);
    let was_cut_short = summary.errors.iter().any(|error| matches!(*error.cause, Cause::Cut(_)));
    if was_cut_short {
        summary.next.extend(next::own_command(run, Why::Unfinished));
    } else if summary.exit != Exit::Refused {
        let advising = async {
            let next = Vec::from_iter(next::wider_run(run, &summary, &mut forecast).await);
            (next, decisions::all(run, &summary, &mut forecast).await)
        };
        (summary.next, summary.decisions) = limits.bound(advising).await.unwrap_or_default();
        if summary.next.is_empty() && !summary.decisions.is_empty() {
            // The decisions were planned as if this plan had been carried out.
            summary.next.extend(next::own_command(run, Why::Planned));
        }
    }
    summary
}
