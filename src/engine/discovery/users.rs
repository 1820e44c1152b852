//! Works out what to ask in order to find whoever else uses what is ours. No I/O.

use std::collections::BTreeSet;

use super::Depth;
use super::scanning::{Question, Scanning};
use super::tags::WORTH_A_BULK_READ;
use crate::engine::cloud::Query;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Kind};
use crate::model::relation::Meaning;

impl Scanning<'_> {
    fn list_all(&mut self, kind: &'static Kind) -> Option<Question> {
        let in_time = self.depth == Depth::Full || !kind.is_slow_to_find();
        (in_time && !self.has_listed(kind) && self.is_new(kind, "all", "")).then_some(Question::List(kind, Query::All))
    }

    /// `at_stake` are the kinds of which something of ours may go.
    pub(super) fn lists_of_users(&mut self, inventory: &Inventory, at_stake: &[&Kind]) -> Vec<Question> {
        let mut questions = Vec::new();
        for kind in self.kinds.clone() {
            if !at_stake
                .iter()
                .any(|used| kind.may_use_unseen(used) || kind.may_be_part_of(used) || used.may_be_part_of(kind))
            {
                continue;
            }
            let Found::Under(parent) = kind.found else {
                questions.extend(self.list_all(kind));
                continue;
            };
            questions.extend(self.list_all(parent));
            // One by one, since a stranger's may be closed to us.
            for other in inventory.all().map(|at| &inventory[at]).filter(|it| it.kind == parent && it.unread.is_none())
            {
                if !self.asked.contains(&(kind.name, "under", other.id.clone()))
                    && self.is_new(kind, "users", &other.id)
                {
                    questions.push(Question::Users(kind, Query::Under(vec![other.id.clone()])));
                }
            }
        }
        questions
    }

    pub(super) fn links_of_users(
        &mut self,
        inventory: &Inventory,
        at_stake: &[&Kind],
        ours: &BTreeSet<Idx>,
        indirect: &BTreeSet<Idx>,
    ) -> Vec<Question> {
        let cloud = self.discovery.cloud.clone();
        let kinds: Vec<&'static Kind> =
            self.kinds.iter().copied().filter(|kind| cloud.abilities(kind).reads_links).collect();
        let is_searchable = |kind: &&Kind| {
            cloud.abilities(kind).finds_users
                && self.discovery.cache.may_find_users(kind)
                && inventory.all().filter(|&at| inventory[at].kind == *kind).count() >= WORTH_A_BULK_READ
        };
        let searched: Vec<&'static Kind> = kinds.iter().copied().filter(is_searchable).collect();
        let matters = |&at: &Idx| {
            let kind = inventory[at].kind;
            // What only carries things does no harm while nothing uses it.
            let only_carries = kind.links_to.iter().all(|(relation, _)| relation.meaning().is_carrying());
            let is_in_use =
                !only_carries || ours.contains(&at) || inventory.sources(at, Meaning::is_need).next().is_some();
            let may_serve =
                indirect.contains(&at) && kind.links_to.iter().any(|(relation, _)| relation.meaning().leads);
            kinds.contains(&kind)
                && (ours.contains(&at) || !searched.contains(&kind))
                && (may_serve || (is_in_use && at_stake.iter().any(|used| kind.may_use(used))))
        };
        let users = inventory.all().filter(matters).map(|at| &inventory[at]);
        let users = users.filter(|user| self.asked.insert((user.kind.name, "links", user.id.clone())));
        let mut questions: Vec<Question> = users.cloned().map(Question::Links).collect();
        for kind in searched {
            let used = ours.iter().map(|&at| &inventory[at]).filter(|it| kind.may_use(it.kind));
            let used = used.filter(|it| self.asked.insert((kind.name, "users of", it.id.clone())));
            questions.extend(used.map(|it| Question::UsersOf(kind, it.clone())));
        }
        questions
    }

    /// A record of ours that holds an address which nothing found has may lead to a stranger.
    pub(super) fn holders_of_addresses(&mut self, inventory: &Inventory, ours: &BTreeSet<Idx>) -> Vec<Question> {
        let mut questions = Vec::new();
        for record in ours.iter().map(|&at| &inventory[at]) {
            let values = || record.links_out(Meaning::is_pointing);
            let is_known = |value: &str| {
                values().any(|link| {
                    link.other == value && link.kind.found != Found::ByTag && !inventory.resolve(link).is_empty()
                })
            };
            for link in values().filter(|link| link.kind.found == Found::InVpc && !is_known(&link.other)) {
                questions.extend(self.list_all(link.kind));
            }
        }
        questions
    }
}
