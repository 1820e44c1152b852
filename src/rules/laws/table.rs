//! Every reason why a run leaves a resource, one to a row. Every command obeys every row. Which clusters a sweep runs
//! on at all is for `expiry` to say.
//!
//! A resource also stays while one of the rows' reads has no value (`unknown`), and while something that stays needs
//! it (`whole`). Of the rows about one resource, the first that applies gives the reason and the exit code.
//!
//! A new row needs a `Reason` in `model/verdict.rs`, its words in `report/reasons.rs` and `report/advice.rs`, an example
//! in `tests/table.rs`, and its line in `docs/safety.md`. The compiler and those tests ask for each. Every row's reads
//! are made for every delete, so a row need not repeat another's.

use super::contrary::{self, Hold};
use super::{bounds, data, keeps, off_limits, reads, refusal, unmarked_nodes};
use crate::model::inventory::Idx;
use crate::model::kind::Kind;
use crate::model::reads::Read;
use crate::model::verdict::{Reason, Stay};
use crate::rules::Judge;
use Reads::{EvenIfItStays, ForItsKind, ForItself, ForTheRun};
use Spares::{Blocks, Everything, Held, Keeps, KeepsOrBlocks, NotOurs, OnlyWhileUnread, Unclaimed};

pub struct Rule {
    /// As the manual has it.
    pub name: &'static str,
    /// What a scan must have read before the rule can tell that it does not spare a resource.
    pub reads: &'static [Reads],
    pub spares: Spares,
}

pub enum Reads {
    /// The same for every resource.
    ForTheRun(fn(Judge) -> Vec<Read>),
    ForItsKind(fn(Judge, &'static Kind) -> Vec<Read>),
    ForItself(fn(Judge, Idx) -> Vec<Read>),
    /// Also made for a resource that a keep tag or `--data` spares anyway.
    EvenIfItStays(fn(Judge, Idx) -> Vec<Read>),
}

/// What a rule spares. What is kept leaves the exit at 0, and what is blocked makes it 3.
pub enum Spares {
    /// Blocks all of the target, for the sake of the resource that is returned. That overrides every other reason.
    Everything(fn(Judge) -> Option<(Idx, Reason)>),
    /// Keeps or blocks a resource that has the target's tag, and is not its own.
    NotOurs(fn(Judge, Idx) -> Option<Stay>),
    /// These three are asked about each of the target's own resources.
    Keeps(fn(Judge, Idx) -> Option<Reason>),
    Blocks(fn(Judge, Idx) -> Option<Reason>),
    KeepsOrBlocks(fn(Judge, Idx) -> Option<Stay>),
    /// Blocks whatever other people's resources hold.
    Held(fn(Judge) -> Vec<Hold>),
    /// Blocks machines that nothing claims.
    Unclaimed(fn(Judge) -> Vec<Idx>),
    /// The rule has no test of its own. A resource is blocked only while one of its reads has no value.
    OnlyWhileUnread,
}

pub const RULES: &[Rule] = &[
    Rule {
        name: "kept cluster",
        reads: &[ForTheRun(reads::about_the_control_plane)],
        spares: Everything(keeps::of_the_target),
    },
    Rule { name: "spared during a sweep", reads: &[], spares: Everything(keeps::excluded_meanwhile) },
    Rule { name: "leftovers in use", reads: &[], spares: Everything(contrary::reused_leftover) },
    Rule { name: "newer cluster", reads: &[], spares: Everything(off_limits::successor) },
    Rule { name: "control plane stays", reads: &[], spares: Everything(off_limits::head_that_stays) },
    Rule { name: "shared, contested, too new or untouchable", reads: &[], spares: NotOurs(off_limits::not_ours) },
    Rule {
        name: "keep tag",
        reads: &[EvenIfItStays(reads::about_its_tags_and_parts)],
        spares: KeepsOrBlocks(keeps::tagged),
    },
    Rule { name: "KMS key of a snapshot", reads: &[], spares: Keeps(data::key_of_a_snapshot) },
    Rule { name: "default of a VPC", reads: &[], spares: KeepsOrBlocks(off_limits::built_in) },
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
    Rule { name: "untagged part of another's stack or cluster", reads: &[], spares: Blocks(contrary::part_of_another) },
    Rule {
        name: "serves someone else",
        reads: &[ForItself(reads::about_its_targets)],
        spares: Blocks(contrary::serves_another),
    },
    Rule { name: "named after another cluster", reads: &[], spares: Blocks(contrary::named_after_another) },
    Rule { name: "data", reads: &[ForItself(reads::about_its_details)], spares: KeepsOrBlocks(data::spared_data) },
    Rule { name: "copy by Velero", reads: &[], spares: Blocks(data::copied_by_velero) },
    Rule { name: "bucket of another cluster too", reads: &[], spares: Blocks(data::holds_objects_of_another) },
    Rule { name: "protection", reads: &[ForItself(reads::about_its_details)], spares: Blocks(off_limits::protected) },
    Rule { name: "has a setting that a person must undo", reads: &[], spares: Blocks(off_limits::hindered) },
    Rule { name: "refused for good, or keeps coming back", reads: &[], spares: Blocks(refusal::given_up) },
    Rule { name: "skipped kind", reads: &[], spares: Blocks(bounds::skipped) },
    Rule { name: "cannot be deleted", reads: &[], spares: Blocks(off_limits::undeletable) },
    Rule {
        name: "in a stack that is guarded or would break",
        reads: &[ForItself(reads::about_its_stack)],
        spares: Blocks(off_limits::in_another_stack),
    },
    Rule {
        name: "same name elsewhere",
        reads: &[ForItself(reads::about_other_regions)],
        spares: Blocks(off_limits::may_be_a_namesakes),
    },
    // It must come after the rows above. They keep a stack whole, while a plan may name members without their stack.
    Rule { name: "outside the saved plan", reads: &[], spares: Blocks(bounds::outside_the_plan) },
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
        name: "evidence for other resources is unread",
        reads: &[ForTheRun(reads::about_the_approval), ForItself(reads::about_what_it_carries)],
        spares: OnlyWhileUnread,
    },
];
