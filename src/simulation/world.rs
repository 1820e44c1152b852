//! The truth: what exists, what AWS would refuse, how long deletes take, and what was harmed.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::builder::{Builder, Fate};
use super::kinds::*;
use crate::model::kind::{Kind, Role};
use crate::model::relation::Relation;
use crate::model::resource::{Protection, Resource, State};

/// The date at which every simulation begins.
pub const EPOCH: Timestamp = Timestamp::constant(1_780_315_200, 0);
pub const LATENCY: Duration = Duration::from_millis(80);
pub const DETACHING: Duration = Duration::from_secs(4);

/// What goes wrong on purpose. Shares are of all calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    pub faults: f64,
    pub hangs: f64,
    /// The part of each bucket's burst and refill that the account's other users take.
    pub crowding: (f64, f64),
    /// The most by which a read may be out of date.
    pub lag: Duration,
    /// How long lists miss what has just been made.
    pub creation_lag: Duration,
    pub page_size: Option<usize>,
    /// The share of deletes that someone else gets in just ahead of.
    pub races: f64,
    /// How long some lists still show what has been deleted.
    pub ghosts: Duration,
}

/// What this caller may not do or see.
#[derive(Clone, Debug, Default)]
pub struct Barriers {
    /// A kind, and the code with which its list fails.
    pub list: Option<(&'static Kind, &'static str)>,
    /// A resource, and the code with which its delete is refused.
    pub delete: Option<(String, &'static str)>,
    /// A resource whose own policy hides its tags and links.
    pub read: Option<String>,
    pub other_regions: bool,
    pub tag_writes: bool,
    /// A resource that refuses its delete because it is being patched, which no list shows.
    pub patched: Option<String>,
    /// A resource that the tag search does not show yet.
    pub unindexed: Option<String>,
}

#[derive(Clone)]
pub enum Happening {
    FinishStack(String),
    Vanish(String),
    Detach(String),
    /// Someone else tries to delete it.
    Meddle(String),
    /// A controller makes a balancer in this subnet, if a node of the cluster is still there.
    Balancer(String),
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Missing,
    Held,
    Protected,
    Denied(&'static str),
}

struct Thing {
    fate: Fate,
    /// Each state that it has been in, with when that began. None: it did not exist.
    history: Vec<(Option<Instant>, Option<Rc<Resource>>)>,
}

#[derive(Default)]
pub struct Tally {
    pub calls: usize,
    pub throttled: usize,
    pub refused: usize,
    pub changes: usize,
    pub harm: Vec<String>,
    /// What something was taken apart for.
    pub stripped: BTreeSet<String>,
    /// The volumes that have a snapshot.
    pub saved: BTreeSet<String>,
}

pub struct World {
    pub weather: Cell<Weather>,
    pub barriers: RefCell<Barriers>,
    /// Another region has a live cluster of the target's name.
    pub has_namesake_abroad: Cell<bool>,
    pub rng: RefCell<Rng>,
    pub tally: RefCell<Tally>,
    /// Wakes whoever waits for the next change.
    changed: Notify,
    things: RefCell<BTreeMap<String, Thing>>,
    by_kind: RefCell<HashMap<&'static str, Vec<String>>>,
    /// Who has a link to each resource, or ever had.
    linked: RefCell<HashMap<String, BTreeSet<String>>>,
    agenda: RefCell<BTreeMap<(Instant, usize), Happening>>,
    serial: Cell<usize>,
    /// The moment of the change being made, which is in the past while the agenda is caught up on.
    now: Cell<Instant>,
    began: Instant,
}

pub fn delay(kind: &Kind) -> Duration {
    Duration::from_secs(match kind.name {
        "instance" | "auto-scaling-group" | "eks-node-group" => 40,
        "eks-cluster" | "stack" | "mount-target" | "file-system" => 5,
        "nat-gateway" => 50,
        "vpc-endpoint" => 30,
        _ => 0,
    })
}

/// How long an owner's interfaces outlive it.
pub fn lingering(owner: &Kind, part: &Kind) -> Duration {
    Duration::from_secs(if owner.role == Role::Balancing && part.role == Role::Interface { 25 } else { 0 })
}

impl World {
    pub fn new(builder: Builder, weather: Weather, seed: u64) -> Rc<Self> {
        let world = Self {
            weather: Cell::new(weather),
            barriers: RefCell::default(),
            has_namesake_abroad: Cell::new(false),
            rng: RefCell::new(Rng::with_seed(seed)),
            tally: RefCell::default(),
            changed: Notify::new(),
            things: RefCell::default(),
            by_kind: RefCell::default(),
            linked: RefCell::default(),
            agenda: RefCell::default(),
            serial: Cell::new(0),
            now: Cell::new(Instant::now()),
            began: Instant::now(),
        };
        world.admit(builder, None);
        Rc::new(world)
    }

