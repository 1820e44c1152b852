//! The guards with which an unattended run refuses a cluster that was named by mistake.

use std::time::Duration;

use jiff::Timestamp;

use super::parse;
use crate::census::Cluster;
use crate::engine::Run;
use crate::outcome::{Ending, Problem};
use crate::words;

#[derive(clap::Args)]
pub struct Guards {
    /// Refuse a cluster that lacks this tag; repeatable
    #[arg(long, value_name = "K=V", env = "TEARDOWN_REQUIRE_TAG", value_delimiter = ',', value_parser = parse::pair, help_heading = "Guards")]
    require_tag: Vec<(String, String)>,
    /// Refuse a cluster that is older than this
    #[arg(long, value_name = "DURATION", env = "TEARDOWN_MAX_AGE", value_parser = parse::duration, help_heading = "Guards")]
    max_age: Option<Duration>,
    /// Exit 2 if nothing is found
    #[arg(long, help_heading = "Guards")]
    must_exist: bool,
}

impl Guards {
    pub fn are_set(&self) -> bool {
        self.must_exist || self.max_age.is_some() || !self.require_tag.is_empty()
    }

    pub fn check(&self, run: &Run, cluster: &Cluster) -> Result<(), (Ending, Problem)> {
        if self.are_set() {
            require_every_list(run)?;
        }
        self.misfit(cluster).map_or(Ok(()), |problem| Err((Ending::Refused, problem)))
    }

    fn misfit(&self, cluster: &Cluster) -> Option<Problem> {
        let name = cluster.name();
        let refuse = |message: String, flag: &str| {
            Some(Problem::new("Guard", message, format!("check the name and region, or change {flag}")))
        };
        if cluster.members.is_empty() {
            return refuse(format!("nothing of cluster {name} was found"), "--must-exist").filter(|_| self.must_exist);
        }
        if let Some((key, value)) = self.require_tag.iter().find(|(key, value)| !cluster.bears(key, value)) {
            return refuse(
                format!("cluster {name} lacks the tag {key}={value} on its control plane, VPC or every instance"),
                "--require-tag",
            );
        }
        let age = Duration::try_from(Timestamp::now().duration_since(cluster.created()?)).ok()?;
        let limit = self.max_age.filter(|limit| age > *limit)?;
        refuse(
            format!("cluster {name} is {} old, which is more than {}", words::duration(age), words::duration(limit)),
            "--max-age",
        )
    }
}

/// Neither a guard nor a reviewer can vouch for what could not be listed.
pub fn require_every_list(run: &Run) -> Result<(), (Ending, Problem)> {
    let Some((_, failure)) = run.view().look.inventory.failed_lists().next() else { return Ok(()) };
    Err((Ending::Failed, run.summary(Ending::Failed).errors.into_iter().next().unwrap_or_else(|| failure.into())))
}
