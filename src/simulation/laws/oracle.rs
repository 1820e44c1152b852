//! What must go and what must stay, from whose each resource is and what it needs. It reads no mark of ownership,
//! and does not use the table of relations.

use std::collections::{BTreeMap, BTreeSet};

use super::account::{Account, HAND_WRITTEN};
use crate::model::kind::Kind;
use crate::model::marks;
use crate::model::relation::Relation::{self, *};
use crate::model::resource::{Protection, Resource, State};
use crate::model::target::{DataPolicy, Scope, Target};
use crate::simulation::builder::Fate;
use crate::simulation::kinds::*;

static NETWORK: [&Kind; 6] = [&VPC, &SUBNET, &GATEWAY, &NAT, &TABLE, &ENDPOINT];

pub type Ids = BTreeSet<String>;

pub struct Oracle<'a> {
    account: &'a Account,
    /// What the command may take.
    scope: &'a Ids,
    relations: Vec<(&'a str, Relation, &'a str)>,
}

pub struct Verdict {
    pub fates: BTreeMap<String, Fate>,
    /// What may remain after exit 0.
    pub excused: Ids,
    /// Nothing stands in the way, so a run in calm weather ends in exit 0.
    pub is_clear: bool,
}

impl<'a> Oracle<'a> {
    pub fn new(account: &'a Account, scope: &'a Ids) -> Self {
        let mut relations = Vec::new();
        for (id, (resource, _)) in &account.b.things {
            let ends = resource.links.iter().map(|link| {
                if link.inbound { (&link.other, link.relation, id) } else { (id, link.relation, &link.other) }
            });
            let in_vpc = resource.vpc.iter().filter(|vpc| *vpc != id).map(|vpc| (id, Needs, vpc));
            relations.extend(ends.chain(in_vpc).map(|(a, relation, b)| (a.as_str(), relation, b.as_str())));
        }
        Self { account, scope, relations }
    }

    fn resource(&self, id: &str) -> &Resource {
        &self.account.b.things[id].0
    }

    /// These, with all that they need in order to work. `routes`: their way out counts too.
    fn working(&self, roots: impl IntoIterator<Item = String>, routes: bool) -> Ids {
        let mut all: Ids = roots.into_iter().collect();
        loop {
            let needed = self.relations.iter().filter_map(|&(a, relation, b)| match relation {
                DiesWith if all.contains(b) && self.scope.contains(b) => Some(a),
                PartOf if all.contains(b) && self.scope.contains(b) => Some(a),
                Needs | Uses | Carries | DiesWith | MemberOf | ChildOf | PartOf | Exposes if all.contains(a) => Some(b),
                RoutesTo if routes && all.contains(a) => Some(b),
                _ => None,
            });
            let mut new: Vec<String> = needed.filter(|id| !all.contains(*id)).map(str::to_owned).collect();
            // The other way round too: a part that stays keeps its whole.
            new.extend(
                self.relations
                    .iter()
                    .filter(|&&(a, relation, b)| {
                        matches!(relation, DiesWith | PartOf) && all.contains(a) && !all.contains(b)
                    })
                    .map(|(.., b)| (*b).to_owned()),
            );
            // No link shows which gateways a machine's workloads use.
            let machines = all.iter().filter(|id| routes && self.scope.contains(*id)).map(|id| self.resource(id));
            let vpcs: Vec<_> =
                machines.filter(|it| [&INSTANCE, &CONTROL_PLANE].contains(&it.kind)).map(|it| &it.vpc).collect();
            let network = self
                .scope
                .iter()
                .filter(|id| NETWORK.contains(&self.resource(id).kind) && vpcs.contains(&&self.resource(id).vpc));
            new.extend(network.filter(|id| !all.contains(*id)).cloned());
            new.extend(self.imported(&all).into_iter().filter(|id| !all.contains(id)));
            if new.is_empty() {
                return all;
            }
            all.extend(new);
        }
    }

    fn members(&self, of: &Ids) -> Vec<String> {
        let members = self.relations.iter().filter(|&&(_, relation, b)| {
            matches!(relation, MemberOf | ChildOf) && of.contains(b) && self.scope.contains(b)
        });
        members.map(|(a, ..)| (*a).to_owned()).collect()
    }

    /// The members of the stacks that these import from.
    fn imported(&self, importers: &Ids) -> Vec<String> {
        let stacks = self
            .relations
            .iter()
            .filter(|&&(a, relation, b)| relation == Needs && *self.resource(b).kind == STACK && importers.contains(a));
        self.members(&stacks.map(|(.., b)| (*b).to_owned()).collect())
    }

    /// What stays for its own sake stays whole.
    fn whole(&self, roots: &Ids) -> Ids {
        let is_in_their_network = |id: &&String| {
            NETWORK.contains(&self.resource(id).kind)
                && self.resource(id).vpc.as_ref().is_some_and(|vpc| roots.contains(vpc))
        };
        let network = self.scope.iter().filter(is_in_their_network).cloned();
        self.working(roots.iter().cloned().chain(self.members(roots)).chain(network), true)
    }