    fn admit(&self, builder: Builder, born: Option<Instant>) {
        self.serial.set(self.serial.get().max(builder.serial));
        for (id, (resource, fate)) in builder.things {
            if self.things.borrow().contains_key(&id) {
                continue;
            }
            self.by_kind.borrow_mut().entry(resource.kind.name).or_default().push(id.clone());
            for other in resource.links.iter().map(|link| &link.other).chain(&resource.vpc) {
                self.linked.borrow_mut().entry(other.clone()).or_default().insert(id.clone());
            }
            self.things
                .borrow_mut()
                .insert(id, Thing { fate, history: vec![(None, None), (born, Some(Rc::new(resource)))] });
        }
    }

    pub fn date(&self) -> Timestamp {
        EPOCH + self.began.elapsed()
    }

    pub fn chance(&self, share: f64) -> bool {
        share > 0.0 && self.rng.borrow_mut().f64() < share
    }

    pub fn schedule(&self, after: Duration, happening: Happening) {
        self.serial.set(self.serial.get() + 1);
        self.agenda.borrow_mut().insert((self.now.get() + after, self.serial.get()), happening);
    }

    pub fn catch_up(&self) {
        loop {
            let next = self
                .agenda
                .borrow_mut()
                .first_entry()
                .filter(|entry| entry.key().0 <= Instant::now())
                .map(|entry| entry.remove_entry());
            let Some(((at, _), happening)) = next else { break };
            self.now.set(at);
            match happening {
                Happening::Vanish(id) => self.vanish(&id),
                Happening::FinishStack(id) => self.finish_stack(&id),
                Happening::Detach(id) => self.unplug(&id),
                Happening::Meddle(id) if self.is_doomed(&id) => drop(self.delete(&id)),
                Happening::Meddle(_) => {}
                Happening::Balancer(subnet) => self.make_balancer(&subnet),
            }
        }
        self.now.set(Instant::now());
    }

    pub fn get(&self, id: &str) -> Option<Rc<Resource>> {
        self.things.borrow().get(id)?.history.last()?.1.clone()
    }

    /// As a replica that is up to date as of `at` sees them.
    pub fn seen(&self, kind: &Kind, at: Instant) -> Vec<Rc<Resource>> {
        let things = self.things.borrow();
        let version = |id: &String| {
            let (born, _) = things[id].history[1];
            if born.is_some_and(|born| at < born + self.weather.get().creation_lag) {
                return None;
            }
            let as_of = |at: Instant| {
                things[id].history.iter().rev().find(|(since, _)| since.is_none_or(|since| since <= at))?.1.clone()
            };
            let lingers = [&TARGETS, &QUEUE].contains(&kind);
            as_of(at).or_else(|| as_of(at.checked_sub(self.weather.get().ghosts).filter(|_| lingers)?))
        };
        self.by_kind.borrow().get(kind.name).into_iter().flatten().filter_map(version).collect()
    }

    pub fn is_doomed(&self, id: &str) -> bool {
        match &self.things.borrow()[id].fate {
            Fate::Doomed | Fate::Either => true,
            Fate::Spared | Fate::Stays => false,
            Fate::After(other) => self.get(other).is_none(),
        }
    }

    pub fn is_foreign(&self, id: &str) -> bool {
        self.things.borrow()[id].fate == Fate::Stays
    }

    /// What must go and is still there.
    pub fn left(&self) -> BTreeSet<String> {
        self.catch_up();
        // A deleted balancer's interface that wears no group is AWS's to remove, and shows no later run whose it was.
        let is_untraceable = |left: &Resource| {
            left.managed_by.is_some()
                && self.owner(left).is_none()
                && left.links.iter().all(|link| link.kind.role != Role::Group)
        };
        let things = self.things.borrow();
        things
            .iter()
            .filter(|(id, thing)| {
                matches!(thing.fate, Fate::Doomed | Fate::After(_))
                    && self.get(id).is_some_and(|left| !is_untraceable(&left))
            })
            .map(|(id, _)| id.clone())
            .collect()
    }

