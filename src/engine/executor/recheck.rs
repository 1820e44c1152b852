//! Reads keep tags again just before data is destroyed. Data goes last, so its scan may be many minutes old by then.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures::future::{LocalBoxFuture, Shared, try_join_all};
use futures::{FutureExt, TryFutureExt};

use crate::engine::cloud::{Cloud, Query};
use crate::model::failure::Result;
use crate::model::kind::Found;
use crate::model::marks;
use crate::model::resource::Resource;

/// What EC2's index says is kept.
pub struct KeptNow {
    ids: BTreeSet<String>,
    has_whole_cluster: bool,
}

/// One read, made when the first delete needs it, for all the deletes that start together.
pub type KeepIndex = Shared<LocalBoxFuture<'static, Result<Rc<KeptNow>>>>;

/// `own_ids` are the target's resources, on any of which `teardown keep` may have put its tag.
pub fn keep_index(cloud: Rc<dyn Cloud>, own_ids: BTreeSet<String>) -> KeepIndex {
    let read = async move {
        let tags = cloud.kept().await?;
        let has_whole_cluster =
            tags.iter().any(|tag| marks::is_keep_of_a_cluster(&tag.key, &tag.value) && own_ids.contains(&tag.id));
        Ok(KeptNow { ids: tags.into_iter().map(|tag| tag.id).collect(), has_whole_cluster })
    };
    read.map_ok(Rc::new).boxed_local().shared()
}

pub async fn is_any_kept(cloud: &dyn Cloud, data: &[Rc<Resource>], index: KeepIndex) -> Result<bool> {
    let (index, by_own_tags) = tokio::try_join!(index, try_join_all(data.iter().map(|it| has_keep_tag(cloud, it))))?;
    Ok(index.has_whole_cluster || data.iter().any(|it| index.ids.contains(&it.id)) || by_own_tags.contains(&true))
}

async fn has_keep_tag(cloud: &dyn Cloud, data: &Resource) -> Result<bool> {
    Ok(match data.kind.found {
        // EC2's index covers the first, and nothing can read the second's tags afresh.
        _ if data.kind.service == "ec2" || data.kind.found == Found::Searched => false,
        Found::OneByOne | Found::BySearch => {
            cloud.read_tags(data).await?.is_some_and(|tags| marks::is_kept(&Resource { tags, ..data.clone() }))
        }
        _ => {
            let listing = cloud.list(data.kind, &Query::Ids(vec![data.id.clone()])).await?;
            if let Some((_, failure)) = listing.failed_tags().find(|(id, _)| *id == data.id) {
                return Err(failure.clone());
            }
            listing.resources.iter().any(|it| it.id == data.id && marks::is_kept(it))
        }
    })
}
