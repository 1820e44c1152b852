//! `teardown list`.

use std::cmp::Ordering;
use std::path::Path;

use super::context::Context;
use super::sweep;
use crate::engine::sweep::{Mode, Swept};
use crate::external::github::GitHub;
use crate::input::config;
use crate::input::options::Output;
use crate::input::sweep::Settings;
use crate::model::error::{Error, Exit};
use crate::report::Report;
use crate::report::clusters::{self, Listed, Row};
use crate::report::command::Commands;
use crate::rules::clusters::Cluster;
use crate::rules::expiry;

#[derive(Clone, Copy)]
pub enum Order {
    Name,
    Cost,
    Age,
}

impl Order {
    fn compare(self, a: &Cluster, b: &Cluster) -> Ordering {
        match self {
            Self::Name => a.name().cmp(b.name()),
            Self::Cost => b.monthly_usd().total_cmp(&a.monthly_usd()),
            Self::Age => (a.born().is_none(), a.born()).cmp(&(b.born().is_none(), b.born())),
        }
    }
}

pub async fn list(
    context: &mut Context,
    mut settings: Settings,
    config: Option<&Path>,
    order: Option<Order>,
) -> Result<Report, Error> {
    if let Some(path) = config {
        config::fill_in(path, &mut settings, &mut context.options)?;
    }
    let policy = settings.policy_at(settings.older_than.unwrap_or_default());
    let mut survey = settings.extent.survey(context, &[]).await;
    let mut selected = Vec::new();
    if settings.older_than.is_some() {
        let (github, template) = (GitHub::from_environment(), settings.template(context));
        let sweeper = sweep::sweeper(context, &policy, &github, &template);
        selected = sweep::select(context, &sweeper, &mut survey).await;
        // What a sweep would refuse to do is no failure of this listing.
        survey.summary.errors.retain(|error| error.exit != Exit::Incomplete);
        survey.summary.exit = survey.summary.errors.iter().map(|error| error.exit).max().unwrap_or_default();
        sweep::remove(context, &sweeper, &survey, &mut selected, Mode::Plan).await;
    }
    let mut all = Vec::new();
    for (a, (account, regions)) in survey.accounts.iter().enumerate() {
        for (r, region) in regions.iter().enumerate() {
            for (c, cluster) in region.clusters.iter().enumerate().filter(|(_, cluster)| policy.selects(cluster)) {
                let swept: Option<&Swept> = selected.get(a).map(|regions| &regions[r][c]);
                let place = account.place("list", &region.region, Some(cluster));
                let by_ruling = swept.map(|it| policy.due(cluster, &it.ruling, region.scan.date));
                all.push(Listed {
                    row: Row {
                        account: &account.id,
                        region: &region.region,
                        cluster,
                        owner: cluster.owner(&policy.owner_keys),
                    },
                    related: cluster.related(&region.scan.inventory),
                    with_related: Commands { place: &place, target: None }.about(
                        "cluster",
                        &cluster.target,
                        &["--with-related"],
                    ),
                    swept,
                    due: by_ruling
                        .unwrap_or_else(|| expiry::expires(cluster).filter(|_| cluster.kept_by().next().is_none())),
                });
            }
        }
    }
    if let Some(order) = order {
        all.sort_by(|a, b| order.compare(a.row.cluster, b.row.cluster));
    }
    Ok(clusters::list(all, &survey.summary, &survey.extent(), context.options.output == Output::Csv, context.layout()))
}
