//! Works out what to ask in order to find what is related. No I/O.
//!
//! These reads decide no delete, so their failures leave no gap.

use std::collections::{BTreeMap, BTreeSet};

use super::Depth;
use super::scanning::{Question, Scanning};
use crate::engine::cloud::{Query, Tagged};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Kind, Role};
use crate::model::marks;
use crate::model::related::{Naming, has_whole_words};
use crate::model::relation::Meaning;
use crate::model::target::Relatives;
use crate::rules::ownership::Claims;
use crate::rules::related::signs::{self, Signs};
use crate::rules::{Case, related};

/// A common word as a cluster's name may be a tag's value on every stack of the account.
const MOST_STACKS_OPENED_FOR_A_TAG: usize = 20;

impl Scanning<'_> {
    fn looks_for_related(&self) -> bool {
        self.depth == Depth::Full && !self.discovery.whole_region
    }

    /// Once a run.
    pub(super) fn search_for_lookalikes(&mut self) -> Option<Question> {
        let target = self.discovery.targets.first().filter(|target| target.reach.related != Relatives::Ignored)?;
        let is_due = self.looks_for_related()
            && self.memory.longer_names.is_none()
            && self.asked.insert(("", "lookalikes", String::new()));
        is_due.then(|| Question::Lookalikes(target.names().to_vec()))
    }

    pub(super) fn note_lookalikes(&mut self, names: &[String], found: Vec<Tagged>) {
        let clusters: Vec<String> =
            found.iter().filter_map(|tag| Some(marks::from_tag(&tag.key, &tag.value)?.cluster)).collect();
        let longer = signs::longer_names(names, &clusters);
        let fits = |tag: &Tagged, name: &String| {
            tag.value == *name || (tag.key == "Name" && has_whole_words(&tag.value, name))
        };
        for tag in found
            .iter()
            .filter(|tag| names.iter().any(|name| fits(tag, name)) && !longer.iter().any(|name| fits(tag, name)))
        {
            if let Some(kind) = self.kind_of(&tag.id) {
                self.findings.lookalikes.insert(tag.id.clone(), kind);
            }
        }
        self.findings.longer_names = Some(longer);
    }

    pub(super) fn about_related(&mut self, case: Case, claims: &Claims) -> Vec<Question> {
        if !self.looks_for_related() {
            return Vec::new();
        }
        let ask = |case: Case, claims: &Claims, signs: Signs| {
            let mut questions = self.related_by_id(case, claims, &signs);
            questions.extend(self.details_of_related(case, &signs));
            questions.extend(self.namesakes_of(case, &signs));
            questions
        };
        related::of_whole_cluster(case, claims, ask).unwrap_or_default()
    }

    /// No hint may name a role that a cluster of the same name in another region may use too.
    fn namesakes_of(&mut self, case: Case, signs: &Signs) -> Option<Question> {
        let is_named = |at: Idx| {
            signs.named.contains_key(&at)
                || case.inventory.targets(at, Meaning::is_in_stack).any(|stack| signs.named.contains_key(&stack))
        };
        let mut names: BTreeSet<String> = case.target.names().iter().cloned().collect();
        let is_at_stake = signs
            .tied
            .keys()
            .any(|&at| case.inventory[at].kind.global && case.inventory[at].kind.taggable && is_named(at));
        names.retain(|name| is_at_stake && self.asked.insert(("", "elsewhere", name.clone())));
        (!names.is_empty()).then_some(Question::Elsewhere(names))
    }

    fn may_read(&self, kind: &Kind) -> bool {
        match kind.found {
            _ if self.findings.gaps.contains_key(kind.name) => false,
            Found::ByTag | Found::InVpc => true,
            Found::Listed | Found::OneByOne => self.discovery.wants(kind),
            Found::Under(_) | Found::Searched => false,
        }
    }

    /// Whether neither this question nor the same one for safety's sake has been put.
    fn is_news(&mut self, kind: &Kind, sort: &'static str, subject: &str) -> bool {
        self.may_read(kind)
            && !self.has_listed(kind)
            && !self.asked.contains(&(kind.name, sort, subject.to_owned()))
            && self.is_new(kind, "related", &format!("{sort} {subject}"))
    }

    fn related_by_id(&mut self, case: Case, claims: &Claims, signs: &Signs) -> Vec<Question> {
        let inventory = case.inventory;
        let all = signs.all();
        let vpcs: BTreeSet<&str> = all
            .iter()
            .copied()
            .filter(|&at| inventory[at].kind.role == Role::Vpc)
            .filter_map(|at| inventory.vpc_of(at))
            .collect();
        let plumbing = vpcs
            .iter()
            .flat_map(|vpc| inventory.in_vpc(vpc))
            .copied()
            .filter(|&at| inventory[at].kind.role == Role::Network);
        let users: BTreeSet<Idx> = claims.ours().chain(signs.tied.keys().copied()).chain(plumbing).collect();
        let used = users.iter().flat_map(|&at| inventory[at].links_out(signs::is_tying));
        let stacks = all.iter().flat_map(|&at| {
            inventory[at].links_out(Meaning::is_origin).chain(inventory[at].links_in(Meaning::is_membership))
        });
        let links = used.chain(stacks).filter(|link| {
            inventory.resolve(link).is_empty() && (link.kind.found != Found::InVpc || link.kind.has_id(&link.other))
        });
        let mut wanted: BTreeMap<&String, &'static Kind> = links.map(|link| (&link.other, link.kind)).collect();
        wanted.extend(case.memory.related.iter().map(|(id, (kind, _))| (id, *kind)));
        wanted.extend(inventory.findings.lookalikes.iter().map(|(id, kind)| (id, *kind)));
        if let Some(vpc) = self.kinds.iter().find(|kind| kind.role == Role::Vpc) {
            wanted.extend(all.iter().filter_map(|&at| Some((inventory[at].vpc.as_ref()?, *vpc))));
        }
        let mut questions = Vec::new();
        for kind in self.kinds.clone() {
            let ids = wanted.iter().filter(|(id, of)| **of == kind && inventory.find(id).is_none());
            let ids: Vec<String> =
                ids.filter(|(id, _)| self.is_news(kind, "id", id)).map(|(id, _)| (*id).clone()).collect();
            questions.extend((!ids.is_empty()).then_some(Question::Related(kind, Query::Ids(ids))));
            let new = vpcs.iter().filter(|vpc| kind.found == Found::InVpc && self.is_news(kind, "in", vpc));
            let new: Vec<String> = new.map(|&vpc| vpc.to_owned()).collect();
            questions.extend((!new.is_empty()).then_some(Question::Related(kind, Query::InVpcs(new))));
        }
        questions
    }

    /// A stack's members, a role's policies, and what a template names.
    fn details_of_related(&mut self, case: Case, signs: &Signs) -> Vec<Question> {
        let inventory = case.inventory;
        let stacks = signs.named.iter().filter(|&(&at, _)| inventory[at].kind.role == Role::Stack);
        let (by_tag, by_name): (Vec<_>, Vec<_>) = stacks.partition(|(_, naming)| matches!(naming, Naming::Tag { .. }));
        let stacks = by_name.into_iter().chain(by_tag.into_iter().take(MOST_STACKS_OPENED_FOR_A_TAG)).map(|(at, _)| at);
        let mut questions = Vec::new();
        for resource in signs.tied.keys().chain(stacks).map(|&at| &inventory[at]) {
            let (kind, abilities) = (resource.kind, self.discovery.cloud.abilities(resource.kind));
            if abilities.inspects
                && (kind.global || kind.role == Role::Stack)
                && self.asked.insert((kind.name, "inspect", resource.id.clone()))
            {
                questions.push(Question::Inspect(resource.clone()));
            }
            if abilities.reads_links
                && kind.found == Found::ByTag
                && self.asked.insert((kind.name, "links", resource.id.clone()))
            {
                questions.push(Question::Links(resource.clone()));
            }
        }
        questions
    }
}
