//! One process's view of the world: through the real retry helper and limiter.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use futures::FutureExt;
use tokio::time::{Instant, sleep};

use super::world::{DETACHING, Happening, LATENCY, Refusal, World};
use crate::engine::cloud::{Cloud, Elsewhere, Query, Reply, Search, Tagged};
use crate::model::failure::Result;
use crate::model::kind::{Abilities, Found, Kind};
use crate::model::relation::Relation;
use crate::model::resource::{Protection, Resource, Tags};
use crate::rules::plan::Action;
use crate::rules::verdicts::Owned;
use crate::runtime::limiter::{Limiter, Rate};
use crate::runtime::retry::{Fault, NO_ANSWER, Op, Retry, RetryLimit, all_pages};
use crate::simulation::kinds::*;

const LIST_TAGS: Op = Op::new("ec2", "DescribeTags");

pub struct Client {
    world: Rc<World>,
    limiter: Limiter,
    buckets: RefCell<HashMap<(&'static str, &'static str), Tokens>>,
}

/// AWS's side of a bucket: its tokens, and when they were counted.
type Tokens = (f64, Instant);

pub fn delete_op(kind: &Kind) -> Op {
    Op::new(kind.service, kind.name).gone(&["NotFound"]).blocked(&["InUse"])
}

fn read_op(kind: &Kind, place: usize) -> Op {
    Op::new(kind.name, ["List", "Describe"][place]).gone(&["NotFound"])
}

/// The bucket that a call draws on, and AWS's documented rate for it.
pub fn bucket(op: &Op) -> ((&'static str, &'static str), Rate) {
    match (op.service, op.name) {
        ("ec2", "nat-gateway") => (("ec2", op.name), Rate::new(10.0, 1.0)),
        ("ec2", "vpc-endpoint") => (("ec2", op.name), Rate::new(4.0, 0.3)),
        ("elb", _) => (("elb", "change"), Rate::new(20.0, 3.0)),
        ("load-balancer" | "listener" | "target-group", _) => (("elb", ""), Rate::new(40.0, 10.0)),
        ("iam" | "iam-role" | "instance-profile", _) => (("iam", ""), Rate::new(50.0, 20.0)),
        _ if op.reads() => ((op.service, op.name), Rate::new(100.0, 20.0)),
        _ => ((op.service, op.name), Rate::new(50.0, 5.0)),
    }
}

pub fn batch(kind: &Kind) -> Option<usize> {
    [(&INSTANCE, 500), (&ENDPOINT, 25)].into_iter().find(|(batched, _)| *batched == kind).map(|(_, most)| most)
}

impl Client {
    pub fn new(world: &Rc<World>) -> Self {
        Self { world: world.clone(), limiter: Limiter::default(), buckets: RefCell::default() }
    }

    fn has_token(&self, op: &Op) -> bool {
        let ((name, rate), (burst_taken, refill_taken)) = (bucket(op), self.world.weather.get().crowding);
        let burst = (rate.burst * (1.0 - burst_taken)).max(1.0);
        let mut buckets = self.buckets.borrow_mut();
        let (tokens, counted) = buckets.entry(name).or_insert((burst, Instant::now()));
        *tokens = (*tokens + counted.elapsed().as_secs_f64() * rate.per_second * (1.0 - refill_taken)).min(burst);
        *counted = Instant::now();
        let has_one = *tokens >= 1.0;
        *tokens -= f64::from(u8::from(has_one));
        has_one
    }

    async fn serve<T>(
        &self,
        op: &Op,
        effect: &dyn Fn() -> std::result::Result<T, Refusal>,
    ) -> std::result::Result<T, Fault> {
        let (world, weather) = (&self.world, self.world.weather.get());
        sleep(LATENCY).await;
        world.catch_up();
        world.tally.borrow_mut().calls += 1;
        if world.chance(weather.faults * 0.7) {
            return Err(Fault { status: Some(500), ..Fault::new("InternalError", "") });
        }
        if !self.has_token(op) {
            world.tally.borrow_mut().throttled += 1;
            return Err(Fault::new("RequestLimitExceeded", ""));
        }
        let result = effect();
        world.tally.borrow_mut().refused += usize::from(result.as_ref().err() == Some(&Refusal::Held));
        if world.chance(weather.hangs) {
            std::future::pending::<()>().await;
        }
        if world.chance(weather.faults * 0.3) {
            return Err(Fault::new(NO_ANSWER, "the reply was lost"));
        }

        result.map_err(|refusal| match refusal {
            Refusal::Missing => Fault::new("NotFound", ""),
            Refusal::Held => Fault::new("InUse", ""),
            Refusal::Protected => Fault::new("OperationNotPermitted", ""),
        })
    }

