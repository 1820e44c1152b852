//! Sets and removes tags outside a removal, as `expire`, `keep` and a sweep do.

use std::collections::{BTreeMap, HashSet};

use futures::future::join_all;

use super::cloud::Cloud;
use crate::model::error::Exit;
use crate::model::failure::Result;
use crate::model::outcome::Summary;
use crate::rules::plan::Action;
use crate::rules::verdicts::Member;
use crate::runtime::limits::Limits;

/// EC2 takes 1,000 ids in one call, and advises fewer.
const LARGEST_BATCH: usize = 200;

pub async fn apply(cloud: &dyn Cloud, actions: &[Action], limits: &Limits) -> Summary {
    let replies = match limits.bound(send(cloud, actions)).await {
        Ok(replies) => replies,
        Err(cut) => return cut.error(Exit::Incomplete).into(),
    };
    let changes = actions.iter().zip(&replies).filter_map(|(action, reply)| action.change(reply.is_ok())).collect();
    Summary { changes, ..Summary::default() }.and(replies.into_iter().filter_map(|reply| Some(reply.err()?.into())))
}

/// One result for each action, in order.
pub async fn send(cloud: &dyn Cloud, actions: &[Action]) -> Vec<Result<()>> {
    let mut by_tag: BTreeMap<(&str, &str), Vec<Member>> = BTreeMap::new();
    for action in actions.iter().filter(|action| action.subject().kind.service == "ec2") {
        if let Action::Tag(member, key, value) = action {
            by_tag.entry((key, value)).or_default().push(member.clone());
        }
    }
    let batches =
        by_tag.iter().flat_map(|(tag, members)| members.chunks(LARGEST_BATCH).map(move |batch| (*tag, batch)));
    let tagged = join_all(batches.filter(|(_, batch)| batch.len() > 1).map(async |((key, value), batch)| {
        let done = if cloud.tag_many(batch, key, value).await.is_ok() { batch } else { &[] };
        done.iter().map(move |member| (member.id.as_str(), key))
    }));
    let tagged: HashSet<(&str, &str)> = tagged.await.into_iter().flatten().collect();
    join_all(actions.iter().map(async |action| match action {
        Action::Tag(member, key, _) if tagged.contains(&(member.id.as_str(), key.as_str())) => Ok(()),
        _ => cloud.perform(action).await.map(drop),
    }))
    .await
}
