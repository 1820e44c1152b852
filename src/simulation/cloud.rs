//! One process's view of the world: through the real retry helper and limiter.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use futures::FutureExt;
use tokio::time::{Instant, sleep};

use super::layouts::NAME;
use super::world::{DETACHING, Happening, LATENCY, Refusal, World};
use crate::engine::cloud::{Cloud, Listing, OtherRegions, Query, Reply, Search, Tagged};
use crate::model::dns::Zone;
use crate::model::failure::{Failure, Result};
use crate::model::inventory::Namesake;
use crate::model::kind::{Abilities, Bulk, Found, Kind, Probe};
use crate::model::marks;
use crate::model::outcome::Snapshot;
use crate::model::reads::{Known, Read};
use crate::model::relation::Relation;
use crate::model::resource::{Link, Protection, Resource, Tags};
use crate::rules::dns;
use crate::rules::plan::Action;
use crate::rules::verdicts::{Member, Owned};
use crate::runtime::limiter::{Limiter, Rate};
use crate::runtime::retry::{DRY_RUN_PASSED, Fault, NO_ANSWER, Op, Retry, RetryLimit, all_pages};
use crate::simulation::kinds::*;

const LIST_TAGS: Op = Op::new("ec2", "DescribeTags");

pub struct Client {
    world: Rc<World>,
    limiter: Limiter,
    buckets: RefCell<HashMap<(&'static str, &'static str), Tokens>>,
}

/// Whether a list leaves this link out, so that it takes a further call.
fn is_unlisted(kind: &Kind, link: &Link) -> bool {
    [&TEMPLATE, &BUCKET, &QUEUE, &POLICY].contains(&kind)
        || link.relation == Relation::SendsTo
        || (*kind == STACK && link.inbound)
}

fn zones_of(records: &[Rc<Resource>]) -> Vec<Zone> {
    let mut zones: BTreeMap<&str, Zone> = BTreeMap::new();
    for held in records.iter().filter_map(|record| record.record()) {
        zones
            .entry(&held.zone)
            .or_insert_with(|| Zone { id: held.zone.clone(), ..Zone::default() })
            .records
            .push(held.record.clone());
    }
    zones.into_values().collect()
}

/// AWS's side of a bucket: its tokens, and when they were counted.
type Tokens = (f64, Instant);

