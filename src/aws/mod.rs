//! AWS behind the [`Cloud`] trait. SDK types stay inside this module.

#[macro_use]
mod macros;

pub mod arn;
mod client;
mod credentials;
mod dns;
mod driver;
mod ec2;
mod eks;
mod elb;
mod elsewhere;
mod iam;
mod keepers;
pub mod kinds;
pub mod policy;
pub mod prices;
pub mod rates;
mod session;
mod tagging;

use std::collections::{BTreeSet, HashSet};

use async_trait::async_trait;

use crate::cloud::{Cloud, Elsewhere, Query, Reply, Search, Tagged};
use crate::failure::Result;
use crate::kind::{Found, Kind};
use crate::limiter::Rate;
use crate::ownership::Owned;
use crate::plan::Action;
use crate::resource::{Resource, Tags};

pub use client::Aws;
use kinds::{driver_of, network_interface, route_table, security_group};
pub use session::Session;
pub use tagging::TagChange;

/// The SDK gives a field as `&str` where its model requires it, and as an `Option` elsewhere.
fn text<'a>(field: impl Into<Option<&'a str>>) -> String {
    field.into().unwrap_or_default().to_owned()
}

fn time<'a>(field: impl Into<Option<&'a aws_smithy_types::DateTime>>) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_second(field.into()?.secs()).ok()
}

/// Reads about each item side by side, and joins what was found.
async fn gather<I, T, Found>(
    items: impl IntoIterator<Item = I>,
    read: impl AsyncFn(I) -> Result<Found>,
) -> Result<Vec<T>>
where
    Found: IntoIterator<Item = T>,
{
    let found = futures::future::try_join_all(items.into_iter().map(|item| read(item))).await?;
    Ok(found.into_iter().flatten().collect())
}

#[async_trait(?Send)]
impl Cloud for Aws {
    fn kinds(&self) -> Vec<&'static Kind> {
        kinds::all().collect()
    }

    fn delete_rate(&self, kind: &Kind) -> Rate {
        let delete = kinds::ops(kind).first();
        delete.and_then(|op| Some(rates::buckets(op).first()?.1)).unwrap_or(Rate::new(50.0, 5.0))
    }

    async fn tagged(&self, search: &Search) -> Result<Vec<Tagged>> {
        ec2::tagged(self, search).await
    }

    async fn list(&self, kind: &'static Kind, query: &Query) -> Result<Vec<Resource>> {
        let mut found = driver_of(kind)?.list(self, query).await?;
        found.retain(|resource| !resource.id.is_empty());
        // What has been listed with its tags at no further cost may as well be known.
        if let Query::Ids(ids) = query
            && kind.found != Found::Listed
        {
            let ids: HashSet<&String> = ids.iter().collect();
            found.retain(|resource| resource.aliases.iter().chain([&resource.id]).any(|word| ids.contains(word)));
        }
        Ok(found)
    }

    async fn read_tags(&self, resource: &Resource) -> Result<Option<Tags>> {
        driver_of(resource.kind)?.read_tags(self, resource).await
    }

    async fn inspect(&self, resource: &Resource) -> Result<Vec<Resource>> {
        driver_of(resource.kind)?.inspect(self, resource.clone()).await
    }

    async fn elsewhere(&self, clusters: &BTreeSet<String>) -> Elsewhere {
        elsewhere::find(self, clusters).await
    }

    async fn perform(&self, action: &Action) -> Result<Reply> {
        let driver = driver_of(action.subject().kind)?;
        match action {
            Action::Delete(owned) => driver.delete(self, owned).await,
            Action::Unprotect(owned) => driver.unprotect(self, owned).await,
            Action::Empty(owned) => driver.empty(self, owned).await,
            Action::Detach(owned) => network_interface::detach(self, owned).await,
            Action::Revoke(group, named) => security_group::revoke(self, group, named).await,
            Action::Unroute(table, target) => route_table::remove_routes(self, table, target).await,
            Action::Mark(owned, key, value) => self.retag(owned, TagChange::Set(key, value)).await,
            Action::Untag(borrowed) => self.retag(borrowed.resource(), TagChange::Remove(borrowed.keys())).await,
        }
    }

    async fn delete_many(&self, batch: &[Owned]) -> Result<()> {
        let Some(first) = batch.first() else { return Ok(()) };
        driver_of(first.kind)?.delete_many(self, batch).await
    }
}
