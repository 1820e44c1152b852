//! Sets tags outside a removal, as `expire` and a sweep's dating do.

use futures::future::join_all;

use super::cloud::Cloud;
use crate::model::error::Exit;
use crate::model::outcome::Summary;
use crate::rules::plan::Action;
use crate::runtime::limits::Limits;

pub async fn apply(cloud: &dyn Cloud, stamps: &[Action], limits: &Limits) -> Summary {
    let replies = match limits.bound(join_all(stamps.iter().map(|stamp| cloud.perform(stamp)))).await {
        Ok(replies) => replies,
        Err(cut) => return cut.error(Exit::Incomplete).into(),
    };
    let changes = stamps.iter().zip(&replies).filter_map(|(stamp, reply)| stamp.change(reply.is_ok())).collect();
    Summary { changes, ..Summary::default() }.and(replies.into_iter().filter_map(|reply| Some(reply.err()?.into())))
}