pub fn delete_op(kind: &Kind) -> Op {
    Op::new(kind.service, kind.name)
        .gone(&["NotFound"])
        .blocked(&["InUse"])
        .busy(&["Updating"])
        .protected(&["OperationNotPermitted"])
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

pub fn abilities(kind: &Kind) -> Abilities {
    let by_dry_run = [&GATEWAY, &NAT, &GROUP, &INTERFACE, &INSTANCE].contains(&kind).then_some(Probe::DryRun);
    let by_search =
        [&BUCKET, &QUEUE, &KEY, &POLICY, &PROFILE, &PROVIDER, &ZONE].contains(&kind).then_some(Bulk::Search);
    Abilities {
        inspects: [&INSTANCE, &BALANCER, &STACK, &POLICY].contains(&kind),
        is_dated_by_inspection: false,
        empties: *kind == BUCKET,
        reads_links: [&TEMPLATE, &BUCKET, &QUEUE, &TARGETS].contains(&kind),
        probe: by_dry_run.or([&ZONE, &ROLE].contains(&kind).then_some(Probe::RefusedDelete)),
        batch: batch(kind),
        inspects_at_most: (*kind == INSTANCE).then_some(2),
        bulk: by_search.or((*kind == ROLE).then_some(Bulk::Own)),
    }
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
            Refusal::Denied(code) => Fault::new(code, ""),
            Refusal::Protected => Fault::new("OperationNotPermitted", ""),
        })
    }

    async fn call<T>(&self, op: &Op, effect: &dyn Fn() -> std::result::Result<T, Refusal>) -> Result<Option<T>> {
        let ((service, name), rate) = bucket(op);
        let identity_works = || async { true }.boxed_local();
        let retry = Retry {
            connections: None,
            identity_works: Some(&identity_works),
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

    fn permit_delete(&self, id: &str) -> std::result::Result<(), Refusal> {
        self.world
            .barriers
            .borrow()
            .delete
            .as_ref()
            .filter(|(barred, _)| barred == id)
            .map_or(Ok(()), |(_, code)| Err(Refusal::Denied(code)))
    }

    fn is_indexed(&self, id: &str) -> bool {
        self.world.barriers.borrow().unindexed.as_deref() != Some(id)
    }

    fn read_other_regions(&self) -> Result<()> {
        let failure = Failure { regions: vec!["abroad".to_owned()], ..Failure::fatal("list", NO_ANSWER, "") };
        if self.world.barriers.borrow().other_regions { Err(failure) } else { Ok(()) }
    }

    fn fresh(&self, id: &str) -> std::result::Result<Rc<Resource>, Refusal> {
        let is_hidden = self.world.barriers.borrow().read.as_deref() == Some(id);
        self.world
            .get(id)
            .ok_or(Refusal::Missing)
            .and_then(|found| if is_hidden { Err(Refusal::Denied("AccessDenied")) } else { Ok(found) })
    }

    fn delete(&self, id: &str) -> std::result::Result<(), Refusal> {
        let world = &self.world;
        self.permit_delete(id)?;
        let resource = world.get(id).ok_or(Refusal::Missing)?;
        if world.barriers.borrow().patched.as_deref() == Some(id) {
            return Err(Refusal::Denied("Updating"));
        }
        // A big cluster's run learns of an instance's protection from this refusal.
        if *resource.kind == INSTANCE && resource.protection == Protection::On {
            return Err(Refusal::Protected);
        }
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
            world
                .tally
                .borrow_mut()
                .stripped
                .extend(targets.iter().filter(|_| world.is_foreign(id)).map(|&target| target.to_owned()));
            world.edit(id, |holder| {
                holder.links.retain(|link| link.relation != relation || !targets.contains(&link.other.as_str()))
            })
        };
        match action {
            Action::Delete(_) => return self.delete(id),
            Action::Snapshot(..) => drop(world.tally.borrow_mut().saved.insert(id.to_owned())),
            Action::Lift(..) => {}
            Action::Leave(_, member) => return cut(Relation::Carries, vec![&member.id]),
            Action::Revoke(_, groups) => {
                let (named, balancers): (Vec<&Owned>, Vec<&Owned>) =
                    groups.iter().partition(|doomed| *doomed.kind == GROUP);
                // A balancer is the only evidence for its rules, so they go first even if its delete is then denied.
                all_doomed(&balancers.iter().map(|it| it.id.as_str()).collect::<Vec<_>>());
                world.edit(id, |group| group.links.retain(|link| balancers.iter().all(|it| it.id != link.other)))?;
                return cut(Relation::Names, named.iter().map(|group| group.id.as_str()).collect());
            }
            Action::Unroute(_, target) => return cut(Relation::RoutesTo, vec![&target.id]),
            Action::Untag(borrowed) => {
                let only_ours = borrowed.keys() == [super::layouts::key(super::layouts::NAME)];
                world.harm_unless(only_ours, || format!("untagged {id} of {:?}", borrowed.keys()));
                return world.edit(id, |resource| resource.tags.retain(|key, _| !borrowed.keys().contains(key)));
            }
            Action::Probe(owned) if abilities(owned.kind).probe == Some(Probe::DryRun) => {
                return self.permit_delete(id).and(Err(Refusal::Denied(DRY_RUN_PASSED)));
            }
            Action::Probe(owned) if [&ROLE, &BUCKET].contains(&owned.kind) => {
                return self.permit_delete(id).and(Err(Refusal::Held));
            }
            Action::Probe(_) => return self.delete(id),
            Action::Tag(..) if world.barriers.borrow().tag_writes => return Err(Refusal::Denied("AccessDenied")),
            // The one tag that is written on what only served the cluster. `check_related` sees to where.
            Action::Tag(_, key, _) if key == marks::RELATED => {}
            Action::Tag(..) => world.harm_unless(!world.is_foreign(id), || format!("tagged {id}")),
            Action::Unprotect(_) | Action::Empty(_) | Action::Detach(_) => {
                all_doomed(&[id]);
                world.tally.borrow_mut().stripped.insert(id.to_owned());
            }
        }
        world.edit(id, |resource| match action {
            Action::Tag(_, key, value) => drop(resource.tags.insert(key.clone(), value.clone())),
            Action::Lift(_, key) => drop(resource.tags.remove(key)),
            Action::Unprotect(_) => resource.protection = Protection::Off,
            Action::Detach(_) => world.schedule(DETACHING, Happening::Detach(id.to_owned())),
            _ => {}
        })
    }
}

#[async_trait(?Send)]
impl Cloud for Client {
    fn now(&self) -> jiff::Timestamp {
        self.world.date()
    }

    fn region(&self) -> &str {
        "here"
    }

