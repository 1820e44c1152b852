//! `teardown gardener delete`.

use std::time::Duration;

use serde_json::Value;

use super::Garden;
use crate::commands::confirm;
use crate::commands::context::Context;
use crate::commands::region::Region;
use crate::commands::remove::{Extras, remove};
use crate::engine::cloud::Search;
use crate::input::parse::Named;
use crate::kube::gardener::{self, CONFIRM_DELETION, OPERATION, SHOOTS};
use crate::kube::{Collection, metadata, text};
use crate::model::error::{Error, Exit};
use crate::model::outcome::Place;
use crate::model::target::Reach;
use crate::report::kubernetes::Finding;
use crate::report::{self, Report};
use crate::rules::guards::Guards;

const NAMESPACES: Collection = Collection::new("v1", "namespaces");
const PROJECT: &str = "project.gardener.cloud/name";
const POLL: Duration = Duration::from_secs(2);

impl Garden<'_> {
    /// Returns what is left in AWS, or nothing after a dry run.
    pub(super) async fn delete(
        &mut self,
        technical_id: Option<Named>,
        guards: &Guards,
    ) -> Result<Option<Report>, Error> {
        if !self.context.limits.bound(self.kube.serves(SHOOTS)).await?? {
            return Err(self.missing("Gardener API"));
        }
        let shoot = self.context.limits.bound(self.kube.get(self.shoots(), &self.name)).await??;
        let told =
            |pointer| shoot.as_ref().map(|shoot| text(shoot, pointer).to_owned()).filter(|found| !found.is_empty());
        let given = told("/status/technicalID").or(technical_id.map(|named| named.id));
        let id = match (given, &shoot) {
            (Some(id), Some(_)) => id,
            (given, _) => self.id_by_project(given).await?,
        };
        if shoot.is_none() && self.context.options.regions.is_empty() {
            let message = format!("Shoot {}/{} is not there, so nothing tells its region", self.namespace, self.name);
            return Err(Error::usage(
                message,
                "check --namespace and --context; if it is gone, pass --region to verify that it left nothing",
            ));
        }
        let in_region = Named { id: id.clone(), region: told("/spec/region"), account: None };
        let place = self.context.options.place("gardener delete", format!("cluster {id}"), [&in_region])?;
        let mut place = Place { cluster: Some(id.clone()), ..place };
        let title = format!("Shoot {}/{}", self.namespace, self.name);
        if let Some(shoot) = shoot {
            self.finding = Some(self.deleting(&id, None));
            check_guards(self.context, &mut place, &id, guards).await?;
            if self.context.options.dry_run {
                return Ok(None);
            }
            check_account(self.context, &mut place, &id).await?;
            confirm::require(self.context, "", &format!("Delete {title} on {}?", self.kube.server)).await?;
            let (limits, _display) = (self.context.limits.clone(), self.context.display(true, "waiting for Gardener"));
            limits.bound(self.see_through(&shoot, &id)).await??;
        } else {
            tracing::info!("{title} is already gone");
        }
        let target = self.context.target(Reach::cluster(vec![id]));
        Ok(Some(remove(self.context, place, target, Extras { verifies: true, ..Extras::default() }).await.into()))
    }

    /// A namespace that does not exist has no Shoots either, and a generated one is not named after its project.
    async fn id_by_project(&self, given: Option<String>) -> Result<String, Error> {
        let namespace = self.context.limits.bound(self.kube.get(NAMESPACES, &self.namespace)).await??;
        let labels = metadata(&namespace.ok_or_else(|| self.missing(&format!("namespace {}", self.namespace)))?).labels;
        let usual = labels.get(PROJECT).map(|project| format!("shoot--{project}--{}", self.name));
        given.or(usual).ok_or_else(|| self.missing(&format!("project with the namespace {}", self.namespace)))
    }

    fn deleting(&self, id: &str, progress: Option<String>) -> Finding {
        Finding::Delete { name: self.name.clone(), cluster: id.to_owned(), namespace: self.namespace.clone(), progress }
    }

    async fn see_through(&mut self, shoot: &Value, id: &str) -> Result<(), Error> {
        let is_it = |found: &Value| found["metadata"]["uid"] == shoot["metadata"]["uid"];
        let confirm = |found: &mut Value| {
            if is_it(found) {
                gardener::annotate(found, CONFIRM_DELETION, "true");
            }
        };
        self.kube.edit(self.shoots(), &self.name, false, confirm).await?;
        self.kube.delete(self.shoots(), &metadata(shoot)).await?;
        while let Some(found) = self.kube.get(self.shoots(), &self.name).await?.filter(is_it) {
            let finding = self.deleting(id, Some(gardener::progress_of(&found)));
            let line = finding.text();
            if self.finding.replace(finding).is_none_or(|earlier| earlier.text() != line) {
                tracing::info!("{}", line.trim_end());
            }
            if gardener::delete_has_failed(&found) {
                let hint = format!("mend the cause, annotate it {OPERATION}=retry, and run again");
                return Err(Error::own(Exit::Incomplete, "DeleteFailed", line.trim_end(), hint));
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }
}

/// The guards judge what the Shoot has in AWS, so there must be something.
async fn check_guards(context: &Context, place: &mut Place, id: &str, guards: &Guards) -> Result<(), Error> {
    if !guards.are_set() {
        return Ok(());
    }
    let target = context.target(Reach::cluster(vec![id.to_owned()]));
    match Region::open(context, place).await?.plan(context, target, None).await {
        Ok(run) => run.check(&Guards { must_exist: true, ..guards.clone() }, &place.subject),
        Err(summary) => summary.errors.into_iter().next().map_or(Ok(()), Err),
    }
}

/// Finding nothing afterwards proves little in an account that never held the Shoot.
async fn check_account(context: &Context, place: &mut Place, id: &str) -> Result<(), Error> {
    let region = Region::open(context, place).await?;
    let search = Search { clusters: [id.to_owned()].into(), ..Search::default() };
    if !context.limits.bound(region.cloud.tagged(&search)).await??.iter().any(|tag| tag.key.ends_with(id)) {
        let account = place.account.as_deref().unwrap_or_default();
        report::print_warning(&format!(
            "account {account} shows nothing of {id} even before the delete; is it the Shoot's account?"
        ));
    }
    Ok(())
}
