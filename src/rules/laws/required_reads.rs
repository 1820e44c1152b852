//! Which reads a resource's delete depends on: those of every row of the table.
//!
//! Discovery makes these reads, and the verdict blocks the resource on the first of them that has no value. Both call
//! [`Requirements::of`], so a rule cannot rest on a read that nobody made.

use std::collections::{BTreeMap, BTreeSet};

use super::table::{RULES, Reads};
use super::{contrary, data, reads};
use crate::model::inventory::Idx;
use crate::model::kind::Kind;
use crate::model::marks;
use crate::model::reads::Read;
use crate::model::relation::Relation;
use crate::rules::Judge;

pub struct Requirements<'a> {
    judge: Judge<'a>,
    /// The reads that are the same for every resource of a kind.
    by_kind: BTreeMap<&'static Kind, Vec<Read>>,
    uninspected: BTreeSet<Idx>,
}

fn of_all_rules() -> impl Iterator<Item = &'static Reads> {
    RULES.iter().flat_map(|rule| rule.reads)
}

impl<'a> Requirements<'a> {
    pub fn new(judge: Judge<'a>) -> Self {
        let kinds: BTreeSet<&Kind> = judge.claims.ours().map(|at| judge.inventory[at].kind).collect();
        let mut by_kind: BTreeMap<_, Vec<Read>> = kinds.into_iter().map(|kind| (kind, Vec::new())).collect();
        for reads in of_all_rules() {
            match reads {
                Reads::ForTheRun(reads) => {
                    let reads = reads(judge);
                    by_kind.values_mut().for_each(|all| all.extend(reads.clone()));
                }
                Reads::ForItsKind(reads) => by_kind.iter_mut().for_each(|(kind, all)| all.extend(reads(judge, kind))),
                Reads::ForItself(_) | Reads::EvenIfItStays(_) => {}
            }
        }
        Self { judge, by_kind, uninspected: reads::uninspected(judge) }
    }

    /// What must have been read before this resource of the target's may be deleted.
    pub fn of(&self, at: Idx) -> Vec<Read> {
        let (judge, resource) = (self.judge, &self.judge.inventory[at]);
        // What stays by the user's wish needs no search for its other users, which can take long.
        let may_go = !marks::is_kept(resource) && data::spared_data(judge, at).is_none();
        let mut all = Vec::new();
        for reads in of_all_rules() {
            match reads {
                Reads::EvenIfItStays(reads) => all.extend(reads(judge, at)),
                Reads::ForItself(reads) if may_go => all.extend(reads(judge, at)),
                _ => {}
            }
        }
        if may_go {
            all.extend(self.by_kind.get(resource.kind).into_iter().flatten().cloned());
        }
        if self.uninspected.contains(&at) {
            all.retain(|read| *read != Read::Details(resource.kind, resource.id.clone()));
        }
        all
    }

    /// Whether `--only` or `--skip` excuses the failure of this read.
    ///
    /// Whoever leaves a kind out has chosen not to search it for users. That excuses only a list, and not the read of
    /// a resource that a link shows to exist. Nor does it excuse the possible users of data or of an untagged resource
    /// outside a VPC, where no network interface would reveal them.
    pub fn is_waived(&self, at: Idx, read: &Read) -> bool {
        let is_list = read.listed_kind().is_some() && !matches!(read, Read::ById(..));
        let is_data_or_untagged = self.judge.inventory[at].is_data() || contrary::is_indirect(self.judge.claims, at);
        let may_be_user = |kind: &Kind| {
            let own = self.judge.inventory[at].kind;
            kind.may_use(own) || own.linked_kinds(Relation::is_part).any(|parent| parent == kind)
        };
        let hides_a_user =
            is_data_or_untagged && self.judge.inventory[at].vpc.is_none() && read.kind().is_some_and(may_be_user);
        is_list && read.kind().is_some_and(|kind| self.judge.target.skips(kind)) && !hides_a_user
    }
}
