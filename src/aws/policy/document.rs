//! An IAM policy document, and its size limit.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

/// The size of a managed policy, without white space.
pub const LONGEST_DOCUMENT: usize = 6144;
/// Reads that show nothing secret, in the order in which they give way to a wildcard when a document is too long.
/// `ec2:Describe*` would show the keys of VPN connections.
const FOLDS: [&str; 13] = [
    "elasticloadbalancing:Describe",
    "eks:Describe",
    "eks:List",
    "elasticfilesystem:Describe",
    "iam:List",
    "route53:List",
    "events:List",
    "ec2:DescribeVpc",
    "ec2:DescribeSecurityGroup",
    "ec2:DescribeLaunchTemplate",
    "ec2:DescribeNetwork",
    "kms:List",
    "cloudformation:List",
];

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Policy {
    version: &'static str,
    statement: Vec<Statement>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Statement {
    sid: &'static str,
    effect: &'static str,
    pub action: BTreeSet<String>,
    resource: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    condition: Option<Value>,
}

impl Statement {
    pub fn allowing(sid: &'static str, action: BTreeSet<String>, condition: Option<Value>) -> Self {
        Self { sid, effect: "Allow", action, resource: "*", condition }
    }

    pub fn denying(sid: &'static str, action: BTreeSet<String>, condition: Value) -> Self {
        Self { effect: "Deny", ..Self::allowing(sid, action, Some(condition)) }
    }

    pub fn on(self, resource: &'static str) -> Self {
        Self { resource, ..self }
    }

    fn drop_what_wildcards_cover(&mut self) {
        let starts: Vec<String> =
            self.action.iter().filter_map(|action| Some(action.strip_suffix('*')?.to_owned())).collect();
        self.action.retain(|action| action.ends_with('*') || !starts.iter().any(|start| action.starts_with(start)));
    }
}

impl Policy {
    pub(super) fn of(mut statement: Vec<Statement>) -> Self {
        statement.retain(|it| !it.action.is_empty());
        statement.iter_mut().for_each(Statement::drop_what_wildcards_cover);
        Self { version: "2012-10-17", statement }
    }

    pub(super) fn fits(&self) -> bool {
        serde_json::to_string(self).is_ok_and(|text| text.len() <= LONGEST_DOCUMENT)
    }

    /// Within the limit, if wildcards for harmless reads can bring it there.
    pub(super) fn folded(mut self) -> Self {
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
}
