//! AWS's own time. Creation times come from AWS, so this machine's clock must not decide what is newer than a run.

use std::sync::atomic::{AtomicI64, Ordering};

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::BeforeDeserializationInterceptorContextRef as Context;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::DateTime;
use aws_smithy_types::config_bag::ConfigBag;
use aws_smithy_types::date_time::Format;
use jiff::{SignedDuration, Timestamp};

/// The `Date` header has whole seconds and takes time to arrive, so a smaller difference means nothing.
const LEAST_OFFSET_SECONDS: i64 = 5;

static OFFSET_SECONDS: AtomicI64 = AtomicI64::new(0);

pub fn now() -> Timestamp {
    let local = Timestamp::now();
    local.checked_add(SignedDuration::from_secs(OFFSET_SECONDS.load(Ordering::Relaxed))).unwrap_or(local)
}

/// Sets the clock by the `Date` header of a reply.
#[derive(Debug)]
pub struct SetClock;

impl Intercept for SetClock {
    fn name(&self) -> &'static str {
        "SetClock"
    }

    fn read_before_deserialization(
        &self,
        context: &Context<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let header = context.response().headers().get("date");
        if let Some(Ok(date)) = header.map(|text| DateTime::from_str(text, Format::HttpDate)) {
            let offset = date.secs() - Timestamp::now().as_second();
            OFFSET_SECONDS.store(if offset.abs() < LEAST_OFFSET_SECONDS { 0 } else { offset }, Ordering::Relaxed);
        }
        Ok(())
    }
}