    async fn call<T>(&self, op: &Op, effect: &dyn Fn() -> std::result::Result<T, Refusal>) -> Result<Option<T>> {
        let ((service, name), rate) = bucket(op);
        let retry = Retry {
            limit: RetryLimit::NORMAL,
            buckets: vec![self.limiter.bucket(service, name, rate)],
            renew: &|| {},
            jitter: &|| self.world.rng.borrow_mut().f64(),
        };
        retry.call(op, &|| self.serve(op, effect).boxed_local()).await
    }

    fn read(&self, kind: &Kind) -> Vec<Rc<Resource>> {
        let lag = self.world.weather.get().lag.mul_f64(self.world.rng.borrow_mut().f64());
        self.world.seen(kind, Instant::now() - lag)
    }

    async fn pages(&self, op: &Op, select: &dyn Fn() -> Vec<Rc<Resource>>) -> Result<Vec<Rc<Resource>>> {
        let size = self.world.weather.get().page_size;
        all_pages(op, async |token: Option<String>| {
            let token = token.unwrap_or_default();
            let page = || {
                if size.is_some() && !token.ends_with(' ') && self.world.chance(0.2) {
                    return Ok((Vec::new(), Some(format!("{token} "))));
                }
                let mut rest = select();
                rest.retain(|resource| resource.id.as_str() > token.trim());
                rest.sort_by(|a, b| a.id.cmp(&b.id));
                let more = rest.len() > size.unwrap_or(1000);
                rest.truncate(size.unwrap_or(1000));
                let next = rest.last().filter(|_| more).map(|last| last.id.clone());
                Ok((rest, next))
            };
            self.call(op, &page).await
        })
        .await
    }

    fn delete(&self, id: &str) -> std::result::Result<(), Refusal> {
        let world = &self.world;
        let resource = world.get(id).ok_or(Refusal::Missing)?;
        world.harm_unless(world.is_doomed(id), || format!("deleted {id}"));
        if world.chance(world.weather.get().races) {
            world.delete(id)?;
        }
        // A gateway is detached by one call and deleted by the next.
        if resource.kind.leaves_vpc_first && resource.vpc.is_some() && world.holders(&resource).is_empty() {
            return world.edit(id, |gateway| gateway.vpc = None);
        }
        world.delete(id)
    }

    fn change(&self, action: &Action) -> std::result::Result<(), Refusal> {
        let (world, id) = (&self.world, action.subject().id.as_str());
        let all_doomed = |ids: &[&str]| {
            world.harm_unless(ids.iter().all(|id| world.is_doomed(id)), || {
                format!("{} {id} {:?}", action.verb(), action.deed())
            })
        };
        let cut = |relation: Relation, targets: Vec<&str>| {
            all_doomed(&targets);
            world.edit(id, |holder| {
                holder.links.retain(|link| link.relation != relation || !targets.contains(&link.other.as_str()))
            })
        };
        match action {
            Action::Delete(_) => return self.delete(id),
            Action::Revoke(_, groups) => {
                return cut(Relation::Names, groups.iter().map(|group| group.id.as_str()).collect());
            }
            Action::Unroute(_, target) => return cut(Relation::RoutesTo, vec![&target.id]),
            Action::Untag(borrowed) => {
                let only_ours = borrowed.keys() == [super::layouts::key(super::layouts::NAME)];
                world.harm_unless(only_ours, || format!("untagged {id} of {:?}", borrowed.keys()));
                return world.edit(id, |resource| resource.tags.retain(|key, _| !borrowed.keys().contains(key)));
            }
            _ => all_doomed(&[id]),
        }
        world.edit(id, |resource| match action {
            Action::Tag(_, key, value) => drop(resource.tags.insert(key.clone(), value.clone())),
            Action::Unprotect(_) => resource.protection = Protection::Off,
            Action::Detach(_) => world.schedule(DETACHING, Happening::Detach(id.to_owned())),
            _ => {}
        })
    }
}