    pub fn harm_unless(&self, allowed: bool, what: impl FnOnce() -> String) {
        let mut tally = self.tally.borrow_mut();
        tally.changes += 1;
        tally.harm.extend((!allowed).then(what));
        self.changed.notify_waiters();
    }

    pub async fn has_changed(&self, times: usize) {
        while self.tally.borrow().changes < times {
            self.changed.notified().await;
        }
    }

    pub fn edit(&self, id: &str, change: impl FnOnce(&mut Resource)) -> Result<(), Refusal> {
        let mut resource = (*self.get(id).ok_or(Refusal::Missing)?).clone();
        change(&mut resource);
        self.record(id, Some(Rc::new(resource)));
        Ok(())
    }

    fn record(&self, id: &str, version: Option<Rc<Resource>>) {
        self.things.borrow_mut().get_mut(id).unwrap().history.push((Some(self.now.get()), version));
    }

    fn neighbours(&self, id: &str) -> Vec<Rc<Resource>> {
        self.linked
            .borrow()
            .get(id)
            .into_iter()
            .flatten()
            .filter(|other| *other != id)
            .filter_map(|other| self.get(other))
            .collect()
    }

    fn linking(&self, id: &str, relation: Relation) -> Vec<Rc<Resource>> {
        let mut found = self.neighbours(id);
        found.retain(|other| {
            other.links.iter().any(|link| link.relation == relation && !link.inbound && link.other == id)
        });
        found
    }

    /// What makes AWS refuse the delete.
    pub fn holders(&self, resource: &Resource) -> Vec<Rc<Resource>> {
        let mut holders = self.linking(&resource.id, Relation::Needs);
        // Nothing stops the delete of these, whoever needs them.
        if [&KEY, &ALIAS, &ROLE, &PROFILE, &TEMPLATE, &STACK].contains(&resource.kind) {
            return Vec::new();
        }
        holders.retain(|holder| holder.kind.role != Role::Launcher);
        holders.extend(
            [Relation::ChildOf, Relation::Exposes]
                .into_iter()
                .flat_map(|relation| self.linking(&resource.id, relation)),
        );
        holders.extend(
            resource
                .links
                .iter()
                .filter(|link| link.inbound && link.relation == Relation::Needs)
                .filter_map(|link| self.get(&link.other)),
        );
        if resource.kind.role == Role::Vpc {
            let inside =
                self.neighbours(&resource.id).into_iter().filter(|other| other.vpc.as_ref() == Some(&resource.id));
            holders.extend(inside.filter(|inside| !inside.built_in && inside.kind.role != Role::Balancing));
        }
        holders
    }

    pub fn owner(&self, resource: &Resource) -> Option<Rc<Resource>> {
        resource
            .links
            .iter()
            .filter(|link| link.relation == Relation::DiesWith && !link.inbound)
            .find_map(|link| self.get(&link.other))
    }

    pub fn delete(&self, id: &str) -> Result<(), Refusal> {
        let resource = self.get(id).ok_or(Refusal::Missing)?;
        if resource.protection == Protection::On {
            return Err(Refusal::Protected);
        }
        if resource.state == State::InUse
            || resource.is_busy
            || resource.built_in
            || !self.holders(&resource).is_empty()
            || !self.linking(id, Relation::Names).is_empty()
        {
            return Err(Refusal::Held);
        }
        if resource.state != State::Deleting {
            self.begin_deleting(&resource);
            if let Some(group) = self
                .owner(&resource)
                .filter(|owner| owner.kind.role == Role::Launcher && owner.state != State::Deleting)
            {
                self.replace_member(&group);
            }
        }
        Ok(())
    }

    fn linked_from(&self, resource: &Resource, relation: Relation) -> Vec<Rc<Resource>> {
        resource
            .links
            .iter()
            .filter(|link| link.inbound && link.relation == relation)
            .filter_map(|link| self.get(&link.other))
            .collect()
    }

    /// CloudFormation accepts the delete of a stack that another imports from, and then calls it off.
    fn finish_stack(&self, id: &str) {
        let Some(stack) = self.get(id) else { return };
        let fail =
            |state| drop(self.edit(id, |stack| (stack.state, stack.delete_error) = (state, Some("in use".to_owned()))));
        if !self.linked_from(&stack, Relation::Needs).is_empty() {
            return fail(State::Idle);
        }
        let retained: Vec<String> =
            self.linked_from(&stack, Relation::RetainedBy).iter().map(|member| member.id.clone()).collect();
        let mut all_went = true;
        for member in
            self.linked_from(&stack, Relation::MemberOf).iter().filter(|member| !retained.contains(&member.id))
        {
            let went = self.delete(&member.id).is_ok();
            self.tally
                .borrow_mut()
                .harm
                .extend((went && !self.is_doomed(&member.id)).then(|| format!("{} went with {id}", member.id)));
            all_went &= went;
        }
        if all_went { self.vanish(id) } else { fail(State::DeleteFailed) }
    }

