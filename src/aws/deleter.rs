//! What each kind's file provides. A deleter never sleeps or retries: `Aws::call` does.

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::client::Aws;
use crate::engine::cloud::{Query, Reply};
use crate::model::failure::{Failure, Result};
use crate::model::kind::{Abilities, Bulk, Kind};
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
    pub list: Call<Query, Vec<Resource>>,
    pub delete: Call<Owned, Reply>,
    pub read_tags: Option<Call<Resource, Option<Tags>>>,
    pub inspect: Option<Call<Resource, Vec<Resource>>>,
    pub read_links: Option<Call<Resource, Vec<Link>>>,
    /// The other way round: links to those of this kind that use the given resource.
    pub find_users: Option<Call<Resource, Vec<Link>>>,
    /// A dry run of its delete.
    pub probe: Option<Call<Owned, Reply>>,
    pub unprotect: Option<Call<Owned, Reply>>,
    pub empty: Option<Call<Owned, Reply>>,
    pub delete_many: Option<(usize, Call<[Owned], ()>)>,
    pub bulk: Option<Bulk>,
    pub lists_likely: bool,
}

impl Deleter {
    pub fn new(
        kind: &'static Kind,
        ops: &'static [Op],
        list: impl Function<Query, Vec<Resource>>,
        delete: impl Function<Owned, Reply>,
    ) -> Self {
        let (list, delete) = (boxed(list), boxed(delete));
        Self {
            kind,
            ops,
            list,
            delete,
            read_tags: None,
            inspect: None,
            read_links: None,
            find_users: None,
            probe: None,
            unprotect: None,
            empty: None,
            delete_many: None,
            bulk: None,
            lists_likely: false,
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

    pub fn reading_links(self, read: impl Function<Resource, Vec<Link>>) -> Self {
        Self { read_links: Some(boxed(read)), ..self }
    }

    pub fn finding_users(self, find: impl Function<Resource, Vec<Link>>) -> Self {
        Self { find_users: Some(boxed(find)), ..self }
    }

    pub fn probing(self, probe: impl Function<Owned, Reply>) -> Self {
        Self { probe: Some(boxed(probe)), ..self }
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
            empties: self.empty.is_some(),
            reads_links: self.read_links.is_some(),
            finds_users: self.find_users.is_some(),
            probes: self.probe.is_some(),
            bulk: self.bulk,
            lists_likely: self.lists_likely,
            batch,
        }
    }
}

pub fn unsupported(kind: &Kind, verb: &str) -> Failure {
    Failure::fatal("teardown", "Unsupported", format!("cannot {verb} this {}", kind.name))
}
