//! Which regions an account has, and which of them a service control policy closes.
//!
//! EC2's answer to one small call decides that, once. Other services word their refusals in ways that do not tell, and
//! a policy may close one service in a region where instances still run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::join_all;
use tokio::sync::OnceCell;

use super::Session;
use super::prelude::*;
use crate::runtime::retry::RetryLimit;

pub const LIST: Op = Op::new("ec2", "DescribeRegions");

/// Only answers are kept, so a failed call is made again.
#[derive(Default)]
pub struct Regions {
    enabled: OnceCell<Vec<String>>,
    is_closed: RefCell<BTreeMap<String, Rc<OnceCell<bool>>>>,
}

impl Regions {
    /// Those that have been found closed so far.
    pub fn closed(&self) -> Vec<String> {
        let all = self.is_closed.borrow();
        all.iter().filter(|(_, answer)| answer.get() == Some(&true)).map(|(region, _)| region.clone()).collect()
    }
}

impl Session {
    pub async fn enabled_regions(&self) -> Result<Vec<String>> {
        let list = async || {
            let regions = self.describe_regions(None).await?.into_iter();
            let enabled = regions.filter(|region| region.opt_in_status() != Some("not-opted-in"));
            Ok(enabled.filter_map(|region| region.region_name).collect())
        };
        self.account.regions.enabled.get_or_try_init(list).await.cloned()
    }

    /// Enabled or not.
    pub async fn all_regions(&self) -> Result<Vec<String>> {
        Ok(self.describe_regions(Some(true)).await?.into_iter().filter_map(|region| region.region_name).collect())
    }

    async fn describe_regions(&self, all: Option<bool>) -> Result<Vec<aws_sdk_ec2::types::Region>> {
        let aws = self.region(self.home_region());
        let reply = aws.call(&LIST, || aws.ec2().describe_regions().set_all_regions(all).send()).await?;
        Ok(reply.and_then(|reply| reply.regions).unwrap_or_default())
    }

    /// The first call to another region. It alone has the short time limit, so that a dead region is soon reported.
    pub async fn is_closed(&self, region: &str) -> Result<bool> {
        let ask = async || {
            let aws = self.region(region).with_retry_limit(RetryLimit::SHORT);
            match aws.call(&ec2::LIST_TAGS, || ec2::smallest_read(&aws).send()).await {
                Err(failure) if failure.is_by_scp() => Ok(true),
                answer => answer.map(|_| false),
            }
        };
        let answer = self.account.regions.is_closed.borrow_mut().entry(region.to_owned()).or_default().clone();
        answer.get_or_try_init(ask).await.copied()
    }

    /// A region that does not answer is among them, so that its scan reports the failure.
    pub async fn not_closed_among(&self, regions: &BTreeSet<String>) -> BTreeSet<String> {
        let answers = join_all(regions.iter().map(async |region| (region, self.is_closed(region).await))).await;
        answers.into_iter().filter(|(_, is_closed)| *is_closed != Ok(true)).map(|(region, _)| region.clone()).collect()
    }
}
