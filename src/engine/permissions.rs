//! Finds out before the first delete which of a plan's EC2 actions will be denied, and what that would leave.
//!
//! EC2 is the only service with a dry run. One real resource is tried for each action on each kind, because a policy
//! may depend on a resource's tags.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use futures::future::join_all;
use tokio::sync::OnceCell;

use super::run::Run;
use crate::model::error::{Error, Exit};
use crate::model::failure::{Class, DRY_RUN_IGNORED};
use crate::model::outcome::Permissions;
use crate::model::reads::Known;
use crate::model::verdict::GivenUp;
use crate::rules::plan::{Action, Work};
use crate::rules::{Case, verdicts};

/// A kind's name, and an action's verb.
type Trial = (&'static str, &'static str);

/// The results so far. All the runs of one region in a sweep share them.
#[derive(Default)]
pub struct Trials(RefCell<HashMap<Trial, Rc<OnceCell<Known<()>>>>>);

impl Trials {
    pub async fn check(&self, run: &mut Run) {
        let mut by_trial: BTreeMap<Trial, Vec<&Action>> = BTreeMap::new();
        for step in run.steps() {
            match &step.work {
                Work::Act(Action::Probe(_)) | Work::Await(..) | Work::Gate(_) => {}
                Work::Act(action) => {
                    by_trial.entry((action.subject().kind.name, action.verb())).or_default().push(action)
                }
            }
        }
        let results = join_all(by_trial.iter().map(async |(trial, actions)| {
            let cell = self.0.borrow_mut().entry(*trial).or_default().clone();
            cell.get_or_init(|| run.cloud().rehearse(actions[0])).await.clone()
        }));
        let (mut permissions, mut memory) = (Permissions::default(), run.memory.clone());
        let (mut unchecked, mut ignored) = (BTreeSet::new(), Vec::new());
        for (actions, result) in by_trial.values().zip(results.await) {
            match result {
                Known::Failed(failure) if failure.class == Class::Denied => {
                    memory
                        .given_up
                        .extend(actions.iter().map(|it| (it.subject().id.clone(), GivenUp::Failed(failure.clone()))));
                    permissions.denied.push(failure);
                }
                Known::Failed(failure) if failure.code == DRY_RUN_IGNORED => ignored.push(Error::from(failure)),
                Known::NotAsked => {
                    unchecked.insert(actions[0].subject().kind.service);
                    continue;
                }
                Known::Yes(()) | Known::Failed(_) => {}
            }
            permissions.tried += 1;
        }
        if let Ok(denied) = verdicts::judge(Case { memory: &memory, ..run.case() }) {
            let staying = run.view().verdicts.going().filter(|&at| !denied.goes(at));
            permissions.would_stay = staying.map(|at| run.view().scan.inventory[at].id.clone()).collect();
        }
        permissions.unchecked.extend(unchecked);
        run.permissions = (!by_trial.is_empty()).then_some(permissions);
        run.errors.extend(ignored.into_iter().map(|error| error.exiting(Exit::Failed)));
    }
}
