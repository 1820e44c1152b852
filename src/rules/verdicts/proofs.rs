//! The types that every write to AWS requires. Their fields are private to `verdicts`, so no other code can make one.

use std::rc::Rc;

use crate::model::resource::Resource;

/// Proof that a resource is the target's and is to go. Deleters take nothing else.
#[derive(Clone, Debug)]
pub struct Owned(pub(super) Rc<Resource>);

/// Proof that a resource is the target's, which is enough for setting a tag on it.
#[derive(Clone, Debug)]
pub struct Member(pub(super) Rc<Resource>);

/// Proof that a resource is only shared with the target, with the ownership tags to remove from it.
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

impl Borrowed {
    pub fn resource(&self) -> &Rc<Resource> {
        &self.resource
    }

    /// Never empty: EC2 reads an empty list as "every tag".
    pub fn keys(&self) -> &[String] {
        &self.keys
    }
}
