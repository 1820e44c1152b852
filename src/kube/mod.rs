//! The inside of a cluster. Every call goes through the same retry helper as AWS's.

mod client;
pub mod drain;
pub mod gardener;

pub mod proxy;
pub mod reap;
pub mod release;
pub mod spot;

pub use client::{Access, Collection, Kube, NO_LOGIN};

use serde::Deserialize;
use serde_json::Value;

use crate::model::node::Metadata;

pub const NODES: Collection = Collection::new("v1", "nodes");

/// The text at a JSON pointer, or nothing.
pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub fn items<'a>(object: &'a Value, pointer: &str) -> &'a [Value] {
    object.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub fn metadata(object: &Value) -> Metadata {
    Metadata::deserialize(&object["metadata"]).unwrap_or_default()
}
