//! `teardown gardener wait`.

use std::time::Duration;

use clap::ArgGroup;
use serde_json::json;

use super::Garden;
use crate::cli::kubernetes::Stop;
use crate::cli::parse;
use crate::kube::gardener::{self, Image};
use crate::kube::text;
use crate::outcome::Ending;
use crate::words::{self, inert};

const POLL: Duration = Duration::from_secs(2);

/// Wait until a Shoot has a version or image, or see that by --timeout it still has not
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("target").required(true),
    after_help = "Examples:\n  teardown gardener wait dev -n garden-team --kubernetes-version 1.33.2 --timeout 5m\n  teardown gardener wait dev -n garden-team --image gardenlinux:2.0.0 --expect-no-update --timeout 1m"
)]
pub struct Args {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    name: String,
    /// The Kubernetes version to wait for
    #[arg(long, value_name = "VERSION", group = "target")]
    kubernetes_version: Option<String>,
    /// The image to wait for, in any one worker pool
    #[arg(long, value_name = "NAME:VERSION", group = "target")]
    image: Option<Image>,
    /// Succeed only if the Shoot never gets it
    #[arg(long)]
    expect_no_update: bool,
}

impl Args {
    pub(super) async fn run(self, garden: &mut Garden) -> Result<Ending, Stop> {
        let target = self
            .image
            .as_ref()
            .map(|image| format!("{}:{}", image.name, image.version))
            .or(self.kubernetes_version)
            .unwrap_or_default();
        // The last reading must still fit before the deadline.
        let reserve = (garden.context.limits.remaining() / 5).min(POLL);
        loop {
            let left = garden.context.limits.remaining().saturating_sub(reserve);
            let shoot = garden.shoot(&self.name).await?;
            let current = if self.image.is_some() {
                gardener::images_of(&shoot)
            } else {
                vec![text(&shoot, "/spec/kubernetes/version").to_owned()]
            };
            let reached = current.contains(&target);
            let has =
                if reached { format!("has {target}") } else { format!("has {}, and not {target}", current.join(", ")) };
            garden.report.lines = vec![format!("Shoot {} {has}.", self.name)];
            garden.report.fields = json!({"name": self.name, "current": current, "target": target, "reached": reached});
            if reached || left.is_zero() {
                return Ok(if reached == self.expect_no_update { Ending::Incomplete } else { Ending::Clean });
            }
            tracing::info!("Shoot {} {}; {} left", self.name, inert(&has), words::duration(left));
            garden.context.limits.bound(tokio::time::sleep(left.min(POLL))).await?;
        }
    }
}
