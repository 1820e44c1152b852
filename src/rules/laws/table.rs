//! Every reason why a resource stays, one to a row. Every command obeys every row, and `docs/safety.md` lists them.
//!
//! A resource also stays while one of the rows' reads has no value (`unknown`), and while something that stays needs
//! it (`whole`). If several rows spare it, the report gives the reason of the first.

use super::contrary::{self, Hold};
use super::{data, keeps, reads, refusal, slips, stops, unmarked_nodes};
use crate::model::inventory::Idx;
use crate::model::kind::Kind;
use crate::model::reads::Read;
use crate::model::verdict::{Reason, Stay};
use crate::rules::Judge;
use Reads::{EvenIfItStays, ForItsKind, ForItself, ForTheRun};
use Spares::{AllUntilRead, Blocks, Everything, Held, Keeps, KeepsOrBlocks, NotOurs, Unclaimed};

pub struct Rule {
    /// As the manual has it.
    pub name: &'static str,
    /// What a scan must have read before the rule can tell that it does not spare a resource.
    pub reads: &'static [Reads],
    pub spares: Spares,
}

pub enum Reads {
    ForTheRun(fn(Judge) -> Vec<Read>),
    ForItsKind(fn(Judge, &'static Kind) -> Vec<Read>),
    ForItself(fn(Judge, Idx) -> Vec<Read>),
    /// The others are not made for what a keep tag or `--data` spares anyway.
    EvenIfItStays(fn(Judge, Idx) -> Vec<Read>),
}

pub enum Spares {
    /// All of the target, for the sake of the resource that is returned.
    Everything(fn(Judge) -> Option<(Idx, Reason)>),
    /// A resource that has the target's tag, and is not its own.
    NotOurs(fn(Judge, Idx) -> Option<Stay>),
    /// A resource of the target's, on purpose, so that the exit can still be 0.
    Keeps(fn(Judge, Idx) -> Option<Reason>),
    /// A resource of the target's, with exit 3.
    Blocks(fn(Judge, Idx) -> Option<Reason>),
    KeepsOrBlocks(fn(Judge, Idx) -> Option<Stay>),
    /// Whatever other people's resources hold.
    Held(fn(Judge) -> Vec<Hold>),
    /// Running machines that nothing claims, and that make the exit 3.
    Unclaimed(fn(Judge) -> Vec<Idx>),
    /// Nothing, once its reads have been made.
    AllUntilRead,
}

pub const RULES: &[Rule] = &[
    Rule {
        name: "kept cluster",
        reads: &[ForTheRun(reads::about_the_control_plane)],
        spares: Everything(keeps::of_the_target),
    },
    Rule { name: "newer cluster", reads: &[], spares: Everything(stops::successor) },
    Rule { name: "control plane stays", reads: &[], spares: Everything(stops::head_that_stays) },
    Rule { name: "not its own", reads: &[], spares: NotOurs(stops::not_ours) },
    Rule { name: "keep tag", reads: &[EvenIfItStays(reads::about_its_parts)], spares: Keeps(keeps::tagged) },
    Rule { name: "key of a snapshot", reads: &[], spares: Keeps(data::key_of_a_snapshot) },
    Rule { name: "default of a VPC", reads: &[], spares: KeepsOrBlocks(stops::built_in) },
    Rule {
        name: "part of a kept cluster",
        reads: &[ForItself(keeps::required_reads)],
        spares: Blocks(keeps::of_its_cluster),
    },
    Rule { name: "inside a kept VPC", reads: &[], spares: Keeps(keeps::inside_a_kept_vpc) },
    Rule { name: "serves what is kept", reads: &[], spares: KeepsOrBlocks(keeps::of_what_it_serves) },
    Rule {
        name: "record that leads elsewhere",
        reads: &[ForItself(reads::about_dns)],
        spares: KeepsOrBlocks(contrary::leads_elsewhere),
    },
    Rule { name: "part of something else", reads: &[], spares: Blocks(contrary::part_of_another) },
    Rule {
        name: "serves someone else",
        reads: &[ForItself(reads::about_its_targets)],
        spares: Blocks(contrary::serves_another),
    },
    Rule { name: "named after another cluster", reads: &[], spares: Blocks(contrary::named_after_another) },
    Rule { name: "data", reads: &[ForItself(reads::about_its_details)], spares: KeepsOrBlocks(data::spared_data) },
    Rule { name: "copy by Velero", reads: &[], spares: Blocks(data::copied_by_velero) },
    Rule { name: "objects of another cluster", reads: &[], spares: Blocks(data::holds_objects_of_another) },
    Rule { name: "protection", reads: &[ForItself(reads::about_its_details)], spares: Blocks(stops::protected) },
    Rule { name: "needs a person", reads: &[], spares: Blocks(stops::hindered) },
    Rule { name: "given up", reads: &[], spares: Blocks(refusal::given_up) },
    Rule { name: "skipped kind", reads: &[], spares: Blocks(slips::skipped) },
    Rule { name: "cannot be deleted", reads: &[], spares: Blocks(stops::undeletable) },
    Rule {
        name: "in another stack",
        reads: &[ForItself(reads::about_its_stack)],
        spares: Blocks(stops::in_another_stack),
    },
    Rule {
        name: "same name elsewhere",
        reads: &[ForItself(reads::about_other_regions)],
        spares: Blocks(stops::may_be_a_namesakes),
    },
    // Last of these, since it alone does not keep a stack's members: the plan may name them without their stack.
    Rule { name: "outside the saved plan", reads: &[], spares: Blocks(slips::outside_the_plan) },
    Rule {
        name: "in use by someone else",
        reads: &[
            ForItsKind(reads::about_its_users),
            ForItself(reads::about_its_neighbours),
            ForItself(reads::about_its_vpc),
        ],
        spares: Held(contrary::holds),
    },
    Rule { name: "untagged node", reads: &[], spares: Unclaimed(unmarked_nodes::find) },
    Rule {
        name: "evidence",
        reads: &[ForTheRun(reads::about_the_approval), ForItself(reads::about_what_it_carries)],
        spares: AllUntilRead,
    },
];
