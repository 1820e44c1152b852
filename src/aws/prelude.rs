//! What every kind's file needs.

pub use std::collections::BTreeSet;
use std::collections::HashMap;

pub(super) use super::catalog::{all, of_arn, of_id};
pub(super) use super::deleter::{Deleter, unsupported};
pub(super) use super::{Aws, ec2, eks, elb, gather, iam, kms, text, time};
pub(super) use super::{
    autoscaling::*, ec2::*, efs::*, eks::*, elb::*, fsx::*, iam::*, kms::*, logs::*, route53::*, sqs::*, tagging::*,
};
pub use crate::engine::cloud::{Listing, OtherRegions, Query, Reply, Search, Tagged};
pub(super) use crate::facts::arn::{self, Arn, last_part, path_part};
pub(super) use crate::facts::{prices, removal};
pub use crate::model::detail::{Detail, Hindrance};
pub use crate::model::failure::{Class, Failure, Result};
pub use crate::model::kind::{Bulk, Found, Kind, Role};
pub use crate::model::reads::{Known, Read};
pub use crate::model::relation::Relation;
pub use crate::model::resource::{Data, Link, Manager, Protection, Resource, State, Tags, Untouchable};
pub(super) use crate::model::{dns, marks};
pub use crate::rules::verdicts::Owned;
pub use crate::runtime::retry::{Fault, Op, all_pages};

pub const DEPENDENCY: &[&str] = &["DependencyViolation"];

pub fn deleting_if(deleting: bool) -> State {
    if deleting { State::Deleting } else { State::Idle }
}

pub fn protected_if(protected: bool) -> Protection {
    if protected { Protection::On } else { Protection::Off }
}

/// The links that `add` would give this resource.
pub fn links_of(resource: &Resource, add: impl FnOnce(&mut Resource)) -> Vec<Link> {
    let mut blank = Resource::new(resource.kind, &resource.id);
    add(&mut blank);
    blank.links
}

/// Deletes, and strips the resource only once AWS has answered that nothing else is in the way.
pub async fn strip_if_refused(
    delete: impl AsyncFn() -> Result<Reply>,
    strip: impl AsyncFnOnce() -> Result<()>,
) -> Result<Reply> {
    match delete().await {
        Err(failure) if failure.class == Class::Blocked => {
            strip().await?;
            delete().await
        }
        reply => reply,
    }
}

/// A resource from a list, and the result of the further call that reads its tags.
pub type WithTags = (Resource, Result<()>);

/// For a list that needs a further call for each resource. One such call that fails does not fail the list.
///
/// `has_links` says whether the list alone has shown all that a resource uses. If not, that counts as unread too.
pub fn listing(found: Vec<WithTags>, has_links: impl Fn(&Resource) -> bool) -> Result<Listing> {
    let mut listing = Listing::default();
    for (resource, tags) in found {
        match tags {
            Err(failure) if failure.class == Class::Credentials => return Err(failure),
            Err(failure) => {
                if !has_links(&resource) {
                    listing
                        .reads
                        .push((Read::Links(resource.kind, resource.id.clone()), Known::Failed(failure.clone())));
                }
                listing.reads.push((Read::Tags(resource.kind, resource.id.clone()), Known::Failed(failure)));
            }
            Ok(()) => {}
        }
        listing.resources.push(resource);
    }
    Ok(listing)
}

pub fn ids_of(batch: &[Owned]) -> Vec<String> {
    batch.iter().map(|owned| owned.id.clone()).collect()
}

pub fn tag_map(tags: Option<&HashMap<String, String>>) -> Tags {
    tags.into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}

pub fn everything() -> Query {
    Query::All(Search::default())
}
