//! `teardown gardener delete`.

use std::time::Duration;

use serde_json::{Value, json};

use super::Garden;
use crate::cli::confirm;
use crate::cli::context::Context;
use crate::cli::kubernetes::Stop;
use crate::cli::parse::{self, Named};
use crate::cli::remove::{Purpose, remove};
use crate::cloud::{Cloud, Search};
use crate::kube::gardener::{self, CONFIRM_DELETION, OPERATION};
use crate::kube::text;
use crate::outcome::{Ending, Place, Problem};
use crate::report;
use crate::target::Target;
use crate::words::inert;

const POLL: Duration = Duration::from_secs(2);

/// Delete a Shoot, wait until it is gone, and verify that it left nothing in AWS
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown gardener delete dev -n garden-team --yes")]
pub struct Args {
    /// The Shoot's name
    #[arg(value_parser = parse::object_name)]
    name: String,
    /// Its technical id, if the Shoot is gone already and that was not shoot--PROJECT--NAME
    #[arg(long, value_name = "ID", value_parser = parse::cluster)]
    technical_id: Option<Named>,
}

/// What is left to do once the Shoot is gone.
pub struct Verification {
    place: Place,
    id: String,
}

impl Verification {
    pub async fn run(self, context: Context) -> Ending {
        let target = context.target(Target::cluster(vec![self.id]).selector);
        remove(context, self.place, target, Purpose::Verify, &mut ()).await
    }
}

impl Args {
    /// None after a dry run.
    pub(super) async fn run(self, garden: &mut Garden) -> Result<Option<Verification>, Stop> {
        let shoot = garden.context.limits.bound(garden.kube.get(garden.shoots(), &self.name)).await??;
        let told =
            |pointer| shoot.as_ref().map(|shoot| text(shoot, pointer).to_owned()).filter(|found| !found.is_empty());
        let usual =
            format!("shoot--{}--{}", garden.namespace.strip_prefix("garden-").unwrap_or(&garden.namespace), self.name);
        let id = told("/status/technicalID").or(self.technical_id.map(|named| named.id)).unwrap_or(usual);
        let in_region = Named { id: id.clone(), region: told("/spec/region"), account: None };
        let place = garden
            .context
            .place("gardener delete", format!("cluster {id}"), [&in_region])
            .map_err(|problem| Stop(Ending::Refused, problem))?;
        let mut place = Place { cluster: Some(id.clone()), ..place };
        let title = format!("Shoot {}/{}", garden.namespace, self.name);
        garden.report.fields = json!({"name": self.name, "cluster": id});
        let Some(shoot) = shoot else {
            tracing::info!("{title} is already gone");
            return Ok(Some(Verification { place, id }));
        };
        garden.report.lines = vec![format!("To delete: {title}, whose technical id is {id}.")];
        if garden.context.common.dry_run {
            return Ok(None);
        }
        check_account(&garden.context, &mut place, &id).await?;
        confirm::require(&mut garden.context, "", &format!("Delete {title} on {}?", garden.kube.server)).await?;
        let (limits, _display) = (garden.context.limits.clone(), garden.context.display(true, "waiting for Gardener"));
        limits.bound(delete(garden, &self.name, &shoot)).await??;
        Ok(Some(Verification { place, id }))
    }
}

/// Finding nothing afterwards proves little in an account that never held the Shoot.
async fn check_account(context: &Context, place: &mut Place, id: &str) -> Result<(), Stop> {
    let unknown = || Problem::new("NoAccess", "cannot reach AWS", "check the credentials");
    let session = context
        .connect(place)
        .await
        .map_err(|mut summary| Stop(summary.ending, summary.errors.pop().unwrap_or_else(unknown)))?;
    let (aws, search) =
        (session.region(session.home_region()), Search { clusters: [id.to_owned()].into(), ..Search::default() });
    let index =
        context.limits.bound(aws.tagged(&search)).await?.map_err(|failure| Stop(Ending::Failed, (&failure).into()))?;
    if !index.iter().any(|tag| tag.key.ends_with(id)) {
        report::print_warning(&format!(
            "account {} shows nothing of {id} even before the delete; is it the Shoot's account?",
            session.account
        ));
    }
    Ok(())
}

async fn delete(garden: &mut Garden, name: &str, shoot: &Value) -> Result<(), Stop> {
    let is_it = |found: &Value| found["metadata"]["uid"] == shoot["metadata"]["uid"];
    let confirm = |found: &mut Value| {
        if is_it(found) {
            gardener::annotate(found, CONFIRM_DELETION, "true");
        }
    };
    garden.kube.edit(garden.shoots(), name, false, confirm).await?;
    garden.kube.delete(garden.shoots(), shoot).await?;
    while let Some(found) = garden.kube.get(garden.shoots(), name).await?.filter(is_it) {
        let line = format!("Shoot {name}: {}", gardener::progress_of(&found));
        if garden.report.lines.first() != Some(&line) {
            tracing::info!("{}", inert(&line));
        }
        garden.report.lines = vec![line.clone()];
        if gardener::delete_has_failed(&found) {
            return Err(Stop(
                Ending::Incomplete,
                Problem::new(
                    "DeleteFailed",
                    line,
                    format!("mend the cause, annotate it {OPERATION}=retry, and run again"),
                ),
            ));
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}
