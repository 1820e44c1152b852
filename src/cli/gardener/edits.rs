//! The subcommands that change one CloudProfile or Shoot.

use clap::ArgGroup;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Garden;
use crate::cli::kubernetes::Stop;
use crate::cli::{confirm, parse};
use crate::kube::gardener::{self, Image, NAMESPACED_PROFILES, OPERATION, PROFILES, SHOOTS};
use crate::kube::{Collection, items};
use crate::marks::TIME_FORMAT;
use crate::outcome::Ending;

impl Garden {
    /// `deed` completes "to ... in OBJECT".
    async fn edit(
        &mut self,
        from: Collection<'_>,
        name: &str,
        deed: &str,
        change: impl Fn(&mut Value),
    ) -> Result<Ending, Stop> {
        let object = format!("{} {name}", from.plural.trim_end_matches('s'));
        let attempt = async |garden: &Self, dry_run| {
            garden
                .context
                .limits
                .bound(garden.kube.edit(from, name, dry_run, &change))
                .await??
                .ok_or_else(|| garden.missing(&object))
        };
        let needed = attempt(self, true).await?;
        let dry_run = self.context.common.dry_run;
        self.report.fields = json!({"name": name, "needs_change": needed, "changed": false});
        self.report.lines = vec![if needed {
            format!("To do in {object}: {deed}.")
        } else {
            format!("Nothing to change in {object}.")
        }];
        if needed && !dry_run {
            confirm::require(&mut self.context, "", &format!("In {object} on {}: {deed}?", self.kube.server)).await?;
            self.report.fields["changed"] = json!(attempt(self, false).await?);
            self.report.lines = vec![format!("Done in {object}: {deed}.")];
        }
        Ok(if dry_run { Ending::DryRun } else { Ending::Clean })
    }
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
#[command(about = None, long_about = None)]
struct Versions {
    /// A machine image's version; repeatable
    #[arg(long, value_name = "NAME:VERSION")]
    image: Vec<Image>,
    /// A Kubernetes version; repeatable
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Vec<String>,
}

impl Versions {
    fn in_words(&self) -> String {
        let images = self.image.iter().map(|image| format!("{}:{}", image.name, image.version));
        images
            .chain(self.kubernetes_version.iter().map(|version| format!("Kubernetes {version}")))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// Remove machine image and Kubernetes versions from a CloudProfile; an absent one is success
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown gardener clean-profile aws --image gardenlinux:0.0.1 --kubernetes-version 0.0.1 --yes"
)]
pub struct CleanProfile {
    /// The CloudProfile's name
    #[arg(value_parser = parse::object_name)]
    name: String,
    #[command(flatten)]
    versions: Versions,
}

impl CleanProfile {
    pub(super) async fn run(self, garden: &mut Garden) -> Result<Ending, Stop> {
        let Versions { image, kubernetes_version } = &self.versions;
        let deed = format!("remove {}", self.versions.in_words());
        garden
            .edit(PROFILES, &self.name, &deed, |profile| gardener::remove_versions(profile, image, kubernetes_version))
            .await
    }
}

/// Set a version's expiry and classification in a CloudProfile; what is not given is cleared
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown gardener set-version aws --kubernetes-version 1.33.1 --expires 2027-01-01T00:00:00Z --classification deprecated --yes"
)]
pub struct SetVersion {
    /// The CloudProfile's name
    #[arg(value_parser = parse::object_name)]
    name: String,
    /// NAME is a Shoot, and its profile is meant
    #[arg(long)]
    of_shoot: bool,
    #[command(flatten)]
    versions: Versions,
    /// When it expires, in RFC 3339
    #[arg(long, value_name = "TIME")]
    expires: Option<Timestamp>,
    /// Its classification
    #[arg(long, value_parser = ["preview", "supported", "deprecated"])]
    classification: Option<String>,
}

