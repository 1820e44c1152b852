//! `cluster --tag` and `expire --tag`: finds the clusters that have some tags, and runs the command for each.

use futures::future::join_all;

use super::cluster::Which;
use super::context::Context;
use super::region::Region;
use super::tagging;
use crate::advice;
use crate::input::parse::Named;
use crate::model::error::{Error, Exit};
use crate::model::memory::Memory;
use crate::model::outcome::Summary;
use crate::model::target::Reach;
use crate::model::verdict::Refusal;
use crate::report::{Report, text};
use crate::rules::clusters::Cluster;
use crate::rules::guards::Guards;

pub struct Selector {
    pub tags: Vec<(String, String)>,
    /// More than one cluster may have them.
    pub all: bool,
    /// Finding none is an error.
    pub must_match: bool,
}

impl Selector {
    /// Each run gets the tags as a guard too, so that it checks them again on its own scan.
    pub async fn run(
        &self,
        context: &mut Context,
        command: &'static str,
        guards: Guards,
        run: impl AsyncFn(&mut Context, Which, Guards) -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        let pairs: Vec<String> = self.tags.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let mut place =
            context.options.place(command, format!("a cluster with the tag {}", pairs.join(" and ")), [])?;
        let finding = async {
            let _display = context.display(false, "scanning");
            let region = Region::open(context, &mut place).await?;
            let all = region.clusters(context).await?;
            let mut clusters = all.clone();
            clusters.retain(|cluster| self.tags.iter().all(|(key, value)| cluster.bears(key, value)));
            let mut unowned = Summary::default();
            if clusters.is_empty() {
                unowned = context.limits.bound(self.unowned(context, &region, &all, &guards)).await?;
            }
            let must_exist = guards.must_exist && unowned.items.is_empty();
            self.check_number(&clusters, must_exist, &pairs.join(" and ")).map(|()| (clusters, unowned))
        };
        let (clusters, mut unowned) = match finding.await {
            Ok(found) => found,
            Err(error) => return Ok(Report::of_run(&place, &error.into(), String::new())),
        };
        let guards = Guards { required_tags: [guards.required_tags, self.tags.clone()].concat(), ..guards };
        let mut reports = Vec::new();
        if context.options.yes {
            context.options.is_one_of_several = clusters.len() > 1;
            reports =
                join_all(clusters.iter().map(async |it| run(&mut context.clone(), which(it), guards.clone()).await))
                    .await;
        } else {
            for cluster in &clusters {
                reports.push(run(context, which(cluster), guards.clone()).await);
            }
        }
        let exit = if context.options.dry_run {
            Exit::DryRun
        } else if unowned.has_leftovers() {
            Exit::Incomplete
        } else {
            Exit::Clean
        };
        unowned.exit = unowned.exit.max(exit);
        place.max_age = guards.max_age;
        let joined = reports.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().reduce(Report::join);
        let mut report = joined
            .unwrap_or_else(|| Report::of_run(&place, &unowned, text::no_cluster(&place, &unowned, context.layout())));
        report.json["clusters"] = clusters.iter().map(Cluster::name).collect();
        Ok(report)
    }

    /// What has the tags although no cluster does.
    async fn unowned(&self, context: &Context, region: &Region, clusters: &[Cluster], guards: &Guards) -> Summary {
        // A scan is for a name, and no cluster's name has a `=`.
        let name = self.tags.iter().take(1).map(|(key, value)| format!("{key}={value}")).collect();
        let reach = Reach { also_tagged: self.tags.iter().cloned().collect(), ..Reach::cluster(name) };
        let (setup, target) = region.setup(context, context.target(reach), None);
        let scan = setup.scanner.scan(Memory::default()).await;
        let guards =
            Guards { required_tags: [guards.required_tags.clone(), self.tags.clone()].concat(), ..guards.clone() };
        advice::tagged::unowned(setup, &scan, &target, clusters, &guards).await
    }

    fn check_number(&self, clusters: &[Cluster], must_exist: bool, tags: &str) -> Result<(), Error> {
        match clusters {
            [] if self.must_match => Err(tagging::not_found(&format!("a cluster with the tag {tags}"))),
            [] if must_exist => Err(Refusal::NotFound { subject: format!("a cluster with the tag {tags}") }.into()),
            [_, _, ..] if !self.all => {
                let names: Vec<&str> = clusters.iter().map(Cluster::name).collect();
                let message = format!("{} clusters have the tag {tags}: {}", names.len(), names.join(", "));
                Err(Error::refused("Ambiguous", message, "pass --all to take all of them, or name one"))
            }
            _ => Ok(()),
        }
    }
}

fn which(cluster: &Cluster) -> Which {
    let (names, vpcs) = (cluster.target.names().iter().map(Named::plain), cluster.target.vpcs.iter().map(Named::plain));
    Which { names: names.collect(), vpcs: vpcs.collect(), also_tagged: Vec::new() }
}
