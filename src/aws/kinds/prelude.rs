//! What every kind's file needs.

pub use std::collections::BTreeSet;
use std::collections::HashMap;

pub use async_trait::async_trait;

pub(super) use super::*;
pub(super) use crate::aws::arn::{Arn, last_part, path_part};
pub(super) use crate::aws::driver::Driver;
pub(super) use crate::aws::{Aws, dns, ec2, eks, elb, gather, iam, prices, text, time};
pub use crate::cloud::{Query, Reply};
pub use crate::failure::{Class, Result};
pub use crate::kind::{Found, Kind, Role};
pub(super) use crate::marks;
pub use crate::ownership::Owned;
pub use crate::resource::facts::{API_AUTHORITY, API_ENDPOINT, PRIVATE_ADDRESS, PUBLIC_ADDRESS, STATUS_REASON};
pub use crate::resource::{Data, Keeper, Protection, Resource, State, Tags, Tie};
pub use crate::retry::{Fault, Op, all_pages};

pub const DEPENDENCY: &[&str] = &["DependencyViolation"];

pub fn deleting_if(deleting: bool) -> State {
    if deleting { State::Deleting } else { State::Idle }
}

pub fn protected_if(protected: bool) -> Protection {
    if protected { Protection::On } else { Protection::Off }
}

pub fn ids_of(batch: &[Owned]) -> Vec<String> {
    batch.iter().map(|owned| owned.id.clone()).collect()
}

pub fn tag_map(tags: Option<&HashMap<String, String>>) -> Tags {
    tags.into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}
