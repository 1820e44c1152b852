//! GitHub, webhooks and SSH.

pub mod github;
pub mod notify;
pub mod ssh;
