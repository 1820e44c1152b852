//! Files, GitHub and SSH.

pub mod files;
pub mod github;
pub mod notify;
pub mod ssh;
