//! Works out what to ask next from what has been found so far. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use super::Depth;
use super::scanning::{Question, Scanning};
use crate::engine::cloud::Query;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::relation::{Fetch, Meaning};
use crate::model::resource::State;
use crate::rules::Case;
use crate::rules::ownership::{self, namesakes};

impl Scanning<'_> {
    pub(super) fn next_questions(&mut self, inventory: &Inventory, beyond_ec2: bool) -> Vec<Question> {
        let (mut claimed, mut ours, mut doubtful) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut vpcs: BTreeSet<String> = self.memory.vpcs.iter().flatten().cloned().collect();
        for target in &self.discovery.targets {
            let claims = ownership::claim(Case { inventory, target, memory: self.memory });
            if claims
                .all
                .keys()
                .any(|&at| inventory[at].kind.global && namesakes::rests_on_mark_alone(inventory, &claims, at))
            {
                doubtful.extend(target.names().iter().cloned());
            }
            ours.extend(claims.ours());
            claimed.extend(claims.all.into_keys());
            vpcs.extend(claims.vpcs);
            // A namesake's resources are followed too, to learn what belongs with them.
            claimed.extend(target.names().iter().flat_map(|name| inventory.mentioning(name)));
        }
        vpcs.extend(claimed.iter().filter_map(|&at| inventory.vpc_of(at)).map(str::to_owned));
        vpcs.extend(self.wanted.iter().filter(|(_, kind)| kind.role == Role::Vpc).map(|(id, _)| id.clone()));

        let mut questions = self.contents_of(vpcs);
        // What lies in those VPCs is on its way, and need not be asked for by id as well.
        let contents_coming = !questions.is_empty();
        self.want_linked(inventory, &claimed, &ours);
        questions.extend(self.by_id(inventory, |kind| match kind.found {
            Found::InVpc => !contents_coming,
            Found::ByTag => true,
            _ => beyond_ec2,
        }));
        if beyond_ec2 {
            questions.extend(self.around(inventory, &ours));
            doubtful.retain(|name| self.asked.insert(("", "elsewhere", name.clone())));
            if !doubtful.is_empty() {
                questions.push(Question::Elsewhere(doubtful));
            }
        }
        questions
    }

    pub(super) fn contents_of(&mut self, vpcs: BTreeSet<String>) -> Vec<Question> {
        let mut questions = Vec::new();
        for kind in self.kinds.clone() {
            if kind.found == Found::InVpc
                && (self.discovery.whole_region
                    || self.discovery.targets.iter().any(|target| target.reach.reads_in_vpc(kind)))
            {
                let new: Vec<String> = vpcs.iter().filter(|vpc| self.is_new(kind, "in", vpc)).cloned().collect();
                questions.extend((!new.is_empty()).then_some(Question::List(kind, Query::InVpcs(new))));
            }
        }
        questions
    }

    /// Wants the other end of each relation of what is claimed, and whoever is behind each holder.
    fn want_linked(&mut self, inventory: &Inventory, claimed: &BTreeSet<Idx>, ours: &BTreeSet<Idx>) {
        let holders: BTreeSet<Idx> =
            ours.iter().flat_map(|&at| inventory.related_to(at)).map(|(_, holder)| holder).collect();
        let own_links = claimed
            .iter()
            .flat_map(|&at| &inventory[at].links)
            .filter(|link| link.relation.meaning().fetch != Fetch::No);
        let owners = holders.iter().flat_map(|&at| inventory[at].links_out(Meaning::is_inseparable));
        for link in own_links.chain(owners).filter(|link| inventory.resolve(link).is_empty()) {
            let askable = match link.kind.found {
                Found::ByTag => true,
                Found::InVpc => link.kind.has_id(&link.other),
                Found::OneByOne => link.relation.meaning().is_membership(),
                Found::Listed | Found::Under(_) => true,
                Found::Searched => false,
            };
            // Only a relation that can stop a delete justifies reading a kind that was left out.
            let guards = link.inbound || link.relation.meaning().fetch == Fetch::Always;
            if askable && (guards || !self.discovery.skipped.contains(link.kind.name)) {
                self.wanted.insert(link.other.clone(), link.kind);
            }
        }
    }

    fn by_id(&mut self, inventory: &Inventory, is_due: impl Fn(&Kind) -> bool) -> Vec<Question> {
        let mut by_kind: BTreeMap<&str, (&'static Kind, Vec<String>)> = BTreeMap::new();
        for (id, kind) in self.wanted.clone() {
            let listed = self.asked.contains(&(kind.name, "marked", String::new()));
            if is_due(kind) && !listed && inventory.find(&id).is_none() && self.is_new(kind, "id", &id) {
                by_kind.entry(kind.name).or_insert((kind, Vec::new())).1.push(id);
            }
        }
        by_kind.into_values().map(|(kind, ids)| Question::List(kind, Query::Ids(ids))).collect()
    }

    /// The details, children and outside users of what is ours.
    fn around(&mut self, inventory: &Inventory, ours: &BTreeSet<Idx>) -> Vec<Question> {
        let mut questions = Vec::new();
        let mut ids: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for resource in ours.iter().map(|&at| &inventory[at]) {
            ids.entry(resource.kind.name).or_default().push(&resource.id);
            let dying = resource.state == State::Deleting && resource.kind.role != Role::Stack;
            if self.discovery.cloud.abilities(resource.kind).inspects
                && !dying
                && self.asked.insert((resource.kind.name, "inspect", resource.id.clone()))
            {
                questions.push(Question::Inspect(resource.clone()));
            }
        }
        let has_stack = ours.iter().any(|&at| inventory[at].kind.role == Role::Stack);
        let our_kinds: BTreeMap<&str, &Kind> =
            ours.iter().map(|&at| (inventory[at].kind.name, inventory[at].kind)).collect();
        for kind in self.kinds.clone() {
            let mut new_ids = |of: &Kind, sort| -> Option<Vec<String>> {
                let new: Vec<String> =
                    ids.get(of.name)?.iter().filter(|id| self.is_new(kind, sort, id)).map(|&id| id.clone()).collect();
                (!new.is_empty()).then_some(new)
            };
            let query = match kind.found {
                Found::Under(parent) => new_ids(parent, "under").map(Query::Under),
                _ if kind.role == Role::Group => new_ids(kind, "naming").map(Query::Naming),
                // A stack would take along a member of an unknown kind, which may be kept.
                Found::Searched if has_stack && self.discovery.wants(kind) => {
                    self.is_new(kind, "marked", "").then(|| Query::Marked(self.discovery.search()))
                }
                _ => None,
            };
            questions.extend(query.map(|query| Question::List(kind, query)));
            let listed = self.asked.contains(&(kind.name, "marked", String::new()));
            let in_time = self.depth == Depth::Full || !kind.is_slow_to_find();
            if our_kinds.values().any(|used| kind.may_use_unseen(used))
                && !listed
                && in_time
                && self.is_new(kind, "all", "")
            {
                questions.push(Question::List(kind, Query::All));
            }
        }
        questions
    }
}
