//! IAM policies for a run, made from what the kinds say they call.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::prelude::*;
use super::{catalog, regions, retag};
use crate::model::target::DataPolicy;

/// The size of a managed policy, without white space.
pub const LONGEST_DOCUMENT: usize = 6144;
/// Reads that show nothing secret, in the order in which they give way to a wildcard when a document is too long.
const FOLDS: [&str; 6] = [
    "elasticloadbalancing:Describe",
    "eks:Describe",
    "eks:List",
    "elasticfilesystem:Describe",
    "ec2:Describe",
    "iam:List",
];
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
/// Their services give a delete no `aws:ResourceTag` to test. Buckets have it only where their owner has turned it on.
const UNCONDITIONAL: [&str; 2] = ["route53", "tag"];

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Policy {
    version: &'static str,
    statement: Vec<Statement>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Statement {
    sid: &'static str,
    effect: &'static str,
    action: BTreeSet<String>,
    resource: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    condition: Option<Value>,
}

/// What one use of teardown needs.
pub struct Use<'a> {
    pub skipped: &'a BTreeSet<&'a str>,
    pub read_only: bool,
    pub data: Option<DataPolicy>,
    pub disable_protection: bool,
    pub snapshots_volumes: bool,
    /// Empty: any.
    pub regions: &'a [String],
    pub account: Option<&'a str>,
}

impl<'a> Use<'a> {
    pub fn any(skipped: &'a BTreeSet<&'a str>, read_only: bool) -> Self {
        Self {
            skipped,
            read_only,
            data: Some(DataPolicy::Purge),
            disable_protection: true,
            snapshots_volumes: true,
            regions: &[],
            account: None,
        }
    }

    fn may_change(&self, kind: &Kind) -> bool {
        let takes_data = matches!(self.data, Some(DataPolicy::Delete | DataPolicy::Purge));
        (takes_data || !ALWAYS_DATA.contains(&kind.name))
            && (self.data == Some(DataPolicy::Purge) || !ALWAYS_BACKUPS.contains(&kind.name))
    }

