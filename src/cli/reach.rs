//! The accounts and regions that `list` and `sweep` cover, and their one survey.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};

use super::context::Context;
use super::parse;
use crate::aws::Session;
use crate::aws::arn::Arn;
use crate::discovery::TagCache;
use crate::outcome::{Ending, Place, Problem, Summary};
use crate::sweep::shard::Shard;
use crate::sweep::{Account, Surveyed};

const ACCOUNTS_AT_ONCE: usize = 4;
/// Any region will do for asking which ones there are.
const FALLBACK_REGION: &str = "us-east-1";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Accounts and regions", about = None, long_about = None)]
pub struct Reach {
    /// Every region that the account has enabled
    #[arg(long)]
    all_regions: bool,
    /// Leave this region out; repeatable
    #[arg(long, value_name = "REGION", value_delimiter = ',', value_parser = parse::region)]
    exclude_region: Vec<String>,
    /// Work in this role's account, and not the caller's; repeatable
    #[arg(long, value_name = "ARN", value_parser = parse::role_arn)]
    role_arn: Vec<String>,
    /// The external id for assuming roles
    #[arg(long, value_name = "ID", env = "TEARDOWN_EXTERNAL_ID", hide_env_values = true)]
    external_id: Option<String>,
    /// Work in every account of the organization, through the role of this name
    #[arg(long, value_name = "NAME")]
    organization_role: Option<String>,
    /// Take only this share of the account-and-region pairs; I counts from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

#[derive(Default)]
pub struct Survey {
    pub accounts: Vec<(Account, Vec<Surveyed>)>,
    /// Holds the errors and the ending.
    pub summary: Summary,
}

impl Survey {
    /// Where it looked, in words.
    pub fn extent(&self) -> String {
        let regions: BTreeSet<&str> =
            self.accounts.iter().flat_map(|(account, _)| &account.regions).map(String::as_str).collect();
        let accounts: Vec<&str> = self.accounts.iter().map(|(account, _)| account.session.account.as_str()).collect();
        let some = |noun: &str, names: Vec<&str>| match names[..] {
            [one] => format!("{noun} {one}"),
            _ => crate::words::count(names.len(), noun),
        };
        format!("{}, {}", some("account", accounts), some("region", regions.into_iter().collect()))
    }
}

impl Reach {
    /// An account or region that cannot be reached is an error in the report, and the rest go on.
    pub async fn survey(&self, context: &Context) -> Survey {
        let _display = context.display(true, "looking");
        let mut survey = Survey::default();
        if let Err(cut) = context.limits.bound(self.fill(context, &mut survey)).await {
            survey.summary.add_cut(cut, Ending::Failed);
        }
        survey
    }

    async fn fill(&self, context: &Context, survey: &mut Survey) {
        let mut place = Place { region: context.common.region.first().cloned(), ..Place::default() };
        let mut connected = context.connect(&mut place).await;
        if self.all_regions && place.region.is_none() {
            place.region = Some(FALLBACK_REGION.to_owned());
            connected = context.connect(&mut place).await;
        }
        let base = match connected {
            Ok(base) => base,
            Err(summary) => return survey.summary = summary,
        };
        let mut roles: BTreeMap<String, Option<String>> = BTreeMap::new();
        if let Some(name) = &self.organization_role {
            match base.organization_accounts().await {
                // The management account seldom has the role that its members have.
                Ok(ids) => roles.extend(ids.into_iter().map(|id| {
                    (id.clone(), (id != base.account).then(|| format!("arn:{}:iam::{id}:role/{name}", base.partition)))
                })),
                Err(failure) => survey.summary.add(Ending::Failed, (&failure).into()),
            }
        } else if self.role_arn.is_empty() {
            roles.insert(base.account.clone(), None);
        }
        roles.extend(
            self.role_arn.iter().filter_map(|arn| Some((Arn::parse(arn)?.account.to_owned(), Some(arn.clone())))),
        );
        let skipped = context.common.skipped();
        let mut surveys = stream::iter(roles)
            .map(async |(id, role)| {
                let account =
                    self.enter(context, &base, role.as_deref()).await.map_err(|problem| problem.at(&id, None))?;
                let regions = account.survey(&skipped).await;
                Ok((account, regions))
            })
            .buffered(ACCOUNTS_AT_ONCE);
        while let Some(surveyed) = surveys.next().await {
            let problems = surveyed.as_ref().map_or_else(
                |problem: &Problem| vec![problem.clone()],
                |(_, regions)| regions.iter().flat_map(Surveyed::problems).collect(),
            );
            problems.into_iter().for_each(|problem| survey.summary.add(Ending::Failed, problem));
            survey.accounts.extend(surveyed);
        }
    }

    async fn enter(&self, context: &Context, base: &Session, role: Option<&str>) -> Result<Account, Problem> {
        let session = match role {
            Some(role) => base.assume(role, self.external_id.as_deref()).await.map_err(|failure| Problem {
                hint: format!("let these credentials assume {role}"),
                ..(&failure).into()
            })?,
            None => base.clone(),
        };
        let mut regions: BTreeSet<String> = context.common.region.iter().cloned().collect();
        if self.all_regions {
            regions = session.enabled_regions().await.map_err(|failure| Problem::from(&failure))?.into_iter().collect();
        } else if regions.is_empty() {
            regions.insert(base.home_region().to_owned());
        }
        regions.retain(|region| !self.exclude_region.contains(region));
        let home = regions.first().cloned().unwrap_or_default();
        regions.retain(|region| self.shard.is_none_or(|shard| shard.takes(&session.account, region)));
        Ok(Account { session, regions: regions.into_iter().collect(), home, cache: TagCache::default() })
    }
}
