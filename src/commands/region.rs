//! The one way from a command to a plan in one region.

use std::rc::Rc;

use super::context::Context;
use crate::aws::Session;
use crate::aws::ec2::instance;
use crate::engine::cloud::{Cloud, Query, Search};
use crate::engine::discovery::{Discovery, TagCache};
use crate::engine::run::{Run, Setup};
use crate::engine::survey::Account;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::model::outcome::{Place, Summary};
use crate::model::target::Target;
use crate::rules::clusters::Cluster;

pub struct Region {
    session: Session,
    pub cloud: Rc<dyn Cloud>,
    cache: Rc<TagCache>,
}

impl Region {
    /// Checks the account, and fills in the place.
    pub async fn open(context: &Context, place: &mut Place) -> Result<Self, Error> {
        let session = context.connect(place).await?;
        context.limits.bound(context.check_regions(&session)).await.map_err(|cut| cut.error(Exit::Failed))??;
        Ok(Self { cloud: Rc::new(session.region(session.home_region())), session, cache: Rc::default() })
    }

    /// Prepares the scans for a target. `beside` is scanned for too, and not planned.
    pub fn setup(&self, context: &Context, target: Target, beside: Option<Target>) -> (Setup, Target) {
        let target = Target { caller: self.session.caller(), ..target };
        let mut discovery = Discovery::of(self.cloud.clone(), &target, self.cache.clone());
        discovery.subject.targets.extend(beside);
        let (settle, creation_lag) = context.options.lags();
        (Setup { cloud: self.cloud.clone(), scanner: Rc::new(discovery), settle, creation_lag }, target)
    }

    /// The name of the ROSA cluster with hosted control planes whose id the target is. Its roles have only that name.
    pub async fn rosa_names(&self, context: &Context, target: &Target) -> Vec<String> {
        let is_rosa_id = |name: &&String| name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let [id] = &Vec::from_iter(target.names().iter().filter(is_rosa_id))[..] else { return Vec::new() };
        let lookup = async {
            let tags =
                self.cloud.tagged(&Search { clusters: [(*id).clone()].into(), ..Search::default() }).await.ok()?;
            let workers =
                tags.into_iter().filter(|tag| tag.key == marks::ROSA_HOSTED_ID && instance::KIND.has_id(&tag.id));
            let workers =
                self.cloud.list(&instance::KIND, &Query::Ids(workers.map(|tag| tag.id).collect())).await.ok()?;
            workers.resources.iter().find_map(|worker| worker.tag(marks::ROSA_HOSTED_NAME).map(str::to_owned))
        };
        // Without the name, less is related, and nothing else changes.
        let name = context.limits.bound(lookup).await.ok().flatten();
        name.into_iter().filter(|name| !target.reach.is_named(name)).collect()
    }

    /// Every cluster of the region.
    pub async fn clusters(&self, context: &Context) -> Result<Vec<Cluster>, Error> {
        let region = self.session.home_region().to_owned();
        let account = Account {
            id: self.session.account.id.clone(),
            caller: self.session.caller(),
            clouds: vec![(region.clone(), self.cloud.clone())],
            home: region,
            excluded_regions: context.options.exclusion(),
            cache: self.cache.clone(),
            access: Vec::new(),
        };
        let surveyed = context.limits.bound(account.survey(&context.options.skipped(), &[])).await;
        let surveyed = surveyed.map_err(|cut| cut.error(Exit::Failed))?;
        match surveyed.iter().flat_map(|region| region.errors(&account.id)).next() {
            Some(error) => Err(error),
            None => Ok(surveyed.into_iter().flat_map(|region| region.clusters).collect()),
        }
    }

    pub async fn plan(&self, context: &Context, target: Target, beside: Option<Target>) -> Result<Run, Summary> {
        let (setup, target) = self.setup(context, target, beside);
        Run::plan(setup, target, &context.limits).await
    }
}