#[async_trait(?Send)]
impl Cloud for Client {
    fn kinds(&self) -> Vec<&'static Kind> {
        ALL.to_vec()
    }

    fn abilities(&self, kind: &Kind) -> Abilities {
        Abilities { inspects: [&INSTANCE, &BALANCER].contains(&kind), empties: false, batch: batch(kind) }
    }

    async fn targets_of(&self, _: &[Rc<Resource>]) -> Result<BTreeSet<String>> {
        Ok(BTreeSet::new())
    }

    fn delete_rate(&self, kind: &Kind) -> Rate {
        bucket(&delete_op(kind)).1
    }

    async fn tagged(&self, search: &Search) -> Result<Vec<Tagged>> {
        let indexed = ALL.iter().filter(|kind| kind.service == "ec2");
        let select = || {
            indexed
                .clone()
                .flat_map(|kind| self.read(kind))
                .filter(|resource| search.may_match(&resource.tags))
                .collect()
        };
        let found = self.pages(&LIST_TAGS, &select).await?;
        let tags = found.iter().flat_map(|resource| {
            resource.tags.iter().map(|(key, value)| Tagged {
                id: resource.id.clone(),
                key: key.clone(),
                value: value.clone(),
            })
        });
        Ok(tags.collect())
    }

    async fn list(&self, kind: &'static Kind, query: &Query) -> Result<Vec<Resource>> {
        let words: HashSet<&String> = match query {
            Query::Ids(words) | Query::InVpcs(words) | Query::Under(words) | Query::Naming(words) => {
                words.iter().collect()
            }
            Query::All | Query::Marked(_) => HashSet::new(),
        };
        let fits = |resource: &Rc<Resource>| match query {
            Query::All | Query::Marked(_) => true,
            Query::Ids(_) => words.contains(&resource.id),
            Query::InVpcs(_) => resource.vpc.as_ref().is_some_and(|vpc| words.contains(vpc)),
            Query::Under(_) | Query::Naming(_) => resource.links.iter().any(|link| words.contains(&link.other)),
        };
        let found = self.pages(&read_op(kind, 0), &|| self.read(kind).into_iter().filter(fits).collect()).await?;
        // A list tells neither protection nor, for some kinds, tags.
        let listed = found.iter().map(|resource| Resource { protection: Protection::Off, ..(**resource).clone() });
        Ok(listed
            .map(
                |resource| {
                    if kind.found == Found::OneByOne { Resource { tags: Tags::new(), ..resource } } else { resource }
                },
            )
            .collect())
    }

    async fn read_tags(&self, resource: &Resource) -> Result<Option<Tags>> {
        self.call(&read_op(resource.kind, 1), &|| {
            Ok(self.world.get(&resource.id).ok_or(Refusal::Missing)?.tags.clone())
        })
        .await
    }

    async fn inspect(&self, resource: &Resource) -> Result<Vec<Resource>> {
        let protection = self
            .call(&read_op(resource.kind, 1), &|| Ok(self.world.get(&resource.id).ok_or(Refusal::Missing)?.protection))
            .await?;
        Ok(protection.map(|protection| Resource { protection, ..resource.clone() }).into_iter().collect())
    }

    async fn elsewhere(&self, _: &BTreeSet<String>) -> Elsewhere {
        Elsewhere::default()
    }

    async fn perform(&self, action: &Action) -> Result<Reply> {
        let kind = action.subject().kind;
        let is_delete = matches!(action, Action::Delete(_));
        let op = if is_delete { delete_op(kind) } else { Op::new("ec2", action.verb()).gone(&["NotFound"]) };
        if is_delete && kind.leaves_vpc_first && action.subject().vpc.is_some() {
            self.call(&op, &|| self.change(action)).await?;
        }
        self.call(&op, &|| self.change(action)).await.map(Reply::from)
    }

    async fn delete_many(&self, batch: &[Owned]) -> Result<()> {
        let op = Op::new("ec2", delete_op(batch[0].kind).name);
        let all_or_none = || {
            batch.iter().try_for_each(|owned| self.world.get(&owned.id).map(drop).ok_or(Refusal::Missing))?;
            batch.iter().try_for_each(|owned| self.delete(&owned.id))
        };
        self.call(&op, &all_or_none).await.map(drop)
    }
}
