//! `teardown explain`.

use super::cluster::Which;
use super::context::Context;
use super::parse::Named;
use super::region::Region;
use crate::engine::discovery::Depth;
use crate::model::error::{Error, Exit};
use crate::model::kind::Kind;
use crate::model::outcome::{Place, Summary};
use crate::model::target::{Reach, Target};
use crate::report::{Report, explain};

pub async fn explain(context: &Context, which: Which, (kind, named): (&'static Kind, Named)) -> Result<Report, Error> {
    let (place, target) = which.resolve(context, "explain")?;
    let mut place = Place {
        cluster: place.cluster,
        ..context.place("explain", place.subject, which.names.iter().chain([&named]))?
    };
    let _display = context.display(false, "scanning");
    let planning = async {
        let beside = Target::new(Reach::resources(vec![(kind, named.id.clone())]));
        Region::open(context, &mut place)
            .await
            .map_err(Summary::from)?
            .plan(context, target, Some(beside), Depth::Full)
            .await
    };
    let run = match planning.await {
        Ok(run) => run,
        Err(summary) => return Ok(Report::of_run(&place, &summary, String::new())),
    };
    let summary = run.summary(Exit::DryRun);
    Ok(match run.view().scan.inventory.named(kind, &named.id).first() {
        Some(&at) => explain::found(&place, summary, run.view(), &run.target().reach, at),
        None => explain::missing(&place, summary, kind, &named.id),
    })
}
