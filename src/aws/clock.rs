//! Sets the clock by the `Date` header of each reply.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::BeforeDeserializationInterceptorContextRef as Context;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::DateTime;
use aws_smithy_types::config_bag::ConfigBag;
use aws_smithy_types::date_time::Format;

use crate::runtime::clock;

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
            clock::set(date.secs());
        }
        Ok(())
    }
}
