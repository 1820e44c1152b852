//! Finds the resources that the cluster used or that have its name, and decides which `--with-related` takes.
//!
//! Neither use nor a name proves ownership. But a report that says "gone" has to mention both.

mod listing;
mod obstacles;
mod taking;

pub use listing::list;
pub use obstacles::obstacles;
pub use taking::{Choice, choose, claims_before_usage_check};

use super::Case;
use super::ownership::{self, Claims};
use super::signs::{self, Signs};
use crate::model::memory::Memory;
use crate::model::reads::Read;
use crate::model::target::Target;

/// Calls `with` on the claims of the whole cluster, however little of it the run may take.
pub fn of_whole_cluster<T>(case: Case, claims: &Claims, with: impl FnOnce(Case, &Claims, Signs) -> T) -> Option<T> {
    let reach = &case.target.reach;
    if !reach.scope.is_by_name() {
        return None;
    }
    if reach.scope.is_whole() {
        return Some(with(case, claims, signs::find(case, claims)));
    }
    let target = Target { reach: reach.widened(), ..case.target.clone() };
    let case = Case { target: &target, ..case };
    let claims = ownership::claim(case);
    Some(with(case, &claims, signs::find(case, &claims)))
}

/// Notes what is related now, for the scans that can no longer show why.
pub fn remember(case: Case, claims: &Claims, memory: &mut Memory) {
    let (inventory, findings) = (case.inventory, &case.inventory.findings);
    if findings.reads.has_value(&Read::Lookalikes) {
        memory.longer_names = Some(findings.longer_names.clone());
    }
    let incomplete = inventory.incomplete_kinds();
    memory.related.retain(|id, (kind, _)| incomplete.contains(kind) || inventory.find(id).is_some());
    of_whole_cluster(case, claims, |_, _, signs| {
        for at in signs.all() {
            memory.related.insert(inventory[at].id.clone(), (inventory[at].kind, signs.connected.get(&at).cloned()));
        }
    });
    for (at, connection) in claims.taken_as_related() {
        memory.related.insert(inventory[at].id.clone(), (inventory[at].kind, Some(connection.clone())));
    }
}
