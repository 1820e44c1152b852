//! What a write to AWS must show. Only the verdicts make these.

use std::rc::Rc;

use crate::model::resource::Resource;

/// Proof that a resource is the target's and is to go. Deleters take nothing else.
#[derive(Clone, Debug)]
pub struct Owned(pub(super) Rc<Resource>);

/// Proof that a resource is the target's, which is enough for setting a tag on it.
#[derive(Clone, Debug)]
pub struct Member(pub(super) Rc<Resource>);

/// Proof that a resource is only lent to the target, with the marks to take off it.
#[derive(Clone, Debug)]
pub struct Borrowed {
    pub(super) resource: Rc<Resource>,
    pub(super) keys: Vec<String>,
}

impl std::ops::Deref for Owned {
    type Target = Rc<Resource>;

    fn deref(&self) -> &Rc<Resource> {
        &self.0
    }
}

impl std::ops::Deref for Member {
    type Target = Rc<Resource>;

    fn deref(&self) -> &Rc<Resource> {
        &self.0
    }
}

impl From<Owned> for Member {
    fn from(owned: Owned) -> Self {
        Self(owned.0)
    }
}

impl Borrowed {
    pub fn resource(&self) -> &Rc<Resource> {
        &self.resource
    }

    /// Never empty: EC2 reads an empty list as "every tag".
    pub fn keys(&self) -> &[String] {
        &self.keys
    }
}
