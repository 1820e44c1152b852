//! KMS.

pub mod kms_alias;
pub mod kms_key;

use crate::aws::prelude::*;

pub const DELETERS: &[fn() -> Deleter] = &[kms_key::deleter, kms_alias::deleter];

/// What a kind that may be encrypted links to.
pub static ENCRYPTED: [(Relation, &Kind); 2] = [(Relation::Needs, &kms_key::KIND), (Relation::Needs, &kms_alias::KIND)];

/// A service gives a key as it was given it: by id, ARN or alias.
pub fn link_key(resource: &mut Resource, relation: Relation, key: Option<&str>) {
    match key.map(|key| (key, key.find("alias/"))) {
        Some((key, Some(at))) if !key[at..].starts_with("alias/aws/") => {
            resource.link(relation, &kms_alias::KIND, [key])
        }
        Some((key, None)) => resource.link(relation, &kms_key::KIND, [key]),
        _ => {}
    }
}