    fn begin_deleting(&self, resource: &Resource) {
        if delay(resource.kind).is_zero() {
            return self.vanish(&resource.id);
        }
        if resource.kind.role == Role::Launcher {
            self.linking(&resource.id, Relation::DiesWith).iter().for_each(|member| self.begin_deleting(member));
        }
        let _ = self.edit(&resource.id, |resource| resource.state = State::Deleting);
        let end = if *resource.kind == STACK { Happening::FinishStack } else { Happening::Vanish };
        self.schedule(delay(resource.kind), end(resource.id.clone()));
    }

    fn vanish(&self, id: &str) {
        let Some(resource) = self.get(id) else { return };
        self.record(id, None);
        for part in self.linking(id, Relation::DiesWith) {
            if !self.is_doomed(&part.id) {
                self.tally.borrow_mut().harm.push(format!("{} went with {id}", part.id));
            }
            match lingering(resource.kind, part.kind) {
                Duration::ZERO => self.vanish(&part.id),
                later => self.schedule(later, Happening::Vanish(part.id.clone())),
            }
        }
        for other in
            self.neighbours(id).iter().filter(|other| other.links.iter().any(|link| link.inbound && link.other == id))
        {
            let freed = resource.kind.role == Role::Instance && other.state == State::InUse;
            let _ = self.edit(&other.id, |other| {
                other.links.retain(|link| !(link.inbound && link.other == id));
                if freed {
                    (other.state, other.detachable) = (State::Idle, false);
                }
            });
        }
    }

    pub fn unplug(&self, id: &str) {
        for host in self.neighbours(id).iter().filter(|host| host.kind.role == Role::Instance) {
            let _ = self.edit(&host.id, |host| host.links.retain(|link| link.other != id));
        }
        let _ = self.edit(id, |interface| {
            interface.links.retain(|link| link.kind.role != Role::Instance);
            (interface.state, interface.detachable) = (State::Idle, false);
        });
    }

    /// A builder for adding to the subnet, unless that is gone.
    fn extension(&self, subnet: &str) -> Option<Builder> {
        let things = [(subnet.to_owned(), ((*self.get(subnet)?).clone(), Fate::Stays))].into();
        Some(Builder { things, fate: Fate::Doomed, serial: self.serial.get() })
    }

    fn replace_member(&self, group: &Resource) {
        let subnet = &group.links[0].other;
        let Some(mut builder) = self.extension(subnet) else { return };
        let member = builder.instance(subnet, &[], &[]);
        builder.edit(&member).link(Relation::DiesWith, group.kind, [&group.id]);
        self.admit(builder, Some(self.now.get()));
    }

    /// Someone creates resources now. `make` gets a builder that knows this subnet and these other resources.
    pub fn create(&self, subnet: &str, known: &[&String], fate: Fate, make: impl FnOnce(&mut Builder)) {
        self.catch_up();
        let Some(mut builder) = self.extension(subnet) else { return };
        builder
            .things
            .extend(known.iter().filter_map(|&id| Some((id.clone(), ((*self.get(id)?).clone(), Fate::Stays)))));
        builder.fate = fate;
        make(&mut builder);
        // EC2 gives these kinds no creation time.
        let dated = builder.things.values_mut().filter(|(it, _)| ![&GROUP, &INTERFACE].contains(&it.kind));
        dated.for_each(|(it, _)| it.created = Some(self.date()));
        self.admit(builder, Some(self.now.get()));
    }

    fn make_balancer(&self, subnet: &str) {
        let has_nodes = self.seen(&INSTANCE, self.now.get()).iter().any(|node| self.is_doomed(&node.id));
        if let Some(mut builder) = self.extension(subnet).filter(|_| has_nodes) {
            builder.balancer(&[subnet], &[], &[(crate::model::marks::BALANCER_CONTROLLER[0], super::layouts::NAME)]);
            self.admit(builder, Some(self.now.get()));
        }
    }
}
