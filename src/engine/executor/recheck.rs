//! Reads the tags that spare data again just before it is destroyed. Data goes last, so its scan may be many minutes
//! old by then.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures::future::{LocalBoxFuture, Shared, try_join_all};
use futures::{FutureExt, TryFutureExt};

use crate::engine::cloud::{Cloud, Query};
use crate::model::exclusions::Exclusions;
use crate::model::failure::Result;
use crate::model::kind::Found;
use crate::model::marks;
use crate::model::resource::{Resource, Tags};

/// What EC2's index says is spared.
pub struct KeptNow {
    ids: BTreeSet<String>,
    has_whole_cluster: bool,
    exclusions: Option<Exclusions>,
}

/// One read, made when the first delete needs it, for all the deletes that start together.
pub type KeepIndex = Shared<LocalBoxFuture<'static, Result<Rc<KeptNow>>>>;

/// The data that a step destroys, and the read that shows whether it has been spared since.
pub struct Recheck {
    pub data: Vec<Rc<Resource>>,
    pub index: KeepIndex,
}

fn is_exclusion(exclusions: &Option<Exclusions>, key: &str, value: &str) -> bool {
    exclusions.as_ref().is_some_and(|exclusions| exclusions.has_tag(key, value))
}

/// `own_ids` are the target's resources, on any of which a tag may speak for the whole cluster.
pub fn keep_index(cloud: Rc<dyn Cloud>, own_ids: BTreeSet<String>, exclusions: Option<Exclusions>) -> KeepIndex {
    let read = async move {
        let keys: Vec<String> = exclusions.iter().flat_map(Exclusions::keys).chain([marks::KEEP.to_owned()]).collect();
        let tags = cloud.with_keys(&keys).await?;
        let has_whole_cluster = tags.iter().filter(|tag| own_ids.contains(&tag.id)).any(|tag| {
            marks::is_keep_of_a_cluster(&tag.key, &tag.value) || is_exclusion(&exclusions, &tag.key, &tag.value)
        });
        let ids = tags.into_iter().filter(|tag| marks::is_keep(&tag.key, &tag.value)).map(|tag| tag.id).collect();
        Ok(KeptNow { ids, has_whole_cluster, exclusions })
    };
    read.map_ok(Rc::new).boxed_local().shared()
}

pub async fn is_any_kept(cloud: &dyn Cloud, Recheck { data, index }: Recheck) -> Result<bool> {
    let (index, own_tags) = tokio::try_join!(index, try_join_all(data.iter().map(|it| tags_outside_ec2(cloud, it))))?;
    let spares =
        |(key, value): (&String, &String)| marks::is_keep(key, value) || is_exclusion(&index.exclusions, key, value);
    Ok(index.has_whole_cluster
        || data.iter().any(|it| index.ids.contains(&it.id))
        || own_tags.iter().flatten().any(spares))
}

async fn tags_outside_ec2(cloud: &dyn Cloud, data: &Resource) -> Result<Tags> {
    let tags = match data.kind.found {
        // EC2's index covers the first, and nothing can read the second's tags afresh.
        _ if data.kind.service == "ec2" || data.kind.found == Found::Searched => None,
        Found::OneByOne | Found::BySearch => cloud.read_tags(data).await?,
        _ => {
            let listing = cloud.list(data.kind, &Query::Ids(vec![data.id.clone()])).await?;
            if let Some((_, failure)) = listing.failed_tags().find(|(id, _)| *id == data.id) {
                return Err(failure.clone());
            }
            listing.resources.into_iter().find(|it| it.id == data.id).map(|it| it.tags)
        }
    };
    Ok(tags.unwrap_or_default())
}
