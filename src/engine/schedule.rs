//! Which steps of a plan may start. No I/O and no clock.

use std::collections::HashMap;

use crate::rules::plan::{Step, StepKey};

#[derive(Default)]
pub struct Schedule {
    steps: Vec<Step>,
    keys: Vec<StepKey>,
    by_key: HashMap<StepKey, usize>,
    done: Vec<bool>,
    unmet: Vec<usize>,
    dependents: Vec<Vec<usize>>,
    ready: Vec<usize>,
    left: usize,
}

impl Schedule {
    /// `is_done` tells which steps an earlier plan of this run has seen to.
    pub fn new(steps: Vec<Step>, is_done: impl Fn(&StepKey) -> bool) -> Self {
        let keys: Vec<StepKey> = steps.iter().map(Step::key).collect();
        let done: Vec<bool> = keys.iter().map(is_done).collect();
        let mut dependents = vec![Vec::new(); steps.len()];
        let mut unmet = vec![0; steps.len()];
        for (at, step) in steps.iter().enumerate() {
            for &earlier in step.after.iter().filter(|&&earlier| !done[earlier]) {
                dependents[earlier].push(at);
                unmet[at] += 1;
            }
        }
        let free: Vec<usize> = (0..steps.len()).filter(|&at| !done[at] && unmet[at] == 0).collect();
        let mut schedule = Self {
            ready: Vec::new(),
            left: done.iter().filter(|&&done| !done).count(),
            by_key: keys.iter().cloned().zip(0..).collect(),
            steps,
            keys,
            done,
            unmet,
            dependents,
        };
        free.into_iter().for_each(|at| schedule.release(at));
        schedule
    }

    fn release(&mut self, at: usize) {
        if self.keys[at] == StepKey::Gate { self.complete(at) } else { self.ready.push(at) }
    }

    /// Hands out each step that may start, once, the longest chain first.
    pub fn take_ready(&mut self) -> Vec<(StepKey, Step)> {
        let mut ready = std::mem::take(&mut self.ready);
        ready.sort_by_key(|&at| (std::cmp::Reverse(self.steps[at].chain), at));
        ready
            .into_iter()
            .filter(|&at| !self.done[at])
            .map(|at| (self.keys[at].clone(), self.steps[at].clone()))
            .collect()
    }

    pub fn finish(&mut self, key: &StepKey) {
        if let Some(&at) = self.by_key.get(key).filter(|&&at| !self.done[at]) {
            self.complete(at);
        }
    }

    fn complete(&mut self, at: usize) {
        self.done[at] = true;
        self.left -= 1;
        for later in self.dependents[at].clone() {
            self.unmet[later] -= 1;
            if self.unmet[later] == 0 {
                self.release(later);
            }
        }
    }

    /// The steps that wait for this one, directly or behind a gate.
    pub fn waiting_for(&self, key: &StepKey) -> Vec<&Step> {
        let next = |&at: &usize| &self.dependents[at];
        let (gates, direct): (Vec<usize>, Vec<usize>) =
            self.by_key.get(key).into_iter().flat_map(next).partition(|&&at| self.keys[at] == StepKey::Gate);
        direct.iter().chain(gates.iter().flat_map(next)).map(|&at| &self.steps[at]).collect()
    }

    /// Hands a step out again.
    pub fn repeat(&mut self, key: &StepKey) {
        self.ready.extend(self.by_key.get(key).filter(|&&at| self.unmet[at] == 0));
    }

    pub fn may_run(&self, key: &StepKey) -> bool {
        self.by_key.get(key).is_some_and(|&at| !self.done[at] && self.unmet[at] == 0)
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// Each unfinished step, with its key and the unfinished steps that it waits for.
    pub fn unfinished(&self) -> impl Iterator<Item = (&StepKey, &Step, Vec<&Step>)> {
        (0..self.steps.len()).filter(|&at| !self.done[at]).map(|at| {
            let earlier = self.steps[at].after.iter().filter(|&&earlier| !self.done[earlier]);
            (&self.keys[at], &self.steps[at], earlier.map(|&earlier| &self.steps[earlier]).collect())
        })
    }
}
