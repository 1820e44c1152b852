//! What each kind's file provides. A deleter never sleeps or retries: `Aws::call` does.

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::client::Aws;
use crate::engine::cloud::{Listing, Query, Reply};
use crate::model::failure::{Failure, Result};
use crate::model::kind::{Abilities, Bulk, Kind, Probe};
use crate::model::resource::{Link, Resource, Tags};
use crate::rules::verdicts::Owned;
use crate::runtime::retry::Op;

pub type Call<In, Out> = Box<dyn for<'a> Fn(&'a Aws, &'a In) -> LocalBoxFuture<'a, Result<Out>> + Send + Sync>;

/// An `async fn` of a kind's file.
pub trait Function<In: ?Sized, Out>: AsyncFn(&Aws, &In) -> Result<Out> + Copy + Send + Sync + 'static {}

impl<In: ?Sized, Out, F: AsyncFn(&Aws, &In) -> Result<Out> + Copy + Send + Sync + 'static> Function<In, Out> for F {}

fn boxed<In: ?Sized + 'static, Out: 'static>(function: impl Function<In, Out>) -> Call<In, Out> {
    Box::new(move |aws, input| async move { function(aws, input).await }.boxed_local())
}

pub struct Deleter {
    pub kind: &'static Kind,
    /// Every operation that it calls, its own delete first. `iam-policy` is made from these.
    pub ops: &'static [Op],
    /// May return more than the query asks for. Leaves out tombstones.
    pub list: Call<Query, Listing>,
    pub delete: Call<Owned, Reply>,
    pub read_tags: Option<Call<Resource, Option<Tags>>>,
    pub inspect: Option<Call<Resource, Vec<Resource>>>,
    pub inspects_at_most: Option<usize>,
    pub is_dated_by_inspection: bool,
    pub read_links: Option<Call<Resource, Vec<Link>>>,
    /// Finds out whether its delete is permitted. Without one, the delete itself is tried.
    pub probe: Option<(Probe, Call<Owned, Reply>)>,
    pub unprotect: Option<Call<Owned, Reply>>,
    pub empty: Option<Call<Owned, Reply>>,
    pub delete_many: Option<(usize, Call<[Owned], ()>)>,
    pub bulk: Option<Bulk>,
}

impl Deleter {
    pub fn new<Listed: Into<Listing> + 'static>(
        kind: &'static Kind,
        ops: &'static [Op],
        list: impl Function<Query, Listed>,
        delete: impl Function<Owned, Reply>,
    ) -> Self {
        let list: Call<Query, Listing> =
            Box::new(move |aws, query| async move { list(aws, query).await.map(Into::into) }.boxed_local());
        Self {
            kind,
            ops,
            list,
            delete: boxed(delete),
            read_tags: None,
            inspect: None,
            inspects_at_most: None,
            is_dated_by_inspection: false,
            read_links: None,
            probe: None,
            unprotect: None,
            empty: None,
            delete_many: None,
            bulk: None,
        }
    }

    pub fn reading_tags(self, read: impl Function<Resource, Option<Tags>>) -> Self {
        Self { read_tags: Some(boxed(read)), ..self }
    }

    pub fn in_bulk(self, bulk: Bulk) -> Self {
        Self { bulk: Some(bulk), ..self }
    }

    pub fn inspecting(
        self,
        inspect: impl AsyncFn(&Aws, Resource) -> Result<Vec<Resource>> + Copy + Send + Sync + 'static,
    ) -> Self {
        Self {
            inspect: Some(Box::new(move |aws, resource| {
                async move { inspect(aws, resource.clone()).await }.boxed_local()
            })),
            ..self
        }
    }

    /// Only `inspect` shows when it was made.
    pub fn dated_by_inspection(self) -> Self {
        Self { is_dated_by_inspection: true, ..self }
    }

    pub fn reading_links(self, read: impl Function<Resource, Vec<Link>>) -> Self {
        Self { read_links: Some(boxed(read)), ..self }
    }

    pub fn probing(self, dry_run: impl Function<Owned, Reply>) -> Self {
        Self { probe: Some((Probe::DryRun, boxed(dry_run))), ..self }
    }

    /// `delete` must take nothing apart when AWS refuses it.
    pub fn probing_by_delete(self, delete: impl Function<Owned, Reply>) -> Self {
        Self { probe: Some((Probe::RefusedDelete, boxed(delete))), ..self }
    }

    pub fn unprotecting(self, unprotect: impl Function<Owned, Reply>) -> Self {
        Self { unprotect: Some(boxed(unprotect)), ..self }
    }

    pub fn emptying(self, empty: impl Function<Owned, Reply>) -> Self {
        Self { empty: Some(boxed(empty)), ..self }
    }

    pub fn batching(self, most: usize, delete_many: impl Function<[Owned], ()>) -> Self {
        Self { delete_many: Some((most, boxed(delete_many))), ..self }
    }

    pub fn abilities(&self) -> Abilities {
        let batch = self.delete_many.as_ref().map(|(most, _)| *most);
        Abilities {
            inspects: self.inspect.is_some(),
            inspects_at_most: self.inspects_at_most,
            is_dated_by_inspection: self.is_dated_by_inspection,
            empties: self.empty.is_some(),
            reads_links: self.read_links.is_some(),
            probe: self.probe.as_ref().map(|(how, _)| *how),
            bulk: self.bulk,
            batch,
        }
    }
}

pub fn unsupported(kind: &Kind, verb: &str) -> Failure {
    Failure::fatal("teardown", "Unsupported", format!("cannot {verb} this {}", kind.name))
}
