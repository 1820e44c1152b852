//! `teardown nodes`.

pub mod drain;
pub mod reap;
pub mod status;
pub mod watch_spot;

use crate::kube::{Access, Kube};
use crate::model::error::Error;

/// Where the Machines are.
pub struct Machines {
    /// None: in the nodes' own cluster.
    pub access: Option<Access>,
    /// Empty: in any.
    pub namespace: String,
}

impl Machines {
    async fn connect(&self, own: &Kube) -> Result<Kube, Error> {
        match &self.access {
            Some(access) => Kube::connect(access).await,
            None => Ok(own.clone()),
        }
    }
}
