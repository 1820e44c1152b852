//! IAM policies for a run, made from what the kinds say they call.

mod document;
mod least;

use std::collections::BTreeSet;

use super::prelude::*;
use super::{catalog, regions, retag};
use crate::model::target::DataPolicy;
pub use document::LONGEST_DOCUMENT;
use document::{Policy, Statement};

/// Only `--disable-protection` calls these. eksctl's protection of its stacks is always lifted.
const UNPROTECTING: [&str; 6] = [
    "autoscaling:UpdateAutoScalingGroup",
    "ec2:DisableImageDeregistrationProtection",
    "ec2:ModifyInstanceAttribute",
    "eks:UpdateClusterConfig",
    "elasticloadbalancing:ModifyLoadBalancerAttributes",
    "logs:PutLogGroupDeletionProtection",
];
const ALWAYS_DATA: [&str; 7] =
    ["bucket", "file-system", "fsx-file-system", "log-group", "kms-key", "kms-alias", "secret"];
const ALWAYS_BACKUPS: [&str; 2] = ["image", "snapshot"];
/// What `--controller-leftovers` deletes.
const BY_CONTROLLERS: [&str; 10] = [
    "classic-load-balancer",
    "load-balancer",
    "listener",
    "target-group",
    "security-group",
    "network-interface",
    "instance",
    "fleet",
    "spot-request",
    "dns-record",
];
/// Their services give a delete no `aws:ResourceTag` to test. Buckets have it only where their owner has turned it on.
const UNCONDITIONAL: [&str; 2] = ["route53", "tag"];

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Read,
    /// `expire` and `keep`.
    Owner,
    ControllerLeftovers,
    Remove,
}

/// What one use of teardown needs.
pub struct Use<'a> {
    pub skipped: &'a BTreeSet<&'a str>,
    pub job: Job,
    pub data: Option<DataPolicy>,
    pub disable_protection: bool,
    pub snapshots_volumes: bool,
    /// It may change and remove `teardown:keep`.
    pub lifts_keep: bool,
    /// Empty: any.
    pub regions: &'a [String],
    pub account: Option<&'a str>,
}

impl<'a> Use<'a> {
    pub fn any(skipped: &'a BTreeSet<&'a str>, job: Job) -> Self {
        Self {
            skipped,
            job,
            data: Some(DataPolicy::Purge),
            disable_protection: true,
            snapshots_volumes: true,
            lifts_keep: true,
            regions: &[],
            account: None,
        }
    }

    fn may_change(&self, kind: &Kind) -> bool {
        let takes_data = matches!(self.data, Some(DataPolicy::Delete | DataPolicy::Purge));
        match self.job {
            Job::Read | Job::Owner => false,
            Job::ControllerLeftovers => BY_CONTROLLERS.contains(&kind.name),
            Job::Remove if ALWAYS_BACKUPS.contains(&kind.name) => self.data == Some(DataPolicy::Purge),
            Job::Remove => takes_data || !ALWAYS_DATA.contains(&kind.name),
        }
    }

    fn tagging(&self, kind: &Kind) -> Vec<Op> {
        let [set, remove] = retag::ops(kind);
        match self.job {
            _ if !kind.taggable => Vec::new(),
            Job::Remove => vec![set, remove],
            // IAM could not hold these to teardown's own keys.
            _ if UNCONDITIONAL.contains(&set.service) => Vec::new(),
            Job::Owner if self.lifts_keep => vec![set, remove],
            Job::Owner | Job::ControllerLeftovers => vec![set],
            Job::Read => Vec::new(),
        }
    }

    fn ops(&self) -> Vec<Op> {
        let mut ops = vec![ec2::LIST_TAGS];
        for kind in catalog::all() {
            let own = catalog::ops(kind).iter().copied();
            if !self.skipped.contains(kind.name) {
                ops.extend(own.filter(|op| op.reads() || self.may_change(kind)));
                ops.extend(self.tagging(kind));
                ops.push(regions::LIST);
                ops.extend(catalog::is_read_in_bulk_by_search(kind).then_some(other::SEARCH));
            } else if kind.is_guard() {
                ops.extend(own.filter(Op::reads));
            }
        }
        ops.retain(|op| {
            (self.disable_protection || !UNPROTECTING.contains(&op.iam_action().as_str()))
                && (self.snapshots_volumes || op.name != volume_snapshot::CREATE.name)
        });
        ops
    }

    fn actions(&self) -> BTreeSet<String> {
        let is_read = |service: &str| {
            let of_service =
                |kind: &&Kind| catalog::ops(kind).first().is_some_and(|op| service_of(&op.iam_action()) == service);
            let mut kinds = catalog::all().filter(of_service).peekable();
            kinds.peek().is_none() || kinds.any(|kind| !self.skipped.contains(kind.name) || kind.is_guard())
        };
        let ops = self.ops();
        let further = ops.iter().flat_map(|op| op.also_needs).filter(|action| is_read(service_of(action)));
        ops.iter().map(Op::iam_action).chain(further.map(|&action| action.to_owned())).collect()
    }

    /// API Gateway has one action for all its reads, API keys included, so this one is held to the list of VPC links.
    fn vpc_links(&self) -> Option<Statement> {
        let read = Statement::allowing("VpcLinks", [load_balancer::LIST_VPC_LINKS.iam_action()].into(), None);
        let deletes_balancers =
            self.may_change(&load_balancer::KIND) && !self.skipped.contains(load_balancer::KIND.name);
        deletes_balancers.then_some(read.on("arn:*:apigateway:*::/vpclinks"))
    }

    /// One document that allows it all, anywhere.
    pub fn document(&self) -> Policy {
        let all = Statement::allowing("Teardown", self.actions(), None);
        Policy::of([all].into_iter().chain(self.vpc_links()).collect()).folded()
    }
}

fn service_of(action: &str) -> &str {
    action.split(':').next().unwrap_or_default()
}

/// The actions that set tags, and those that remove them, where IAM can test the keys. Route 53 lets it test none.
fn tagging_actions() -> [BTreeSet<String>; 2] {
    let all = || catalog::all().filter(|kind| kind.taggable && kind.service != "route53").map(retag::ops);
    [all().map(|[set, _]| set.iam_action()).collect(), all().map(|[_, remove]| remove.iam_action()).collect()]
}