impl SetVersion {
    pub(super) async fn run(self, garden: &mut Garden) -> Result<Ending, Stop> {
        let shoot = if self.of_shoot { Some(garden.shoot(&self.name).await?) } else { None };
        let (name, namespaced) = shoot.as_ref().map_or((self.name.as_str(), false), gardener::profile_of);
        let namespace = garden.namespace.clone();
        let from = if namespaced { NAMESPACED_PROFILES.within(&namespace) } else { PROFILES };
        let (Versions { image, kubernetes_version }, expires) =
            (&self.versions, self.expires.map(|time| time.strftime(TIME_FORMAT).to_string()));
        let change = |profile: &mut Value| {
            gardener::set_lifecycle(
                profile,
                image,
                kubernetes_version,
                expires.as_deref(),
                self.classification.as_deref(),
            )
        };
        garden
            .edit(from, name, &format!("set the expiry and classification of {}", self.versions.in_words()), change)
            .await
    }
}

/// Set a Shoot's Kubernetes version, machine image and auto-update fields
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("fields").required(true).multiple(true),
    after_help = "Examples:\n  teardown gardener set-shoot dev -n garden-team --kubernetes-version 1.33.1 --auto-update-kubernetes false --yes"
)]
pub struct SetShoot {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    name: String,
    /// Its Kubernetes version
    #[arg(long, value_name = "VERSION", group = "fields")]
    kubernetes_version: Option<String>,
    /// Its workers' machine image
    #[arg(long, value_name = "NAME:VERSION", group = "fields")]
    image: Option<Image>,
    /// Set the image of this worker pool only
    #[arg(long, value_name = "NAME", requires = "image")]
    worker: Option<String>,
    /// Whether maintenance updates Kubernetes
    #[arg(long, value_name = "BOOL", group = "fields")]
    auto_update_kubernetes: Option<bool>,
    /// Whether maintenance updates the machine image
    #[arg(long, value_name = "BOOL", group = "fields")]
    auto_update_image: Option<bool>,
    /// An annotation to set; repeatable
    #[arg(long, value_name = "K=V", group = "fields", value_parser = parse::pair)]
    annotation: Vec<(String, String)>,
}

impl SetShoot {
    pub(super) async fn run(self, garden: &mut Garden) -> Result<Ending, Stop> {
        let shoot = garden.shoot(&self.name).await?;
        if let Some(pool) = self
            .worker
            .as_ref()
            .filter(|pool| !items(&shoot, "/spec/provider/workers").iter().any(|worker| worker["name"] == **pool))
        {
            return Err(garden.missing(&format!("worker pool {pool} in Shoot {}", self.name)));
        }
        let fields: [(&[&str], Value); 3] = [
            (&["spec", "kubernetes", "version"], json!(self.kubernetes_version)),
            (&["spec", "maintenance", "autoUpdate", "kubernetesVersion"], json!(self.auto_update_kubernetes)),
            (&["spec", "maintenance", "autoUpdate", "machineImageVersion"], json!(self.auto_update_image)),
        ];
        let change = |shoot: &mut Value| {
            fields
                .iter()
                .filter(|(_, value)| !value.is_null())
                .for_each(|(path, value)| gardener::set(shoot, path, value.clone()));
            self.image.iter().for_each(|image| gardener::set_image(shoot, image, self.worker.as_deref()));
            self.annotation.iter().for_each(|(key, value)| gardener::annotate(shoot, key, value));
        };
        garden.edit(SHOOTS.of(&shoot), &self.name, "set the given fields", change).await
    }
}

/// Start a Shoot's maintenance now
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown gardener maintain dev -n garden-team --yes")]
pub struct Maintain {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    name: String,
}

impl Maintain {
    pub(super) async fn run(self, garden: &mut Garden) -> Result<Ending, Stop> {
        let namespace = garden.namespace.clone();
        garden
            .edit(SHOOTS.within(&namespace), &self.name, "start maintenance", |shoot| {
                gardener::annotate(shoot, OPERATION, "maintain")
            })
            .await
    }
}
