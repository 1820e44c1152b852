//! Fails a read whose reply was cut short. The SDK would take an empty or unclosed document for an empty list.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::AfterDeserializationInterceptorContextRef as Context;
use aws_smithy_runtime_api::client::orchestrator::Metadata;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;

use crate::runtime::retry::is_read;

#[derive(Debug)]
pub struct WholeReply;

impl Intercept for WholeReply {
    fn name(&self) -> &'static str {
        "WholeReply"
    }

    fn read_after_deserialization(
        &self,
        context: &Context<'_>,
        _: &RuntimeComponents,
        bag: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let reads = bag.load::<Metadata>().is_some_and(|operation| is_read(operation.name()));
        let body = context.response().body().bytes().filter(|_| reads && context.response().status().is_success());
        if body.is_none_or(is_whole) { Ok(()) } else { Err("the reply was cut short".into()) }
    }
}

/// The SDK itself refuses JSON that ends early.
fn is_whole(body: &[u8]) -> bool {
    let text = String::from_utf8_lossy(body);
    let text = text.trim();
    if !text.starts_with('<') {
        return !text.is_empty();
    }
    let Some(root) = text.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!'])) else { return false };
    let name = root.split(['>', '/', ' ', '\n', '\r', '\t']).next().unwrap_or_default();
    text.ends_with(&format!("</{name}>")) || (root.ends_with("/>") && text.ends_with(root))
}

#[test]
fn only_a_closed_document_is_whole() {
    let whole = ["<?xml version='1.0'?>\n<R xmlns='a/b'><set/></R>\n", "<R/>", "{}"];
    let cut = ["", " ", "<?xml version='1.0'?>", "<R><set>", "<R><set/>", "<R><set></set>"];
    assert!(whole.iter().all(|text| is_whole(text.as_bytes())) && !cut.iter().any(|text| is_whole(text.as_bytes())));
}
