//! `teardown list`.

use std::cmp::Ordering;
use std::path::Path;
use std::time::Duration;

use futures::future::join_all;

use super::context::Context;
use super::sweep::{Settings, config};
use crate::engine::sweep::Sweeper;
use crate::external::github::GitHub;
use crate::model::error::{Error, Exit};
use crate::model::target::Reach;
use crate::report::Report;
use crate::report::clusters::{self, Listed, Row};
use crate::rules::clusters::Cluster;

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
    let mut survey = settings.extent.survey(context).await;
    let (github, template) = (GitHub::from_environment(), context.target(Reach::cluster(Vec::new())));
    let sweeper = Sweeper {
        policy: &policy,
        ci: &github,
        template: &template,
        settle: Duration::ZERO,
        creation_lag: Duration::ZERO,
    };
    let ruled = survey.accounts.iter().filter(|_| settings.older_than.is_some());
    let rulings = context.limits.bound(join_all(ruled.map(|(_, regions)| sweeper.select(regions)))).await;
    let rulings = rulings.unwrap_or_else(|cut| {
        survey.summary.add(cut.error(Exit::Failed));
        Vec::new()
    });
    let mut all = Vec::new();
    for (a, (account, regions)) in survey.accounts.iter().enumerate() {
        for (r, region) in regions.iter().enumerate() {
            let selected = region.clusters.iter().enumerate().filter(|(_, cluster)| policy.selects(cluster));
            all.extend(selected.map(|(c, cluster)| Listed {
                row: Row { account: &account.id, region: &region.region, cluster, found: None },
                related: cluster.related(&region.scan.inventory),
                ruling: rulings.get(a).map(|(swept, _)| &swept[r][c].ruling),
            }));
        }
    }
    if let Some(order) = order {
        all.sort_by(|a, b| order.compare(a.row.cluster, b.row.cluster));
    }
    Ok(clusters::list(all, &survey.summary, &survey.extent(), context.layout()))
}
