//! `teardown orphans`.

use futures::future::join_all;

use super::context::Context;
use crate::advice;
use crate::aws::ec2::{launch_template, snapshot};
use crate::input::options::Output;
use crate::input::sweep::Extent;
use crate::model::error::Exit;
use crate::model::target::{Reach, Target};
use crate::report::orphans::Found;
use crate::report::{self, Report};

pub async fn orphans(context: &Context, extent: Extent) -> Report {
    let survey = extent.survey(context, &[&launch_template::KIND, &snapshot::KIND]).await;
    let display = context.display(true, "checking which orphans are dead");
    let regions =
        survey.accounts.iter().flat_map(|(account, regions)| regions.iter().map(move |region| (account, region)));
    let finding = join_all(regions.map(async |(account, region)| {
        let template = Target { caller: account.caller.clone(), ..context.target(Reach::cluster(Vec::new())) };
        let (mut orphans, advice) = advice::orphans::find(region, &template).await;
        orphans.sort_by(|a, b| a.proof.cmp(&b.proof).then(b.resource.monthly_usd.total_cmp(&a.resource.monthly_usd)));
        Found { place: account.place("orphans", &region.region, None), orphans, advice }
    }));
    let mut summary = survey.summary.clone();
    let all = context.limits.bound(finding).await.unwrap_or_else(|cut| {
        summary.add(cut.error(Exit::Failed));
        Vec::new()
    });
    for Found { place, advice, .. } in &all {
        let account = place.account.as_deref().unwrap_or_default();
        summary = summary.and(advice.errors.iter().map(|error| error.clone().at(account, place.region.as_deref())));
    }
    drop(display);
    report::orphans::report(&all, &summary, &survey.extent(), context.options.output == Output::Csv, context.layout())
}
