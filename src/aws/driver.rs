//! What each file in `kinds` provides. A driver never sleeps or retries: `Aws::call` does.

use async_trait::async_trait;

use super::Aws;
use crate::cloud::{Query, Reply};
use crate::failure::{Failure, Result};
use crate::kind::Kind;
use crate::ownership::Owned;
use crate::resource::{Resource, Tags};
use crate::retry::Op;

#[async_trait(?Send)]
pub trait Driver: Sync {
    /// Every operation that it calls, its own delete first. `iam-policy` is made from these.
    fn ops(&self) -> &'static [Op];

    /// May return more than the query asks for. Leaves out tombstones.
    async fn list(&self, aws: &Aws, query: &Query) -> Result<Vec<Resource>>;

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply>;

    /// For kinds with a `batch`.
    async fn delete_many(&self, _: &Aws, batch: &[Owned]) -> Result<()> {
        batch.first().map_or(Ok(()), |owned| Err(unsupported(owned.kind, "batch")))
    }

    /// For kinds that are found `OneByOne`.
    async fn read_tags(&self, _: &Aws, resource: &Resource) -> Result<Option<Tags>> {
        Ok(Some(resource.tags.clone()))
    }

    /// For kinds that are `inspected`.
    async fn inspect(&self, _: &Aws, resource: Resource) -> Result<Vec<Resource>> {
        Ok(vec![resource])
    }

    async fn unprotect(&self, _: &Aws, owned: &Owned) -> Result<Reply> {
        Err(unsupported(owned.kind, "lift the protection of"))
    }

    /// For kinds that are `emptied`.
    async fn empty(&self, _: &Aws, owned: &Owned) -> Result<Reply> {
        Err(unsupported(owned.kind, "empty"))
    }
}

pub fn unsupported(kind: &Kind, verb: &str) -> Failure {
    Failure::fatal("teardown", "Unsupported", format!("cannot {verb} this {}", kind.name))
}
