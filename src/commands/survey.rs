//! The accounts and regions that `list` and `sweep` cover, and `teardown list` itself.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures::{StreamExt, stream};

use super::context::Context;
use crate::aws::Session;
use crate::aws::arn::Arn;
use crate::engine::cloud::Cloud;
use crate::engine::survey::{Account, Surveyed};
use crate::model::error::{Cause, Error, Exit};
use crate::model::outcome::{Place, Summary};
use crate::report::Report;
use crate::report::clusters::{self, Row};
use crate::rules::laws::slips;
use crate::rules::shard::Shard;

const ACCOUNTS_AT_ONCE: usize = 4;
/// Any region will do for asking which ones there are.
const FALLBACK_REGION: &str = "us-east-1";

#[derive(Default)]
pub struct Extent {
    pub all_regions: bool,
    pub excluded_regions: Vec<String>,
    pub role_arns: Vec<String>,
    pub external_id: Option<String>,
    pub organization_role: Option<String>,
    pub shard: Option<Shard>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub accounts: Vec<(Account, Vec<Surveyed>)>,
    /// Holds the errors and the exit.
    pub summary: Summary,
}

pub async fn list(context: &Context, extent: Extent) -> Report {
    let survey = extent.survey(context).await;
    let mut rows = Vec::new();
    for (account, regions) in &survey.accounts {
        for region in regions {
            rows.extend(region.clusters.iter().map(|cluster| Row {
                account: &account.id,
                region: &region.region,
                cluster,
            }));
        }
    }
    clusters::list(rows, &survey.summary, &survey.extent())
}

impl Survey {
    pub fn extent(&self) -> String {
        let regions: BTreeSet<&str> =
            self.accounts.iter().flat_map(|(_, regions)| regions).map(|it| it.region.as_str()).collect();
        let accounts: Vec<&str> = self.accounts.iter().map(|(account, _)| account.id.as_str()).collect();
        clusters::extent(&accounts, &Vec::from_iter(regions))
    }
}

impl Extent {
    /// An account or region that cannot be reached is an error in the report, and the rest go on.
    pub(super) async fn survey(&self, context: &Context) -> Survey {
        let _display = context.display(true, "scanning");
        let mut survey = Survey::default();
        survey.summary.not_checked.extend(context.options.skipped());
        if let Err(error) = context
            .limits
            .bound(self.fill(context, &mut survey))
            .await
            .unwrap_or_else(|cut| Err(cut.error(Exit::Failed)))
        {
            survey.summary.add(error);
        }
        survey
    }

    async fn fill(&self, context: &Context, survey: &mut Survey) -> Result<(), Error> {
        let mut place = Place { region: context.options.regions.first().cloned(), ..Place::default() };
        let mut connected = context.connect(&mut place).await;
        if self.all_regions && place.region.is_none() {
            place.region = Some(FALLBACK_REGION.to_owned());
            connected = context.connect(&mut place).await;
        }
        let base = connected?;
        self.check_exclusions(context, &base).await?;
        let skipped = context.options.skipped();
        let mut surveys = stream::iter(self.roles(&base, &mut survey.summary).await)
            .map(async |(id, role)| {
                let account = self.enter(context, &base, role.as_deref()).await.map_err(|error| error.at(&id, None))?;
                let regions = account.survey(&skipped).await;
                Ok((account, regions))
            })
            .buffered(ACCOUNTS_AT_ONCE);
        while let Some(surveyed) = surveys.next().await {
            match surveyed {
                Ok((account, regions)) => {
                    regions
                        .iter()
                        .flat_map(|region| region.errors(&account.id))
                        .for_each(|error| survey.summary.add(error));
                    survey.accounts.push((account, regions));
                }
                Err(error) => survey.summary.add(error),
            }
        }
        Ok(())
    }

    async fn check_exclusions(&self, context: &Context, base: &Session) -> Result<(), Error> {
        if slips::unknown_region(&self.excluded_regions, &context.options.regions).is_none() {
            return Ok(());
        }
        let known = base.all_regions().await?;
        let Some(region) = slips::unknown_region(&self.excluded_regions, &known) else { return Ok(()) };
        let nearest =
            known.iter().min_by_key(|known| strsim::damerau_levenshtein(known, region)).cloned().unwrap_or_default();
        Err(Error::usage(
            format!("--exclude-region names {region}, which is no region"),
            format!("did you mean {nearest}?"),
        ))
    }

    /// Each account's id -> the role to assume there.
    async fn roles(&self, base: &Session, summary: &mut Summary) -> BTreeMap<String, Option<String>> {
        let (own, mut roles) = (&base.account, BTreeMap::new());
        if let Some(name) = &self.organization_role {
            // The management account seldom has the role that its members have.
            let role_in = |id: &String| (*id != own.id).then(|| format!("arn:{}:iam::{id}:role/{name}", own.partition));
            match base.organization_accounts().await {
                Ok(ids) => roles.extend(ids.iter().map(|id| (id.clone(), role_in(id)))),
                Err(failure) => summary.add(failure.into()),
            }
        } else if self.role_arns.is_empty() {
            roles.insert(own.id.clone(), None);
        }
        roles.extend(
            self.role_arns.iter().filter_map(|arn| Some((Arn::parse(arn)?.account.to_owned(), Some(arn.clone())))),
        );
        roles
    }

    async fn enter(&self, context: &Context, base: &Session, role: Option<&str>) -> Result<Account, Error> {
        let session = match role {
            Some(role) => base
                .assume(role, self.external_id.as_deref())
                .await
                .map_err(|failure| Error::new(Exit::Failed, Cause::Role(role.to_owned(), failure)))?,
            None => base.clone(),
        };
        let mut regions: BTreeSet<String> = context.options.regions.iter().cloned().collect();
        if self.all_regions {
            regions = session.enabled_regions().await?.into_iter().collect();
        } else if regions.is_empty() {
            regions.insert(base.home_region().to_owned());
        }
        regions.retain(|region| !self.excluded_regions.contains(region));
        let home = regions.first().cloned().unwrap_or_default();
        regions.retain(|region| self.shard.is_none_or(|shard| shard.takes(&session.account.id, region)));
        let clouds =
            regions.iter().map(|region| (region.clone(), Rc::new(session.region(region)) as Rc<dyn Cloud>)).collect();
        Ok(Account {
            id: session.account.id.clone(),
            caller: session.caller(),
            clouds,
            home,
            excluded_regions: self.excluded_regions.iter().cloned().collect(),
            cache: Rc::default(),
        })
    }
}