    fn ops(&self) -> Vec<Op> {
        let mut ops = vec![ec2::LIST_TAGS];
        for kind in catalog::all() {
            let own = catalog::ops(kind).iter().copied();
            if !self.skipped.contains(kind.name) {
                ops.extend(own.filter(|op| op.reads() || self.may_change(kind)));
                ops.extend(retag::ops(kind).into_iter().filter(|_| kind.taggable));
                ops.push(regions::LIST);
                ops.extend(catalog::is_read_in_bulk_by_search(kind).then_some(other::SEARCH));
            } else if kind.is_guard() {
                ops.extend(own.filter(Op::reads));
            }
        }
        ops.retain(|op| {
            (op.reads() || !self.read_only)
                && (self.disable_protection || !UNPROTECTING.contains(&op.iam_action().as_str()))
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
        let deletes_balancers = !self.read_only && !self.skipped.contains(load_balancer::KIND.name);
        deletes_balancers.then_some(Statement { resource: "arn:*:apigateway:*::/vpclinks", ..read })
    }

    /// One document that allows it all, anywhere.
    pub fn document(&self) -> Policy {
        let all = Statement::allowing("Teardown", self.actions(), None);
        Policy::of([all].into_iter().chain(self.vpc_links()).collect()).folded()
    }

    /// Several documents if one would be too long.
    pub fn least(&self) -> Vec<Policy> {
        let is_everywhere = |action: &String| {
            ["iam", "route53"].contains(&service_of(action))
                || ["s3:ListAllMyBuckets", "ec2:DescribeRegions"].contains(&action.as_str())
        };
        let (global, regional): (BTreeSet<String>, BTreeSet<String>) =
            self.actions().into_iter().partition(is_everywhere);
        let scope = |regions: &[String]| {
            let mut tests = serde_json::Map::new();
            tests.extend((!regions.is_empty()).then(|| ("aws:RequestedRegion".to_owned(), json!(regions))));
            tests.extend(self.account.map(|account| ("aws:PrincipalAccount".to_owned(), json!(account))));
            (!tests.is_empty()).then(|| json!({"StringEquals": tests}))
        };
        let deletes = catalog::all()
            .filter(|kind| kind.taggable || kind.role == Role::Stack)
            .filter_map(|kind| catalog::ops(kind).first().filter(|op| !op.reads()));
        // A VPN gateway is detached first, and deleted only if it is ours.
        let deletes = deletes.map(Op::iam_action).chain(["ec2:DeleteVpnGateway".to_owned()]).filter(|action| {
            (regional.contains(action) || global.contains(action)) && !UNCONDITIONAL.contains(&service_of(action))
        });
        let keep = format!("aws:ResourceTag/{}", marks::KEEP);
        let is_kept = json!({"Null": {&keep: "false"}, "StringNotEqualsIgnoreCase": {&keep: "false"}});
        let mut statements = vec![
            Statement { effect: "Deny", ..Statement::allowing("Keep", deletes.collect(), Some(is_kept)) },
            Statement::allowing("Regional", regional.clone(), scope(self.regions)),
            Statement::allowing("Global", global.clone(), scope(&[])),
        ];
        if !self.regions.is_empty() && global.iter().any(|action| service_of(action) != "ec2") {
            // A cluster in another region may own or use what is global, whose tags are searched in one region.
            let of_marks = |kind: &&Kind| kind.prefix.is_some() || ["eks", "autoscaling"].contains(&kind.service);
            let lists = catalog::all()
                .filter(of_marks)
                .flat_map(catalog::ops)
                .chain([&ec2::LIST_TAGS, &other::SEARCH])
                .filter(|op| op.reads())
                .map(Op::iam_action);
            let lists: BTreeSet<String> = lists.filter(|action| regional.contains(action)).collect();
            statements[1].action.retain(|action| !lists.contains(action));
            statements[2].action.extend(lists);
        }
        statements.extend(self.vpc_links());
        statements.rotate_left(1);
        statements.retain(|statement| !statement.action.is_empty());
        Policy::of(statements).split()
    }
}

fn service_of(action: &str) -> &str {
    action.split(':').next().unwrap_or_default()
}

impl Statement {
    fn allowing(sid: &'static str, action: BTreeSet<String>, condition: Option<Value>) -> Self {
        Self { sid, effect: "Allow", action, resource: "*", condition }
    }

    fn drop_what_wildcards_cover(&mut self) {
        let starts: Vec<String> =
            self.action.iter().filter_map(|action| Some(action.strip_suffix('*')?.to_owned())).collect();
        self.action.retain(|action| action.ends_with('*') || !starts.iter().any(|start| action.starts_with(start)));
    }
}

impl Policy {
    fn of(mut statement: Vec<Statement>) -> Self {
        statement.iter_mut().for_each(Statement::drop_what_wildcards_cover);
        Self { version: "2012-10-17", statement }
    }

    fn fits(&self) -> bool {
        serde_json::to_string(self).is_ok_and(|text| text.len() <= LONGEST_DOCUMENT)
    }

    /// Within the limit, if wildcards for harmless reads can bring it there.
    fn folded(mut self) -> Self {
        for start in FOLDS {
            if self.fits() {
                break;
            }
            for statement in
                self.statement.iter_mut().filter(|it| it.action.iter().any(|action| action.starts_with(start)))
            {
                statement.action.insert(format!("{start}*"));
                statement.drop_what_wildcards_cover();
            }
        }
        self
    }

    fn split(mut self) -> Vec<Self> {
        if self.fits() || self.statement.len() < 2 {
            return vec![self];
        }
        let rest = self.statement.split_off(1);
        [self].into_iter().chain(Self::of(rest).split()).collect()
    }

    /// The same statements as one document, however long.
    pub fn joined(parts: Vec<Self>) -> Self {
        Self::of(parts.into_iter().flat_map(|part| part.statement).collect())
    }

    pub fn sids(&self) -> Vec<&'static str> {
        self.statement.iter().map(|statement| statement.sid).collect()
    }
}
