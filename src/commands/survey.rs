//! The accounts and regions that `list`, `orphans` and `sweep` cover.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures::{StreamExt, stream};

use super::context::Context;
use crate::aws::Session;
use crate::engine::cloud::Cloud;
use crate::engine::survey::{Account, Surveyed};
use crate::facts::arn::Arn;
use crate::input::options::Options;
use crate::input::sweep::Extent;
use crate::model::error::{Error, Exit};
use crate::model::kind::Kind;
use crate::model::outcome::{Place, Summary, Warning};
use crate::model::regions::ExcludedRegions;
use crate::report::clusters;

const ACCOUNTS_AT_ONCE: usize = 4;
/// Any region will do for asking which ones there are.
const FALLBACK_REGION: &str = "us-east-1";

#[derive(Default)]
pub(super) struct Survey {
    pub accounts: Vec<(Account, Vec<Surveyed>)>,
    /// Holds the errors and the exit.
    pub summary: Summary,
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
    pub(super) async fn survey(&self, context: &Context, also_lists: &[&'static Kind]) -> Survey {
        let _display = context.display(true, "scanning");
        let mut survey = Survey::default();
        survey.summary.not_checked.extend(context.options.skipped());
        if let Err(error) = context
            .limits
            .bound(self.fill(context, also_lists, &mut survey))
            .await
            .unwrap_or_else(|cut| Err(cut.error(Exit::Failed)))
        {
            survey.summary.add(error);
        }
        survey
    }

    async fn fill(&self, context: &Context, also_lists: &[&'static Kind], survey: &mut Survey) -> Result<(), Error> {
        let mut regions = context.options.regions.iter().filter(|it| !context.options.excluded_regions.contains(it));
        let mut place = Place { region: regions.next().cloned(), ..Place::default() };
        let mut connected = context.connect_as(&mut place, None).await;
        if self.all_regions && place.region.is_none() {
            place.region = Some(FALLBACK_REGION.to_owned());
            connected = context.connect_as(&mut place, None).await;
        }
        let base = connected?;
        context.check_regions(&base).await?;
        let skipped = context.options.skipped();
        let roles = self.roles(&context.options, &base, &mut survey.summary).await;
        let mut surveys = stream::iter(self.narrow(roles, &mut survey.summary)?)
            .map(async |(id, role)| {
                let entered = self.enter(context, &base, role.as_ref()).await;
                let account = entered.map_err(|error| error.at(&id, None))?;
                let regions = account.survey(&skipped, also_lists).await;
                Ok((account, regions))
            })
            .buffered(ACCOUNTS_AT_ONCE);
        while let Some(surveyed) = surveys.next().await {
            match surveyed {
                Ok((account, regions)) => {
                    let closed = regions.first().map(|region| region.cloud.closed_regions()).unwrap_or_default();
                    let warning = Warning::ClosedRegions(closed.clone());
                    if !closed.is_empty() && !survey.summary.warnings.contains(&warning) {
                        survey.summary.warnings.push(warning);
                    }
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

    /// Each account's id -> the role to assume there.
    async fn roles(
        &self,
        options: &Options,
        base: &Session,
        summary: &mut Summary,
    ) -> BTreeMap<String, Option<String>> {
        let (own, mut roles) = (&base.account, BTreeMap::new());
        if let Some(name) = &self.organization_role {
            // The management account seldom has the role that its members have.
            let role_in = |id: &String| (*id != own.id).then(|| format!("arn:{}:iam::{id}:role/{name}", own.partition));
            match base.organization_accounts().await {
                Ok(ids) => roles.extend(ids.iter().map(|id| (id.clone(), role_in(id)))),
                Err(failure) => summary.add(failure.into()),
            }
        } else if options.role_arns.is_empty() {
            roles.insert(own.id.clone(), None);
        }
        roles.extend(
            options.role_arns.iter().filter_map(|arn| Some((Arn::parse(arn)?.account.to_owned(), Some(arn.clone())))),
        );
        roles
    }

    /// An id that names none of the accounts is a slip, and as an exclusion it would leave in the one that was meant.
    fn narrow<T>(
        &self,
        mut accounts: BTreeMap<String, T>,
        summary: &mut Summary,
    ) -> Result<BTreeMap<String, T>, Error> {
        for (flag, ids) in [("--only-account", &self.only_accounts), ("--exclude-account", &self.excluded_accounts)] {
            let Some(id) = ids.iter().find(|id| !accounts.contains_key(*id)) else { continue };
            let message = format!("{flag} names {id}, which is none of the accounts that this run covers");
            if flag == "--only-account"
                || accounts.keys().any(|known| strsim::damerau_levenshtein(known, id) <= 2 && !ids.contains(known))
            {
                return Err(Error::usage(message, "check the id, and --role-arn or --organization-role"));
            }
            summary.warnings.push(Warning::Own(message));
        }
        accounts.retain(|id, _| {
            !self.excluded_accounts.contains(id) && (self.only_accounts.is_empty() || self.only_accounts.contains(id))
        });
        Ok(accounts)
    }

    /// `--all-regions` passes over the regions that are closed.
    async fn enter(&self, context: &Context, base: &Session, role: Option<&String>) -> Result<Account, Error> {
        let session = match role {
            Some(role) => context.assume(base, role).await?,
            None => base.clone(),
        };
        let mut regions: BTreeSet<String> = context.options.regions.iter().cloned().collect();
        if self.all_regions {
            regions = session.enabled_regions().await?.into_iter().collect();
        } else if regions.is_empty() {
            regions.insert(base.home_region().to_owned());
        }
        let own = if self.all_regions { Vec::new() } else { regions.iter().cloned().collect() };
        let excluded = ExcludedRegions { own, ..context.options.exclusion() };
        regions.retain(|region| !excluded.has(region));
        if self.all_regions {
            let open = session.not_closed_among(&regions).await;
            // A policy that refuses the call everywhere closes no region, and each one's scan reports it.
            regions.retain(|region| open.is_empty() || open.contains(region));
        }
        let home = regions.first().cloned().unwrap_or_default();
        regions.retain(|region| self.shard.is_none_or(|shard| shard.takes(&session.account.id, region)));
        let clouds =
            regions.iter().map(|region| (region.clone(), Rc::new(session.region(region)) as Rc<dyn Cloud>)).collect();
        Ok(Account {
            id: session.account.id.clone(),
            caller: session.caller(),
            clouds,
            home,
            excluded_regions: context.options.exclusion(),
            cache: Rc::default(),
            access: context.options.access(role),
        })
    }
}
