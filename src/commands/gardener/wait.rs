//! `teardown gardener wait`.

use std::time::Duration;

use super::Garden;
use crate::input::values::Image;
use crate::kube::gardener;
use crate::kube::text;
use crate::model::error::{Error, Exit};
use crate::report::kubernetes::Finding;
use crate::report::words;

const POLL: Duration = Duration::from_secs(2);

pub struct Goal {
    pub kubernetes_version: Option<String>,
    pub image: Option<Image>,
    pub expect_no_update: bool,
}

impl Garden<'_> {
    pub(super) async fn wait(&mut self, goal: Goal) -> Result<Exit, Error> {
        let image = goal.image.map(|image| format!("{}:{}", image.name, image.version));
        let target = image.clone().or(goal.kubernetes_version).unwrap_or_default();
        // The last reading must still fit before the deadline.
        let reserve = (self.context.limits.remaining() / 5).min(POLL);
        loop {
            let left = self.context.limits.remaining().saturating_sub(reserve);
            let shoot = self.shoot().await?;
            let current = if image.is_some() {
                gardener::images_of(&shoot)
            } else {
                vec![text(&shoot, "/spec/kubernetes/version").to_owned()]
            };
            let reached = current.contains(&target);
            let finding = self.finding.insert(Finding::Wait {
                name: self.name.clone(),
                current,
                target: target.clone(),
                reached,
            });
            if reached || left.is_zero() {
                return Ok(if reached == goal.expect_no_update { Exit::Incomplete } else { Exit::Clean });
            }
            tracing::info!("{}; {} left", finding.text().trim_end_matches(['.', '\n']), words::duration(left));
            self.context.limits.bound(tokio::time::sleep(left.min(POLL))).await?;
        }
    }
}