    fn kinds(&self) -> Vec<&'static Kind> {
        ALL.to_vec()
    }

    fn abilities(&self, kind: &Kind) -> Abilities {
        abilities(kind)
    }

    async fn read_links(&self, resource: &Resource) -> Result<Vec<Link>> {
        let found = self.call(&read_op(resource.kind, 1), &|| self.fresh(&resource.id)).await?;
        Ok(found
            .iter()
            .flat_map(|found| &found.links)
            .filter(|link| is_unlisted(resource.kind, link))
            .cloned()
            .collect())
    }

    async fn search_tags(&self, ids: &[String]) -> Result<BTreeMap<String, Tags>> {
        Ok(ids
            .iter()
            .filter(|id| self.is_indexed(id))
            .filter_map(|id| Some((id.clone(), self.world.get(id)?.tags.clone())))
            .collect())
    }

    async fn lookalikes(&self, names: &[String]) -> Result<Vec<Tagged>> {
        let indexed = || ALL.iter().filter(|kind| kind.service == "ec2").flat_map(|kind| self.read(kind)).collect();
        let found = self.pages(&LIST_TAGS, &indexed).await?;
        let tags = found.iter().flat_map(|it| {
            it.tags.iter().map(|(key, value)| Tagged { id: it.id.clone(), key: key.clone(), value: value.clone() })
        });
        Ok(tags.filter(|tag| names.iter().any(|name| tag.key.contains(name) || tag.value.contains(name))).collect())
    }

    async fn tags_in_bulk(
        &self,
        kind: &'static Kind,
        _: &[&Resource],
        _: &OtherRegions,
    ) -> Result<BTreeMap<String, Tags>> {
        Ok(self
            .pages(&read_op(kind, 0), &|| self.read(kind))
            .await?
            .iter()
            .filter(|it| abilities(kind).bulk == Some(Bulk::Own) || (self.is_indexed(&it.id) && !it.tags.is_empty()))
            .map(|it| (it.id.clone(), it.tags.clone()))
            .collect())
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
                .filter(|resource| search.may_match(&resource.tags) || resource.tag(marks::RELATED).is_some())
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

    async fn with_keys(&self, keys: &[String]) -> Result<Vec<Tagged>> {
        let is_wanted = |key: &str| keys.iter().any(|wanted| wanted.eq_ignore_ascii_case(key));
        let indexed = || ALL.iter().filter(|kind| kind.service == "ec2").flat_map(|kind| self.read(kind));
        let found = self
            .pages(&LIST_TAGS, &|| indexed().filter(|it| it.tags.keys().any(|key| is_wanted(key))).collect())
            .await?;
        let tags = found.iter().flat_map(|it| it.tags.iter().map(move |(key, value)| (it, key, value)));
        let keeps = tags.filter(|(_, key, _)| is_wanted(key));
        Ok(keeps.map(|(it, key, value)| Tagged { id: it.id.clone(), key: key.clone(), value: value.clone() }).collect())
    }

    async fn rehearse(&self, action: &Action) -> Known<()> {
        let (id, kind) = (&action.subject().id, action.subject().kind);
        if kind.service != "ec2" {
            return Known::NotAsked;
        }
        self.call(&delete_op(kind), &|| self.permit_delete(id)).await.map(drop).into()
    }

    async fn tag_many(&self, batch: &[Member], key: &str, value: &str) -> Result<()> {
        let tag = |member: &Member| self.change(&Action::Tag(member.clone(), key.to_owned(), value.to_owned()));
        self.call(&Op::new("ec2", "mark"), &|| batch.iter().try_for_each(tag)).await.map(drop)
    }

    async fn list(&self, kind: &'static Kind, query: &Query) -> Result<Listing> {
        let barred = self.world.barriers.borrow().list.filter(|(barred, _)| *barred == kind);
        if let Some((_, code)) = barred {
            return self.call(&read_op(kind, 0), &|| Err(Refusal::Denied(code))).await.map(Option::unwrap_or_default);
        }
        let words: HashSet<&String> = match query {
            Query::Ids(words)
            | Query::InVpcs(words)
            | Query::Under(words)
            | Query::Naming(words)
            | Query::OfControlPlanes(words) => words.iter().collect(),
            Query::All(_) | Query::Users | Query::Kept(_) => HashSet::new(),
        };
        let fits = |resource: &Rc<Resource>| match query {
            Query::OfControlPlanes(_) => resource.named_for.as_ref().is_some_and(|name| words.contains(name)),
            Query::All(_) | Query::Users => true,
            Query::Kept(_) => marks::keeps_its_cluster(resource),
            // No filter by id exists.
            Query::Ids(_) if kind.found == Found::Listed => true,
            Query::Under(_) if *kind == RECORD => true,
            Query::Ids(_) => words.contains(&resource.id),
            Query::InVpcs(_) => resource.vpc.as_ref().is_some_and(|vpc| words.contains(vpc)),
            Query::Under(_) | Query::Naming(_) => resource.links.iter().any(|link| words.contains(&link.other)),
        };
        let found = self.pages(&read_op(kind, 0), &|| self.read(kind).into_iter().filter(fits).collect()).await?;
        if *kind == RECORD {
            // As if a later scan had found some zones unchanged, and had not read them again.
            let zones = self.read(&ZONE).into_iter().filter(|_| self.world.chance(0.7));
            let fresh = zones.map(|zone| Read::Children(kind, zone.id.clone())).chain([Read::All(kind)]);
            let reads = fresh.map(|read| (read, Known::Yes(()))).collect();
            return Ok(Listing { reads, ..dns::resources(&DNS, &zones_of(&found)).into() });
        }
        let listed = |found: &Rc<Resource>| {
            let mut resource = (**found).clone();
            resource.links.retain(|link| !is_unlisted(kind, link));
            if self.abilities(kind).inspects {
                resource.protection = Protection::Off;
            }
            if kind.found == Found::OneByOne {
                resource.tags.clear();
            }
            resource
        };
        Ok(Vec::from_iter(found.iter().map(listed)).into())
    }

    async fn read_tags(&self, resource: &Resource) -> Result<Option<Tags>> {
        self.call(&read_op(resource.kind, 1), &|| Ok(self.fresh(&resource.id)?.tags.clone())).await
    }

    async fn inspect(&self, resource: &Resource) -> Result<Vec<Resource>> {
        let found = self.call(&read_op(resource.kind, 1), &|| self.fresh(&resource.id)).await?;
        let with_details = |found: Rc<Resource>| {
            let unlisted = found.links.iter().filter(|link| is_unlisted(found.kind, link));
            Resource {
                protection: found.protection,
                links: resource.links.iter().chain(unlisted).cloned().collect(),
                ..resource.clone()
            }
        };
        Ok(found.map(with_details).into_iter().collect())
    }

    async fn namesakes(&self, names: &[String], _: &OtherRegions) -> Result<Vec<Namesake>> {
        names.iter().try_for_each(|_| self.read_other_regions())?;
        let found = names.iter().filter(|name| *name == NAME && self.world.has_namesake_abroad.get());
        Ok(found
            .map(|name| Namesake { cluster: name.clone(), region: "abroad".to_owned(), is_alive: true, is_kept: false })
            .collect())
    }

    async fn users_elsewhere(&self, _: &OtherRegions) -> Result<Vec<Resource>> {
        self.read_other_regions().map(|()| Vec::new())
    }

    fn closed_regions(&self) -> Vec<String> {
        Vec::new()
    }

    async fn perform(&self, action: &Action) -> Result<Reply> {
        let kind = action.subject().kind;
        let is_delete = matches!(action, Action::Delete(_));
        let op = if is_delete || matches!(action, Action::Probe(_)) {
            delete_op(kind)
        } else {
            Op::new("ec2", action.verb()).gone(&["NotFound"])
        };
        if is_delete && kind.leaves_vpc_first && action.subject().vpc.is_some() {
            self.call(&op, &|| self.change(action)).await?;
        }
        let reply = self.call(&op, &|| self.change(action)).await?;
        let (Action::Snapshot(volume, _), Some(())) = (action, reply) else { return Ok(reply.into()) };
        let (id, volume) = (format!("snap-of-{}", volume.id), volume.id.clone());
        Ok(Reply::Saving(vec![Snapshot { id, volume, disk: Default::default(), claim: None, is_complete: true }]))
    }

    async fn delete_many(&self, batch: &[Owned]) -> Result<()> {
        let op = Op::new("ec2", delete_op(batch[0].kind).name);
        let all_or_none = || {
            batch.iter().try_for_each(|owned| self.world.get(&owned.id).map(drop).ok_or(Refusal::Missing))?;
            batch.iter().try_for_each(|owned| self.permit_delete(&owned.id))?;
            batch.iter().try_for_each(|owned| self.delete(&owned.id))
        };
        self.call(&op, &all_or_none).await.map(drop)
    }
}
