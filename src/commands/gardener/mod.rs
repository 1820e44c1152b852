//! `teardown gardener`.

mod delete;
pub mod edits;
pub mod wait;

use serde_json::Value;

use super::context::Context;
use crate::input::parse::Named;
use crate::kube::gardener::SHOOTS;
use crate::kube::{Access, Collection, Kube};
use crate::model::error::{Error, Exit};
use crate::report::Report;
use crate::report::kubernetes::{self, Finding};
use crate::rules::guards::Guards;

pub enum Request {
    CleanProfile(edits::Versions),
    SetVersion(edits::Lifecycle),
    SetShoot(edits::ShootFields),
    Maintain,
    Wait(wait::Goal),
    Delete { technical_id: Option<Named>, guards: Guards },
}

struct Garden<'a> {
    context: &'a mut Context,
    kube: Kube,
    namespace: String,
    /// Of the Shoot or CloudProfile.
    name: String,
    finding: Option<Finding>,
}

impl Garden<'_> {
    fn shoots(&self) -> Collection<'_> {
        SHOOTS.within(&self.namespace)
    }

    fn missing(&self, what: &str) -> Error {
        Error::own(
            Exit::Failed,
            "NotFound",
            format!("{} has no {what}", self.kube.server),
            "check the name, --namespace and --context",
        )
    }

    async fn shoot(&self) -> Result<Value, Error> {
        let found = self.context.limits.bound(self.kube.get(self.shoots(), &self.name)).await??;
        found.ok_or_else(|| self.missing(&format!("Shoot {}/{}", self.namespace, self.name)))
    }
}

pub async fn run(
    context: &mut Context,
    access: &Access,
    namespace: Option<String>,
    name: String,
    request: Request,
) -> Result<Report, Error> {
    let kube = Kube::connect(access).await?;
    let namespace = namespace.unwrap_or_else(|| kube.namespace.clone());
    let mut garden = Garden { context, kube, namespace, name, finding: None };
    let (command, outcome) = match request {
        Request::CleanProfile(versions) => ("gardener clean-profile", garden.clean_profile(&versions).await),
        Request::SetVersion(lifecycle) => ("gardener set-version", garden.set_version(&lifecycle).await),
        Request::SetShoot(fields) => ("gardener set-shoot", garden.set_shoot(&fields).await),
        Request::Maintain => ("gardener maintain", garden.maintain().await),
        Request::Wait(goal) => ("gardener wait", garden.wait(goal).await),
        Request::Delete { technical_id, guards } => match garden.delete(technical_id, &guards).await {
            Ok(Some(verification)) => return Ok(verification),
            other => ("gardener delete", other.map(|_| Exit::DryRun)),
        },
    };
    Ok(kubernetes::report(command, garden.finding.as_ref(), outcome))
}
