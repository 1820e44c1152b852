//! The subcommands that change one CloudProfile or Shoot.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Garden;
use crate::commands::confirm;
use crate::input::values::Image;
use crate::kube::gardener::{self, NAMESPACED_PROFILES, OPERATION, PROFILES, SHOOTS};
use crate::kube::{Collection, items};
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::report::kubernetes::Finding;

pub struct Versions {
    pub images: Vec<Image>,
    pub kubernetes: Vec<String>,
}

pub struct Lifecycle {
    pub of_shoot: bool,
    pub versions: Versions,
    pub expires: Option<Timestamp>,
    pub classification: Option<String>,
}

pub struct ShootFields {
    pub kubernetes_version: Option<String>,
    pub image: Option<Image>,
    pub worker: Option<String>,
    pub auto_update_kubernetes: Option<bool>,
    pub auto_update_image: Option<bool>,
    pub annotations: Vec<(String, String)>,
}

impl Versions {
    fn in_words(&self) -> String {
        let images = self.images.iter().map(|image| format!("{}:{}", image.name, image.version));
        images
            .chain(self.kubernetes.iter().map(|version| format!("Kubernetes {version}")))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Garden<'_> {
    /// `deed` completes "to ... in OBJECT".
    async fn edit(
        &mut self,
        from: Collection<'_>,
        name: &str,
        deed: &str,
        change: impl Fn(&mut Value),
    ) -> Result<Exit, Error> {
        let object = format!("{} {name}", from.plural.trim_end_matches('s'));
        let attempt = async |garden: &Self, dry_run| {
            garden
                .context
                .limits
                .bound(garden.kube.edit(from, name, dry_run, &change))
                .await??
                .ok_or_else(|| garden.missing(&object))
        };
        let (needs_change, dry_run) = (attempt(self, true).await?, self.context.options.dry_run);
        let finding = |written, changed| Finding::Edit {
            name: name.to_owned(),
            needs_change,
            changed,
            object: object.clone(),
            deed: deed.to_owned(),
            written,
        };
        self.finding = Some(finding(false, false));
        if needs_change && !dry_run {
            confirm::require(self.context, "", &format!("In {object} on {}: {deed}?", self.kube.server)).await?;
            self.finding = Some(finding(true, attempt(self, false).await?));
        }
        Ok(if dry_run { Exit::DryRun } else { Exit::Clean })
    }

    async fn edit_shoot(&mut self, deed: &str, change: impl Fn(&mut Value)) -> Result<Exit, Error> {
        let (namespace, name) = (self.namespace.clone(), self.name.clone());
        self.edit(SHOOTS.within(&namespace), &name, deed, change).await
    }

    pub(super) async fn clean_profile(&mut self, versions: &Versions) -> Result<Exit, Error> {
        let change = |profile: &mut Value| gardener::remove_versions(profile, &versions.images, &versions.kubernetes);
        self.edit(PROFILES, &self.name.clone(), &format!("remove {}", versions.in_words()), change).await
    }

    pub(super) async fn set_version(&mut self, lifecycle: &Lifecycle) -> Result<Exit, Error> {
        let shoot = if lifecycle.of_shoot { Some(self.shoot().await?) } else { None };
        let (namespace, name) = (self.namespace.clone(), self.name.clone());
        let (name, namespaced) = shoot.as_ref().map_or((name.as_str(), false), gardener::profile_of);
        let from = if namespaced { NAMESPACED_PROFILES.within(&namespace) } else { PROFILES };
        let (versions, expires) = (&lifecycle.versions, lifecycle.expires.map(marks::time));
        if namespaced && lifecycle.classification.is_some() && !versions.kubernetes.is_empty() {
            return Err(Error::usage(
                format!("{name} is a namespaced profile, which cannot classify a Kubernetes version"),
                "leave out --classification, or name its parent profile",
            ));
        }
        let profile = self.context.limits.bound(self.kube.get(from, name)).await??;
        if let Some(version) =
            profile.and_then(|profile| gardener::unsettable(&profile, &versions.images, &versions.kubernetes))
        {
            let hint = if namespaced {
                "a namespaced profile lists only its overrides: add one, or name its parent profile"
            } else {
                "check the version; one that has a `lifecycle` must be edited there"
            };
            return Err(Error::own(
                Exit::Failed,
                "NotFound",
                format!("{name} has no {version} whose expiry can be set"),
                hint,
            ));
        }
        let change = |profile: &mut Value| {
            gardener::set_lifecycle(
                profile,
                &versions.images,
                &versions.kubernetes,
                expires.as_deref(),
                lifecycle.classification.as_deref(),
            )
        };
        self.edit(from, name, &format!("set the expiry and classification of {}", versions.in_words()), change).await
    }

    pub(super) async fn set_shoot(&mut self, given: &ShootFields) -> Result<Exit, Error> {
        let shoot = self.shoot().await?;
        let has_pool = |pool: &str| items(&shoot, "/spec/provider/workers").iter().any(|worker| worker["name"] == pool);
        if let Some(pool) = given.worker.as_deref().filter(|pool| !has_pool(pool)) {
            return Err(self.missing(&format!("worker pool {pool} in Shoot {}", self.name)));
        }
        let fields: [(&[&str], Value); 3] = [
            (&["spec", "kubernetes", "version"], json!(given.kubernetes_version)),
            (&["spec", "maintenance", "autoUpdate", "kubernetesVersion"], json!(given.auto_update_kubernetes)),
            (&["spec", "maintenance", "autoUpdate", "machineImageVersion"], json!(given.auto_update_image)),
        ];
        let change = |shoot: &mut Value| {
            fields
                .iter()
                .filter(|(_, value)| !value.is_null())
                .for_each(|(path, value)| gardener::set(shoot, path, value.clone()));
            given.image.iter().for_each(|image| gardener::set_image(shoot, image, given.worker.as_deref()));
            given.annotations.iter().for_each(|(key, value)| gardener::annotate(shoot, key, value));
        };

        self.edit_shoot("set the given fields", change).await
    }

    pub(super) async fn maintain(&mut self) -> Result<Exit, Error> {
        self.edit_shoot("start maintenance", |shoot| gardener::annotate(shoot, OPERATION, "maintain")).await
    }
}
