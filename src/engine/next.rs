//! The further runs that a report suggests.
//!
//! Each is planned by the same rules as the run that it proposes, and with none of this run's memory. So it takes
//! nothing that those rules spare, and it is only suggested if it removes something.

use std::rc::Rc;

use super::discovery::Discovery;
use super::run::{Run, Setup};
use crate::model::kind::Role;
use crate::model::outcome::{Next, Why};
use crate::model::target::{Reach, Scope, Target};
use crate::rules::clusters;
use crate::runtime::limits::Limits;

impl Run {
    /// Plans the further runs that the report will suggest.
    pub async fn look_ahead(&mut self, limits: &Limits) {
        self.next = planned(self, limits).await;
    }
}

async fn planned(run: &Run, limits: &Limits) -> Vec<Next> {
    let (target, scan) = (run.target(), &run.view().scan);
    let with = |reach| Target { reach, bounds: None, approval: None, covers_until: None, ..target.clone() };
    let mut all: Vec<Next> = Vec::new();
    if let Some((reach, why)) = wider_reach(run) {
        let target = with(reach);
        let scanner = Rc::new(Discovery::of(run.setup.cloud.clone(), &target, Rc::default()));
        let proposed = Run::plan(Setup { scanner, ..run.setup.clone() }, target, limits).await;
        all.extend(proposed.ok().and_then(|proposed| beyond(run, &proposed, why)));
    }
    // This run's scans have already made the reads that `--with-related` requires.
    if all.is_empty() && run.view().verdicts.related.iter().any(|it| it.goes_with_flag) {
        let proposed =
            Run::from_scan(run.setup.clone(), with(Reach { with_related: true, ..target.reach.clone() }), scan.clone());
        all.extend(proposed.ok().and_then(|proposed| beyond(run, &proposed, Why::Related)));
    }
    all
}

/// The same run again, after it was stopped. A saved plan's file is not known here.
pub fn unfinished(run: &Run) -> Option<Next> {
    let removes = run.view().verdicts.going().count();
    (removes > 0 && run.target().bounds.is_none()).then(|| Next {
        target: run.target().clone(),
        why: Why::Unfinished,
        removes,
    })
}

fn wider_reach(run: &Run) -> Option<(Reach, Why)> {
    let (reach, verdicts) = (&run.target().reach, &run.view().verdicts);
    match reach.scope {
        Scope::Cluster => {
            let pairs = clusters::name_pairs(&run.view().scan.inventory);
            let pair = pairs.iter().find(|[first, second]| reach.is_named(first) != reach.is_named(second))?;
            let other = pair.iter().filter(|name| !reach.is_named(name)).map(|&name| name.to_owned());
            Some((
                Reach { names: reach.names.iter().cloned().chain(other).collect(), ..reach.clone() },
                Why::SecondName,
            ))
        }
        Scope::Resources if verdicts.is_blocked() && reach.given.iter().any(|(kind, _)| kind.role == Role::Vpc) => {
            Some((Reach::given(Scope::ResourcesWithPlumbing, reach.given.clone()), Why::VpcContents))
        }
        _ => None,
    }
}

/// The proposed run, if it deletes anything that this one does not.
fn beyond(run: &Run, proposed: &Run, why: Why) -> Option<Next> {
    let (here, there) = (run.view(), proposed.view());
    let goes_anyway = |id: &str| here.scan.inventory.find(id).is_some_and(|at| here.verdicts.goes(at));
    let removes = there.verdicts.going().filter(|&at| !goes_anyway(&there.scan.inventory[at].id)).count();
    tracing::debug!(?why, removes, "planned a further run");
    (removes > 0).then(|| Next { target: proposed.target().clone(), why, removes })
}
