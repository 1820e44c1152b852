//! Which steps of a plan may start. No I/O and no clock.

use std::collections::HashMap;

use crate::rules::plan::{Plan, Step};

#[derive(Default)]
pub struct Schedule {
    steps: Vec<Step>,
    keys: Vec<String>,
    by_key: HashMap<String, usize>,
    done: Vec<bool>,
    unmet: Vec<usize>,
    dependents: Vec<Vec<usize>>,
    ready: Vec<usize>,
    left: usize,
}

impl Schedule {
    /// `is_done` tells which steps an earlier plan of this run has seen to.
    pub fn new(plan: Plan, is_done: impl Fn(&str) -> bool) -> Self {
        let steps = plan.steps;
        let keys: Vec<String> = steps.iter().map(Step::key).collect();
        let done: Vec<bool> = keys.iter().map(|key| is_done(key)).collect();
        let mut dependents = vec![Vec::new(); steps.len()];
        let mut unmet = vec![0; steps.len()];
        for (at, step) in steps.iter().enumerate() {
            for &earlier in step.after.iter().filter(|&&earlier| !done[earlier]) {
                dependents[earlier].push(at);
                unmet[at] += 1;
            }
        }
        Self {
            ready: (0..steps.len()).filter(|&at| !done[at] && unmet[at] == 0).collect(),
            left: done.iter().filter(|&&done| !done).count(),
            by_key: keys.iter().cloned().zip(0..).collect(),
            steps,
            keys,
            done,
            unmet,
            dependents,
        }
    }

    /// Hands out each step that may start, once, the longest chain first.
    pub fn take_ready(&mut self) -> Vec<(String, Step)> {
        let mut ready = std::mem::take(&mut self.ready);
        ready.sort_by_key(|&at| (std::cmp::Reverse(self.steps[at].chain), at));
        ready
            .into_iter()
            .filter(|&at| !self.done[at])
            .map(|at| (self.keys[at].clone(), self.steps[at].clone()))
            .collect()
    }

    pub fn finish(&mut self, key: &str) {
        let Some(&at) = self.by_key.get(key).filter(|&&at| !self.done[at]) else { return };
        self.done[at] = true;
        self.left -= 1;
        for &later in &self.dependents[at] {
            self.unmet[later] -= 1;
            if self.unmet[later] == 0 {
                self.ready.push(later);
            }
        }
    }

    /// Hands a step out again.
    pub fn repeat(&mut self, key: &str) {
        self.ready.extend(self.by_key.get(key).filter(|&&at| self.unmet[at] == 0));
    }

    pub fn may_run(&self, key: &str) -> bool {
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
    pub fn unfinished(&self) -> impl Iterator<Item = (&str, &Step, Vec<&Step>)> {
        (0..self.steps.len()).filter(|&at| !self.done[at]).map(|at| {
            let earlier = self.steps[at].after.iter().filter(|&&earlier| !self.done[earlier]);
            (self.keys[at].as_str(), &self.steps[at], earlier.map(|&earlier| &self.steps[earlier]).collect())
        })
    }
}
