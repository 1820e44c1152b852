//! Stands in for `aws::catalog` when the flags are tested without the SDK.

use super::kinds::ALL;
use crate::facts::arn::Arn;
use crate::model::kind::Kind;

pub fn all() -> impl Iterator<Item = &'static Kind> {
    ALL.into_iter()
}

/// The simulated kinds have no ARN types, so an ARN gets the first kind of its service.
pub fn identify(text: &str) -> Option<(&'static Kind, String)> {
    let fits = |kind: &&Kind| Arn::parse(text).map_or(kind.has_id(text), |arn| arn.service == kind.service);
    Some((all().find(fits)?, text.to_owned()))
}
