//! AWS behind the [`Cloud`] trait. SDK types stay inside this module.

#[macro_use]
mod macros;

mod account;
pub mod catalog;
mod client;
mod clock;
mod credentials;
mod deleter;
mod elsewhere;
mod http;
pub mod policy;
mod prelude;
mod rates;
mod regions;
mod rehearsal;
mod retag;
mod session;
mod settings;
mod whole_reply;

mod autoscaling;
pub mod cloudformation;
pub mod ec2;
mod efs;
pub mod eks;
mod elb;
mod events;
mod fsx;
pub mod iam;
mod kms;
mod logs;
mod route53;
mod s3;
mod secretsmanager;
mod sqs;
mod ssm;
mod tagging;

use std::collections::{BTreeMap, HashSet};

use async_trait::async_trait;

use crate::engine::cloud::{Cloud, Listing, OtherRegions, Query, Reply, Search, Tagged};
use crate::model::failure::Result;
use crate::model::inventory::Namesake;
use crate::model::kind::{Abilities, Bulk, Found, Kind, Probe};
use crate::model::reads::Known;
use crate::model::resource::{Link, Resource, Tags};
use crate::rules::plan::Action;
use crate::rules::verdicts::{Member, Owned};
use crate::runtime::limiter::Rate;
use catalog::deleter_of;
use client::Aws;
use deleter::{Call, Deleter, unsupported};
use ec2::{network_interface, route_table, security_group};
use route53::hosted_zone;
pub use session::Session;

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
    fn now(&self) -> jiff::Timestamp {
        crate::runtime::clock::now()
    }

    fn region(&self) -> &str {
        &self.region
    }

    fn kinds(&self) -> Vec<&'static Kind> {
        catalog::all().collect()
    }

    fn abilities(&self, kind: &Kind) -> Abilities {
        deleter_of(kind).map(Deleter::abilities).unwrap_or_default()
    }

    fn delete_rate(&self, kind: &Kind) -> Rate {
        let delete = catalog::ops(kind).first();
        delete.and_then(|op| Some(rates::buckets(op).first()?.1)).unwrap_or(Rate::new(50.0, 5.0))
    }

    async fn tagged(&self, search: &Search) -> Result<Vec<Tagged>> {
        ec2::tagged(self, search).await
    }

    async fn with_keys(&self, keys: &[String]) -> Result<Vec<Tagged>> {
        ec2::with_keys(self, keys).await
    }

    async fn list(&self, kind: &'static Kind, query: &Query) -> Result<Listing> {
        let mut listing = (deleter_of(kind)?.list)(self, query).await?;
        let (found, mut seen) = (&mut listing.resources, HashSet::new());
        // Two filters, or two pages, may return the same resource.
        found.retain(|resource| !resource.id.is_empty() && seen.insert(resource.id.clone()));
        // What has been listed with its tags at no further cost may as well be known.
        if let Query::Ids(ids) = query
            && kind.found != Found::Listed
        {
            let ids: HashSet<&String> = ids.iter().collect();
            found.retain(|resource| resource.aliases.iter().chain([&resource.id]).any(|word| ids.contains(word)));
        }
        Ok(listing)
    }

    async fn lookalikes(&self, clusters: &[String]) -> Result<Vec<Tagged>> {
        ec2::lookalikes(self, clusters).await
    }

    async fn tags_in_bulk(
        &self,
        kind: &'static Kind,
        wanted: &[&Resource],
        regions: &OtherRegions,
    ) -> Result<BTreeMap<String, Tags>> {
        if self.abilities(kind).bulk == Some(Bulk::Own) {
            return iam::details::tags(self, kind).await;
        }
        let searched = tagging::other::tags_of_kind(self, kind, regions).await;
        if *kind != hosted_zone::KIND {
            return searched;
        }
        Ok(hosted_zone::with_the_rest(self, searched.unwrap_or_default(), wanted).await)
    }

    async fn read_tags(&self, resource: &Resource) -> Result<Option<Tags>> {
        match &deleter_of(resource.kind)?.read_tags {
            Some(read) => read(self, resource).await,
            None => Ok(Some(resource.tags.clone())),
        }
    }

    async fn inspect(&self, resource: &Resource) -> Result<Vec<Resource>> {
        match &deleter_of(resource.kind)?.inspect {
            Some(inspect) => inspect(self, resource).await,
            None => Ok(vec![resource.clone()]),
        }
    }

    async fn read_links(&self, resource: &Resource) -> Result<Vec<Link>> {
        match &deleter_of(resource.kind)?.read_links {
            Some(read) => read(self, resource).await,
            None => Ok(Vec::new()),
        }
    }

    async fn search_tags(&self, ids: &[String]) -> Result<BTreeMap<String, Tags>> {
        let of = async |ids: &[String]| tagging::other::tags_of(self, ids).await;
        Ok(gather(ids.chunks(100), of).await?.into_iter().collect())
    }

    async fn namesakes(&self, clusters: &[String], regions: &OtherRegions) -> Result<Vec<Namesake>> {
        elsewhere::namesakes(self, clusters, regions).await
    }

    async fn users_elsewhere(&self, regions: &OtherRegions) -> Result<Vec<Resource>> {
        elsewhere::users(self, regions).await
    }

    fn closed_regions(&self) -> Vec<String> {
        self.account.regions.closed()
    }

    async fn perform(&self, action: &Action) -> Result<Reply> {
        let kind = action.subject().kind;
        let optional =
            |call: &'static Option<Call<Owned, Reply>>| call.as_ref().ok_or_else(|| unsupported(kind, action.verb()));
        match action {
            Action::Delete(owned) => (deleter_of(kind)?.delete)(self, owned).await,
            Action::Probe(owned) => match &deleter_of(kind)?.probe {
                Some((Probe::RefusedDelete, probe)) => probe(self, owned).await,
                Some((Probe::DryRun, probe)) if self.heeds_dry_run().await? => match probe(self, owned).await? {
                    Reply::AlreadyGone => Ok(Reply::AlreadyGone),
                    _ => Err(rehearsal::carried_out("ec2:DryRun")),
                },
                // Nothing can be tried, so the delete itself will show whether it is permitted.
                Some((Probe::DryRun, _)) => Ok(Reply::AlreadyGone),
                None => (deleter_of(kind)?.delete)(self, owned).await,
            },
            Action::Unprotect(owned) => optional(&deleter_of(kind)?.unprotect)?(self, owned).await,
            Action::Empty(owned) => optional(&deleter_of(kind)?.empty)?(self, owned).await,
            Action::Leave(container, member) => iam::leave(self, container, member).await,
            Action::Snapshot(owned, whose) => ec2::volume_snapshot::take(self, owned, whose).await,
            Action::Detach(owned) => network_interface::detach(self, owned).await,
            Action::Revoke(group, named) => security_group::revoke(self, group, named).await,
            Action::Unroute(table, target) => route_table::remove_routes(self, table, target).await,
            Action::Tag(member, key, value) => retag::set(self, member, key, value).await,
            Action::Lift(member, key) => retag::remove(self, member, std::slice::from_ref(key)).await,
            Action::Untag(borrowed) => retag::remove(self, borrowed.resource(), borrowed.keys()).await,
        }
    }

    async fn rehearse(&self, action: &Action) -> Known<()> {
        if action.subject().kind.service != "ec2" || self.heeds_dry_run().await != Ok(true) {
            return Known::NotAsked;
        }
        self.rehearsal().perform(action).await.map(drop).into()
    }

    async fn tag_many(&self, batch: &[Member], key: &str, value: &str) -> Result<()> {
        retag::set_many(self, batch.iter().map(|member| member.id.clone()).collect(), key, value).await
    }

    async fn delete_many(&self, batch: &[Owned]) -> Result<()> {
        let Some(first) = batch.first() else { return Ok(()) };
        let (_, delete) =
            deleter_of(first.kind)?.delete_many.as_ref().ok_or_else(|| unsupported(first.kind, "batch"))?;
        delete(self, batch).await
    }
}
