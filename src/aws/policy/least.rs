//! The policies of `--least`: limited to regions and an account, and with the denies that protect what is kept.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::document::{Policy, Statement};
use super::{Job, UNCONDITIONAL, Use, service_of, tagging_actions};
use crate::aws::prelude::*;
use crate::aws::{catalog, regions};

/// The further actions that destroy a resource or its contents, besides the first of each kind.
const ALSO_DESTROYING: [&str; 8] = [
    "ec2:DeleteVpnGateway",
    "iam:DeleteAccessKey",
    "iam:DeleteRolePolicy",
    "iam:DeleteUserPolicy",
    "iam:DetachRolePolicy",
    "iam:DetachUserPolicy",
    "s3:DeleteObject",
    "s3:DeleteObjectVersion",
];

type Actions = BTreeSet<String>;

impl Use<'_> {
    /// As one document, however long.
    pub fn least(&self) -> Policy {
        self.allowing(&self.actions(), self.vpc_links())
    }

    /// The same in documents that each fit a managed policy. Each has the denies for its own actions.
    pub fn least_in_parts(&self) -> Vec<Policy> {
        let mut parts = vec![Actions::new()];
        let policy =
            |number: usize, part: &Actions| self.allowing(part, if number == 0 { self.vpc_links() } else { None });
        for action in self.actions() {
            let last = parts.len() - 1;
            parts[last].insert(action.clone());
            if !policy(last, &parts[last]).fits() {
                parts[last].remove(&action);
                parts.push([action].into());
            }
        }
        parts.iter().enumerate().map(|(number, part)| policy(number, part)).collect()
    }

    fn allowing(&self, actions: &Actions, vpc_links: Option<Statement>) -> Policy {
        let everywhere = self.needed_everywhere();
        let is_global =
            |action: &String| ["iam", "route53"].contains(&service_of(action)) || everywhere.contains(action);
        let (global, regional) = actions.iter().cloned().partition(is_global);
        let allows = [
            Statement::allowing("Regional", regional, self.scope(self.regions)),
            Statement::allowing("Global", global, self.scope(&[])),
        ];
        let mut denies = self.denies();
        denies.iter_mut().for_each(|deny| deny.action.retain(|action| actions.contains(action)));
        let policy = Policy::of(allows.into_iter().chain(vpc_links).chain(denies).collect());
        // These policies are nearly all reads, and are easier to hand out as one document.
        if self.job == Job::Remove { policy } else { policy.folded() }
    }

    fn scope(&self, regions: &[String]) -> Option<Value> {
        let mut tests = serde_json::Map::new();
        tests.extend((!regions.is_empty()).then(|| ("aws:RequestedRegion".to_owned(), json!(regions))));
        tests.extend(self.account.map(|account| ("aws:PrincipalAccount".to_owned(), json!(account))));
        (!tests.is_empty()).then(|| json!({"StringEquals": tests}))
    }

    /// A cluster in another region may own or use what is global, whose tags are searched in one region.
    fn needed_everywhere(&self) -> Actions {
        let mut actions = Actions::from(["s3:ListAllMyBuckets".to_owned(), regions::LIST.iam_action()]);
        if catalog::all().any(|kind| (kind.global || kind.service == "s3") && !self.skipped.contains(kind.name)) {
            let of_marks = |kind: &&Kind| kind.prefix.is_some() || ["eks", "autoscaling"].contains(&kind.service);
            let ops = catalog::all().filter(of_marks).flat_map(catalog::ops).chain([&ec2::LIST_TAGS, &other::SEARCH]);
            actions.extend(ops.filter(|op| op.reads()).map(Op::iam_action));
        }
        actions
    }

    /// Each names every action that it may concern.
    fn denies(&self) -> Vec<Statement> {
        let (keep, [set, remove]) = (format!("aws:ResourceTag/{}", marks::KEEP), tagging_actions());
        let is_kept = json!({"Null": {&keep: "false"}, "StringNotEqualsIgnoreCase": {&keep: "false"}});
        let names_keep = json!({"aws:TagKeys": marks::KEEP});
        let mut denies = vec![Statement::denying("Keep", deletes(), is_kept)];
        let only = |sid, actions: Actions, keys: &[&str]| {
            Statement::denying(sid, actions, json!({"ForAnyValue:StringNotEqualsIgnoreCase": {"aws:TagKeys": keys}}))
        };
        match self.job {
            Job::Owner => {
                denies.push(only("OtherTags", &set | &remove, &[marks::EXPIRES, marks::KEEP, marks::NOTIFIED]))
            }
            Job::ControllerLeftovers => {
                let (ec2, others) = set.iter().cloned().partition(|action| service_of(action) == "ec2");
                denies.push(only("OtherEc2Tags", ec2, &[marks::RELATED, marks::OWNER, marks::HOME]));
                denies.push(only("OtherTags", others, &[marks::RELATED]));
            }
            Job::Read | Job::Remove => {}
        }
        if self.job == Job::Owner {
            // A forged record of a notice would let a sweep delete without a warning.
            let names_notice = json!({"ForAnyValue:StringEqualsIgnoreCase": {"aws:TagKeys": marks::NOTIFIED}});
            denies.push(Statement::denying("SetNotice", set.clone(), names_notice));
        }
        // Without keys, EC2 removes every tag.
        denies.push(Statement::denying(
            "RemoveAllTags",
            ["ec2:DeleteTags".to_owned()].into(),
            json!({"Null": {"aws:TagKeys": "true"}}),
        ));
        if self.lifts_keep {
            return denies;
        }
        let mut changes_keep = json!({"ForAnyValue:StringEqualsIgnoreCase": names_keep});
        if self.job == Job::Owner {
            // A call that removes a tag gives it no value, so this holds for it too.
            changes_keep["StringNotEquals"] = json!({format!("aws:RequestTag/{}", marks::KEEP): marks::WHOLE_CLUSTER});
        }
        denies.push(Statement::denying("LiftKeep", &set | &remove, changes_keep));
        denies
    }
}

/// The deletes whose service can test the resource's tags.
fn deletes() -> Actions {
    let kinds = catalog::all().filter(|kind| kind.taggable || kind.role == Role::Stack);
    let deletes = kinds.filter_map(|kind| catalog::ops(kind).first().filter(|op| !op.reads())).map(Op::iam_action);
    let all = deletes.chain(ALSO_DESTROYING.map(str::to_owned));
    all.filter(|action| !UNCONDITIONAL.contains(&service_of(action))).collect()
}