    /// These, with what is of no use to delete while they stay.
    fn with_followers(&self, mut all: Ids) -> Ids {
        loop {
            let before = all.len();
            let pairs = self.account.follows.iter().filter(|(_, b)| all.contains(b) && self.scope.contains(b));
            let followers: Vec<String> = pairs.map(|(a, _)| a.clone()).collect();
            all = self.working(all.into_iter().chain(followers), true);
            // A mount target may stay with its file system, if it holds nothing that goes.
            let mounts = self.relations.iter().filter(|&&(_, relation, b)| relation == Exposes && all.contains(b));
            let mounts: Ids = mounts.map(|(a, ..)| (*a).to_owned()).collect();
            let parts = self.relations.iter().filter(|&&(_, relation, b)| relation == DiesWith && mounts.contains(b));
            let parts: Vec<String> = parts.map(|(a, ..)| (*a).to_owned()).collect();
            if all.len() == before {
                all.extend(mounts.into_iter().chain(parts));
                return all;
            }
        }
    }

    /// `refused`: AWS does not permit this one's delete.
    pub fn judge(&self, target: &Target, refused: Option<&String>) -> Verdict {
        let things = &self.account.b.things;
        let in_scope = |test: &dyn Fn(&Resource) -> bool| {
            self.scope.iter().filter(|id| test(self.resource(id))).cloned().collect::<Ids>()
        };
        let is_data = |it: &Resource| {
            it.data.is_some()
                || it.id.ends_with(HAND_WRITTEN)
                || self.relations.iter().any(|&(a, relation, _)| relation == RetainedBy && a == it.id)
        };
        let has_keep = |it: &Resource| it.tags.contains_key(marks::KEEP);
        let is_kept_network = |it: &Resource| {
            NETWORK.contains(&it.kind) && it.vpc.as_ref().is_some_and(|vpc| has_keep(self.resource(vpc)))
        };
        let is_only_in_a_kept_vpc = |it: &Resource| {
            let is_inside = it.vpc.as_ref() == Some(&self.account.vpc)
                || it.links.iter().any(|link| link.other == self.account.subnet);
            target.scope() == Scope::Vpc && is_inside && has_keep(self.resource(&self.account.vpc))
        };
        let kept = in_scope(&|it| {
            has_keep(it)
                || is_kept_network(it)
                || is_only_in_a_kept_vpc(it)
                || (is_data(it) && target.data == Some(DataPolicy::Keep))
        });
        let mut blocked = in_scope(&|it| {
            (it.protection == Protection::On && !target.disable_protection)
                || (is_data(it) && target.data.is_none() && !target.reach.gives(it))
        });
        blocked.extend(refused.cloned());
        let is_guarded =
            |(it, fate): &(Resource, Fate)| *it.kind == CONTROL_PLANE && *fate != Fate::Stays && has_keep(it);
        let is_refused = target.scope().follows_cluster() && things.values().any(is_guarded);
        if is_refused {
            blocked.clone_from(self.scope);
        }

        let is_idle_carrier = |id: &String| {
            let launched_ours = self.relations.iter().any(|&(a, _, b)| b == id && self.scope.contains(a));
            *self.resource(id).kind == PROFILE || (*self.resource(id).kind == TEMPLATE && launched_ours)
        };
        let others = things.keys().filter(|id| !self.scope.contains(*id) && !is_idle_carrier(id));
        let mut held: Ids = self.working(others.cloned(), false).intersection(self.scope).cloned().collect();
        // Someone else's running workload keeps its way out.
        let is_at_work = |id: &&String| matches!(self.resource(id).state, State::Running | State::InUse);
        let at_work = things.keys().filter(|id| !self.scope.contains(*id)).filter(is_at_work).cloned();
        held.extend(self.working(at_work, true).intersection(self.scope).cloned());
        if self.account.has_tenant && self.scope.contains(&self.account.vpc) {
            held.extend(in_scope(&|it| [&VPC, &SUBNET, &GATEWAY, &NAT, &TABLE].contains(&it.kind)));
        }
        let on_purpose = self.whole(&kept);
        let staying: Ids = [on_purpose.clone(), self.whole(&blocked), self.working(held.clone(), false)]
            .into_iter()
            .flatten()
            .collect();
        let mut stuck: Ids = refused.into_iter().cloned().collect();
        for _ in 0..2 {
            stuck.extend(
                self.account
                    .rests_on
                    .iter()
                    .filter(|(a, _)| stuck.contains(a))
                    .map(|(_, b)| b.clone())
                    .collect::<Vec<_>>(),
            );
        }
        let ours_staying = staying.intersection(self.scope).cloned().chain(stuck);
        let doubtful = self.with_followers(ours_staying.collect());
        let fate = |id: &String| match (self.scope.contains(id), staying.contains(id), doubtful.contains(id)) {
            (false, ..) => Fate::Stays,
            (true, true, _) => Fate::Spared,
            (true, false, true) => Fate::Either,
            (true, false, false) => Fate::Doomed,
        };
        Verdict {
            fates: things.keys().map(|id| (id.clone(), fate(id))).collect(),
            // Beside a tenant, unmarked plumbing is not shown to be the target's.
            excused: self
                .with_followers(on_purpose)
                .into_iter()
                .chain(in_scope(&|it| self.account.has_tenant && it.kind.is_plumbing() && marks::read(it).is_empty()))
                .collect(),
            is_clear: !is_refused && blocked.is_empty() && held.is_empty() && !self.account.disputed,
        }
    }
}
