//! The arguments of `teardown gardener`.

use clap::ArgGroup;
use jiff::Timestamp;

use super::cluster::Guards;
use super::server::Server;
use crate::input::parse::{self, Named};
use crate::input::values::Image;

/// Undo what a test did to Gardener's CloudProfiles and Shoots
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown gardener clean-profile aws --image gardenlinux:0.0.1 --yes\n  teardown gardener delete dev --namespace garden-team --yes"
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub server: Server,
    /// The project's namespace; else the context's
    #[arg(long, short, global = true, value_name = "NAME", value_parser = parse::object_name)]
    pub namespace: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    CleanProfile(CleanProfile),
    SetVersion(SetVersion),
    SetShoot(SetShoot),
    Maintain(Maintain),
    Wait(Wait),
    Delete(Delete),
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
#[command(about = None, long_about = None)]
pub struct Versions {
    /// A machine image's version; repeatable
    #[arg(long, value_name = "NAME:VERSION")]
    pub image: Vec<Image>,
    /// A Kubernetes version; repeatable
    #[arg(long, value_name = "VERSION")]
    pub kubernetes_version: Vec<String>,
}

/// Remove machine image and Kubernetes versions from a CloudProfile, if it has them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown gardener clean-profile aws --image gardenlinux:0.0.1 \\\n    --kubernetes-version 0.0.1 --yes"
)]
pub struct CleanProfile {
    /// The CloudProfile's name
    #[arg(value_parser = parse::object_name)]
    pub name: String,
    #[command(flatten)]
    pub versions: Versions,
}

/// Set a version's expiry and classification in a CloudProfile; what is not given is cleared
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown gardener set-version aws --kubernetes-version 1.33.1 \\\n    --expires 2027-01-01T00:00:00Z --classification deprecated --yes"
)]
pub struct SetVersion {
    /// The CloudProfile's name
    #[arg(value_parser = parse::object_name)]
    pub name: String,
    /// Take NAME as a Shoot's, and change the CloudProfile that this Shoot uses
    #[arg(long)]
    pub of_shoot: bool,
    #[command(flatten)]
    pub versions: Versions,
    /// When it expires, in RFC 3339
    #[arg(long, value_name = "TIME")]
    pub expires: Option<Timestamp>,
    /// Its classification
    #[arg(long, value_parser = ["preview", "supported", "deprecated"])]
    pub classification: Option<String>,
}

/// Set a Shoot's Kubernetes version, machine image and auto-update fields
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("fields").required(true).multiple(true),
    after_help = "Examples:\n  teardown gardener set-shoot dev -n garden-team \\\n    --kubernetes-version 1.33.1 --auto-update-kubernetes false --yes"
)]
pub struct SetShoot {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    pub name: String,
    /// Its Kubernetes version
    #[arg(long, value_name = "VERSION", group = "fields")]
    pub kubernetes_version: Option<String>,
    /// Its workers' machine image
    #[arg(long, value_name = "NAME:VERSION", group = "fields")]
    pub image: Option<Image>,
    /// Set the image of this worker pool only
    #[arg(long, value_name = "NAME", requires = "image")]
    pub worker: Option<String>,
    /// Whether maintenance updates Kubernetes
    #[arg(long, value_name = "BOOL", group = "fields")]
    pub auto_update_kubernetes: Option<bool>,
    /// Whether maintenance updates the machine image
    #[arg(long, value_name = "BOOL", group = "fields")]
    pub auto_update_image: Option<bool>,
    /// An annotation to set; repeatable
    #[arg(long, value_name = "K=V", group = "fields", value_parser = parse::pair)]
    pub annotation: Vec<(String, String)>,
}

/// Start a Shoot's maintenance now
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown gardener maintain dev -n garden-team --yes")]
pub struct Maintain {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    pub name: String,
}

/// Wait until a Shoot has a Kubernetes version or a machine image
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("target").required(true),
    after_help = "Examples:\n  teardown gardener wait dev -n garden-team --kubernetes-version 1.33.2 \\\n    --timeout 5m\n  teardown gardener wait dev -n garden-team --image gardenlinux:2.0.0 \\\n    --expect-no-update --timeout 1m"
)]
pub struct Wait {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    pub name: String,
    /// The Kubernetes version to wait for
    #[arg(long, value_name = "VERSION", group = "target")]
    pub kubernetes_version: Option<String>,
    /// The image to wait for, in any one worker pool
    #[arg(long, value_name = "NAME:VERSION", group = "target")]
    pub image: Option<Image>,
    /// Wait until --timeout, and fail if the Shoot gets that version or image
    #[arg(long)]
    pub expect_no_update: bool,
}

/// Delete a Shoot, wait until it is gone, and verify that it left nothing in AWS
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown gardener delete dev -n garden-team --yes")]
pub struct Delete {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    pub name: String,
    /// Its technical id, if the Shoot is gone already and that was not shoot--PROJECT--NAME
    #[arg(long, value_name = "ID", value_parser = parse::cluster)]
    pub technical_id: Option<Named>,
    #[command(flatten)]
    pub guards: Guards,
}
