//! Works out what to ask next from what has been found so far. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use super::scanning::{Question, Scanning};
use crate::engine::cloud::Query;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Kind, Role};
use crate::model::relation::{Fetch, Meaning};
use crate::model::resource::{Hidden, State};
use crate::rules::laws::{contrary, slips};
use crate::rules::ownership::namesakes;
use crate::rules::{Case, related};

impl Scanning<'_> {
    pub(super) fn next_questions(&mut self, inventory: &Inventory, beyond_ec2: bool) -> Vec<Question> {
        let (mut claimed, mut ours, mut doubtful) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let (mut indirect, mut at_stake) = (BTreeSet::new(), BTreeMap::new());
        let mut cases = Vec::new();
        let mut vpcs: BTreeSet<String> = self.memory.vpcs.iter().flatten().cloned().collect();
        for target in &self.discovery.targets {
            let case = Case { inventory, target, memory: self.memory };
            let claims = related::hopeful_claims(case);
            indirect.extend(claims.ours().filter(|&at| contrary::is_indirect(&claims, at)));
            let may_go = claims.ours().filter(|&at| slips::spared_data(case, at).is_none());
            at_stake.extend(may_go.map(|at| (inventory[at].kind.name, inventory[at].kind)));
            if claims
                .all
                .keys()
                .any(|&at| inventory[at].kind.global && namesakes::rests_on_mark_alone(inventory, &claims, at))
            {
                doubtful.extend(target.names().iter().cloned());
            }
            ours.extend(claims.ours());
            claimed.extend(claims.all.keys());
            vpcs.extend(claims.vpcs.iter().cloned());
            cases.push((case, claims));
            // A namesake's resources are followed too, to learn what belongs with them.
            claimed.extend(target.names().iter().flat_map(|name| inventory.mentioning(name)));
        }
        vpcs.extend(claimed.iter().filter_map(|&at| inventory.vpc_of(at)).map(str::to_owned));
        vpcs.extend(self.wanted.iter().filter(|(_, kind)| kind.role == Role::Vpc).map(|(id, _)| id.clone()));

        let mut questions = self.contents_of(vpcs.clone());
        // What lies in those VPCs is on its way, and need not be asked for by id as well.
        let contents_coming = !questions.is_empty();
        self.want_linked(inventory, &claimed, &ours);
        let origins = indirect.iter().flat_map(|&at| inventory[at].links_out(Meaning::is_origin));
        // A stranger's launcher in our VPCs may name our groups in its template.
        let launchers =
            vpcs.iter().flat_map(|vpc| inventory.in_vpc(vpc)).filter(|&&at| inventory[at].kind.role == Role::Launcher);
        let templates = launchers
            .flat_map(|&at| inventory[at].links_out(Meaning::is_need))
            .filter(|link| self.discovery.cloud.abilities(link.kind).reads_links && link.kind.found == Found::ByTag);
        let further: Vec<_> = origins
            .chain(templates)
            .filter(|link| inventory.resolve(link).is_empty() && !self.discovery.skipped.contains(link.kind.name))
            .collect();
        self.wanted.extend(further.into_iter().map(|link| (link.other.clone(), link.kind)));
        questions.extend(self.by_id(inventory, |kind| match kind.found {
            Found::InVpc => !contents_coming,
            Found::ByTag => true,
            _ => beyond_ec2,
        }));
        if beyond_ec2 {
            questions.extend(self.around(inventory, &ours));
            let at_stake: Vec<&Kind> = at_stake.into_values().collect();
            questions.extend(self.lists_of_users(inventory, &at_stake));
            questions.extend(self.links_of_users(inventory, &at_stake, &ours, &indirect));
            questions.extend(self.holders_of_addresses(inventory, &ours));
            questions.extend(self.traces_of_control_planes());
            doubtful.retain(|name| self.asked.insert(("", "elsewhere", name.clone())));
            if !doubtful.is_empty() {
                questions.push(Question::Elsewhere(doubtful));
            }
            // Last, and after the VPCs' contents, so that nothing is asked twice.
            for (case, claims) in cases.iter().filter(|_| !contents_coming) {
                questions.extend(self.about_related(*case, claims));
            }
        }
        questions
    }

    pub(super) fn contents_of(&mut self, vpcs: BTreeSet<String>) -> Vec<Question> {
        let mut questions = Vec::new();
        for kind in self.kinds.clone() {
            if kind.found == Found::InVpc
                && (kind.is_guard() || self.discovery.targets.iter().any(|target| target.reach.reads_in_vpc(kind)))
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
                Found::OneByOne => link.inbound || link.relation.meaning().is_membership(),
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
            if is_due(kind) && !self.has_listed(kind) && inventory.find(&id).is_none() && self.is_new(kind, "id", &id) {
                by_kind.entry(kind.name).or_insert((kind, Vec::new())).1.push(id);
            }
        }
        by_kind.into_values().map(|(kind, ids)| Question::List(kind, Query::Ids(ids))).collect()
    }

    pub(super) fn has_listed(&self, kind: &Kind) -> bool {
        !kind.narrows_by_mark && self.asked.contains(&(kind.name, "marked", String::new()))
    }

    /// The details and children of what is ours.
    fn around(&mut self, inventory: &Inventory, ours: &BTreeSet<Idx>) -> Vec<Question> {
        let mut questions = Vec::new();
        let mut ids: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for resource in ours.iter().map(|&at| &inventory[at]) {
            ids.entry(resource.kind.name).or_default().push(&resource.id);
            // The search may not show a keep tag yet.
            if resource.hidden == Hidden::TagsFromSearch
                && resource.unread.is_none()
                && self.asked.insert((resource.kind.name, "tags", resource.id.clone()))
            {
                questions.push(Question::Tags(resource.clone()));
            }
            let dying = resource.state == State::Deleting && resource.kind.role != Role::Stack;
            if self.discovery.cloud.abilities(resource.kind).inspects
                && !dying
                && self.asked.insert((resource.kind.name, "inspect", resource.id.clone()))
            {
                questions.push(Question::Inspect(resource.clone()));
            }
        }
        let has_stack = ours.iter().any(|&at| inventory[at].kind.role == Role::Stack);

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
        }
        questions
    }
}
