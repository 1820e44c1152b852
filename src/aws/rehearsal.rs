//! Turns each change that a client sends into an EC2 dry run, and refuses to send any other change.
//!
//! A rehearsal runs the same code as the real action. Doing this here, and not in each kind's file, means that no kind
//! can forget it and delete something during `--dry-run`.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::BeforeTransmitInterceptorContextMut as Context;
use aws_smithy_runtime_api::client::orchestrator::Metadata;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::config_bag::ConfigBag;

use super::{Aws, ec2};
use crate::model::failure::{DRY_RUN_IGNORED, Failure, Result};
use crate::runtime::retry::{DRY_RUN_PASSED, is_read};

/// The one EC2 change of teardown's that has no `DryRun` parameter.
const WITHOUT_DRY_RUN: &str = "ReleaseHosts";

impl Aws {
    /// Whether a change may be sent with `DryRun`. Some emulators ignore that flag, so a read tries it first.
    pub(super) async fn heeds_dry_run(&self) -> Result<bool> {
        let ask = async || match self.call(&ec2::LIST_TAGS, || ec2::smallest_read(self).dry_run(true).send()).await {
            Err(failure) if failure.code == DRY_RUN_PASSED => Ok(true),
            Err(failure) => Err(failure),
            Ok(_) => {
                tracing::warn!("this endpoint ignores EC2's DryRun, so no permission is checked beforehand");
                Ok(false)
            }
        };
        self.heeds_dry_run.get_or_try_init(ask).await.copied()
    }
}

/// AWS never answers a dry run with success.
pub fn carried_out(operation: &str) -> Failure {
    let message = "the endpoint answered a dry run with success, so it may have made the change";
    Failure { was_read: false, ..Failure::fatal(operation, DRY_RUN_IGNORED, message) }
}

#[derive(Debug)]
pub struct DryRun {
    pub is_on: bool,
}

impl Intercept for DryRun {
    fn name(&self) -> &'static str {
        "DryRun"
    }

    fn modify_before_retry_loop(
        &self,
        context: &mut Context<'_>,
        _: &RuntimeComponents,
        bag: &mut ConfigBag,
    ) -> std::result::Result<(), BoxError> {
        let operation = bag.load::<Metadata>();
        if !self.is_on || operation.is_some_and(|it| is_read(it.name())) {
            return Ok(());
        }
        let has_dry_run =
            operation.is_some_and(|it| it.service().eq_ignore_ascii_case("ec2") && it.name() != WITHOUT_DRY_RUN);
        let request = context.request_mut();
        let form = request.body().bytes().filter(|_| has_dry_run).ok_or("this call has no dry run")?;
        let form = [form, b"&DryRun=true"].concat();
        request.headers_mut().insert("content-length", form.len().to_string());
        *request.body_mut() = SdkBody::from(form);
        Ok(())
    }
}
