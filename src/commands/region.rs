//! The one way from a command to a plan in one region.

use std::rc::Rc;

use super::context::Context;
use crate::aws::Session;
use crate::engine::cloud::Cloud;
use crate::engine::discovery::{Depth, Discovery, TagCache};
use crate::engine::run::{Run, Setup};
use crate::model::error::{Error, Exit};
use crate::model::outcome::{Place, Summary};
use crate::model::target::Target;

pub struct Region {
    session: Session,
    pub cloud: Rc<dyn Cloud>,
    cache: Rc<TagCache>,
}

impl Region {
    /// Checks the account, and fills in the place.
    pub async fn open(context: &Context, place: &mut Place) -> Result<Self, Error> {
        let session = context.connect(place).await?;
        Ok(Self { cloud: Rc::new(session.region(session.home_region())), session, cache: Rc::default() })
    }

    /// `beside` is scanned for too, and not planned.
    pub async fn plan(
        &self,
        context: &Context,
        target: Target,
        beside: Option<Target>,
        depth: Depth,
    ) -> Result<Run, Summary> {
        let target = Target { caller: self.session.caller(), ..target };
        let excluded: Vec<String> = target.excluded_regions.iter().cloned().collect();
        context
            .limits
            .bound(context.check_regions(&self.session, &excluded))
            .await
            .map_err(|cut| cut.error(Exit::Failed))??;
        let mut discovery = Discovery::of(self.cloud.clone(), &target, self.cache.clone());
        discovery.targets.extend(beside);
        let (settle, creation_lag) = context.options.lags();
        let setup = Setup { cloud: self.cloud.clone(), scanner: Rc::new(discovery), settle, creation_lag };
        Run::plan(setup, target, depth, &context.limits).await
    }
}
