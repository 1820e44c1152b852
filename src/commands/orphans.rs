//! `teardown orphans`.

use futures::future::join_all;

use super::context::Context;
use crate::aws::ec2::{launch_template, snapshot};
use crate::engine::orphans;
use crate::input::options::Output;
use crate::input::sweep::Extent;
use crate::model::target::Reach;
use crate::report::{self, Report};

pub async fn orphans(context: &Context, extent: Extent) -> Report {
    let survey = extent.survey(context, &[&launch_template::KIND, &snapshot::KIND]).await;
    let template = context.target(Reach::cluster(Vec::new()));
    let display = context.display(true, "checking which orphans are dead");
    let regions =
        survey.accounts.iter().flat_map(|(account, regions)| regions.iter().map(move |region| (account, region)));
    let found = join_all(regions.map(async |(account, region)| {
        (
            account.place("orphans", &region.region, None),
            orphans::find(account, region, &template, &context.limits).await,
        )
    }));
    let (mut all, mut summary) = (Vec::new(), survey.summary.clone());
    for (place, (mut orphans, errors)) in found.await {
        let account = place.account.as_deref().unwrap_or_default();
        summary = summary.and(errors.into_iter().map(|error| error.at(account, place.region.as_deref())));
        orphans.sort_by(|a, b| a.proof.cmp(&b.proof).then(b.resource.monthly_usd.total_cmp(&a.resource.monthly_usd)));
        all.push((place, orphans));
    }
    drop(display);
    report::orphans::report(&all, &summary, &survey.extent(), context.options.output == Output::Csv, context.layout())
}
