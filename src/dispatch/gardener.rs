//! From the arguments of `teardown gardener` to its commands.

use crate::cli::gardener::{Args, Command, Delete, SetVersion, Versions, Wait};
use crate::commands::context::Context;
use crate::commands::gardener::edits::{self, Lifecycle, ShootFields};
use crate::commands::gardener::wait::Goal;
use crate::commands::gardener::{self, Request};
use crate::model::error::Error;
use crate::report::Report;

impl From<Versions> for edits::Versions {
    fn from(args: Versions) -> Self {
        Self { images: args.image, kubernetes: args.kubernetes_version }
    }
}

impl Args {
    pub async fn dispatch(self, context: &mut Context) -> Result<Report, Error> {
        let (name, request) = match self.command {
            Command::CleanProfile(args) => (args.name, Request::CleanProfile(args.versions.into())),
            Command::SetVersion(SetVersion { name, of_shoot, versions, expires, classification }) => {
                (name, Request::SetVersion(Lifecycle { of_shoot, versions: versions.into(), expires, classification }))
            }
            Command::SetShoot(args) => (
                args.name,
                Request::SetShoot(ShootFields {
                    kubernetes_version: args.kubernetes_version,
                    image: args.image,
                    worker: args.worker,
                    auto_update_kubernetes: args.auto_update_kubernetes,
                    auto_update_image: args.auto_update_image,
                    annotations: args.annotation,
                }),
            ),
            Command::Maintain(args) => (args.name, Request::Maintain),
            Command::Wait(Wait { name, kubernetes_version, image, expect_no_update }) => {
                (name, Request::Wait(Goal { kubernetes_version, image, expect_no_update }))
            }
            Command::Delete(Delete { name, technical_id, guards }) => {
                (name, Request::Delete { technical_id, guards: guards.try_into()? })
            }
        };
        gardener::run(context, &self.server.into(), self.namespace, name, request).await
    }
}
